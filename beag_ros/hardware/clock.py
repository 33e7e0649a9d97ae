"""The bridge's time: steady wall time, or with `use_sim_time` another simulator's /clock."""

import time
from typing import Any

from rclpy.node import Node


class Clock:
    def __init__(self, node: Node) -> None:
        self._ros = node.get_clock()
        self.simulated = bool(node.get_parameter("use_sim_time").value)
        self._now = self._offset = 0.0
        self._advanced_at = self._went_back_at = -float("inf")

    def now(self) -> float:
        wall, ros = time.monotonic(), self._ros.now().nanoseconds / 1e9
        now = ros if self.simulated else wall
        if now > self._now:
            self._advanced_at = wall
        elif now < self._now:
            self._went_back_at = wall
        self._now, self._offset = now, now - ros
        return now

    def of(self, stamp: Any) -> float:
        """A message's stamp on this clock, at most the last `now`. A stamp of 0 means now."""
        seconds = stamp.sec + stamp.nanosec / 1e9
        return float(min(seconds + self._offset, self._now) if seconds else self._now)

    def problem(self, timeout: float) -> str | None:
        """Judged on wall time: no other watchdog can fire while simulated time stands still."""
        if not self.simulated:
            return None
        if time.monotonic() - self._advanced_at > timeout:
            return "use_sim_time is on, but /clock is silent or stands still"
        return "/clock went backwards" if time.monotonic() - self._went_back_at < 1 else None
