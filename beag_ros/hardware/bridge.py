"""The bridge node: one loop that reads the driver, ticks planner and policy, and sends commands."""

import math
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import Trigger

from beag_core.goals import Goal, GoalRefusedError, Target
from beag_robots.piloting.machine import Finding, Trouble
from beag_robots.piloting.pilot import Pilot
from beag_ros import topics
from beag_ros.goals.server import GoalServer
from beag_ros.hardware.wiring import Wiring
from beag_ros.nav2.serving import serve_nav2
from beag_ros.node import BeagNode, Every
from beag_ros.robot_link import RobotLink
from beag_ros.topics import ENABLE, STOP

_WATCHING_SECONDS = 0.05  # at most between two looks at the watchdogs
_SIM_TIME_SECONDS = 0.005  # /clock may run fast
_FRESH_STATE_SECONDS = 0.003  # that a tick waits for the driver's next measurement
_SWITCH_SECONDS = 0.0002  # so that judging a goal on another thread hardly holds the loop up
_WARMING_SECONDS = 4.0
_LAST_SECONDS = 3.0
_LATENCIES = 1_000

_STOPPED = Trouble("stopped by the stop service", "paused")


class Bridge:
    """`run` is the node's main loop. Services come on another thread.

    `alone` refuses to arm beside a second driver, which a rehearsal must never reach.
    """

    def __init__(self, node: BeagNode, wiring: Wiring, dry_run: bool, alone: bool) -> None:
        self._node, self._wiring, self._machine = node, wiring, wiring.machine
        self._spec, self._alone = wiring.machine.robot.spec, alone
        self._places = wiring.machine.robot.places
        self._lock = threading.Lock()
        self._latencies: deque[float] = deque(maxlen=_LATENCIES)
        self._due = self._observed_at = -math.inf
        self._diagnosis_due = Every(1.0)
        self._stop_asked = False
        self.link = RobotLink(node)
        self._pilot = Pilot(self._machine, self.link, dry_run)
        self._goals = GoalServer(
            node, self._pilot.owner, self._judge, self._machine.robot.pose_goal, self._turn
        )
        self._poll_job = wiring.serve_job(self._pilot.owner)
        node.create_service(Trigger, STOP, self._on_stop)
        node.on_exit.callback(wiring.worker.shutdown, cancel_futures=True)

    def run(self) -> int:
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            self._warm_up()
            self._node.create_service(Trigger, ENABLE, self._on_enable)
            serve_nav2(self._node, self._goals, self._pilot.ticker, self._spec, self._place)
            self._loop(math.inf)
        finally:
            self._stop_last()
        return 0

    def _warm_up(self) -> None:
        """Offer `enable` once it would pass, or has had its chance: discovery is no mismatch.

        Never before a second driver or navigator would have shown itself.
        """
        limit = math.inf
        self._loop(self._node.started_at + topics.DISCOVERY_SECONDS - time.monotonic())
        while not self._node.stopping.is_set() and time.monotonic() < limit:
            self._loop(_WARMING_SECONDS / 20)
            if self.link.planner_listens and self.link.answers.connected:
                limit = min(limit, time.monotonic() + _WARMING_SECONDS)
            with self._lock:
                if not (problems := self._pilot.problems(self._watch(), self._findings())):
                    self._node.get_logger().info("every check passes; ready for enable")
                    return
            if time.monotonic() >= limit:
                self._node.get_logger().warning(f"not ready: {'; '.join(problems)}")

    def _loop(self, seconds: float) -> None:
        wiring, period, limit = self._wiring, self._spec.control_period, time.monotonic() + seconds
        longest = _SIM_TIME_SECONDS if wiring.clock.simulated else _WATCHING_SECONDS
        while not self._node.stopping.is_set() and time.monotonic() < limit:
            with self._lock:
                self._take_answer(now := self._read())
                self._pilot.watch(now)
                if not now < self._due < now + 2 * period:  # simulated time may go back
                    self._due = min(max(self._due, now - period / 4), now) + period
                    wiring.states.wait(_FRESH_STATE_SECONDS)
                    self._tick(now := self._watch())
                self._goals.poll()  # while planner and policy are at work
                self._poll_job(now)
                self._pilot.follow_owner(now)
                wake = min(self._machine.flush(now) or self._due, self._due)
                rest = min(wake - wiring.clock.now(), longest)
            self.link.answers.wait(rest)

    def _read(self) -> float:
        now = self._wiring.read()
        if self._stop_asked:
            self._pilot.disarm(_STOPPED, now)
        if problem := self._wiring.clock.problem(self._machine.profile.state_timeout):
            self._pilot.disarm(Trouble(problem), now)
        if not (rival := self._wiring.rival).ok:
            self._pilot.disarm(Trouble(f"{rival.subject}: {rival.text}"), now)
        return now

    def _watch(self) -> float:
        self._pilot.watch(now := self._read())
        return now

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """For a service: it comes after every goal that is already here, and acts at once."""
        with self._lock:
            self._goals.poll()
            self._poll_job(self._wiring.now)
            yield
            self._watch()
            self._goals.publish()

    def _tick(self, now: float) -> None:
        self._observed_at = self._wiring.measured_at
        self._pilot.tick(now)

    def _take_answer(self, now: float) -> None:
        pilot, answer = self._pilot, self.link.answer()
        if self.link.rival:
            pilot.disarm(Trouble(self.link.rival), now)
        if answer is None:
            return
        if pilot.answer(answer.index, answer.action[0], answer.progress[0], now):
            self._latencies.append(self._wiring.published_at - self._observed_at)
        if pilot.ticker.position is not None:
            self.link.show(pilot.qpos, self._places.points(pilot.ticker.position))
        if self._diagnosis_due():
            self._diagnose()
            self._watch_for_rival()

    def _watch_for_rival(self) -> None:
        before, rival = self._wiring.rival, self._wiring.look_for_rival()
        if before.ok and not rival.ok:
            self._node.get_logger().error(f"{rival.subject}: {rival.text}")

    def _diagnose(self) -> None:
        """Latency runs from a measurement's stamp until the command made from it is published."""
        values: dict[str, Any] = {"pace": self._machine.pace, "action": self._pilot.action}
        if self._latencies:
            median, rare = 1000 * np.percentile(self._latencies, [50, 99])
            values |= {"latency_p50_ms": median, "latency_p99_ms": rare}
            values |= {"latency_samples": len(self._latencies)}
        armed = self._pilot.armed
        level = DiagnosticStatus.OK if armed else DiagnosticStatus.WARN
        self._node.diagnose("armed" if armed else "disarmed", level, **values)

    def _judge(self, goal: Goal) -> Target:
        if not (rival := self._wiring.rival).ok:
            raise GoalRefusedError(f"{rival.subject}: {rival.text}")
        return self._machine.target(self._place(goal), self._pilot.ticker.position)

    def _place(self, goal: Goal) -> Goal:
        return goal.placed(self._wiring.locate(goal.frame)) if goal.frame else goal

    def _findings(self) -> list[Finding]:
        findings = self._wiring.findings()
        if self._alone and self._node.count_publishers(topic := self._wiring.states.topic) > 1:
            text = "another driver publishes here; rehearse in a namespace of its own"
            findings.append(Finding(topic, False, text))
        if self.link.rival:
            findings.append(Finding("bridge", False, self.link.rival))
        if self._node.stopping.is_set():
            findings.append(Finding("bridge", False, "it is shutting down"))
        return findings

    def _on_enable(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self._turn():
            findings = self._findings()  # first, so that a rival which they show disarms
            response.success, response.message = self._pilot.enable(self._watch(), findings)
        self._node.get_logger().info(
            "enable: " + "refused: " * (not response.success) + response.message
        )
        return response

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._stop_asked = True  # so that the loop stops, even if it keeps us from our turn
        with self._turn():
            self._pilot.disarm(_STOPPED, self._watch())
            self._pilot.owner.cancel(_STOPPED.reason)  # also one that is only shown
            self._stop_asked = False
        response.success, response.message = True, "stopped and disarmed"
        return response

    def _stop_last(self) -> None:
        """Hold at once, see the hold delivered, and outlast planner and policy."""
        wiring, limit = self._wiring, time.monotonic() + _LAST_SECONDS
        self._node.stopping.set()
        with self._lock:
            self._pilot.disarm(Trouble("the launch is ending", "paused"), wiring.read())
            self._goals.publish()
            while self._machine.flush(wiring.read()) is not None and time.monotonic() < limit:
                time.sleep(0.001)
        if wiring.commands:
            wiring.commands.wait_for_all_acked(topics.LAST_WORD)
        while time.monotonic() < limit and (
            self.link.planner_listens or self.link.answers.connected
        ):
            time.sleep(_WATCHING_SECONDS)
