"""A task's world as a ground robot meets it: start, goals and where it can go."""

from dataclasses import replace

import numpy as np

from beag_core.errors import InputError
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.floor.map_plan import map_plan
from beag_robots.floor.maze import WALL_HEIGHT, maze_plan
from beag_robots.floor.open_plan import open_plan
from beag_robots.floor.outline import section
from beag_robots.obstacles import Box, Cylinder
from beag_robots.task import Task


class Floor:
    """Checks the task's start and goals against the walls, for a robot that needs `radius` metres
    around it and is `height` metres tall."""

    def __init__(self, task: Task, radius: float, height: float = WALL_HEIGHT) -> None:
        world, self.radius = task.world, radius
        self._is_maze, self.is_open = world.maze is not None, not (world.maze or world.map)
        self.start_yaw = task.start[2] if task.start and len(task.start) == 3 else None
        self.building = _floor_plan(task, radius)
        """The maze or map alone. `plan` has the boxes and cylinders too."""
        self.solids: list[Box | Cylinder] = [*world.boxes, *world.cylinders]
        self.outlines = [part for solid in self.solids if (part := section(solid, 0, height))]
        self.plan = plan = self.building.without(self.outlines) if self.solids else self.building
        self.indoors = self.building.reachable(0.0)
        if world.map and self.solids and task.start is None and (self.indoors & plan.free).any():
            self.plan = plan = replace(plan, start=plan.clearest(self.indoors & plan.free))
        if not plan.at(plan.free, plan.start):
            raise InputError(f"start: {plan.start.tolist()} is inside a wall or outside the world")
        if task.goal_box is None:
            self.low, self.high = plan.bounds(self.indoors)
        else:
            self.low, self.high = _planar("goal_box", [task.goal_box.low, task.goal_box.high])
        self.within: np.ndarray | bool = True
        """The pixels that the robot's centre may cross."""
        if self.is_open:
            if np.any((plan.start < self.low) | (plan.start > self.high)):
                raise InputError(f"start: {plan.start.tolist()} is outside the goal box")
            self.within = plan.in_box(self.low - plan.resolution, self.high + plan.resolution)
        self.free = self.indoors if plan is self.building else plan.reachable(0.0, self.within)
        self.reachable = plan.reachable(radius, self.within)
        if not self.reachable.any():
            raise self.cramped_start()
        for goal in self.plan.goals:
            if problem := self.goal_problem(goal):
                raise InputError(f"goals: {goal.tolist()} is {problem}")

    def goal_problem(self, goal: np.ndarray) -> str | None:
        if not self.plan.at(self.plan.free, goal):
            return "inside a wall or outside the world"
        if not self.plan.at(self.free, goal):
            return "walled off from the start"
        if np.any((goal < self.low) | (goal > self.high)):
            return "outside the goal box"
        return None

    def reachable_near(self, goal: np.ndarray, tolerance: float) -> np.ndarray:
        """[P, 2] reachable pixels within `tolerance` of `goal` or under it, nearest first."""
        plan = self.plan
        reach, under = int(tolerance / plan.resolution) + 1, np.array(plan.pixel(goal))
        low, high = np.maximum(under - reach, 0), under + reach + 1
        pixels = np.argwhere(self.reachable[low[0] : high[0], low[1] : high[1]]) + low
        gaps = np.linalg.norm(plan.point(*(pixels.T + 0.5)) - goal, axis=1)
        near = (gaps <= tolerance) | (pixels == under).all(axis=1)
        found: np.ndarray = pixels[near][gaps[near].argsort()]
        return found

    def cramped_start(self) -> InputError:
        return InputError(
            f"start: {self.plan.start.tolist()} is too near a wall; the robot needs "
            f"{self.radius:g} m around it"
        )

    def longest_route(self) -> float:
        """Metres along the axes to a maze's furthest goal, or else to the furthest place."""
        if not self._is_maze:
            # A map's free space leaks through gaps that no robot fits, and has millions of pixels.
            coarse = self.plan.coarsened(self.reachable)
            return float(coarse.route_lengths(coarse.free)[coarse.free].max())
        lengths = self.plan.route_lengths(self.free)
        if len(self.plan.goals):
            return float(lengths[self.plan.pixel(self.plan.goals)].max())
        return float(lengths[self.free].max())


def _floor_plan(task: Task, radius: float) -> FloorPlan:
    world = task.world
    if world.meshes:
        raise InputError("world.meshes: only an arm's cell takes these; use boxes and cylinders")
    if task.tool_axis is not None:
        raise InputError("tool_axis: only arms have a tool")
    start = None if task.start is None else np.array(task.start[:2])
    if world.map is not None:
        plan = map_plan(world.map, start)
    elif world.maze is not None:
        plan = maze_plan(world.maze, world.cell)
    elif box := task.goal_box:
        low, high = _planar("goal_box", [box.low, box.high])
        plan = open_plan(low, high, radius)
    else:
        raise InputError(
            "world: a ground robot needs a maze, a map or a goal_box; rows go after 'maze: |'"
        )
    plan = plan if start is None else replace(plan, start=start)
    return replace(plan, goals=_planar("goals", task.goal_positions())) if task.goals else plan


def _planar(key: str, points: list[list[float]]) -> np.ndarray:
    if any(len(point) != 2 for point in points):
        raise InputError(f"{key}: a ground robot's points are [x, y]")
    return np.array(points)
