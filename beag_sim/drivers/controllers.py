"""ros2_control's trajectory and forward position controllers, as they behave on Jazzy.

Like the real ones, they check neither limits nor, in a trajectory, NaN.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from beag_core.spaces import wrapped

PATH_TOLERANCE = 0.2
"""Radians of error at which a trajectory is dropped, as UR's driver configures it."""

_RESTING = 1.2e-7


class Waypoint(NamedTuple):
    seconds: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()


class Trajectory(NamedTuple):
    names: Sequence[str]
    points: Sequence[Waypoint]
    starts_in: float = 0.0  # seconds from now to its stamp; 0 for a stamp of 0


class TrajectoryController:
    """`wraps` [n] marks continuous joints. Unless `from_desired`, every trajectory starts from the
    measured state, which is the real controller's default."""

    def __init__(self, names: list[str], wraps: np.ndarray, from_desired: bool) -> None:
        self._names, self._wraps, self._from_desired = names, wraps, from_desired
        self.aborts = 0
        self.activate(np.zeros(len(names)))

    def activate(self, measured: np.ndarray) -> None:
        self._desired = np.array([measured, np.zeros(len(measured))])
        self._new: Trajectory | None = None
        self._knots: list[tuple[float, np.ndarray, bool]] = []  # time, [2, n], has velocities
        self._time = 0.0

    def receive(self, trajectory: Trajectory) -> str | None:
        """Why it is rejected, or None. A rejected one leaves the last one running."""
        names, points, starts_in = trajectory
        if sorted(names) != sorted(self._names):
            return "its joints are not the controller's"
        if not points:
            return "it has no points"
        if any(abs(velocity) > _RESTING for velocity in points[-1].velocities):
            return "it does not end at rest"
        if starts_in + points[-1].seconds < 0:
            return "it ends in the past"
        if any(later.seconds <= point.seconds for point, later in pairwise(points)):
            return "its times do not strictly increase"
        count = len(names)
        if any(len(p.positions) != count or len(p.velocities) not in (0, count) for p in points):
            return "an array has the wrong length"
        self._new = trajectory
        return None

    def update(self, measured: np.ndarray, period: float, scaling: float) -> np.ndarray:
        """The position command [n] for one cycle, from the measured [2, n] position and speed."""
        if self._new:
            self._begin(self._new, self._desired if self._from_desired else measured)
        elif not self._knots:
            return np.asarray(self._desired[0])
        else:
            self._time += period * scaling
        self._desired = self._sample(self._time + period)
        error = self._shortest(self._desired[0] - measured[0])
        if self._time >= self._knots[-1][0]:
            self._knots = []
        elif np.abs(error).max() > PATH_TOLERANCE:
            self.aborts += 1
            self.activate(measured[0])
        return np.asarray(self._desired[0])

    def _begin(self, trajectory: Trajectory, start: np.ndarray) -> None:
        order = [list(trajectory.names).index(name) for name in self._names]
        self._knots = []
        for seconds, positions, velocities in trajectory.points:
            moving = len(velocities) > 0
            state = np.array([positions, velocities if moving else np.zeros(len(order))])
            self._knots.append((trajectory.starts_in + seconds, state[:, order], moving))
        first = self._knots[0][1][0]
        self._knots.insert(
            0, (0.0, np.array([first - self._shortest(first - start[0]), start[1]]), True)
        )
        self._new, self._time = None, 0.0

    def _sample(self, time: float) -> np.ndarray:
        """Cubic between two points that have velocities, and otherwise linear."""
        for (began, a, a_moving), (ends, b, b_moving) in pairwise(self._knots):
            if time < ends:
                span, change = ends - began, b[0] - a[0]
                u = (time - began) / span
                if not (a_moving and b_moving):
                    return np.array([a[0] + u * change, change / span])
                weights = [
                    [u * u * (3 - 2 * u), span * u * (1 - u) ** 2, span * u * u * (u - 1)],
                    [6 * u * (1 - u) / span, (1 - u) * (1 - 3 * u), u * (3 * u - 2)],
                ]
                state: np.ndarray = np.dot(weights, [change, a[1], b[1]])
                state[0] += a[0]
                return state
        return self._knots[-1][1]

    def _shortest(self, difference: np.ndarray) -> np.ndarray:
        return np.where(self._wraps, wrapped(difference), difference)


class ForwardController:
    """Hands each position straight to the servos, with no names, interpolation or timeout."""

    aborts = 0

    def activate(self, measured: np.ndarray) -> None:
        self._command = measured

    def receive(self, positions: Sequence[float]) -> str | None:
        if len(positions) != len(self._command):
            return "it has the wrong length"
        if not np.isfinite(positions).all():
            return "it is not finite"
        self._command = np.array(positions)
        return None

    def update(self, measured: np.ndarray, period: float, scaling: float) -> np.ndarray:
        return self._command
