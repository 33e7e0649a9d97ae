"""Goal after goal through a real `deploy` launch, judged on the simulated driver's exact state."""

import json
import math
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from beag.launching.arguments import parse_arguments
from beag.launching.deploy import LAUNCH
from beag.ros.interruptions import Interrupter, deck
from beag.run import Run
from beag.run.deployment import Choices, Deployment
from beag_core.errors import BeagError, InputError
from beag_core.schedule import random_stream
from beag_core.settings import validate
from beag_core.spaces import Space
from beag_ros import topics
from beag_ros.goals.remote import Outcome, Remote
from beag_ros.messages import read_values
from beag_sim.drivers.events import EVENT, RECORD

_PATIENCE = 60.0  # seconds; a busy computer starts slowly
_LEASE = 30.0  # seconds; the judge may be late, since it is not on trial
_FAULTS_PER_GOAL = 2
_MOST_TRIES = 3  # at one goal, when a watchdog ends it for no cause of ours
_MARKERS = ("grid", "scene", "robots")


class Rehearsal:
    """A running launch with a simulated driver."""

    def __init__(self, remote: Remote, launcher: psutil.Process) -> None:
        self.remote, self._launcher = remote, launcher
        self._events = remote.node.create_publisher(
            String, f"{remote.namespace}/{EVENT}", topics.EVENTS
        )
        remote.until(self._events.get_subscription_count, _PATIENCE)
        self.latency: dict[str, float] = {}
        remote.node.create_subscription(
            DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, topics.EVENTS
        )
        self._status: dict[str, str] = {}
        remote.node.create_subscription(
            DiagnosticStatus,
            f"{remote.namespace}/{topics.STATUS}",
            lambda message: self._status.update(read_values(message)),
            topics.LATCHED,
        )

    def why_disarmed(self) -> str:
        """For a robot that has just refused a goal for that."""
        self._status.clear()
        self.remote.until(lambda: self._status.get("robot_reason"), _PATIENCE)
        return self._status.get("robot_reason", "")

    def cause(self, **event: Any) -> None:
        """Make an `Event` happen to the driver."""
        self._events.publish(String(data=json.dumps(event)))

    def record(self) -> dict[str, Any]:
        return dict(json.loads(self.remote.call(RECORD)))

    def pause(self, seconds: float) -> None:
        self.remote.until(lambda: False, seconds)

    def enable(self) -> None:
        """As soon as the checks pass."""
        limit = time.monotonic() + _PATIENCE
        while time.monotonic() < limit:
            with suppress(BeagError):
                self.remote.enable()
                return
            self.pause(0.3)
        self.remote.enable()

    def nodes(self) -> dict[str, psutil.Process]:
        return {child.cmdline()[4]: child for child in self._launcher.children()}

    def megabytes(self) -> dict[str, float]:
        """Each node's resident memory."""
        return {name: round(node.memory_info().rss / 1e6, 1) for name, node in self.nodes().items()}

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name == f"{self.remote.namespace}/bridge":
                values = read_values(status).items()
                self.latency = {k: round(float(v), 2) for k, v in values if k.startswith("latency")}


@contextmanager
def rehearsal(run: Path, arguments: Sequence[str] = ()) -> Iterator[Rehearsal]:
    """Start `deploy` with `driver:=sim`, and end it afterwards. `arguments` are name:=value."""
    command = [sys.executable, "-P", "-m", "beag", "launch", "deploy", f"run:={run}", "driver:=sim"]
    with tempfile.TemporaryFile("w+") as log:
        launcher = subprocess.Popen(
            [*command, *arguments], stdout=subprocess.PIPE, stderr=log, text=True
        )
        assert launcher.stdout
        try:
            if not (words := launcher.stdout.readline().split()):
                launcher.wait()
                log.seek(0)
                raise InputError(log.read().strip().removeprefix("beag: "))
            with Remote(words[-1], _PATIENCE, lambda: launcher.poll() is None, _LEASE) as remote:
                yield Rehearsal(remote, psutil.Process(launcher.pid))
        finally:
            launcher.send_signal(signal.SIGINT)
            launcher.communicate()
            if launcher.returncode not in (0, InputError.exit_code):
                log.seek(0)
                print(*log.readlines()[-20:], sep="", file=sys.stderr)


