"""The baselines as methods. Their guides are imported only when made."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from beag.methods import Method
from beag_core.parts import Guide
from beag_core.settings import Settings, merge, validate
from beag_core.spec import RobotSpec
from beag_studies.baselines.settings import DhrlSettings, HiglSettings, HiroSettings, PigSettings

if TYPE_CHECKING:
    from beag.run.config import Config
    from beag_policy.learner import Learner
    from beag_sim.robots.base import Robot


class FlatHer(Method):
    """TD3+HER alone: the policy is handed every goal."""

    def complete(self, config: Config, spec: RobotSpec) -> Config:
        planner = config.planner.model_copy(update={"graph": "none", "weights": "euclidean"})
        return super().complete(config.model_copy(update={"planner": planner}), spec)


class _Baseline(Method):
    guide: str
    settings: type[Settings]
    for_arms: dict[str, Any]
    """What differs for a goal in 3-D, after the published values for Reacher3D."""

    def defaults(self, robot: Robot) -> dict[str, Any]:
        changes = self.for_arms if robot.spec.goal_size == 3 else {}
        return {"method_settings": merge(self.settings().model_dump(), changes)}

    def complete(self, config: Config, spec: RobotSpec) -> Config:
        return config.model_copy(update={"method_settings": self._own(config).model_dump()})

    def needs_learner(self, config: Config) -> bool:
        return True

    def make_guide(self, config: Config, spec: RobotSpec, learner: Learner | None) -> Guide:
        from beag_studies.baselines.guide import GuideSetup

        setup = GuideSetup(spec, config.policy, config.train, config.seed, learner)
        guide: Guide = resolve_name(self.guide)(setup, self._own(config))
        return guide

    def _own(self, config: Config) -> Settings:
        return validate(self.settings, config.method_settings, "method_settings")


class DhrlMethod(_Baseline):
    guide, settings = "beag_studies.baselines.dhrl:Dhrl", DhrlSettings
    for_arms = {
        "high": {"interval": 10, "noise_radii": 0.4},
        "graph": {"cutoff": 10.0, "near": 5.0},
        "distance": {"relabel_window": 50},
        "reward_radii": 0.6,
    }

    def defaults(self, robot: Robot) -> dict[str, Any]:
        """Longer episodes mean a larger maze: move from the U-maze's values to Complex's."""
        if robot.spec.goal_size == 3 or robot.episode_steps <= 600:
            return super().defaults(robot)
        interval, nodes = (
            round(np.interp(robot.episode_steps, (600, 2_000), ends))
            for ends in ((40, 80), (300, 500))
        )
        large = {
            "high": {"interval": interval},
            "graph": {"nodes": nodes},
            "off_graph_penalty": 1.5,
            "frontier_shifting": True,
        }
        return merge(super().defaults(robot), {"method_settings": large})


class PigMethod(_Baseline):
    guide, settings = "beag_studies.baselines.pig:Pig", PigSettings
    for_arms = {
        "graph": {"nodes": 80, "cutoff": 10.0, "near": 4.0},
        "distance": {"relabel_window": 50},
        "imitation_weight": 1e-4,
    }


class HiroMethod(_Baseline):
    guide, settings = "beag_studies.baselines.hiro:Hiro", HiroSettings
    for_arms = {
        "high": {"interval": 5, "reach_radii": None, "noise_radii": 0.8},
        "reward_radii": 1.0,
    }


class HiglMethod(_Baseline):
    guide, settings = "beag_studies.baselines.higl:Higl", HiglSettings
    for_arms = HiroMethod.for_arms | {
        "graph": {"cutoff": 15.0, "near": 5.0},
        "distance": {"relabel_window": 50},
        "novelty_radii": 0.08,
        "cell_radii": 0.4,
    }
