"""A quadruped from its URDF or MJCF, in a maze, on a map or on an open floor."""

from beag_sim.robots.legged.robot import Legged

__all__ = ["Legged"]
