"""The bridge node: one loop that reads the driver, ticks planner and policy, and sends commands."""

import math
import sys
import threading
import time
from collections import deque
from concurrent.futures import Future
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger

from beag_robots.piloting.machine import Finding, Trouble
from beag_robots.piloting.pilot import DISARMED, Pilot
from beag_ros import topics
from beag_ros.exchange import read_actions
from beag_ros.hardware.link import DriverLink
from beag_ros.hardware.wiring import Wiring
from beag_ros.messages import read_point
from beag_ros.node import BeagNode, Every
from beag_ros.taps import Tap
from beag_ros.topics import ENABLE, STOP

_WATCHING_SECONDS = 0.05  # at most between two looks at the watchdogs
_SIM_TIME_SECONDS = 0.005  # /clock may run fast
_FRESH_STATE_SECONDS = 0.003  # that a tick waits for the driver's next measurement
_SWITCH_SECONDS = 0.0002  # so that judging a goal on another thread hardly holds the loop up
_WARMING_SECONDS = 4.0
_LAST_SECONDS = 3.0
_LATENCIES = 1_000

_Judged = tuple[np.ndarray, str | None]


class Bridge:
    """`run` is the node's main loop. Services and goals come on another thread.

    `alone` refuses to arm beside a second driver, which a rehearsal must never reach.
    """

    def __init__(self, node: BeagNode, wiring: Wiring, dry_run: bool, alone: bool) -> None:
        self._node, self._wiring, self._machine = node, wiring, wiring.machine
        self._spec, self._dry_run, self._alone = wiring.machine.robot.spec, dry_run, alone
        self._lock = threading.Lock()
        self._goals: deque[Future[_Judged]] = deque()
        self._latencies: deque[float] = deque(maxlen=_LATENCIES)
        self._due = self._observed_at = -math.inf
        self._diagnosis_due = Every(1.0)
        self.link = DriverLink(node, self._spec, self._on_goal)
        self._pilot = Pilot(self._machine, self.link, dry_run)
        self._answers = Tap(
            node, Float64MultiArray, node.private(topics.ACTIONS), topics.LATCHED, raw=True
        )
        node.create_service(Trigger, STOP, self._on_stop)
        node.on_exit.callback(wiring.worker.shutdown, cancel_futures=True)

    def run(self) -> int:
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            self._warm_up()
            self._node.create_service(Trigger, ENABLE, self._on_enable)
            self._loop(math.inf)
        finally:
            self._stop_last()
        return 0

    def _warm_up(self) -> None:
        """Offer `enable` once it would pass, or has had its chance: discovery is no mismatch."""
        limit = math.inf
        while not self._node.stopping.is_set() and time.monotonic() < limit:
            self._loop(_WARMING_SECONDS / 20)
            if self.link.planner_listens and self._node.count_publishers(self._answers.topic):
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
                self._take_answers(now := self._read())
                self._pilot.watch(now)
                if not now < self._due < now + 2 * period:  # simulated time may go back
                    self._due = min(max(self._due, now - period / 4), now) + period
                    wiring.states.wait(_FRESH_STATE_SECONDS)
                    self._tick(now := self._watch())
                wake = min(self._machine.flush(now) or self._due, self._due)
                rest = min(wake - wiring.clock.now(), longest)
            self._answers.wait(rest)

    def _read(self) -> float:
        now = self._wiring.read()
        if problem := self._wiring.clock.problem(self._machine.profile.state_timeout):
            self._pilot.disarm(Trouble(problem), now)
        return now

    def _watch(self) -> float:
        self._pilot.watch(now := self._read())
        return now

    def _tick(self, now: float) -> None:
        while self._goals and self._goals[0].done():
            if not (judged := self._goals.popleft()).cancelled():
                self._pilot.give_goal(*judged.result(), now)
        self._observed_at = self._wiring.measured_at
        self._pilot.tick(now)

    def _take_answers(self, now: float) -> None:
        for answer in map(read_actions, self._answers.pending()):
            if self._pilot.answer(answer.index, answer.action[0], answer.progress[0], now):
                self._latencies.append(self._wiring.published_at - self._observed_at)
            self._pilot.show()
            if self._diagnosis_due():
                self._diagnose()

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

    def _on_goal(self, message: PoseStamped) -> None:
        for waiting in list(self._goals):
            waiting.cancel()  # the newest wins, however fast they come
        takes_goals = self._pilot.armed or self._dry_run
        self._goals.append(self._wiring.worker.submit(self._judge, message, takes_goals))

    def _judge(self, message: PoseStamped, takes_goals: bool) -> _Judged:
        k, frame = self._spec.goal_size, message.header.frame_id
        given = read_point(message.pose, 3)
        if not np.isfinite(given).all():
            return given[:k], "it is not finite"
        if (goal := self._wiring.locate(given, frame)) is None:
            return given[:k], f"unknown frame '{frame}'; give it in '{self._spec.frame}'"
        return goal[:k], self._machine.goal_problem(goal[:k]) or (None if takes_goals else DISARMED)

    def _findings(self) -> list[Finding]:
        findings = self._wiring.findings()
        if self._alone and self._node.count_publishers(topic := self._wiring.states.topic) > 1:
            text = "another driver publishes here; rehearse in a namespace of its own"
            findings.append(Finding(topic, False, text))
        if self._node.stopping.is_set():
            findings.append(Finding("bridge", False, "it is shutting down"))
        return findings

    def _on_enable(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self._lock:
            response.success, response.message = self._pilot.enable(self._watch(), self._findings())
        self._node.get_logger().info(
            "enable: " + "refused: " * (not response.success) + response.message
        )
        return response

    def _on_stop(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self._lock:
            self._pilot.disarm(Trouble("stopped by the stop service", "paused"), self._watch())
        response.success, response.message = True, "stopped and disarmed"
        return response

    def _stop_last(self) -> None:
        """Hold at once, see the hold delivered, and outlast planner and policy."""
        wiring, limit = self._wiring, time.monotonic() + _LAST_SECONDS
        self._node.stopping.set()
        with self._lock:
            self._pilot.disarm(Trouble("the launch is ending", "paused"), wiring.read())
            while self._machine.flush(wiring.read()) is not None and time.monotonic() < limit:
                time.sleep(0.001)
        if wiring.commands:
            wiring.commands.wait_for_all_acked(Duration(seconds=0.5))
        while time.monotonic() < limit and (
            self.link.planner_listens or self._node.count_publishers(self._answers.topic)
        ):
            time.sleep(_WATCHING_SECONDS)
