"""A base's goal: a place, perhaps a heading, and how nearly they must be met."""

import math
from dataclasses import dataclass

import numpy as np

from beag_core.goals import Goal, GoalRefusedError, Target
from beag_core.spaces import PlanarPoses
from beag_robots.wheeled.poses import Numbers

GOAL_RADIUS = 0.15
GOAL_KEYS = ("yaw", "rpy", "quaternion", "tolerance", "angle_tolerance")

_USUAL = PlanarPoses()
_FINEST = 0.01  # metres and radians
_LEVEL = math.cos(0.1)


@dataclass(frozen=True, eq=False)
class BaseTarget(Target):
    yaw: float | None = None
    tolerance: float = GOAL_RADIUS
    angle_tolerance: float = _USUAL.angle_tolerance

    @classmethod
    def of(cls, goal: Goal) -> "BaseTarget":
        """Raises GoalRefusedError for what no base can do."""
        goal.refuse_unless("position", *GOAL_KEYS)
        assert goal.position
        if (rotation := goal.rotation()) is not None and rotation[2, 2] < _LEVEL:
            raise GoalRefusedError("a base cannot tilt; give an orientation about the vertical")
        if (yaw := goal.heading()) is None and goal.angle_tolerance:
            raise GoalRefusedError("angle_tolerance goes with a yaw")
        if min(goal.tolerance or 1, goal.angle_tolerance or 1) < _FINEST:
            raise GoalRefusedError(f"a base cannot stop within less than {_FINEST} m or rad")
        return cls(
            np.array(goal.position[:2]),
            yaw,
            goal.tolerance or (GOAL_RADIUS if yaw is None else _USUAL.tolerance),
            goal.angle_tolerance or _USUAL.angle_tolerance,
        )

    @property
    def docks(self) -> bool:
        """Whether it asks more than the planner's arrival, and so must be met at rest."""
        return self.yaw is not None or self.tolerance < GOAL_RADIUS

    @property
    def aimed_within(self) -> float:
        """Metres. A wider tolerance would stop it before the planner sees that it has arrived."""
        return min(self.tolerance, 0.9 * GOAL_RADIUS)

    def met_at(self, pose: Numbers, tolerance: float) -> bool:
        goal = (*self.point, pose[2] if self.yaw is None else self.yaw)
        return bool(PlanarPoses(tolerance, self.angle_tolerance).reached(np.array(pose), goal))
