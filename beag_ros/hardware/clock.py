"""The bridge's time: steady wall time, or with `use_sim_time` another simulator's /clock."""

import math
import time
from typing import Any

from rclpy.node import Node

_AHEAD_SECONDS = 0.5  # that a stamp may lead, since /clock may come in coarse steps
_REMEMBERED_SECONDS = 1.0
_IN_FLIGHT_SECONDS = 0.3


class Clock:
    def __init__(self, node: Node) -> None:
        self._ros = node.get_clock()
        self.simulated = bool(node.get_parameter("use_sim_time").value)
        self.latest = 0.0
        """What `now` last gave."""
        self.rewinds = 0
        """How often /clock has been set back. All that was measured before then is void."""
        self._offset = self._lead = 0.0
        self._advanced_at = self._went_back_at = self._led_at = -math.inf

    def now(self) -> float:
        wall, ros = time.monotonic(), self._ros_seconds()
        now = ros if self.simulated else wall
        if now > self.latest:
            self._advanced_at = wall
        elif now < self.latest:
            self._went_back_at = wall
            self.rewinds += 1
        self.latest, self._offset = now, now - ros
        return now

    @property
    def just_went_back(self) -> bool:
        """Messages from before it did may still be on their way."""
        return time.monotonic() - self._went_back_at < _IN_FLIGHT_SECONDS

    def from_ros(self, seconds: float) -> float:
        """A stamp's seconds on this clock. A stamp of 0 means now."""
        return seconds + self._offset if seconds else self.latest

    def lead(self, stamp: Any) -> float:
        """Seconds by which a stamp lies in the future, or 0 if by no more than it may."""
        lead = _seconds(stamp) - self._ros_seconds()
        return lead if lead > _AHEAD_SECONDS else 0.0

    def of(self, stamp: Any) -> float:
        """A measurement's stamp on this clock, at most the last `now`.

        One from the future is a `problem`: it would pass for fresh however late it came.
        """
        measured_at = self.from_ros(_seconds(stamp))
        running = time.monotonic() - self._advanced_at < _AHEAD_SECONDS / 2
        if running and measured_at > self.latest + _AHEAD_SECONDS and (lead := self.lead(stamp)):
            self._lead, self._led_at = lead, time.monotonic()
        return min(measured_at, self.latest)

    def problem(self, timeout: float) -> str | None:
        """Judged on wall time: no other watchdog can fire while simulated time stands still."""
        wall = time.monotonic()
        if self.simulated and wall - self._advanced_at > timeout:
            return "use_sim_time is on, but /clock is silent or stands still"
        if wall - self._went_back_at < _REMEMBERED_SECONDS:
            return "/clock went backwards"
        if wall - self._led_at < _REMEMBERED_SECONDS:
            return (
                f"the driver's stamps are {self._lead:.1f} s in the future; "
                "synchronise the computers' clocks, or give both the same use_sim_time"
            )
        return None

    def _ros_seconds(self) -> float:
        return float(self._ros.now().nanoseconds / 1e9)


def _seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)
