"""The table of methods: ways to turn goals into waypoints on the shared learner."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from beag_core.errors import InputError, unknown
from beag_core.parts import Guide
from beag_core.spec import RobotSpec
from beag_planner import Planner
from beag_planner.grid import grid_axes
from beag_planner.own_rules import make_rules

if TYPE_CHECKING:
    from beag.run.config import Config
    from beag_policy.learner import Learner
    from beag_sim.robots.base import Robot

METHODS = {
    "beag": "beag.methods:Method",
    "dhrl": "beag_studies.baselines.methods:DhrlMethod",
    "pig": "beag_studies.baselines.methods:PigMethod",
    "higl": "beag_studies.baselines.methods:HiglMethod",
    "hiro": "beag_studies.baselines.methods:HiroMethod",
    "her": "beag_studies.baselines.methods:FlatHer",
}


class Method:
    """BEAG itself. Another method overrides what differs, and adds one line to the table."""

    def defaults(self, robot: Robot) -> dict[str, Any]:
        """Settings that differ from the robot's, by section."""
        return {}

    def complete(self, config: Config, spec: RobotSpec) -> Config:
        """Refuse settings that cannot work, before anything starts; fill in `method_settings`."""
        if config.method_settings:
            raise InputError("method_settings: the beag method's settings are under planner")
        if config.planner.graph not in ("random", "grown"):
            grid_axes(np.array(spec.goal_low), np.array(spec.goal_high), config.planner)
        if config.planner.graph == "grown" and not config.planner.foresight:
            raise InputError("planner.graph: a grown graph needs planner.foresight")
        if config.planner.weights == "learned" and not config.policy.estimates_steps:
            raise InputError(
                "planner.weights: learned weights read steps from the critic, so they need "
                "policy.critic_sees_position=true and policy.cost_weight=0"
            )
        options = make_rules(config.planner).options.model_dump(mode="json")
        planner = config.planner.model_copy(update={"rule_options": options})
        return config.model_copy(update={"planner": planner})

    def needs_learner(self, config: Config) -> bool:
        """Whether the guide must share a process with the learner, which rules out the nodes."""
        return config.planner.weights == "learned"

    def make_guide(self, config: Config, spec: RobotSpec, learner: Learner | None) -> Guide:
        """The guide for training. Without a learner it must still restore and freeze."""
        return Planner(
            spec.goal_low,
            spec.goal_high,
            spec.goal_radius,
            config.planner,
            space=spec.space,
            seed=config.seed,
            exploring=True,
            idle_ticks=0 if config.initial_policy else config.train.random_ticks,
            distance=learner.distance if learner and self.needs_learner(config) else None,
        )


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(unknown("method", name, METHODS))
    method: Method = resolve_name(METHODS[name])()
    return method
