import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training.train import train_run

SCRIPT = "<script>alert(1)</script>"
PATIENCE = 180  # seconds; only a failing test on a busy machine waits this long
_STAND_IN = r"""#!/bin/sh
trap 'touch "$0.interrupted"; exit' INT
printf '%s\n' "$@" > "$0.draft" && mv "$0.draft" "$0.words"
while sleep 0.2; do :; done
"""


@pytest.fixture
def rviz2(tmp_path, monkeypatch):
    """RViz 2 is in no registry, so a script notes how it is started and ended."""
    (program := tmp_path / "rviz2").write_text(_STAND_IN)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return program


@pytest.fixture(scope="session")
def script():
    return SCRIPT


def _train(task, settings, steps, folder):
    settings = [*settings, "train.evaluation_episodes=1", "train.final_episodes=2"]
    run = prepare_run(task, user_settings(None, settings, steps=steps), folder)
    train_run(run, quiet=True)
    return run


@pytest.fixture(scope="session")
def ant_run(tmp_path_factory):
    """Three evaluations of an ant that has learned nothing."""
    settings = ["task.episode_steps=12", "train.random_steps=80", "train.evaluation_steps=80"]
    return _train("ant_u", settings, 240, tmp_path_factory.mktemp("ant"))


@pytest.fixture(scope="session")
def arm_run(tmp_path_factory):
    """An arm whose untrained actor leaves its prior to reach nearby goals."""
    settings = [f"task.name={SCRIPT}", "task.episode_steps=10", "train.random_steps=80"]
    return _train("ur5e_wall", settings, 80, tmp_path_factory.mktemp("arm"))


@pytest.fixture(scope="session")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    """A small one, since WebGL runs on the CPU here. It fails the test if a dialog opens."""
    page, dialogs = chromium.new_page(viewport={"width": 640, "height": 420}), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not dialogs


@pytest.fixture(scope="session")
def until():
    def wait(condition, step=lambda: time.sleep(0.1)):
        limit = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < limit, "it never happened"
            step()
        return found

    return wait


@pytest.fixture(scope="session")
def serving(tmp_path_factory, until):
    """Runs a beag command that serves the viewer, and gives its address."""

    @contextmanager
    def serve(*words, **environment):
        log = tmp_path_factory.mktemp("command") / "log"
        with log.open("w") as file:
            command = [sys.executable, "-m", "beag", *map(str, words)]
            process = subprocess.Popen(
                command, stdout=file, stderr=file, env=os.environ | environment
            )

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"Open (\S+)", log.read_text())

        try:
            yield until(address)[1]
        finally:
            process.send_signal(signal.SIGINT)
            code = process.wait(PATIENCE)
        assert code == 0 and "Traceback" not in log.read_text(), log.read_text()

    return serve


@pytest.fixture
def ros(monkeypatch, until):
    """Nodes in this process, on this host only, that spin while a test waits."""
    rclpy = pytest.importorskip("rclpy")
    from rclpy.executors import SingleThreadedExecutor

    from beag_ros.node import BeagNode

    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    context = rclpy.Context()
    context.init(args=[])
    executor = SingleThreadedExecutor(context=context)

    class Ros:
        namespace = f"/display_test_{os.getpid()}"

        def node(self, name):
            node = BeagNode(name, namespace=self.namespace, context=context)
            executor.add_node(node)
            return node

        def until(self, condition):
            return until(condition, lambda: executor.spin_once(0.1))

        def spin(self, seconds):
            end = time.monotonic() + seconds
            self.until(lambda: time.monotonic() > end)

    yield Ros()
    for node in executor.get_nodes():
        node.destroy_node()
    executor.shutdown()
    context.shutdown()
