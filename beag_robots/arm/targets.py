"""A goal that an arm has taken: the postures that meet it, and when the arm is there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from beag_core.goals import Target
from beag_core.spaces import Postures
from beag_core.storage import State
from beag_robots.arm.geometry.ik import MOST_POSTURES
from beag_robots.arm.geometry.ik_kernels import AXIS, POSITION
from beag_robots.arm.geometry.tool import Tool, ToolAim


@dataclass(frozen=True, eq=False)
class ArmTarget(Target):
    """`point` is the best posture. The goal is the `aim` of the tool or, without one, `joints`."""

    others: np.ndarray  # [A, n] postures that would do as well
    aim: ToolAim | None
    joints: np.ndarray  # [2, n] values and tolerances
    line: np.ndarray | None  # [K, n] postures to keep to, from the start to `point`
    tool: Tool
    space: Postures

    @property
    def place(self) -> np.ndarray:
        return self.aim.position.copy() if self.aim else self.tool.points(self.point)

    @property
    def note(self) -> str:
        if self.aim and self.aim.kind == AXIS:
            return f"the tool's axis ends along {(self.aim.pose[:, 2].round(3) + 0).tolist()}"
        return "the tool may end in any orientation" * bool(self.aim and self.aim.kind == POSITION)

    @property
    def needs_rest(self) -> bool:
        """Whether it counts as reached only once the arm stands. A position counts on passing."""
        return not (self.aim and self.aim.kind in (POSITION, AXIS))

    @property
    def postures(self) -> np.ndarray:
        """[P, n] all that the arm may be led to."""
        return np.vstack([self.point, self.others if self.line is None else self.line])

    @cached_property
    def context(self) -> np.ndarray:
        """What the arm's foresight is told, as `read_context` reads it."""
        context = no_context(len(self.point))
        context[0], context[1 : 1 + self.others.size] = self.line is not None, self.others.ravel()
        return context

    def distance(self, position: np.ndarray) -> float:
        return float(np.linalg.norm(self.tool.points(position) - self.place))

    def is_met(self, q: np.ndarray) -> bool:
        if self.aim:
            return self.tool.miss(self.aim, q) <= 1
        return bool((np.abs(self.space.difference(q, self.joints[0])) <= self.joints[1]).all())

    def state(self) -> State:
        aim = self.aim and dict(vars(self.aim))
        arrays = {"point": self.point, "others": self.others, "joints": self.joints}
        return arrays | {"aim": aim, "line": self.line}

    @classmethod
    def restored(cls, state: State, tool: Tool, space: Postures) -> "ArmTarget":
        aim = ToolAim(**state["aim"]) if state["aim"] else None
        return cls(
            state["point"], state["others"], aim, state["joints"], state["line"], tool, space
        )


def no_context(joints: int) -> np.ndarray:
    return np.concatenate([[0.0], np.full((MOST_POSTURES - 1) * joints, np.nan)])


def read_context(context: np.ndarray, joints: int) -> tuple[bool, np.ndarray]:
    """Whether the arm keeps to a line of its own, and the other postures [A, n] for its goal."""
    others = context[1:].reshape(-1, joints)
    return bool(context[:1].any()), others[np.isfinite(others).all(axis=1)]
