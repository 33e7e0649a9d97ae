"""The launch files, under upstream's `ros2 launch`."""

import importlib.util
import shutil
import signal
from pathlib import Path

import pytest
from geometry_msgs.msg import PoseStamped

from beag.run.run import Run
from tests.ros.conftest import learned

pytestmark = pytest.mark.skipif(
    not (importlib.util.find_spec("launch_ros") and shutil.which("ros2")),
    reason="needs ros2 launch and launch_ros, which only a ROS installation has",
)

FILES = Path(__file__).parents[2] / "launch"
INCLUDING = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration
def generate_launch_description():
    out = {"out": LaunchConfiguration("where")}
    included = IncludeLaunchDescription("OURS", launch_arguments=out.items())
    return LaunchDescription([DeclareLaunchArgument("where"), included])
"""


@pytest.fixture
def ros2_launch(launch):
    def start(name, *options, folder=FILES, **arguments):
        file = folder / f"{name}.launch.py"
        return launch(str(file), ("ros2", "launch", *options), **arguments)

    return start


@pytest.mark.parametrize("name", ["sim_train", "sim_run"])
def test_arguments_are_listed_and_a_misspelt_one_is_refused(ros2_launch, name):
    listing = ros2_launch(name, "--show-args")
    assert listing.end() == 0 and "'seed'" in listing.output
    misspelt = ros2_launch(name, sed=1)
    assert misspelt.end() == 2 and "Did you mean 'seed'?" in misspelt.output


def test_a_python_without_beags_libraries_is_named(ros2_launch, monkeypatch):
    monkeypatch.setenv("BEAG_PYTHON", shutil.which("false"))
    training = ros2_launch("sim_train")
    assert training.end() == 1 and "set BEAG_PYTHON" in training.output


def test_a_training_learns_what_one_process_does(ros2_launch, tiny_config, tiny_run, tmp_path):
    out, unchanged = tmp_path / "my run", "train.robots=8 train.steps=1200"
    assert ros2_launch("sim_train", config=tiny_config, out=out, set=unchanged).end() == 0
    assert learned(out) == learned(tiny_run.path)


def test_a_users_file_of_the_same_name_may_include_ours(
    ros2_launch, tiny_config, tiny_run, tmp_path
):
    own = INCLUDING.replace("OURS", str(FILES / "sim_train.launch.py"))
    (tmp_path / "sim_train.launch.py").write_text(own)
    training = ros2_launch("sim_train", folder=tmp_path, config=tiny_config, where=tmp_path / "run")
    assert training.end() == 0
    assert learned(tmp_path / "run") == learned(tiny_run.path)


def test_however_a_training_ends_no_node_is_left(ros2_launch, tiny_config, tmp_path):
    def start(**arguments):
        training = ros2_launch("sim_train", out=tmp_path, **arguments)
        training.until_printed("| training")
        return training

    assert start(config=tiny_config, steps=10**7).ctrl_c() == 0
    assert Run(tmp_path).summary()["steps"] > 0

    training = start(resume=True)
    training.node("policy").kill()
    assert training.end() == 1 and "policy died" in training.output

    for number in (signal.SIGTERM, signal.SIGKILL):
        before, training = Run(tmp_path).summary()["steps"], start(resume=True)
        training.process.send_signal(number)
        assert training.end() == -number
        assert Run(tmp_path).summary()["steps"] > before


def test_a_node_that_dies_ends_a_running_robot(ros2_launch, probe, tiny_run):
    running = ros2_launch("sim_run", "--launch-prefix", "nice", run=tiny_run.path)
    waypoints = probe.listen(PoseStamped, "/beag_sim/waypoint")
    probe.until(lambda: waypoints)
    running.node("planner").kill()
    assert running.end() != 0
    assert "planner exited with code -9" in running.output
