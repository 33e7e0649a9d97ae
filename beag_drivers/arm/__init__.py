"""An arm under ros2_control. Joint arrays [n] are in the order of the run's joints."""

from beag_drivers.arm.machine import ArmMachine

__all__ = ["ArmMachine"]
