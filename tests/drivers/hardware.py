"""A simulated arm on the real driver's topics, in this process, so that it outlives a launch."""

import threading
from contextlib import contextmanager

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor

from beag_robots.piloting.profile import load_profile
from beag_ros.node import BeagNode
from beag_sim.drivers.arm import ArmDriver
from beag_sim.drivers.arm_habits import ArmHabits
from beag_sim.drivers.arm_node import ArmDriverNode
from beag_sim.drivers.node import publish_description
from beag_sim.robots.arm import write_urdf


@contextmanager
def hardware(arm, habits=None, namespace="/", **changes):
    """Yields the driver, with its ROS node as `node`. `changes` are to the UR's profile."""
    context = rclpy.Context()
    rclpy.init(args=["--ros-args", "-r", f"__ns:={namespace}"], context=context)
    node, profile = BeagNode("hardware", context=context), load_profile("ur5e", changes)
    names, forward = [profile.prefix + joint for joint in arm.joints], profile.output == "forward"
    driver = ArmDriver(arm, names, names, 100, np.random.default_rng(0), forward)
    driver.node, driver.habits = node, ArmHabits(**habits or {})
    publish_description(node, "robot_description", write_urdf(arm.description), profile.prefix)
    adapter = ArmDriverNode(node, driver, 100, profile)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)

    def spin():
        while not node.stopping.is_set():
            executor.spin_once(0.1)

    threads = [threading.Thread(target=job) for job in (adapter.run, spin)]
    for thread in threads:
        thread.start()
    try:
        yield driver
    finally:
        node.stopping.set()
        for thread in threads:
            thread.join()
        node.destroy_node()
        rclpy.shutdown(context=context)
