"""Arming, goals and watchdogs, alike for every robot."""

import math
from typing import Protocol

import numpy as np

from beag_core.tick import WHY_UNREACHABLE, Progress
from beag_robots.piloting.machine import Finding, Machine, Trouble

_SETTLING_TICKS = 40  # at a goal, after which an arm that still dithers is stopped anyway
_EPISODES_PER_GOAL = 3
_RETRYING_SHARE = 0.1  # of a goal's time, that the planner may spend on routes known to fail
_ANSWERING_SECONDS = 1.0

DISARMED = "the robot is disarmed; call enable, then send the goal again"


class Link(Protocol):
    """The way to planner and policy, and to `status`."""

    index: int
    goal: np.ndarray

    def accept(self, goal: np.ndarray, note: str) -> None: ...
    def refuse(self, goal: np.ndarray, reason: str) -> None: ...
    def report(self, state: str, reason: str) -> None: ...
    def hold(self, state: str = "", reason: str = "") -> None: ...
    def set_pace(self, pace: float) -> None: ...
    def send(
        self, observation: np.ndarray, position: np.ndarray, disabled: bool, context: np.ndarray
    ) -> None: ...
    def show(self, qpos: np.ndarray, position: np.ndarray) -> None: ...


class Pilot:
    """Starts disarmed. Only a goal given while armed moves the robot; `enable` never does.

    Call `watch` after each round of messages, `tick` once a period, and `answer` with whatever
    the policy sends back.
    """

    def __init__(self, machine: Machine, link: Link, dry_run: bool = False) -> None:
        self._machine, self._link, self._dry_run = machine, link, dry_run
        self._spec, self._timeout = machine.robot.spec, machine.profile.answer_timeout
        seconds = machine.profile.goal_timeout
        self._goal_ticks = (
            seconds / self._spec.control_period
            if seconds
            else _EPISODES_PER_GOAL * machine.robot.episode_steps
        )
        self.armed = self.driving = False
        self.action = np.zeros(self._spec.action_size)
        """The policy's last answer."""
        self._first_useful = 0  # the index of the first tick that carries the present goal
        self._ticked_at = self._answered_at = self._commanded_at = -math.inf
        self._waiting_since: float | None = None
        self._ticks = self._retrying = self._settling = 0.0
        self._shown = (np.empty(0), np.empty(0))
        link.hold("paused", "dry run: nothing is sent" if dry_run else "disarmed; call enable")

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
        if self._dry_run:
            return True, "every check passed, but this is a dry run: nothing will be sent"
        self._machine.arm(now)
        self._commanded_at = -math.inf  # simulated time may have started over
        self.armed = True
        self._link.hold()
        return True, f"enabled at {self._machine.profile.speed:.0%} speed; send a goal"

    def disarm(self, trouble: Trouble, now: float) -> None:
        if not self.armed:
            return
        self._machine.halt(trouble, now)
        self.armed = False
        self._link.hold(trouble.state, f"{trouble.reason}; disarmed until enable")
        # Also replaces an earlier refusal, which would hide the hold.
        self._end("cancelled", trouble.reason)

    def give_goal(self, goal: np.ndarray, problem: str | None, now: float) -> None:
        """`problem` is what geometry has against it. Even a refused goal ends the last one."""
        if not (problem or self.armed or self._dry_run):
            problem = DISARMED
        if problem:
            if self.driving:
                self._machine.rest(now)
            self.driving = False
            self._link.refuse(goal, problem)
            return
        self._link.accept(goal, self._machine.goal_note)
        if not self.driving:
            self._waiting_since, self._ticked_at = None, now
        self.driving, self._first_useful = self.armed, self._link.index + 1
        self._ticks = self._retrying = self._settling = 0.0

    def watch(self, now: float) -> None:
        if self.armed and (trouble := self._machine.trouble(now) or self._lateness(now)):
            self.disarm(trouble, now)

    def tick(self, now: float) -> None:
        self._ticked_at = now
        if (sensed := self._machine.look(now)) is None:
            return
        if self._waiting_since is not None and 0 <= now - self._waiting_since <= self._timeout:
            return  # meanwhile the robot brakes, as after any last command
        position = sensed.observation[self._spec.position_slice]
        self._link.set_pace(self._machine.pace)
        # A robot that is not trying to move fails no waypoint.
        self._link.send(
            sensed.observation, position, sensed.disabled or not self.driving, sensed.context
        )
        self._waiting_since, self._shown = now, (sensed.qpos, position)

    def answer(self, index: int, action: np.ndarray, progress: int, now: float) -> bool:
        """Returns whether it became a command. One to any tick but the last is too old for that."""
        if index != self._link.index:
            return False
        self.watch(now)
        self.action, self._answered_at, self._waiting_since = action, now, None
        if not self.driving or index < self._first_useful:
            return False
        if not np.isfinite(action).all():
            self.disarm(Trouble("the policy's action is not finite"), now)
        elif outcome := self._outcome(progress, now):
            self._machine.rest(now)
            self._end(*outcome)
        # Right after a late command, another would be two steps in the time of one.
        elif now - self._commanded_at > self._spec.control_period / 2:
            self._machine.drive(action, progress == Progress.ARRIVED, now)
            self._commanded_at = now
            return True
        return False

    def show(self) -> None:
        """Offer the display the last tick's pose. Call it after `answer`, to delay no command."""
        self._link.show(*self._shown)

    def _outcome(self, progress: int, now: float) -> tuple[str, str] | None:
        machine = self._machine
        if progress == Progress.IDLE:
            return "cancelled", "by the cancel service"
        self._ticks += machine.pace
        self._retrying = self._retrying + machine.pace if progress == Progress.UNREACHABLE else 0
        there = progress == Progress.ARRIVED and machine.is_at(self._link.goal)
        self._settling = self._settling + max(machine.pace, 0.25) if there else 0
        if there and (machine.is_still(now) or self._settling > _SETTLING_TICKS):
            return "arrived", machine.goal_note
        if self._retrying > _RETRYING_SHARE * self._goal_ticks:
            return "unreachable", WHY_UNREACHABLE
        if self._ticks > self._goal_ticks:
            seconds = self._goal_ticks * self._spec.control_period
            return "unreachable", f"not reached within goal_timeout, {seconds:g} s at full speed"
        return None

    def _end(self, state: str, reason: str) -> None:
        self.driving = False
        self._link.report(state, reason)

    def _lateness(self, now: float) -> Trouble | None:
        if not self.driving:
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
