"""A goal as a user gives it, and as a robot works with it."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from beag_core.settings import Settings

Triple = tuple[float, float, float]

_PLACES = ("position", "joints", "pose")
_ORIENTATIONS = ("yaw", "rpy", "quaternion", "axis")
_ROUNDING = 0.02  # by which a quaternion typed with two decimals may miss a length of 1


class GoalRefusedError(Exception):
    """A robot cannot take a goal. The message says why."""


def locate_own(own: str, frame: str) -> np.ndarray:
    """The [4, 4] pose of `frame`, for a bridge that knows no other frame than its `own`."""
    if frame not in ("", own):
        raise GoalRefusedError(f"it is in frame '{frame}'; give it in '{own}'")
    return np.eye(4)


class Goal(Settings):
    """One of `position`, `joints` and `pose`. A bare list is a position."""

    position: Annotated[list[float], Field(min_length=2, max_length=3)] | None = None
    """Metres: x, y and, for an arm, z."""
    yaw: float | None = None
    """Radians about the vertical."""
    rpy: Triple | None = None
    """Roll, pitch and yaw about the fixed axes, in radians."""
    quaternion: tuple[float, float, float, float] | None = None
    """x, y, z and w."""
    axis: Triple | str | None = None
    """Where the tool's z axis points, such as `down`."""
    joints: Annotated[list[float] | dict[str, float], Field(max_length=100)] | None = None
    """An arm's joint values, in the run's order or by name."""
    pose: str | None = None
    """A posture that the task names under `poses`."""
    line: bool = False
    """Take the tool there along a straight line."""
    frame: str = ""
    """The frame of the position and orientation. Empty: the run's."""
    tolerance: PositiveFloat | None = None
    """Metres within which the goal is reached. Unset: the robot's rule."""
    angle_tolerance: PositiveFloat | None = None
    """The same in radians, for an orientation or for joints."""
    plan_only: bool = False
    """Plan the way and show it, without moving."""

    @model_validator(mode="before")
    @classmethod
    def _list_as_position(cls, given: Any) -> Any:
        return {"position": list(given)} if isinstance(given, list | tuple | np.ndarray) else given

    @model_validator(mode="after")
    def _one_meaning(self) -> Self:
        if len(self.given(*_PLACES)) != 1:
            raise ValueError("give one of position, joints and pose")
        turned = self.given(*_ORIENTATIONS)
        if turned and self.position is None:
            raise ValueError(f"{turned[0]} goes with a position, not with a posture")
        if len(turned) > 1 and turned != ["yaw", "axis"]:
            raise ValueError(f"give either {turned[0]} or {turned[1]}")
        if self.quaternion and abs((length := math.hypot(*self.quaternion)) - 1) > _ROUNDING:
            raise ValueError(f"quaternion: its length is {length:.3g}, not 1")
        return self

    def given(self, *keys: str) -> list[str]:
        """Those of `keys` that have another value than their default."""
        fields = type(self).model_fields
        return [key for key in keys if getattr(self, key) != fields[key].default]

    def refuse_unless(self, *known: str) -> None:
        """Refuse a goal that asks for more than the `known` keys: none is ever ignored."""
        others = [key for key in type(self).model_fields if key not in (*known, "plan_only")]
        if asked := self.given(*others):
            raise GoalRefusedError(f"this robot takes no {' or '.join(asked)}")

    def rotation(self) -> np.ndarray | None:
        """The [3, 3] orientation that `rpy` or `quaternion` gives."""
        from scipy.spatial.transform import Rotation  # slow to import, and clients never need it

        if self.rpy:
            return np.asarray(Rotation.from_euler("xyz", self.rpy).as_matrix())
        return Rotation.from_quat(self.quaternion).as_matrix() if self.quaternion else None

    def heading(self) -> float | None:
        """The yaw, however the orientation was given."""
        return self.yaw if (turn := self.rotation()) is None else _yaw_of(turn[:, 0])

    def only_in(self, frame: str) -> "Goal":
        """For a bridge that knows no other frame than `frame`."""
        locate_own(frame, self.frame)
        return self.model_copy(update={"frame": ""})

    def placed(self, frame: np.ndarray) -> "Goal":
        """The goal in the run's frame, given the [4, 4] pose of its own frame there."""
        from scipy.spatial.transform import Rotation

        turn, changes = frame[:3, :3], dict[str, Any](frame="")
        if self.position:
            point = turn @ [*self.position, 0][:3] + frame[:3, 3]
            changes["position"] = point[: len(self.position)].tolist()
        if (rotation := self.rotation()) is not None:
            quaternion = Rotation.from_matrix(turn @ rotation).as_quat()
            changes |= {"rpy": None, "quaternion": tuple(quaternion.tolist())}
        if self.yaw is not None:
            changes["yaw"] = _yaw_of(turn @ [math.cos(self.yaw), math.sin(self.yaw), 0])
        if isinstance(self.axis, tuple):
            changes["axis"] = tuple((turn @ self.axis).tolist())
        return self.model_copy(update=changes)


@dataclass
class GoalChoices:
    """What a robot's goals may give besides a position, for a viewer to offer."""

    heading: bool = False
    joints: list[str] = field(default_factory=list)
    """An arm's, which also takes an orientation."""
    poses: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Target:
    """A goal that a robot has taken. A kind of robot adds what else it needs, such as a heading."""

    point: np.ndarray  # [k] in the planner's space

    @property
    def place(self) -> np.ndarray:
        """Where it lies, in metres of the run's frame: what `status` and the display show."""
        return self.point

    @property
    def note(self) -> str:
        """What `status` gives as the reason, under way and on arrival."""
        return ""

    @property
    def context(self) -> np.ndarray | None:
        """What ticks carry in place of the robot's own context, also while it is only planned."""
        return None

    def distance(self, position: np.ndarray) -> float:
        """Metres that are left from `position` [k]."""
        return float(np.linalg.norm(position - self.point))


def point_target(goal: Goal, k: int) -> Target:
    """For a robot that only goes to positions of `k` coordinates. On the ground, z is left out."""
    goal.refuse_unless("position")
    assert goal.position
    if len(goal.position) < k:
        raise GoalRefusedError("it needs x, y and z")
    return Target(np.array(goal.position[:k]))


def _yaw_of(direction: np.ndarray) -> float:
    return math.atan2(direction[1], direction[0])
