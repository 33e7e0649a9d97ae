"""The planner-only launch with a scan, for a robot that has its own controller."""

import math

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from beag_robots.obstacles import Box
from beag_ros.messages import read_point
from beag_sim.robots.diff_drive.scanner import SimulatedScanner
from tests.ros.test_live import Client

ANGLES = np.linspace(-math.pi, math.pi, 360, endpoint=False)
WALL = Box(center=(2, 0.5, 0.3), size=(0.1, 3, 0.6))  # x = 2, for y < 2
RADIUS, YAW = 0.3, 1.0


def test_it_leads_round_a_wall_that_it_never_touches(launch, probe):
    """The robot faces sideways, and its scanner hangs upside down."""
    position, scanner, gaps = np.array([0.5, 0.5]), SimulatedScanner([WALL]), []
    waypoints = probe.listen(PoseStamped, "/seeing/waypoint")
    odom = probe.node.create_publisher(Odometry, "/seeing/odom", 1)
    scans = probe.node.create_publisher(LaserScan, "/seeing/scan", 1)

    def follow():
        step = read_point(waypoints[-1].pose, 2) - position if waypoints else np.zeros(2)
        position[:] += step * 0.05 / max(np.linalg.norm(step), 0.05)
        gaps.append(math.hypot(max(abs(position[0] - 2) - 0.05, 0), max(position[1] - 2, 0)))
        message = Odometry(header=Header(frame_id="map"))
        pose = message.pose.pose
        pose.position.x, pose.position.y = position
        pose.orientation.z, pose.orientation.w = math.sin(YAW / 2), math.cos(YAW / 2)
        odom.publish(message)

    def scan():
        message = LaserScan(header=Header(frame_id="laser"), angle_min=ANGLES[0], range_max=8.0)
        message.angle_increment = ANGLES[1] - ANGLES[0]
        message.ranges = scanner.ranges((*position, YAW), -ANGLES, 8.0).tolist()
        scans.publish(message)

    scanning = {"scan": "scan", "scan_mount": f"0,0,0,{math.pi},0,0", "radius": RADIUS}
    planning = launch("planner", low="0,0", high="4,4", namespace="seeing", **scanning)
    client = Client(probe, "/seeing")
    probe.node.create_timer(0.05, follow)
    probe.until(lambda: "no LaserScan on scan" in client.until("paused")["reason"])
    probe.node.create_timer(0.1, scan)
    client.until("idle")
    client.send([3.5, 0.5])
    client.until("arrived")
    assert math.dist(position, [3.5, 0.5]) <= 0.25
    assert min(gaps) > RADIUS - 0.03
    assert planning.ctrl_c() == 0
