"""The planner-only launch with a scan, for a robot that has its own controller."""

import math

import numpy as np
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from beag_robots.obstacles import Box
from beag_sim.robots.diff_drive.scanner import SimulatedScanner
from tests.ros.follower import Client, Follower

ANGLES = np.linspace(-math.pi, math.pi, 360, endpoint=False)
WALL = Box(center=(2, 0.5, 0.3), size=(0.1, 3, 0.6))  # x = 2, for y < 2
RADIUS, YAW = 0.3, 1.0


def test_it_leads_round_a_wall_that_it_never_touches(launch, probe):
    """The robot faces sideways, and its scanner hangs upside down."""
    scanner, gaps = SimulatedScanner([WALL]), []
    scans = probe.node.create_publisher(LaserScan, "/seeing/scan", 1)

    def move(_, ahead):
        gaps.append(math.hypot(max(abs(ahead[0] - 2) - 0.05, 0), max(ahead[1] - 2, 0)))
        return ahead

    def scan():
        header = Header(frame_id="laser", stamp=follower.stamp)
        message = LaserScan(header=header, angle_min=ANGLES[0], range_max=8.0)
        message.angle_increment = ANGLES[1] - ANGLES[0]
        message.ranges = scanner.ranges((*follower.position, YAW), -ANGLES, 8.0).tolist()
        scans.publish(message)

    scanning = {"scan": "scan", "scan_mount": f"0,0,0,{math.pi},0,0", "radius": RADIUS}
    box = {"low": "0,0", "high": "4,4"}
    planning = launch("planner", namespace="seeing", use_sim_time=True, **box, **scanning)
    follower, client = Follower(probe, "/seeing", 0.05, move, YAW), Client(probe, "/seeing")
    follower.reports = True
    client.until("paused", "no LaserScan on scan")
    probe.until(lambda: follower.waypoints)
    follower.sense = scan
    client.until("idle")
    client.send([3.5, 0.5])
    client.until("arrived")
    assert math.dist(follower.position, [3.5, 0.5]) <= 0.25
    assert min(gaps) > RADIUS - 0.03
    assert planning.ctrl_c() == 0
