"""A list of goals, given to the goal owner one after another. It imports no ROS."""

from collections.abc import Callable
from typing import Literal

from beag_core.goal_owner import BY_ITS_CLIENT, DISARMED, Errand, GoalOwner
from beag_core.goals import Goal

_PASSING_METRES = 0.35  # from a pose on the way, at which the next takes over without a stop

Style = Literal["through", "stopping"]
Ending = Literal["succeeded", "cancelled", "failed"]


class Tour:
    """Going `through`, it passes all goals but the last, and fails with the first that fails.
    `stopping`, it arrives at each, and skips those that are refused or unreachable.

    Call `advance` before anything else may act on the owner. No stop, cancel or other goal can then
    fall between two legs and be lost.
    """

    def __init__(
        self, owner: GoalOwner, goals: list[Goal], style: Style, first: int = 0, loops: int = 0
    ) -> None:
        self._owner, self.goals, self._style, self._loops = owner, goals, style, loops
        self.index = first
        self.missed: dict[int, str] = {}
        """By index, why."""
        self.ending: Ending | None = None
        self.reason = ""
        self._reached = False
        self.leg = self._submit()

    def advance(self) -> None:
        owner, leg = self._owner, self.leg
        if self.ending or not (leg.ended or self._is_passing()):
            return
        if leg.ended and leg.state != "arrived":
            self.missed[self.index] = reason = f"{leg.state}: {leg.reason}"
            passable = leg.state in ("refused", "unreachable") and leg.reason != DISARMED
            if self._style == "through" or not passable:
                return self._end("failed", reason)
        else:
            self._reached = True
        if self.index + 1 == len(self.goals) and not (self._loops and self._reached):
            return self._finish()
        if owner.checking or owner.latest is not leg or not owner.armed:
            reason = "cancelled: another goal replaced it" if owner.armed else owner.why_disarmed
            return self._end("failed", reason)
        self.index = (self.index + 1) % len(self.goals)
        self._loops -= self.index == 0
        self.leg = self._submit()

    def cancel(self, reason: str = BY_ITS_CLIENT) -> None:
        self._owner.end(self.leg, "cancelled", reason)
        self._end("cancelled", reason)

    def _is_passing(self) -> bool:
        owner, leg = self._owner, self.leg
        near = leg is owner.moving and leg.distance < _PASSING_METRES
        return near and self._is_on_the_way() and not owner.checking

    def _is_on_the_way(self) -> bool:
        return self._style == "through" and self.index + 1 < len(self.goals)

    def _submit(self) -> Errand:
        goal = self.goals[self.index]
        goal = Goal(position=goal.position) if self._is_on_the_way() else goal
        # With a key, a goal ends when it is unreachable, instead of being tried for ever.
        return self._owner.submit(goal, key=f"nav2 {id(self)}")

    def _finish(self) -> None:
        missed = "; ".join(f"waypoint {index} was {why}" for index, why in self.missed.items())
        self._end("succeeded" if self._reached else "failed", missed)

    def _end(self, ending: Ending, reason: str) -> None:
        self.ending, self.reason = self.ending or ending, self.reason or reason


Place = Callable[[Goal], Goal]
"""A goal in the run's frame, from one in any that is known. Raises GoalRefusedError."""
