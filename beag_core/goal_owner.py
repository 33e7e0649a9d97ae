"""The one owner of goals, in simulation and on hardware. Every client and robot defers to it.

    submit ──▶ checking ──decide──▶ moving ──▶ ended: arrived, unreachable, cancelled, ...
                   └──────────────────────────▶ ended: refused, cancelled, ...

It imports no ROS and is told the time. Whether the robot is armed is a state of its own.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from beag_core.goals import Goal, GoalRefusedError, Target

LEASE_SECONDS = 1.0
"""A watched goal ends when its client has been silent for this long, unless it asks for more."""
DISARMED = "the robot is disarmed; call enable, then send the goal again"
BY_ITS_CLIENT = "by its client"

_REPLACED = "another goal replaced it"
_REMEMBERED = 1_000  # goals whose clients can still ask how they ended

Ending = Literal["arrived", "planned", "unreachable", "refused", "cancelled", "paused", "faulted"]
Arming = Literal["armed", "disarmed", "faulted"]


@dataclass(eq=False)
class Errand:
    """One goal's life. Only the owner changes its state, and never after it has `ended`."""

    id: int
    key: str  # the name that its client chose for it; empty if nobody waits for the outcome
    goal: Goal | None  # None if what was sent is no goal
    may_move: bool  # it was sent to an armed robot, and asks for motion
    lease_ends: float = math.inf
    target: Target | None = None
    state: str = "checking"
    reason: str = ""
    ended: bool = False
    distance: float = math.nan  # metres to go, when last measured


class GoalOwner:
    """The robot may move for `moving`, and for nothing else.

    A goal goes on while its successor is being checked, so that a stream of goals does not make
    the robot stutter. It ends with the verdict on that successor, whatever the verdict is.
    """

    def __init__(self, armed: bool = True, dry_run: bool = False) -> None:
        self.dry_run = dry_run
        self.arming: Arming = "armed" if armed and not dry_run else "disarmed"
        self.why_disarmed = "" if self.armed else "disarmed; call enable"
        if dry_run:
            self.why_disarmed = "dry run: nothing is sent"
        self.why_paused = ""
        """A passing hold, such as a stale pose. The goal outlasts it."""
        self.latest: Errand | None = None
        """The last goal that was accepted or turned down, which `status` describes."""
        self.checking: list[Errand] = []
        """Awaiting a verdict: the oldest, so that no stream of goals starves it, and the newest."""
        self.planning: Errand | None = None
        """What the planner works on: the goal under way, or one that is only shown."""
        self.news: list[Errand] = []
        """Errands that began or ended, for whoever tells the clients to take out."""
        self._by_key: dict[str, Errand] = {}
        self._count = self._count_when_disarmed = 0

    @property
    def armed(self) -> bool:
        return self.arming == "armed"

    @property
    def moving(self) -> Errand | None:
        errand = self.planning
        return errand if errand and errand.may_move and not errand.ended else None

    def find(self, key: str) -> Errand | None:
        return self._by_key.get(key)

    def submit(self, goal: Goal | None, key: str = "") -> Errand:
        """Give a goal its id. It moves nothing until `accept`."""
        may_move = self.armed and goal is not None and not goal.plan_only
        self._count += 1
        errand = Errand(self._count, key, goal, may_move)
        if len(self.checking) > 1:
            self._end(self.checking[1], "cancelled", _REPLACED)
        self.checking.append(errand)
        self.news.append(errand)
        if key:
            self._by_key[key] = errand
            if len(self._by_key) > _REMEMBERED:
                del self._by_key[next(iter(self._by_key))]
        return errand

    def decide(self, errand: Errand, verdict: Callable[[], Target]) -> None:
        """Accept the target that `verdict` returns, or refuse with the reason that it raises."""
        try:
            self.accept(errand, verdict())
        except GoalRefusedError as refusal:
            self.refuse(errand, str(refusal))

    def accept(self, errand: Errand, target: Target) -> None:
        """Nothing happens if the goal has ended while it was being checked."""
        if errand not in self.checking or errand.goal is None:
            return
        if not (errand.may_move or errand.goal.plan_only or self.dry_run):
            return self.refuse(errand, DISARMED)
        self._succeed_older(errand)
        self.checking.remove(errand)
        errand.target, errand.state, errand.reason = target, "moving", target.note
        self.planning = errand

    def refuse(self, errand: Errand, reason: str) -> None:
        if errand in self.checking:
            self.end(errand, "refused", reason)

    def describe(self, errand: Errand, state: str, reason: str) -> None:
        """How an open goal is doing."""
        if not errand.ended:
            errand.state, errand.reason = state, reason

    def end(self, errand: Errand, state: Ending, reason: str) -> None:
        """The first ending counts, and any later one is ignored."""
        if errand in self.checking:
            self._succeed_older(errand)
        elif errand is self.planning and not errand.ended and state not in ("planned", "paused"):
            self.planning = None
        self._end(errand, state, reason)

    def cancel(self, reason: str, state: Ending = "cancelled") -> None:
        """End every goal, whoever sent it."""
        self._drop_planning(state, reason)
        while self.checking:
            self.end(self.checking[0], state, reason)

    def renew(self, errand: Errand, now: float, lease: float = LEASE_SECONDS) -> None:
        """Its client is alive. From the first call on, the goal ends if the calls cease."""
        errand.lease_ends = now + lease

    def release(self, errand: Errand) -> None:
        """Its client leaves in good order, and wants the goal to go on."""
        errand.lease_ends = math.inf

    def expire(self, now: float) -> None:
        for errand in (self.planning, *self.checking):
            if errand and now > errand.lease_ends:
                self.end(errand, "cancelled", "the client that sent it went silent")

    def arm(self) -> None:
        """No goal from before ever moves the robot: its `may_move` stays false."""
        if not self.dry_run:
            self.arming, self.why_disarmed = "armed", ""

    def disarm(self, state: Literal["paused", "faulted"], reason: str) -> None:
        """`paused` is for a stop that somebody meant."""
        if self.armed:
            self.arming = "faulted" if state == "faulted" else "disarmed"
            self.why_disarmed = f"{reason}; disarmed until enable"
            self._count_when_disarmed = self._count
        self.cancel(self.why_disarmed, state)

    def status(self) -> tuple[str, str]:
        """The latest goal's state and reason, or the hold that stands in the way of any goal."""
        errand = self.latest
        if (
            errand
            and errand.state in ("refused", "planned")
            and errand.id > self._count_when_disarmed
        ):
            return errand.state, errand.reason
        if not self.armed:
            return "faulted" if self.arming == "faulted" else "paused", self.why_disarmed
        if self.why_paused:
            return "paused", self.why_paused
        if errand is None:
            return "idle", ""
        if errand.state in ("paused", "faulted"):  # the robot has been enabled since
            return "cancelled", errand.reason.partition("; disarmed")[0]
        return errand.state, errand.reason

    def _succeed_older(self, errand: Errand) -> None:
        self._drop_planning("cancelled", _REPLACED)
        if errand is not self.checking[0]:
            self._end(self.checking[0], "cancelled", _REPLACED)
        self.latest = errand

    def _drop_planning(self, state: Ending, reason: str) -> None:
        self._end(self.planning, state, reason)
        self.planning = None

    def _end(self, errand: Errand | None, state: Ending, reason: str) -> None:
        if errand is None or errand.ended:
            return
        errand.state, errand.reason, errand.ended = state, reason, True
        self.news.append(errand)
        if errand in self.checking:
            self.checking.remove(errand)
