"""One live robot's end of the loop: ticks that carry the owner's goal, and what answers mean."""

import math

import numpy as np

from beag_core.goal_owner import Errand, GoalOwner
from beag_core.tick import NO_CONTEXT, WHY_UNREACHABLE, Progress, Tick


class Ticker:
    """With `retries`, a goal that nobody waits for outlasts `unreachable`, and the planner goes on
    trying the ways that failed."""

    def __init__(self, owner: GoalOwner, retries: bool = False) -> None:
        self._owner, self._retries = owner, retries
        self.index = -1
        """Of the last tick."""
        self.position: np.ndarray | None = None
        """[k], in the last tick."""
        self.observation: np.ndarray | None = None
        self._carried: Errand | None = None

    def tick(
        self,
        position: np.ndarray,
        observation: np.ndarray | None = None,
        disabled: bool = False,
        context: np.ndarray = NO_CONTEXT,
    ) -> Tick:
        """While the robot is held, the planner's time stands still."""
        owner, goal = self._owner, np.full(len(position), math.nan)
        self.index, self.position, self._carried = self.index + 1, position, owner.planning
        self.observation = observation
        if self._carried and (target := self._carried.target):
            goal, self._carried.distance = target.point, target.distance(position)
            context = context if target.context is None else target.context
        return Tick.of(
            position,
            goal,
            index=self.index,
            episode=self._carried.id if self._carried else 0,
            observation=observation,
            disabled=disabled,
            paused=not owner.armed or bool(owner.why_paused) or self._carried is not owner.moving,
            context=context,
        )

    def answered(self, index: int) -> Errand | None:
        """The open goal that an answer to tick `index` is about. None if either is outdated."""
        errand = self._owner.planning
        fresh = index == self.index and errand is self._carried
        return errand if fresh and errand and not errand.ended else None

    def conclude(
        self, errand: Errand, progress: int, settled: bool = True, thwarted: str = ""
    ) -> None:
        """End a goal if the planner's `progress` says so. Arrival also needs it `settled`, and a
        robot that has given up on that says why it is `thwarted`."""
        owner, note = self._owner, errand.target.note if errand.target else ""
        if progress == Progress.UNREACHABLE or (progress == Progress.ARRIVED and thwarted):
            reason = thwarted or WHY_UNREACHABLE
            if self._retries and errand.may_move and not errand.key:
                owner.describe(errand, "unreachable", reason)
            else:
                owner.end(errand, "unreachable", reason)
        elif errand.may_move:
            owner.describe(errand, "moving", note)
            if progress == Progress.ARRIVED and settled:
                owner.end(errand, "arrived", note)
        elif progress in (Progress.MOVING, Progress.ARRIVED):
            if errand.goal and errand.goal.plan_only:
                owner.end(errand, "planned", "its route is published on `plan`; nothing moves")
            else:
                owner.end(errand, "paused", owner.why_disarmed)
