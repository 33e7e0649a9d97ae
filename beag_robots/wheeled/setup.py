"""A wheeled base on its floor: its spec, and where it can go."""

import math
from pathlib import Path

import numpy as np

from beag_core.errors import InputError
from beag_core.settings import validate
from beag_core.spec import FeatureSpec, RobotSpec, Symmetry, Term
from beag_robots.floor.floor import Floor
from beag_robots.setup import RobotSetup
from beag_robots.task import Task
from beag_robots.wheeled.helm import Helm
from beag_robots.wheeled.sensing import FEELERS, OBSERVATION_LAYOUT
from beag_robots.wheeled.settings import BODY_HEIGHT, BaseSettings

GOAL_RADIUS = 0.15

_TWIST, _ROOM = 6, 8  # where they start in the observation


class WheeledSetup(RobotSetup):
    def __init__(self, task: Task, folder: Path) -> None:
        self.task = task
        self.settings = settings = validate(BaseSettings, task.robot, "robot")
        self.ground = ground = self._lay_floor()
        if not ground.plan.fits(ground.plan.start, settings.clearance):
            raise ground.cramped_start()
        for goal in ground.plan.goals:
            if problem := self.goal_problem(goal):
                raise InputError(f"goals: {goal.tolist()} is {problem}")
        self.episode_steps = task.episode_steps or 100 * math.ceil(
            (2 * self._steps_to_drive(ground.longest_route()) + 100) / 100
        )
        self.spec = RobotSpec(
            name="diff_drive",
            frame="map",
            joints=["speed", "turn_rate"],
            observation_layout=OBSERVATION_LAYOUT,
            position_start=0,
            action_scale=[settings.max_speed, settings.max_turn_rate],
            action_unit="m/s, rad/s",
            control_period=settings.period,
            goal_low=ground.low.tolist(),
            goal_high=ground.high.tolist(),
            goal_radius=GOAL_RADIUS,
            features=_features(settings),
        )

    def make_helm(self) -> Helm:
        return Helm(self.settings)

    def goal_problem(self, goal: np.ndarray) -> str | None:
        if problem := self.ground.goal_problem(goal):
            return problem
        tolerance = max(GOAL_RADIUS, self.ground.plan.resolution)
        if not len(self.ground.reachable_near(goal, tolerance)):
            return f"out of reach for a base that needs {self.settings.clearance:g} m around it"
        return None

    def _lay_floor(self) -> Floor:
        return Floor(self.task, self.settings.clearance, BODY_HEIGHT)

    def _steps_to_drive(self, metres: float) -> int:
        return math.ceil(metres / self.settings.max_speed / self.settings.period)


def _features(settings: BaseSettings) -> FeatureSpec:
    """No position or heading. Left and right are mirror images."""
    room = list(range(2, 2 + len(FEELERS)))
    return FeatureSpec(
        terms=[
            Term(
                start=_TWIST,
                stop=_ROOM,
                offset=[settings.max_speed / 2, 0],
                scale=[2 / settings.max_speed, 1 / settings.max_turn_rate],
            ),
            Term(start=_ROOM, stop=_ROOM + len(FEELERS), offset=1.0, scale=1.5),
        ],
        orientation=2,
        near=GOAL_RADIUS,
        far=8 * settings.clearance,
        symmetries=[
            Symmetry(
                direction=[[1, 0], [0, side]],
                feature_order=[0, 1, *room[::side]],
                feature_sign=[1, side, *[1] * len(room)],
                action_order=[0, 1],
                action_sign=[1, side],
            )
            for side in (1, -1)
        ],
    )
