"""A wheeled base on its floor: its spec, where it can go, and its helm and foresight."""

import math
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from beag_core.errors import InputError
from beag_core.goals import Goal, GoalRefusedError
from beag_core.settings import validate
from beag_core.spec import FeatureSpec, RobotSpec, Steering, Term
from beag_robots.floor.floor import Floor
from beag_robots.floor.walls import merged_boxes
from beag_robots.obstacles import Box
from beag_robots.setup import RobotSetup
from beag_robots.task import Task
from beag_robots.wheeled.control.helm import Helm
from beag_robots.wheeled.foresight.foresight import BaseForesight
from beag_robots.wheeled.poses import ORIGIN, inverse, placed
from beag_robots.wheeled.scans.sensing import FEELERS, OBSERVATION_LAYOUT, Scan
from beag_robots.wheeled.settings import BODY_HEIGHT, BaseSettings
from beag_robots.wheeled.target import GOAL_KEYS, GOAL_RADIUS, BaseTarget

_TWIST, _ROOM = 6, 8  # where they start in the observation
_LEAST_EPISODE_SECONDS = 100
_MOST_NODES = 100_000  # a coarser lattice is refined at each gap that it would miss
_HEADINGS = np.linspace(0, math.tau, 24, endpoint=False)
_AROUND = np.append(0, np.outer([0.4, 0.8], np.exp(1j * _HEADINGS[::2])))


class WheeledSetup(RobotSetup):
    floor_class = Floor

    def __init__(self, task: Task, folder: Path) -> None:
        self.task = task
        self.settings = settings = validate(BaseSettings, task.robot, "robot")
        self.ground = ground = self.floor_class(
            task, settings.half_width, BODY_HEIGHT, wheeled=True, goal_keys=GOAL_KEYS
        )
        if not self.fits(ground.plan.start, ground.start_yaw):
            raise ground.cramped_start(settings.clearance)
        self.targets = [self._listed(number, goal) for number, goal in enumerate(task.goals)]
        if not task.goals:
            drawn = [Goal(position=point) for point in ground.plan.goals.tolist()]
            self.targets = [self._listed(number, goal) for number, goal in enumerate(drawn)]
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
        driving = 2 * ground.longest_route() / settings.max_speed / settings.period + 100
        steps = max(driving, _LEAST_EPISODE_SECONDS / settings.period)
        self.episode_steps = task.episode_steps or 100 * math.ceil(steps / 100)

    def target(self, goal: Goal, position: np.ndarray | None = None) -> BaseTarget:
        target = BaseTarget.of(goal)
        if problem := self._problem(target):
            raise GoalRefusedError(problem)
        return target

    def pose_goal(self, position: list[float], quaternion: list[float]) -> dict[str, Any]:
        """The heading is honoured. A quaternion of all zeros asks for none."""
        return {"position": position} | ({"quaternion": quaternion} if any(quaternion) else {})

    def goal_problem(self, goal: np.ndarray) -> str | None:
        return self._problem(BaseTarget(goal))

    def foresight(self, mapped: bool) -> BaseForesight:
        """Keep-out zones are rules, and so are known even without the map."""
        known = self._edges if mapped else self._keepout_edges
        return BaseForesight(self.settings, known, mapped)

    def least_interval(self) -> float:
        return math.sqrt(np.prod(self.ground.high - self.ground.low) / _MOST_NODES)

    def forbidden_zones(self) -> list[Box]:
        ground = self.ground
        return [] if ground.keepout is None else merged_boxes(ground.plan, ground.keepout, 0.002)

    def make_helm(self) -> Helm:
        _compile_helm()
        return Helm(self.settings, self._keepout)

    def fits(self, place: np.ndarray, yaw: float | None = None) -> bool:
        """Whether the body and its margin are clear of the map at `place`. With no `yaw`, at
        every heading."""
        settings, plan = self.settings, self.ground.plan
        if not plan.at(self.ground.building.free, place):
            return False
        near = self._edge_tree.data[
            self._edge_tree.query_ball_point(place, settings.clearance - 1e-6)
        ]
        if yaw is None or not len(near):
            return not len(near)
        gaps = settings.outside_body(placed(inverse((*place, yaw)), near))
        return bool(gaps.min() >= settings.margin - 1e-6)

    @cached_property
    def _keepout_edges(self) -> np.ndarray:
        return self.ground.keepout_edges(self.settings.thinnest)

    @cached_property
    def _keepout(self) -> cKDTree | None:
        return cKDTree(self._keepout_edges) if len(self._keepout_edges) else None

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.concatenate(
            [self.ground.edges(self.settings.half_width / 4), self._keepout_edges]
        )

    @cached_property
    def _edge_tree(self) -> cKDTree:
        return cKDTree(self._edges, balanced_tree=False, compact_nodes=False)

    def _listed(self, number: int, goal: Goal) -> BaseTarget:
        try:
            return self.target(goal)
        except GoalRefusedError as refusal:
            raise InputError(f"goals: {goal.position} is refused: {refusal}") from None

    def _problem(self, target: BaseTarget) -> str | None:
        ground, settings = self.ground, self.settings
        if problem := ground.goal_problem(target.point):
            return problem
        yaws = [target.yaw] if target.yaw is not None or not settings.swing else _HEADINGS.tolist()
        around = _AROUND[:1] if target.docks else _AROUND * GOAL_RADIUS
        places = target.point + np.column_stack([around.real, around.imag])
        if not any(self.fits(place, yaw) for place in places for yaw in yaws):
            turned = " at that heading" if settings.swing and target.yaw is not None else ""
            return (
                f"out of reach: no room for the body and its {settings.margin:g} m margin{turned}"
            )
        if not ground.may_reach(target.point, GOAL_RADIUS):
            return f"out of reach: the way there is narrower than {2 * settings.half_width:g} m"
        return None


@cache
def _compile_helm() -> None:
    """Load the compiled checks now, or the first tick would wait for them."""
    helm = Helm(BaseSettings(footprint=[(0.2, 0), (-0.1, 0.1), (-0.1, -0.1)]))
    helm.begin(BaseTarget(np.zeros(2), yaw=1.0))
    helm.see(Scan(np.ones(720), 0.0, math.tau / 720, 0.1, 2.0), ORIGIN, 0.0)
    helm.look(ORIGIN, (0, 0), ORIGIN)
    helm.drive((0, 0))


def _features(settings: BaseSettings) -> FeatureSpec:
    """No position or heading."""
    room, sharpest = (_ROOM, _ROOM + len(FEELERS)), settings.max_turn_acceleration
    return FeatureSpec(
        terms=[
            Term(
                start=_TWIST,
                stop=_ROOM,
                offset=[settings.max_speed / 2, 0],
                scale=[2 / settings.max_speed, 1 / settings.max_turn_rate],
            ),
            Term(start=room[0], stop=room[1], offset=1.0, scale=1.5),
        ],
        orientation=2,
        near=GOAL_RADIUS,
        far=8 * settings.clearance,
        steering=Steering(
            turn_rate=_TWIST + 1,
            room=room,
            gain=min(1.2 / settings.reaction, 1.5 * sharpest / settings.max_turn_rate),
            lead=settings.lag / 2,
            cone=0.7,
            drift=settings.half_width / 4,
            easing=settings.reaction,
            braking=settings.max_acceleration,
            dead_zone=0.01,
            authority=0.3,
        ),
    )
