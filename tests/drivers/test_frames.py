"""tf and the clock, with real messages between two nodes of this process."""

import math
import re
import time

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from std_srvs.srv import Empty

from beag_core.goals import GoalRefusedError
from beag_robots.piloting.profile import load_profile
from beag_ros import topics
from beag_ros.hardware.wheeled import BaseWiring
from tests.interfaces.build import built
from tests.ros.conftest import wait_until


class Cell:
    """A base's wiring in /robot on simulated time, and a node that plays its driver."""

    def __init__(self, context, robot, **profile):
        from tf2_msgs.msg import TFMessage

        simulated = [Parameter("use_sim_time", value=True)]
        ours = rclpy.create_node(
            "bridge", namespace="robot", context=context, parameter_overrides=simulated
        )
        self.driver = rclpy.create_node("driver", namespace="robot", context=context)
        self.nodes, self._executor = (ours, self.driver), SingleThreadedExecutor(context=context)
        for node in self.nodes:
            self._executor.add_node(node)
        self.wiring = BaseWiring(ours, robot, load_profile("diff_drive", profile), commanding=True)
        self.machine, self._tf, self._publishers = self.wiring.machine, TFMessage, {}
        self.set_time(100.0)

    def publish(self, topic, message):
        if topic not in self._publishers:
            latched = topic.endswith(("_static", "_pose"))
            qos = topics.LATCHED_HISTORY if latched else topics.EVENTS
            self._publishers[topic] = self.driver.create_publisher(type(message), topic, qos)
            wait_until(self._publishers[topic].get_subscription_count)
        self._publishers[topic].publish(message)

    def until(self, condition, again=lambda: None):
        def turn():
            again()
            self._executor.spin_once(0.01)
            self._executor.spin_once(0)
            self.wiring.read()

        return wait_until(condition, turn)

    def set_time(self, seconds):
        self.time, tick = seconds, Clock(clock=Time(seconds=seconds).to_msg())
        self.until(lambda: self.wiring.now == seconds, lambda: self.publish("/clock", tick))

    def send(self, topic, *links, ahead=0.0):
        """Each link is a parent, a child, a translation and a quaternion."""
        message = self._tf()
        for parent, child, place, turn in links:
            link = TransformStamped(child_frame_id=child)
            link.header.frame_id = parent
            link.header.stamp = Time(seconds=self.time + ahead).to_msg()
            for part, values in (
                (link.transform.translation, place),
                (link.transform.rotation, turn),
            ):
                for axis, value in zip("xyzw", values, strict=False):
                    setattr(part, axis, float(value))
            message.transforms.append(link)
        self.publish(topic, message)

    def stand(self, ahead=0):
        odometry = Odometry(child_frame_id="base_link")
        odometry.header.stamp = Time(seconds=self.time + ahead).to_msg()
        self.publish("odom", odometry)

    def amcl_says(self, x, age):
        said = PoseWithCovarianceStamped()
        said.header.stamp, said.pose.pose.position.x = Time(seconds=self.time - age).to_msg(), x
        self.publish("amcl_pose", said)

    def verdict(self, frame):
        try:
            return self.wiring.locate(frame)[:3, 3].round(6).tolist()
        except GoalRefusedError as refusal:
            return str(refusal)


@pytest.fixture
def make_cell(base_run, monkeypatch):
    monkeypatch.syspath_prepend(built("tf"))
    context, cells = rclpy.Context(), []
    rclpy.init(args=[], context=context)
    yield lambda **profile: cells.append(Cell(context, base_run.setup, **profile)) or cells[-1]
    for cell in cells:
        cell.wiring.worker.shutdown()
        for node in cell.nodes:
            node.destroy_node()
    rclpy.shutdown(context=context)


UPRIGHT = (0, 0, 0, 1)


def shifted(parent, child, x):
    return parent, child, (x, 0, 0), UPRIGHT


@pytest.mark.parametrize("topic", ["/tf", "tf"])
def test_chains_of_names_of_any_length_give_the_right_pose(make_cell, topic):
    cell, rng = make_cell(), np.random.default_rng(0)
    poses, links = {"map": np.eye(4)}, []
    for length in range(1, 18):
        parent, turn, place = rng.choice(list(poses)), Rotation.random(rng=rng), rng.normal(size=3)
        step = np.block([[turn.as_matrix(), place[:, None]], [np.eye(4)[3:]]])
        poses["f" * length] = poses[parent] @ step
        links.append((f"/{parent}" if length == 5 else parent, "f" * length, place, turn.as_quat()))
    cell.send(f"{topic}_static", *links[::2])
    tf = cell.wiring.tf
    cell.until(
        lambda: all(tf.find(name, "map") is not None for name in poses),
        lambda: cell.send(topic, *links[1::2]),
    )
    for frame, parent in rng.choice(list(poses), (40, 2)):
        assert tf.find(frame, parent) == pytest.approx(np.linalg.inv(poses[parent]) @ poses[frame])


