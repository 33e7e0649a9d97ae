"""The nodes as a ROS user meets them: one by one, with plain parameters, and beside their own."""

import math
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from std_msgs.msg import Float64MultiArray, MultiArrayDimension
from visualization_msgs.msg import MarkerArray

from beag_core.errors import BeagError
from beag_ros import topics
from beag_ros.display.markers import SCENE, read_markers
from beag_ros.goals.remote import Remote
from tests.drivers.session import LEASE, LENIENT
from tests.ros.conftest import PATIENCE, wait_until

ROOT = Path(__file__).parents[2]


def ros_arguments(namespace, **parameters):
    words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return ["--ros-args", *words, "-r", f"__ns:={namespace}"]


@pytest.fixture
def run_node(launch, monkeypatch):
    """Starts a file as `ros2 run` does."""
    monkeypatch.setenv("BEAG_PYTHON", sys.executable)

    def start(file, namespace, **parameters):
        *words, last = ros_arguments(namespace, **parameters)
        return launch(last, (sys.executable, ROOT / file, *words))

    return start


def test_nodes_started_one_by_one_drive_a_base_with_the_users_policy(run_node, base_run):
    run = {"run": base_run.path}
    nodes = [
        run_node("scripts/bridge", "/own", simulated=True, speed=1, **run, **LENIENT),
        run_node("scripts/sim_driver", "/own", **run),
        run_node("scripts/planner", "/own", stall_steps="null", **run),
        run_node("examples/own_policy.py", "/own"),
    ]

    def all_run():
        return all(node.process.poll() is None for node in nodes)

    with Remote("/own", PATIENCE, all_run, LEASE) as remote:
        assert "start beag's guard" in refusal(remote)
        nodes.append(run_node("scripts/guard", "/own", simulated=True, **run, **LENIENT))
        wait_until(lambda: not refusal(remote))
        assert remote.goto(0.5, -0.4)
        position = re.search(r'"position": \[(.*?), (.*?)\]', remote.call("sim_driver/record"))
        assert math.dist([*map(float, position.groups())], (0.5, -0.4)) < 0.2
    for node in nodes:
        node.process.send_signal(signal.SIGTERM)
    assert [node.end() for node in nodes] == [0] * len(nodes)


def refusal(remote):
    try:
        remote.enable()
    except BeagError as error:
        return str(error)


def test_a_launch_leaves_a_node_out_and_obeys_only_one_in_its_place(launch, probe, base_run):
    running = launch("sim_run", run=base_run.path, without="policy,display", namespace="gap")
    ticks = probe.listen(Float64MultiArray, "/gap/beag/guided_ticks", topics.LATCHED)
    first, second = (
        probe.node.create_publisher(Float64MultiArray, "/gap/beag/actions", topics.LATCHED)
        for _ in range(2)
    )
    running.until_printed("/gap/beag/actions has a second publisher")
    probe.until(lambda: ticks)
    ahead = Float64MultiArray(data=[0.0, 1.0, 1.0, 0.3, 0.0])
    probe.until(second.get_subscription_count)
    second.publish(ahead)
    second.wait_for_all_acked()
    probe.node.destroy_publisher(second)
    probe.until(lambda: len(ticks) == 2)
    assert [tick.data[0] for tick in ticks] == [0, 0]  # asked again, and never stepped

    first.publish(Float64MultiArray(data=[0.0]))
    running.until_printed("beag/actions: a message is not laid out as docs/nodes.md says")
    ahead.layout.dim = [MultiArrayDimension(label="answer", size=5, stride=5)]
    first.publish(ahead)
    probe.until(lambda: ticks[-1].data[0] == 1)
    assert running.ctrl_c() == 0


@pytest.mark.parametrize(
    ("command", "parameters", "said"),
    [
        ("policy", {}, "run: give a run folder"),
        ("planner", {"intervall": 1}, "Did you mean 'interval'"),
        ("sim_driver", {"run": "."}, "a rehearsal needs a namespace"),
    ],
)
def test_a_node_refuses_bad_parameters(command, parameters, said):
    words = [sys.executable, "-m", "beag.nodes", command, *ros_arguments("/", **parameters)]
    result = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, said in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("run", "part", "ending"),
    [("base_run", "wheeled", signal.SIGTERM), ("arm_run", "arm.control", signal.SIGINT)],
)
def test_hardware_loads_no_simulator_and_ends_with_no_clock(
    request, launch, probe, monkeypatch, run, part, ending
):
    run = request.getfixturevalue(run)
    monkeypatch.setenv("PYTHONVERBOSE", "1")  # every process lists each module that it loads
    running = launch("deploy", run=run.path, namespace="real", use_sim_time=True)
    scenes = probe.listen(MarkerArray, f"/real/{SCENE}", topics.LATCHED)
    running.until_printed("/clock is silent")
    probe.until(lambda: scenes)
    assert "obstacles" in {shape.layer for shape in read_markers(scenes[0])}
    running.process.send_signal(ending)
    assert running.end() == 0
    loaded = set(re.findall(r"import '([\w.]+)'", running.output))
    assert {f"beag_robots.{part}.machine", "beag_policy.node", "beag_planner.node"} <= loaded
    assert not {"beag_sim", "torch"} & loaded
