"""The BEAG planner: a grid over the goal box that assumes all is free and remembers failures."""

from beag_planner.navigator import Navigator
from beag_planner.planner import Planner
from beag_planner.rules import Rules
from beag_planner.settings import PlannerSettings

__all__ = ["Navigator", "Planner", "PlannerSettings", "Rules"]
