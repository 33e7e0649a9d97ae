"""Any Gymnasium goal environment as a robot. It keeps its own goals, success rule and ends."""

from beag_sim.robots.gym_robot.robot import GymRobot

__all__ = ["GymRobot"]