def test_a_goal_is_refused_in_a_dead_broken_or_foreign_frame_but_not_a_static_one(make_cell):
    cell = make_cell()
    cell.send("tf_static", shifted("map", "shelf", 1), shifted("cart", "tray", 1))
    cell.send("/tf_static", shifted("map", "shelf", 9), shifted("map", "door", 3))
    moving = [shifted("map", "cart", 2), ("map", "bent", (0, 0, 0), (0, 0, 0, 0))]
    loop = [shifted("a", "b", 1), shifted("b", "a", 1)]
    cell.until(
        lambda: (cell.verdict("tray"), cell.verdict("door")) == ([3, 0, 0], [3, 0, 0]),
        lambda: cell.send("tf", *moving, *loop),
    )
    assert "no rotation" in cell.verdict("bent")
    assert "does not connect" in cell.verdict("a")
    assert "unknown frame 'attic'" in cell.verdict("attic")
    cell.set_time(145.0)
    assert "tf placed 'cart' 45.0 s ago" in cell.verdict("tray")
    assert cell.verdict("shelf") == [1, 0, 0]
    cell.until(
        lambda: "30.0 s ago" in cell.verdict("cart"), lambda: cell.send("tf", moving[0], ahead=-30)
    )


def localise(cell, x):
    cell.stand()
    cell.send("tf", shifted("odom", "base_link", 0))
    cell.send("tf", shifted("map", "odom", x), ahead=1.0)  # as AMCL does


def test_when_the_clock_is_set_back_the_pose_is_gone_until_it_is_given_again(make_cell):
    cell = make_cell(pose_topic="tf")
    cell.send("tf_static", shifted("map", "shelf", 1))
    cell.until(lambda: cell.machine.locator.pose == (1.5, 0, 0), lambda: localise(cell, 1.5))
    cell.until(lambda: cell.verdict("shelf") == [1, 0, 0])
    localise(cell, 1.5)  # which is still on its way
    cell.set_time(99.8)
    assert cell.wiring.clock.problem(math.inf) == "/clock went backwards"
    cell.until(lambda: cell.machine.pose_problem, cell.stand)
    assert cell.machine.locator.pose is None
    assert cell.verdict("shelf") == [1, 0, 0]
    cell.until(lambda: cell.machine.locator.pose == (0.2, 0, 0), lambda: localise(cell, 0.2))
    cell.set_time(110.0)
    cell.until(lambda: "tf placed 'base_link'" in str(cell.machine.pose_problem), cell.stand)


@pytest.mark.parametrize("source", ["tf", "service"])
def test_a_latched_pose_from_before_the_base_last_moved_is_replaced(make_cell, source):
    cell = make_cell()
    cell.amcl_says(1.0, age=60)
    locator = cell.machine.locator
    cell.until(lambda: locator.pose, cell.stand)
    assert (locator.pose, locator.is_current) == ((1, 0, 0), False)
    if source == "service":
        cell.driver.create_service(
            Empty, "request_nomotion_update", lambda _, done: cell.amcl_says(1.24, 0) or done
        )
    cell.until(lambda: locator.is_current, lambda: source == "tf" and localise(cell, 1.24))
    assert locator.pose == (1.24, 0, 0)


def test_stamps_from_the_future_are_a_problem(make_cell):
    cell = make_cell()

    def stand_ahead():
        cell.set_time(round(cell.time + 0.25, 2))
        cell.stand(ahead=3)

    problem = cell.until(lambda: cell.wiring.clock.problem(math.inf), stand_ahead)
    assert re.search(r"stamps are (3\.0|2\.\d) s in the future", problem)


def test_it_sends_whichever_twist_the_driver_takes_even_after_a_restart(make_cell):
    cell = make_cell()
    for kind in (TwistStamped, Twist):
        context, heard = rclpy.Context(), []  # one context cannot have two types on a topic
        rclpy.init(args=[], context=context)
        driver = rclpy.create_node("wheels", namespace="robot", context=context)
        driver.create_subscription(kind, "cmd_vel", heard.append, topics.EVENTS)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(driver)
        cell.until(
            lambda heard=heard: heard,
            lambda spin=executor.spin_once: (cell.machine.halt(None, time.monotonic()), spin(0)),
        )
        assert all(finding.ok for finding in cell.wiring.findings() if "vel" in finding.subject)
        driver.destroy_node()
        rclpy.shutdown(context=context)
