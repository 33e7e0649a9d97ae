"""A task's world as a ground robot meets it: start, goals and where it can go."""

from dataclasses import replace

import numpy as np

from beag_core.errors import InputError
from beag_sim.task import Task
from beag_sim.worlds.floor_plan import FloorPlan
from beag_sim.worlds.maze import maze_plan


class Ground:
    """Checks the task's start and goals against the walls, for a robot of `radius` metres."""

    def __init__(self, task: Task, radius: float) -> None:
        self.plan = _floor_plan(task)
        self.radius = radius
        start = self.plan.start
        if not self.plan.at(self.plan.free, start):
            raise InputError(f"start: {start.tolist()} is inside a wall or outside the world")
        self.free = self.plan.reachable(0.0)
        self.reachable = self.plan.reachable(radius)
        if not self.reachable.any():
            raise InputError(
                f"start: {start.tolist()} is too near a wall; the robot needs {radius} m around it"
            )
        self.low, self.high = self.plan.bounds(self.free)
        if task.goal_box is not None:
            self.low, self.high = _planar("goal_box", [task.goal_box.low, task.goal_box.high])
        for goal in self.plan.goals:
            if problem := self.goal_problem(goal):
                raise InputError(f"goals: {goal.tolist()} is {problem}")
        self.free_pixels = self._in_goal_box(self.free)
        self.reachable_pixels = self._in_goal_box(self.reachable)

    def goal_problem(self, goal: np.ndarray) -> str | None:
        if not self.plan.at(self.plan.free, goal):
            return "inside a wall or outside the world"
        if not self.plan.at(self.free, goal):
            return "walled off from the start"
        if np.any((goal < self.low) | (goal > self.high)):
            return "outside the goal box"
        return None

    def longest_route(self) -> float:
        """Metres along the axes to the furthest goal, or to the furthest place if none is listed."""
        lengths = self.plan.route_lengths(self.free)
        if len(self.plan.goals):
            return float(lengths[self.plan.pixel(self.plan.goals)].max())
        return float(lengths[self.free].max())

    def _in_goal_box(self, region: np.ndarray) -> np.ndarray:
        pixels = np.argwhere(region)
        centres = self.plan.point(*(pixels.T + 0.5))
        inside: np.ndarray = pixels[np.all((centres >= self.low) & (centres <= self.high), axis=1)]
        if not len(inside):
            raise InputError("goal_box: holds no place that the robot can reach")
        return inside


def _floor_plan(task: Task) -> FloorPlan:
    world = task.world
    if world.maze is None:
        raise InputError("world: a ground robot needs a maze")
    for key in ("boxes", "cylinders", "meshes"):
        if getattr(world, key):
            raise InputError(f"world.{key}: only an arm's cell takes these; draw walls instead")
    if task.tool_axis is not None:
        raise InputError("tool_axis: only arms have a tool")
    plan = maze_plan(world.maze, world.cell)
    if task.start is not None:
        plan = replace(plan, start=_planar("start", [task.start])[0])
    return replace(plan, goals=_planar("goals", task.goals)) if task.goals else plan


def _planar(key: str, points: list[list[float]]) -> np.ndarray:
    if any(len(point) != 2 for point in points):
        raise InputError(f"{key}: a ground robot's points are [x, y]")
    return np.array(points)
