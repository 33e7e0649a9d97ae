"""A navigation run: its folder, and the parts that its settings describe.

The loop and the nodes both build their parts here, so they cannot differ.
"""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from beag.methods import find_method
from beag.run.config import Config, refuse_changes
from beag.run.folder import CONFIG, NAVIGATION, RunFolder
from beag_core.errors import InputError, under
from beag_core.parts import Guide, as_guide
from beag_core.settings import validate
from beag_core.spec import RobotSpec
from beag_core.storage import (
    load_json,
    restore_from,
)
from beag_core.user_code import require_trust, trust
from beag_planner import Planner
from beag_robots.kinds import find_kind
from beag_robots.task import load_task

if TYPE_CHECKING:
    from beag.evaluation import Evaluator
    from beag_policy.learner import Learner
    from beag_policy.runtime import OnnxPolicy
    from beag_robots.setup import RobotSetup
    from beag_sim.robots.base import Robot
    from beag_sim.simulation import TrainingSimulation

TASK, SPEC, POLICY, GRID = "task.yaml", "robot.json", "policy.onnx", "grid.npz"
EPISODES, HISTORY, INITIAL_POLICY = "episodes.npz", "history", "initial_policy.npz"


class Run(RunFolder):
    def settings(self) -> dict[str, Any]:
        if self.kind != NAVIGATION:
            raise InputError(f"{self.path} is an EscapeRoom run; use beag escape-room")
        return super().settings()

    @cached_property
    def config(self) -> Config:
        return validate(Config, self.settings(), str(self.path / CONFIG), self.path)

    @cached_property
    def spec(self) -> RobotSpec:
        self.settings()
        return validate(RobotSpec, load_json(self.path / SPEC, "robot"), str(self.path / SPEC))

    @cached_property
    def robot(self) -> Robot:
        """Built from the folder's own copy of the task and its files."""
        from beag_sim.robots import load_robot

        self.settings()
        return load_robot(self.task_file())

    @cached_property
    def setup(self) -> RobotSetup:
        """The robot as hardware needs it. A kind that has a driver loads no simulator."""
        self.settings()
        task = load_task(path := self.task_file())
        with under(path):
            if kind := find_kind(task.robot):
                setup: RobotSetup = resolve_name(kind.setup)(task, self.path)
                return setup
        return self.robot

    def task_file(self) -> Path:
        """The folder's copy of the task. One that names code is refused unless it is trusted."""
        if code := load_task(self.path / TASK).code:
            require_trust(self.path, code)
        return self.path / TASK

    def trust(self) -> None:
        """Allow the code that this folder names, in this process and in those it starts."""
        trust(self.path)

    def make_simulation(self) -> TrainingSimulation:
        from beag_sim.simulation import TrainingSimulation

        config = self.config
        return TrainingSimulation(self.robot, config.sim, config.train.robots, config.seed)

    def make_guide(
        self, learner: Learner | None = None, robot: RobotSetup | None = None, mapped: bool = True
    ) -> Guide:
        """A blank guide, for the run's own robot and world or for `robot` in another."""
        if self.config.planner.rules:
            require_trust(self.path, self.config.planner.rules)
        method = find_method(self.config.method)
        guide = as_guide(
            method.make_guide(self.config, robot.spec if robot else self.spec, learner)
        )
        if self.config.planner.foresight and isinstance(guide, Planner):
            guide.foresee((robot or self.robot).foresight(mapped))
        return guide

    def make_learner(self) -> Learner:
        from beag_policy.learner import Learner

        learner = Learner(self.spec, self.config.policy, self.config.train, self.config.seed)
        if self.config.initial_policy:
            restore_from(self.path / INITIAL_POLICY, "networks", learner.adopt)
        return learner

    def load_policy(self, folder: Path | None = None) -> OnnxPolicy:
        from beag_policy.runtime import OnnxPolicy

        spec, policy = self.spec, OnnxPolicy.load((folder or self.path) / POLICY)
        require_same_robot(policy.spec, spec, str(self.path / POLICY))
        return policy

    def load_guide(self, folder: Path | None = None, robot: RobotSetup | None = None) -> Guide:
        """The saved guide, as it was in training. Use its `frozen()` copy to move a robot."""
        guide = self.make_guide(robot=robot)
        restore_from((folder or self.path) / GRID, "grid", guide.restore)
        return guide

    def evaluator(self, seed: int = 0, task: str | Path | None = None) -> Evaluator:
        """For the saved policy, on the run's own task or on another one for the same robot."""
        from beag.evaluation import Evaluator
        from beag_sim.robots import load_robot

        policy, robot = self.load_policy(), load_robot(task) if task else self.robot
        require_same_robot(self.spec, robot.spec, str(self.path))
        box = (robot.spec.goal_low, robot.spec.goal_high)
        # The saved grid covers one goal box. Anywhere else the robot starts from a blank one.
        same_box = box == (self.spec.goal_low, self.spec.goal_high)
        guide = self.load_guide(robot=robot) if same_box else self.make_guide(robot=robot)
        return Evaluator(robot, policy, guide, seed, "evaluation")


def require_same_robot(trained: RobotSpec, present: RobotSpec, source: str) -> None:
    keys = {"name", "joints", "observation_layout", "action_scale", "control_period", "frame"}
    refuse_changes(
        trained.model_dump(include=keys),
        present.model_dump(include=keys),
        f"{source} was trained for another robot",
    )
