"""What robot, planner and policy share. Imports no other beag package."""

SIM_NAMESPACE = "/beag_sim"
"""Where a launch that only simulates lives, so that no real driver hears it."""