def rehearse(
    run: Run,
    arguments: Sequence[str] = (),
    *,
    goals: int = 20,
    minutes: float | None = None,
    seed: int = 0,
    scaling: float | None = None,
    faults: bool = False,
    note: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Random reachable goals in a row: `goals` of them or, with `minutes`, for that long.

    Each gets a new delay and new errors. With `faults`, each also gets an odd but healthy habit of
    the driver, and follows two goals that are interrupted.
    """
    given = parse_arguments(LAUNCH, list(arguments))
    choices = {key: value for key, value in given.items() if key in Choices.model_fields}
    chosen = validate(Choices, choices, "arguments")
    deployment = Deployment.of(run, chosen, simulated=True, robot=run.robot)
    robot, kind = deployment.robot, deployment.kind
    if scaling is not None and "speed_scaling" not in type(deployment.profile).model_fields:
        raise InputError(f"--scaling: {kind.called} has no speed slider; leave it out")
    places, rng = _places(robot, seed), random_stream(seed, "faults")
    with rehearsal(run.path, [*arguments, f"seed:={seed}"]) as launch:
        if scaling is not None:
            launch.cause(speed_scaling=scaling)
        launch.enable()
        score, interrupter = _Score(launch, robot), Interrupter(launch, deployment, rng)
        habits, tried = resolve_name(kind.sim_habits), Counter[str]()
        next_habit, began = deck(habits, rng), time.monotonic()
        while time.monotonic() - began < 60 * minutes if minutes else len(score.rows) < goals:
            if not faults:
                note(score.go(next(places)))
                continue
            for _ in range(_FAULTS_PER_GOAL):
                note(interrupter.interrupt(next(places)))
            tried[habit := next(next_habit)] += 1
            note(f"{score.go(next(places), *habits[habit])}, with {habit}")
        figures = score.figures() | {"minutes": round((time.monotonic() - began) / 60, 1)}
        return figures | (interrupter.figures() | {"habits": tried} if faults else {})


def _places(robot: Any, seed: int) -> Iterator[list[float]]:
    body, rng = robot.make_body(evaluating=True), random_stream(seed, "rehearsal goals")
    while True:
        yield body.target(body.reset(rng, "random")).place.tolist()


def measure_latency(run: Run, seconds: float = 20.0) -> dict[str, float]:
    """Milliseconds from a joint state's stamp to its command, while markers are being published."""
    goals = list(islice(_places(run.robot, 0), math.ceil(seconds)))
    lenient = [f"{name}_timeout:=1" for name in ("state", "answer", "stall")]
    with rehearsal(run.path, ["speed:=1", *lenient]) as launch:
        remote, drawn = launch.remote, Counter[str]()
        for name in _MARKERS:
            topic = f"{remote.namespace}/markers/{name}"
            remote.node.create_subscription(
                MarkerArray, topic, lambda _: drawn.update(["all"]), topics.LATCHED, raw=True
            )
        launch.enable()
        remote.until(lambda: drawn["all"] >= len(_MARKERS), _PATIENCE)
        drawn.clear()
        limit = time.monotonic() + seconds
        for goal in goals:
            if (left := limit - time.monotonic()) > 0:
                remote.goto(*goal, timeout=left)
        launch.pause(2.0)  # the bridge's figures are once a second
        return launch.latency | {"marker_messages": drawn["all"]}


class _Score:
    def __init__(self, launch: Rehearsal, robot: Any) -> None:
        self._launch, self._remote, self._robot = launch, launch.remote, robot
        self.rows: list[tuple[bool, float, float]] = []  # reached, metres missed, seconds
        self._unplanned: list[str] = []
        self._memory: list[dict[str, float]] = []

    def go(self, goal: list[float], habit: Any = (), undo: Any = ()) -> str:
        launch, began = self._launch, time.monotonic()
        launch.cause(disturb=True, **dict(habit))
        for _ in range(_MOST_TRIES):
            if not _is_disarmed(outcome := self._remote.goto(*goal)):
                break
            self._unplanned.append(outcome.reason)
            launch.cause(**dict(undo))
            launch.enable()
        launch.cause(**dict(undo))
        seconds, record = time.monotonic() - began, launch.record()
        miss = math.dist(record["position"], goal)
        aligned = record.get("tilt", 0) <= self._robot.task.tool_axis_tolerance
        near = Space(self._robot.spec.shown.radius).reached(record["position"], goal)
        self.rows.append((bool(outcome and aligned and near), miss, seconds))
        self._memory.append(launch.megabytes())
        return f"goal {len(self.rows)}: {outcome.state}, {1000 * miss:.1f} mm off, {seconds:.1f} s"

    def figures(self) -> dict[str, Any]:
        reached, miss, seconds = np.array(self.rows, float).T
        good, record = reached > 0, self._launch.record()
        figures: dict[str, Any] = {"goals": len(self.rows), "reached": int(good.sum())}
        if good.any():
            figures["within_5_mm"] = int((miss[good] <= 0.005).sum())
            figures["median_mm"] = round(1000 * float(np.median(miss[good])), 1)
            figures["median_seconds"] = round(float(np.median(seconds[good])), 1)
        figures |= counts(record)
        early = self._memory[len(self._memory) // 10]
        return figures | {
            "unplanned_holds": self._unplanned,
            **self._launch.latency,
            "megabytes_early_and_last": {k: [early[k], v] for k, v in self._memory[-1].items()},
        }


def counts(record: dict[str, Any]) -> dict[str, Any]:
    """The driver's figures, without those that say where things are."""
    places = ("position", "tilt", "holding", "parts")
    return {key: round(value, 3) for key, value in record.items() if key not in places}


def _is_disarmed(outcome: Outcome) -> bool:
    return "disarmed" in outcome.reason
