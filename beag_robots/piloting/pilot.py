"""Arming and watchdogs, alike for every robot: the last word on whether a command is sent."""

import math
from typing import Protocol

import numpy as np

from beag_core.goal_owner import Errand, GoalOwner
from beag_core.goals import GoalRefusedError
from beag_core.tick import HOLDING, Progress, Tick
from beag_core.ticker import Ticker
from beag_robots.piloting.machine import Finding, Machine, Trouble

_SETTLING_TICKS = 40  # at a goal, after which an arm that still dithers is stopped anyway
_EPISODES_PER_GOAL = 3
_ANSWERING_SECONDS = 1.0


class Ring(Protocol):
    """The way to planner and policy."""

    def send(self, tick: Tick, pace: float) -> None:
        """`pace` is the share of its trained speed at which the robot moves."""


class Pilot:
    """Starts disarmed, and drives the machine for the goal that `owner` calls `moving`.

    Call `watch` after each round of messages, `tick` once a period, and `answer` with
    whatever the policy sends back.
    """

    def __init__(self, machine: Machine, ring: Ring, dry_run: bool = False) -> None:
        self.owner = GoalOwner(armed=False, dry_run=dry_run)
        self.ticker = Ticker(self.owner)
        self._machine, self._ring = machine, ring
        self._spec, self._timeout = machine.robot.spec, machine.profile.answer_timeout
        seconds = machine.profile.goal_timeout
        self._goal_ticks = (
            seconds / self._spec.control_period
            if seconds
            else _EPISODES_PER_GOAL * machine.robot.episode_steps
        )
        self.action = np.zeros(self._spec.action_size)
        """The policy's last answer."""
        self.qpos = np.empty(0)
        """The last tick's pose, for the display."""
        self._errand: Errand | None = None  # the one that the machine has been given
        self._ticked_at = self._answered_at = self._commanded_at = -math.inf
        self._waiting_since: float | None = None
        self._ticks = self._settling = 0.0

    @property
    def armed(self) -> bool:
        return self.owner.armed

    def problems(self, now: float, findings: list[Finding]) -> list[str]:
        """All that stands against `enable`. `findings` are those that only the node can make."""
        findings = [*findings, *self._machine.findings(now)]
        if all(finding.ok for finding in findings):
            findings = [self._policy_finding(now)]  # it gets no tick until the robot is heard
        return [f"{subject}: {text}" for subject, ok, text in findings if not ok]

    def enable(self, now: float, findings: list[Finding]) -> tuple[bool, str]:
        """Returns whether, and a line for the caller."""
        if self.armed:
            return True, "already enabled"
        if problems := self.problems(now, findings):
            return False, "; ".join(problems)
        if self.owner.dry_run:
            return True, "every check passed, but this is a dry run: nothing will be sent"
        self._machine.arm(now)
        self._commanded_at = -math.inf  # simulated time may have started over
        self.owner.arm()
        return True, f"enabled at {self._machine.profile.speed:.0%} speed; send a goal"

    def disarm(self, trouble: Trouble, now: float) -> None:
        if self.armed:
            self._machine.halt(trouble, now)
            self._errand = None
            self.owner.disarm(trouble.state, trouble.reason)

    def watch(self, now: float) -> None:
        if self.armed and (trouble := self._machine.trouble(now) or self._lateness(now)):
            self.disarm(trouble, now)
        self.follow_owner(now)

    def tick(self, now: float) -> None:
        self.follow_owner(now)
        self._ticked_at = now
        if (sensed := self._machine.look(now)) is None:
            return
        if self._waiting_since is not None and 0 <= now - self._waiting_since <= self._timeout:
            return  # meanwhile the robot brakes, as after any last command
        position = sensed.observation[self._spec.position_slice]
        # A robot that is not trying to move fails no waypoint.
        disabled = sensed.disabled or not self._errand
        tick = self.ticker.tick(position, sensed.observation, disabled, sensed.context)
        self._ring.send(tick, self._machine.pace)
        self._waiting_since, self.qpos = now, sensed.qpos

    def answer(self, index: int, action: np.ndarray, progress: int, now: float) -> bool:
        """Returns whether it became a command. One to any tick but the last is too old for that."""
        if index != self.ticker.index:
            return False
        self.watch(now)
        self.action, self._answered_at, self._waiting_since = action, now, None
        if (errand := self.ticker.answered(index)) is None:
            return False
        if errand is not self._errand:  # it is only shown
            self.ticker.conclude(errand, progress)
            return False
        if action.shape != (self._spec.action_size,) or not np.isfinite(action).all():
            self.disarm(Trouble("the policy's action is not finite, or of another size"), now)
            return False
        self._judge(errand, progress, now)
        self.follow_owner(now)
        # Right after a late command, another would be two steps in the time of one.
        if errand.ended or now - self._commanded_at <= self._spec.control_period / 2:
            return False
        self._machine.drive(action, progress in HOLDING, now)
        self._commanded_at = now
        return True

    def follow_owner(self, now: float) -> None:
        """Hand the machine a new goal, or stop it once the owner has none."""
        if (errand := self.owner.moving) is self._errand:
            return
        if errand and errand.target:
            try:
                self._machine.begin(errand.target)
            except GoalRefusedError as refusal:
                self.owner.end(errand, "refused", str(refusal))
        if self._errand is None:
            self._waiting_since, self._ticked_at = None, now
        elif self.owner.moving is None:
            self._machine.rest(now)
        self._errand, self._ticks, self._settling = self.owner.moving, 0.0, 0.0

    def _judge(self, errand: Errand, progress: int, now: float) -> None:
        machine = self._machine
        assert errand.target
        there = progress == Progress.ARRIVED and machine.is_at(errand.target)
        self._ticks += machine.pace
        self._settling = self._settling + max(machine.pace, 0.25) if there else 0
        settled = there and (machine.is_still(now) or self._settling > _SETTLING_TICKS)
        self.ticker.conclude(errand, progress, settled, machine.thwarted())
        if self._ticks > self._goal_ticks:
            seconds = self._goal_ticks * self._spec.control_period
            reason = f"not reached within goal_timeout, {seconds:g} s at full speed"
            self.owner.end(errand, "unreachable", reason)

    def _lateness(self, now: float) -> Trouble | None:
        if not self._errand:
            return None
        if (late := now - self._ticked_at - self._spec.control_period) > self._timeout:
            return Trouble(f"the bridge ran {late:.2f} s late; is this computer overloaded?")
        if self._waiting_since is not None and now - self._waiting_since > self._timeout:
            return Trouble(f"planner and policy gave no answer within {self._timeout:g} s")
        return None

    def _policy_finding(self, now: float) -> Finding:
        if now - self._answered_at > _ANSWERING_SECONDS + self._timeout:
            return Finding("policy", False, "planner and policy are not answering")
        finite = bool(np.isfinite(self.action).all())
        return Finding("policy", finite, f"its action is {self.action.tolist()}")
