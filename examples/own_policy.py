"""A policy node for a wheeled base that needs nothing of beag but docs/nodes.md.

    beag launch sim_run run:=RUN without:=policy
    python examples/own_policy.py --ros-args -r __ns:=/beag_sim

It turns towards the waypoint and drives there. The bridge still shapes and shields each action.
"""

import math
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Float64MultiArray

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Steering(Node):
    def __init__(self) -> None:
        super().__init__("policy")
        self.actions = self.create_publisher(Float64MultiArray, "beag/actions", LATCHED)
        self.create_subscription(Float64MultiArray, "beag/guided_ticks", self.answer, LATCHED)

    def answer(self, message: Float64MultiArray) -> None:
        index = message.data[0]
        x, y, turn_w, _, _, turn_z = message.data[5:11]  # how a base's observation begins
        to_x, to_y, progress = message.data[-3:]
        heading = 2 * math.atan2(turn_z, turn_w)
        bearing = math.remainder(math.atan2(to_y - y, to_x - x) - heading, math.tau)
        speed = min(0.3, math.hypot(to_x - x, to_y - y)) if abs(bearing) < 0.5 else 0.0
        self.actions.publish(Float64MultiArray(data=[index, 1.0, progress, speed, 2 * bearing]))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Steering())
