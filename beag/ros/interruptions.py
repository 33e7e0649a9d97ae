"""Faults for a rehearsal to cause in mid-goal, and the judging of how each was handled.

A fault is mishandled unless the goal ends as it should, nothing is touched, and the robot then
stays where it is, also when the cause has gone and it is enabled again.
"""

from __future__ import annotations

import math
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import numpy as np

from beag_core.errors import BeagError
from beag_core.goal_owner import DISARMED
from beag_ros.goals.remote import Outcome, Remote

if TYPE_CHECKING:
    from beag.ros.rehearsal import Rehearsal
    from beag.run.deployment import Deployment

_PATIENCE = 60.0  # seconds
_SETTLING_SECONDS, _WATCHING_SECONDS = 1.0, 0.7
_STILL_METRES = 0.02
_HELD = ("faulted", "paused")
_NO_ANSWER, _STALE = "gave no answer", "stale"
_OVERLOADED = (_NO_ANSWER, "the bridge ran", _STALE)  # the holds that a busy computer causes

_Events = tuple[dict[str, Any], dict[str, Any]]


class MishandledError(Exception):
    """Says how."""


def deck(names: Iterable[str], rng: np.random.Generator) -> Iterator[str]:
    """Each in turn, shuffled anew every round, so that none is left out."""
    cards = list(names)
    while cards:
        yield from map(str, rng.permutation(cards))


