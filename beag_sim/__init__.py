"""Simulated robots, their worlds and their tasks."""
