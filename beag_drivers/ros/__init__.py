"""The bridges on ROS: thin adapters between a driver's topics and the pilot."""

ENABLE = "enable"
STOP = "stop"
"""The bridge's Trigger services."""
