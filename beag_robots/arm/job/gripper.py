"""A gripper of one joint: where it is sent, and whether it got there, by its measured position."""

import math
from collections.abc import Callable
from contextlib import suppress

from beag_core.errors import BeagError
from beag_robots.arm.geometry.hand import Stroke

_AT_END, _MOVED = 0.03, 0.005  # shares of the travel
_STARTING_SECONDS, _STALLED_SECONDS, _STALE_SECONDS, _LONGEST_SECONDS = 1.5, 0.3, 2.0, 15.0


class Gripper:
    """`send` commands a position, and raises BeagError if it cannot."""

    def __init__(self, stroke: Stroke, send: Callable[[float], None]) -> None:
        self.stroke, self._send = stroke, send
        self.halts = 0
        """Counts the times that the arm was disarmed."""
        self.gripping = False
        """The last stroke was ours, and closed on something."""
        self.position, self._heard_at = math.nan, -math.inf
        self._target: float | None = None  # as a share of the way to open, while it moves
        self._failure, self._began, self._stood_at = "", 0.0, 0.0
        self._moved_at: float | None = None

    @property
    def opening(self) -> float:
        """0 when closed, 1 when open, and NaN until heard."""
        return (self.position - self.stroke.closed) / (self.stroke.open - self.stroke.closed)

    def hear(self, position: float, now: float) -> None:
        if math.isfinite(position):
            self.position, self._heard_at = position, now

    def emptiness(self, now: float) -> str | None:
        """Why it cannot be holding anything. None also if nobody tells where it is."""
        if now - self._heard_at > _STALE_SECONDS or _AT_END <= self.opening <= 1 - _AT_END:
            return None
        return "the gripper is open" if self.opening > 0.5 else "the gripper has closed on nothing"

    def start(self, opening: bool, now: float) -> None:
        if now - self._heard_at > _STALE_SECONDS:
            raise BeagError(f"nothing heard of the joint {self.stroke.joint}; is its driver on?")
        self._send(self.stroke.open if opening else self.stroke.closed)
        self._target, self._failure, self._began = float(opening), "", now
        self._stood_at, self._moved_at = self.opening, None

    def outcome(self, now: float) -> str | None:
        """None while it moves. Raises BeagError if the stroke failed."""
        if self._target is None:
            raise BeagError(self._failure)
        if abs(self.opening - self._stood_at) > _MOVED:
            self._stood_at, self._moved_at = self.opening, self._heard_at
        there, closing = abs(self.opening - self._target) < _AT_END, self._target == 0
        # By the measurements' own times, so that silence is not taken for a grip.
        stalled = self._moved_at is not None and self._heard_at - self._moved_at > _STALLED_SECONDS
        if there or (closing and (stalled or (self.gripping and self._moved_at is None))):
            self._target, self.gripping = None, closing and not there
            if self.gripping:
                return f"closed on something, at {self.position:.4f}"
            return "closed on nothing" if closing else "open"
        idle = self._moved_at is None and now - self._began > _STARTING_SECONDS
        if stalled or idle or not 0 <= now - self._began < _LONGEST_SECONDS:
            cause = "is it blocked, or its controller inactive?"
            self.fail(f"the gripper stands at {self.position:.4f}; {cause}")
            raise BeagError(self._failure)
        return None

    def halt(self, reason: str) -> None:
        """A grip that is already made is kept."""
        self.halts += 1
        self.fail(reason)

    def fail(self, reason: str) -> None:
        """Take back a stroke that is under way, so that it does not go on later by itself."""
        if self._target is not None:
            self._target, self._failure = None, reason
            self.gripping &= self._moved_at is None
            with suppress(BeagError):
                self._send(self.stroke.closed if self.gripping else self.position)
