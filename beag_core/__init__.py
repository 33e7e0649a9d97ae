"""What robot, planner and policy share. Imports no other beag package."""
