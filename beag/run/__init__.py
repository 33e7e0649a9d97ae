"""A run: its folder, its settings, and the files that training keeps there."""

from beag.run.run import Run

__all__ = ["Run"]
