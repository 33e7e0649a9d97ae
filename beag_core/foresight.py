"""What a robot can tell its planner about a move without making it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from beag_core.storage import State
from beag_core.tick import Tick


class Change(NamedTuple):
    """A box in which a robot's answers may have changed. Its corners [k] may be infinite."""

    robot: int
    low: np.ndarray
    high: np.ndarray


class Foresight:
    """Answers for each robot of a batch, from that robot's own senses or model.

    An edge is the straight line from a row of `tails` [E, k] to the same row of `heads`, and is
    the same both ways. One of no length is a place.
    """

    period: float
    """Seconds per tick."""
    work: float = 0
    """A running count of the checks made, weighted so that each is about a microsecond. The
    planner rations this, and not time, so that runs repeat."""

    def see(self, tick: Tick) -> list[Change]:
        """Take in each tick, before any question about it."""
        return []

    def costs(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        """Each edge's mean cost per unit of length [E]: 1 where it is roomy, more where it is
        tight, and infinite if it is blocked anywhere.

        With `leaving`, the robot stands at the tails. If that is too near something, an edge is
        still open that takes it no nearer.
        """
        raise NotImplementedError

    def blocked(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        """Where `costs` is infinite [E], which may be quicker to tell."""
        blocked: np.ndarray = np.isinf(self.costs(robot, tails, heads, leaving))
        return blocked

    def plainly_blocked(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, leaving: bool = False
    ) -> np.ndarray:
        """Some of those that are `blocked` [E], at a glance. It looks at least at the heads."""
        return self.blocked(robot, tails, heads, leaving)

    def ends(self, robot: int, goal: np.ndarray) -> np.ndarray | None:
        """The points [G, k] of which any one meets `goal` [k], such as all postures for a pose.

        None if the way is prescribed and the robot keeps to it by itself.
        """
        return goal[None]

    def alike(self, robot: int, ends: np.ndarray) -> np.ndarray:
        """Which [G] of two or more `ends` are as welcome as the first. The others are for when
        no way to these is found, however much nearer they lie."""
        return np.ones(len(ends), bool)

    def openings(
        self, robot: int, low: np.ndarray, high: np.ndarray, interval: float
    ) -> Sequence[np.ndarray]:
        """Chains of points [P, k] through the gaps that a lattice of this `interval` could miss,
        in a box where edges were blocked."""
        return []

    def eased(self, robot: int, way: np.ndarray) -> Iterable[np.ndarray]:
        """Ways [P, k] between the same ends that may have more room, likeliest first. The planner
        checks them."""
        return []

    def may_clear(
        self, robot: int, tails: np.ndarray, heads: np.ndarray, moved: bool = False
    ) -> bool:
        """Whether any of these blocked edges is worth waiting for, since what blocks it is new;
        or with `moved`, since it was seen to come there."""
        return False

    def is_busy(self, robot: int) -> bool:
        """Whether things are moving about, so that a way may open where there is none."""
        return False

    def reconsider(self, robot: int) -> bool:
        """No way is left: drop what was seen long ago. True if that may have opened one."""
        return False

    def fresh(self) -> "Foresight":
        """Another of the same world, which has seen no tick."""
        raise NotImplementedError

    def state(self) -> State:
        """What it has seen, so that training resumes exactly."""
        return {}

    def restore(self, state: State) -> None:
        pass
