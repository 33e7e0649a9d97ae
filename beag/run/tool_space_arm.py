"""Opening the run of an arm from when the planner routed the tool, and not the whole arm.

Such a run's task still describes its arm and cell, and its figures and pictures still show what it
did. Its grid of tool positions and its learned correction mean nothing among postures. So it opens
as an untrained run of the same task: a blank graph, and the prior as its policy. No file changes.
"""

from typing import TYPE_CHECKING, cast

from beag.run.config import Config
from beag_core.errors import InputError
from beag_core.spec import RobotSpec

if TYPE_CHECKING:
    from beag_robots.arm.setup import ArmSetup
    from beag_robots.setup import RobotSetup


def is_one(stored: RobotSpec) -> bool:
    return (
        "inverse_jacobian" in stored.observation_layout
        and "drift_step" in stored.observation_layout
    )


def config_for_postures(stored: Config, arm: "RobotSetup") -> Config:
    planner = stored.planner.model_copy(update=cast("ArmSetup", arm).planner_settings())
    return stored.model_copy(update={"planner": planner, "method": "beag", "method_settings": {}})


def cannot_learn_on(run: object) -> InputError:
    return InputError(
        f"{run} learned to steer the tool, and arms now learn to steer their joints. It still "
        "evaluates and deploys; to learn more, train its task.yaml as a new run"
    )
