"""Real launches as processes, and a node of the test's own to watch them.

Each pair of processes finds one another on its own, up to seconds after the next pair. So a test
hears from every node that it relies on before it acts, and then waits for what it asserts.
"""

import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.run.run import GRID, POLICY
from beag.training.train import train_run
from beag_ros import topics

PATIENCE = 300  # seconds; only a failing test waits this long
BEAG_LAUNCH = (sys.executable, "-m", "beag", "launch")
TINY = """
task: {episode_steps: 40}
train: {final_episodes: 1, evaluation_episodes: 1, random_steps: 200, steps: 1200}
planner: {grace_waypoints: 0}
"""


def wait_until(condition, pause=lambda: time.sleep(0.05)):
    limit = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < limit, "waited in vain"
        pause()
    return result


def learned(path):
    return (path / POLICY).read_bytes(), (path / GRID).read_bytes()


def topics_outside(node, namespace):
    """Those that the nodes known in `namespace` use beyond it, but for the ones that all share."""
    used = set()
    for name, where in node.get_node_names_and_namespaces():
        if where == namespace:
            used |= dict(node.get_publisher_names_and_types_by_node(name, where)).keys()
            used |= dict(node.get_subscriber_names_and_types_by_node(name, where)).keys()
    assert used
    shared = {"/diagnostics", "/parameter_events", "/rosout"}
    return {topic for topic in used - shared if not topic.startswith(f"{namespace}/")}


class Launched:
    def __init__(self, command, log):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                command, stdout=file, stderr=file, cwd=log.parent, start_new_session=True
            )

    @property
    def output(self):
        return self._log.read_text()

    def until_printed(self, text):
        wait_until(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output

    def node(self, name):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return next(child for child in children if f"__node:={name}" in child.cmdline())

    def survivors(self):
        def is_ours(process):
            with suppress(psutil.Error, OSError):
                alive = process.status() != psutil.STATUS_ZOMBIE
                return alive and os.getsid(process.pid) == self.process.pid

        return list(filter(is_ours, psutil.process_iter()))

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        return self.end()

    def end(self):
        """The exit code, once nothing of the launch is left."""
        code = self.process.wait(PATIENCE)
        wait_until(lambda: not self.survivors())
        assert "Traceback" not in self.output
        return code


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    """`launch("sim_run", run=...)` starts `beag launch`, or another `program`."""
    folder, numbers, started = tmp_path_factory.mktemp("launches"), itertools.count(), []

    def start(name, program=BEAG_LAUNCH, **arguments):
        if program is BEAG_LAUNCH:
            arguments.setdefault("deadline", PATIENCE)
        words = [f"{key}:={value}" for key, value in arguments.items()]
        started.append(Launched([*program, name, *words], folder / f"{next(numbers)}.log"))
        return started[-1]

    yield start
    for launched in started:
        for process in launched.survivors():
            with suppress(psutil.Error):
                process.kill()
        launched.process.wait()


class Probe:
    def __init__(self, context):
        self.node = rclpy.create_node("probe", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)

    def listen(self, kind, topic, qos=topics.EVENTS, raw=False):
        """A list that fills with the topic's messages."""
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos, raw=raw)
        return heard

    def until(self, condition):
        return wait_until(condition, lambda: self._executor.spin_once(0.05))

    def publisher(self, kind, topic):
        publisher = self.node.create_publisher(kind, topic, topics.EVENTS)
        self.until(publisher.get_subscription_count)
        return publisher

    def call(self, service, kind=Trigger, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        # A reply is lost if the server has not yet found the client, so ask again in time.
        futures, asked_at = [], 0

        def answered():
            nonlocal asked_at
            if time.monotonic() - asked_at > 5:
                asked_at = time.monotonic()
                futures.append(client.call_async(kind.Request(**request)))
            return next((future.result() for future in futures if future.done()), None)

        return self.until(answered)


@pytest.fixture
def probe():
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    probe = Probe(context)
    yield probe
    for action in list(probe.node.waitables):  # or the node would outlive its test
        action.destroy()
    probe.node.destroy_node()
    rclpy.shutdown(context=context)


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.yaml"
    path.write_text(TINY)
    return path


@pytest.fixture(scope="session")
def tiny_run(tiny_config, tmp_path_factory):
    """Trained in this process with no ROS, on seed 0."""
    run = prepare_run(None, user_settings(tiny_config), tmp_path_factory.mktemp("run"))
    train_run(run, quiet=True)
    return run