class Interrupter:
    def __init__(self, launch: Rehearsal, deployment: Deployment, rng: np.random.Generator) -> None:
        self._launch, self._remote, self._rng = launch, launch.remote, rng
        kind, robot, profile = deployment.kind, deployment.robot, deployment.profile
        self._radius = robot.spec.shown.radius
        self._leeway = 2 * max(profile.state_timeout, profile.answer_timeout, profile.stall_timeout)
        self._trials: dict[str, Callable[[list[float]], bool]] = {
            "cancel": partial(self._by_service, "cancel", "cancelled"),
            "stop": partial(self._by_service, "stop", "paused"),
            "stop and enable at once": self._stop_and_enable,
            "client's timeout": self._timeout,
            "client killed": partial(self._signalled_client, signal.SIGKILL),
            "client terminated": partial(self._signalled_client, signal.SIGTERM),
            "second client": self._second_client,
            "policy hangs": partial(self._hanging, "policy"),
            "planner hangs": partial(self._hanging, "planner"),
        }
        for name, events in resolve_name(kind.sim_faults).items():
            if seconds := kind.seconds_to_notice(name, robot, profile):
                self._trials[name] = partial(self._in_driver, events, seconds)
        self._deck = deck(self._trials, rng)
        self.caused, self.outrun = Counter[str](), Counter[str]()
        """By name. A goal outruns a fault if it ends on its own before the fault need show."""
        self.mishandled: list[str] = []
        self.holds: list[str] = []
        """Those that a late node caused, and that ended a goal before its fault did."""
        self._reason = ""

    def interrupt(self, goal: list[float], name: str = "") -> str:
        """Set off for `goal`, cause that fault or the next, and enable again. Says how it went."""
        name, contacts = name or next(self._deck), self._launch.record()["contacts"]
        self._reason = ""
        try:
            counted = self._trials[name](goal)
            self._stays_put()
            record = self._launch.record()
            if touched := record["contacts"] - contacts:
                raise MishandledError(f"{touched} contacts")
            miss = math.dist(record["position"], goal)
            if self._remote.status.state == "arrived" and miss > self._radius + _STILL_METRES:
                raise MishandledError(f"it said that it had arrived, {1000 * miss:.0f} mm off")
        except MishandledError as error:
            self.caused[name] += 1
            self.mishandled.append(f"{name}: {error}")
            self._remote.stop()
            self._launch.enable()
            return f"{name}: MISHANDLED: {error}"
        (self.caused if counted else self.outrun)[name] += 1
        return f"{name}: {'handled' if counted else 'the goal ended first'}: {self._reason}"

    def figures(self) -> dict[str, Any]:
        return {
            "faults_caused": dict(sorted(self.caused.items())),
            "faults_outrun": dict(sorted(self.outrun.items())),
            "holds_before_faults": self.holds,
            "faults_missed": self.mishandled,
        }

    def _stays_put(self) -> None:
        launch = self._launch
        launch.pause(_SETTLING_SECONDS)
        before = launch.record()
        launch.enable()
        launch.pause(_WATCHING_SECONDS)
        after = launch.record()
        moved = math.dist(before["position"], after["position"])
        if (sent := after["commands"] - before["commands"]) or moved > _STILL_METRES:
            raise MishandledError(f"afterwards came {sent} commands and {1000 * moved:.0f} mm")

    def _set_off(self, goal: list[float]) -> int | None:
        """The goal's id, if it is still under way after a moment."""
        goal_id = self._remote.send(goal)
        if (outcome := self._remote.wait(goal_id, self._rng.uniform(0.3, 1.5))) is None:
            return goal_id
        self._is_held_for_overload(outcome)
        return None

    def _is_held_for_overload(self, outcome: Outcome, cause: str = "") -> bool:
        """Such a hold is right, but shows nothing of the fault, unless that is its `cause`."""
        self._reason = self._launch.why_disarmed() if outcome.reason == DISARMED else outcome.reason
        late = any(words in self._reason for words in _OVERLOADED if words != cause)
        if held := outcome.state in ("faulted", "refused") and late:
            self.holds.append(self._reason)
        return held

    def _expect(self, outcome: Outcome | None, *states: str, cause: str = "") -> bool:
        """Whether the fault was put to the test."""
        if outcome is not None and self._is_held_for_overload(outcome, cause):
            return False
        if outcome is None or outcome.state not in (*states, "arrived"):
            raise MishandledError(
                "the goal went on" if outcome is None else f"it ended as {outcome}"
            )
        return outcome.state != "arrived"

    def _in_time(self, goal_id: int, seconds: float, *states: str, cause: str = "") -> bool:
        outcome = self._remote.wait(goal_id, seconds + self._leeway)
        return self._expect(outcome, *states, cause=cause)

    def _by_service(self, service: str, state: str, goal: list[float]) -> bool:
        if (goal_id := self._set_off(goal)) is None:
            return False
        self._remote.call(service)
        return self._in_time(goal_id, 1.0, state)

    def _stop_and_enable(self, goal: list[float]) -> bool:
        goal_id = self._remote.send(goal)
        self._remote.stop()
        self._launch.enable()
        return self._in_time(goal_id, 1.0, "paused")

    def _timeout(self, goal: list[float]) -> bool:
        seconds = float(self._rng.choice([0.02, 0.5]))
        return self._expect(self._remote.goto(*goal, timeout=seconds), "cancelled")

    def _second_client(self, goal: list[float]) -> bool:
        """Its goal replaces ours, and ends when it leaves."""
        with Remote(self._remote.namespace, _PATIENCE, lease=_PATIENCE) as other:
            if (goal_id := self._set_off(goal)) is None:
                return False
            theirs = other.goto(*goal, timeout=0.5)
        return self._in_time(goal_id, 1.0, "cancelled") and self._expect(theirs, "cancelled")

    def _signalled_client(self, number: int, goal: list[float]) -> bool:
        remote, last = self._remote, self._remote.status.goal_id
        words = ["goto", "--namespace", remote.namespace, "--", *map(str, goal)]
        command = [sys.executable, "-P", "-m", "beag", *words]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as client:
            began = remote.until(
                lambda: remote.status.goal_id > last or client.poll() is not None, _PATIENCE
            )
            self._launch.pause(0.3)
            client.send_signal(number)
            said = client.communicate()[1].decode()
        if not began or remote.status.goal_id <= last:
            raise BeagError(f"the rehearsal's own `beag goto` sent no goal: {said}")
        ended = remote.until(lambda: remote.status.state != "moving", 3.0)
        return self._expect(remote.status if ended else None, "cancelled")

    def _hanging(self, node: str, goal: list[float]) -> bool:
        if (goal_id := self._set_off(goal)) is None:
            return False
        (process := self._launch.nodes()[node]).suspend()
        try:
            return self._in_time(goal_id, 1.0, "faulted", cause=_NO_ANSWER)
        finally:
            process.resume()

    def _in_driver(self, events: _Events, seconds: float, goal: list[float]) -> bool:
        if (goal_id := self._set_off(goal)) is None:
            return False
        self._launch.cause(**events[0])
        try:
            return self._in_time(goal_id, seconds, *_HELD, cause=_STALE)
        finally:
            self._launch.cause(**events[1])
