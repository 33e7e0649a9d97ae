"""A two-wheeled base with a range scan.

Simulation and hardware drive it through a `Helm`, which remembers earlier scans and commands.
With one scan alone, the steps of each `settings.period` are:

    scan = Scan.from_laser(ranges, angle_min, angle_increment, range_min, range_max)
    action = policy(observe(pose, twist, scan, settings), waypoint)
    command = shield(shape(action, command, settings), command, scan, settings)

The policy is not trained to stand still. On arrival, or with no goal, the action is (0, 0).
"""

from beag_robots.wheeled.control.shield import shape, shield
from beag_robots.wheeled.scans.sensing import Scan, observe
from beag_robots.wheeled.settings import BaseSettings
from beag_sim.robots.diff_drive.changing_world import SimulatedBase
from beag_sim.robots.diff_drive.robot import DiffDrive

__all__ = ["BaseSettings", "DiffDrive", "Scan", "SimulatedBase", "observe", "shape", "shield"]
