"""Training over real nodes, against the same training in one process."""

import os
import signal
import socket
import subprocess

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import DescribeParameters, GetParameters
from std_msgs.msg import String, UInt8MultiArray

from beag.launching.launcher import start_process
from beag.launching.lineup import make_lineup
from beag.run.checkpoint import Checkpoints
from beag.run.run import Run
from beag.training.team import LocalTeam
from beag_core.lifeline import Lifeline
from beag_ros import topics
from beag_ros.messages import read_snapshot
from beag_ros.node import BeagNode
from beag_ros.pulse import BEAT_SECONDS, Pulse
from tests.ros.conftest import BEAG_LAUNCH, learned, topics_outside, wait_until


def test_two_trainings_at_once_keep_apart(launch, probe, tiny_config, tiny_run, tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text("/**/planner:\n  ros__parameters:\n    interval: 4\n")
    endless = {"seed": 1, "steps": 10**7, "params_file": params}
    other = launch("sim_train", config=tiny_config, out=tmp_path / "other", **endless)
    other.until_printed("Namespace /beag_sim\n")
    ours = launch("sim_train", config=tiny_config, out=tmp_path / "ours")
    ours.until_printed("Namespace /beag_sim_2\n")

    kinds = {
        "waypoint": PoseStamped,
        "plan": Path,
        "status": DiagnosticStatus,
        "odom": Odometry,
        "snapshots/grid": UInt8MultiArray,
        "snapshots/robots": UInt8MultiArray,
    }
    heard = {topic: probe.listen(kind, f"/beag_sim/{topic}") for topic, kind in kinds.items()}
    failures = probe.listen(DiagnosticArray, "/beag_sim/failures", topics.LATCHED_HISTORY)
    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    nodes = {f"/beag_sim/{name}" for name in ("sim_bridge", "planner", "policy", "supervisor")}
    probe.until(lambda: all(heard.values()) and any(array.status for array in failures))
    probe.until(lambda: nodes <= {array.status[0].name for array in diagnostics})
    assert read_snapshot(heard["snapshots/robots"][0])["qpos"].shape == (8, 15)
    assert read_snapshot(heard["snapshots/grid"][0])["spacing"].max() == 4
    known = probe.node.get_node_names_and_namespaces
    probe.until(lambda: nodes <= {f"{namespace}/{name}" for name, namespace in known()})
    assert not topics_outside(probe.node, "/beag_sim")
    asked = {"names": ["interval"]}
    values = probe.call("/beag_sim/planner/get_parameters", GetParameters, **asked).values
    described = probe.call("/beag_sim/planner/describe_parameters", DescribeParameters, **asked)
    assert values[0].double_value == Run(tmp_path / "other").config.planner.interval == 4
    assert "between grid nodes" in described.descriptors[0].description

    other.node("policy").kill()
    assert other.end() == 1
    assert "policy died" in other.output
    assert ours.end() == 0
    assert learned(tmp_path / "ours") == learned(tiny_run.path)


def test_ctrl_c_saves_and_nodes_resume_in_any_order(launch, probe, tiny_config, tmp_path):
    endless = {"steps": 10**7, "set": "train.evaluation_steps=400"}
    first = launch("sim_train", config=tiny_config, out=tmp_path, **endless)
    first.until_printed("| training")
    assert first.ctrl_c() == 130
    stopped = Run(tmp_path).summary()
    assert not stopped["finished"] and stopped["steps"] > 0
    Run(tmp_path).load_policy()

    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    words = [f"out:={tmp_path}", "resume:=true", "deadline:=300"]
    with socket.socket(socket.AF_UNIX) as claim:
        lineup = make_lineup("sim_train", words, claim, os.getpid())
        processes = {process.name: process for process in lineup.processes}
        children = []
        try:
            for name in ("policy", "planner", "sim_bridge"):
                children.append(start_process(processes[name], lineup))
                full_name = f"{lineup.namespace}/{name}"
                diagnostics.clear()
                probe.until(lambda n=full_name: any(a.status[0].name == n for a in diagnostics))
            children.append(start_process(processes["supervisor"], lineup))
            evaluated = len(Run(tmp_path).metrics())
            probe.until(lambda: len(Run(tmp_path).metrics()) > evaluated + 1)
            children[-1].send_signal(signal.SIGINT)
            assert children[-1].wait(300) == 130
        finally:
            for child in children:
                child.send_signal(signal.SIGUSR1)
                child.wait(300)
    run = Run(tmp_path)
    assert run.summary()["resumed_from_step"] == stopped["steps"]
    unbroken, saved = LocalTeam(run), Checkpoints(tmp_path)
    assert unbroken.advance(run.summary()["steps"] // run.config.train.robots)["updates"] > 0
    np.testing.assert_equal(saved.part("policy")["td3"], unbroken.learner.td3.state())
    np.testing.assert_equal(saved.part("planner")["grid"], unbroken.guide.state()["grid"])


def test_a_training_saves_though_nobody_reads_its_output_any_more(tiny_config, tmp_path):
    """As when `ros2 launch` is killed."""
    words = [f"config:={tiny_config}", f"out:={tmp_path}", "steps:=10000000", "deadline:=300"]
    with subprocess.Popen([*BEAG_LAUNCH, "sim_train", *words], stdout=subprocess.PIPE) as training:
        try:
            assert any(b"| training" in line for line in training.stdout)
            training.stdout.close()
            run = Run(tmp_path)
            wait_until(lambda: training.poll() is not None or len(run.metrics()) > 3)
        finally:
            training.terminate()
    assert run.summary()["steps"] >= 20_000


_THREADED_RULES = """
import atexit, os, pathlib, numba, numpy as np
from beag import Rules
numba.njit(parallel=True)(lambda x: np.exp(x))(np.ones(100_000))  # starts its threads
log = open("FOLDER/failures.txt", "a")
atexit.register(pathlib.Path(f"FOLDER/{os.getpid()}.ended").touch)
class Logging(Rules):
    def failure(self, journey):
        if (cause := super().failure(journey)):
            log.write(cause + "\\n")
        return cause
"""


def test_a_users_code_may_start_threads_and_ends_in_good_order(launch, tiny_config, tmp_path):
    (tmp_path / "own.py").write_text(_THREADED_RULES.replace("FOLDER", str(tmp_path)))
    rules = f"planner.rules={tmp_path}/own.py:Logging"
    training = launch("sim_train", config=tiny_config, out=tmp_path / "run", set=rules)
    assert training.end() == 0
    assert len(list(tmp_path.glob("*.ended"))) >= 3  # launcher, planner and supervisor
    failures = Run(tmp_path / "run").summary()["waypoint_failures"]
    assert len((tmp_path / "failures.txt").read_text().splitlines()) >= failures > 0


def test_a_silent_supervisor_is_named(launch, tiny_config, tmp_path):
    training = launch("sim_train", config=tiny_config, out=tmp_path, steps=10**7, deadline=6)
    training.until_printed("| training")
    training.node("supervisor").suspend()
    assert training.end() == 1
    assert "supervisor silent past the deadline of 6 s" in training.output
    with Run(tmp_path).locked():
        pass


@pytest.mark.parametrize(("state", "deadlines"), [("starting", 3), ("running", 1)])
def test_silence_is_counted_in_beats_and_a_node_that_starts_gets_more(probe, state, deadlines):
    node = BeagNode("ours", namespace="pulse", context=probe.node.context)
    pulse = Pulse(node, Lifeline(peers=["theirs"], deadline=2))
    probe.publisher(String, f"/pulse/{topics.PULSE}").publish(String(data=f"theirs {state}"))
    probe.until(lambda: pulse._heard.wait() or pulse._heard.inbox)
    silent = [pulse.beat() for _ in range(30)]
    node.destroy_node()
    assert silent.index(["theirs"]) * BEAT_SECONDS == 2 * deadlines
