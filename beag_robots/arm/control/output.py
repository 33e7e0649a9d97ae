"""A command in the two forms that ros2_control takes."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from beag_robots.arm.control.shaper import PERIOD, Command

_SHORTEST_BRAKING = 0.01  # seconds; a trajectory's times must strictly increase


class Point(NamedTuple):
    seconds: float
    position: np.ndarray
    velocity: np.ndarray


class Output(Protocol):
    def send(
        self, start: np.ndarray, command: Command, ahead: float, scaling: float, now: float
    ) -> None:
        """From `start`, pass the command's position in `ahead` seconds, then brake to its stop."""

    def flush(self, now: float) -> float | None: ...

    def forget(self) -> None:
        """Send no more of the last command."""


class TrajectoryOutput:
    """Every trajectory ends at rest, so whichever comes last stops the arm on a proven way.

    The controller starts each one from the measured pose, so its setpoint falls back by the servos'
    lag every period. A first point, `catch_up` of a period along the way, takes most of that back.

    A controller that slows its clock by `scaling` would, starting afresh with each message, barely
    move. The command is already that much slower, so it is written in the controller's time.
    """

    def __init__(self, publish: Callable[[list[Point]], None], catch_up: float) -> None:
        self._publish, self._catch_up = publish, catch_up

    def send(
        self, start: np.ndarray, command: Command, ahead: float, scaling: float, now: float
    ) -> None:
        points = [Point(scaling * ahead, command.position, command.velocity / scaling)]
        if command.velocity.any():
            if left := 1 - self._catch_up:
                early = command.position - left * (command.position - start)
                points.insert(
                    0, Point(scaling * (ahead - left * PERIOD), early, points[0].velocity)
                )
            seconds = ahead + max(command.braking_time, _SHORTEST_BRAKING)
            points.append(Point(scaling * seconds, command.stop, np.zeros(len(start))))
        self._publish(points)

    def flush(self, now: float) -> None:
        return None

    def forget(self) -> None:
        pass


class ForwardOutput:
    """The forward controller does not interpolate, so the same way is sent at its own rate."""

    def __init__(self, publish: Callable[[np.ndarray], None], rate: float) -> None:
        self._publish, self._interval = publish, 1 / rate
        self._way: tuple[np.ndarray, Command, float] | None = None
        self._began = self._due = 0.0

    def send(
        self, start: np.ndarray, command: Command, ahead: float, scaling: float, now: float
    ) -> None:
        start = self._at(now)[0] if self._way else start
        self._way, self._began, self._due = (start, command, ahead), now, now
        self.flush(now)

    def flush(self, now: float) -> float | None:
        if self._way and now >= self._due:
            position, last = self._at(now + self._interval)
            self._publish(position)
            self._due = max(self._due + self._interval, now)
            if last:
                self._way = None
        return self._due if self._way else None

    def forget(self) -> None:
        self._way = None

    def _at(self, time: float) -> tuple[np.ndarray, bool]:
        """The position at `time`, and whether it is the last."""
        assert self._way
        (start, command, ahead), seconds = self._way, time - self._began
        if seconds >= ahead + command.braking_time or (start == command.stop).all():
            return command.stop, True
        if seconds < ahead:
            return start + (command.position - start) * (seconds / ahead), False
        left = 1 - (seconds - ahead) / command.braking_time
        return command.stop - (command.stop - command.position) * left**2, False
