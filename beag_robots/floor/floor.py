"""A task's world as a ground robot meets it: start, goals and where it can go."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from beag_core.errors import InputError
from beag_robots.floor.floor_plan import FloorPlan
from beag_robots.floor.keepout import forbidden_pixels
from beag_robots.floor.map_plan import map_plan
from beag_robots.floor.maze import WALL_HEIGHT, maze_plan
from beag_robots.floor.open_plan import open_plan
from beag_robots.floor.outline import section
from beag_robots.obstacles import Box, Cylinder
from beag_robots.task import Task

_SPARE = 0.02  # metres more than a base needs, along the way to any goal that is drawn for it


class Floor:
    """Checks the task's start and goals against the walls, for a robot that needs `radius` metres
    to either side and is `height` metres tall.

    A `wheeled` robot obeys keep-out zones, and judges for itself whether it fits at its start."""

    def __init__(
        self,
        task: Task,
        radius: float,
        height: float = WALL_HEIGHT,
        wheeled: bool = False,
        goal_keys: Sequence[str] = (),
    ) -> None:
        world, self.radius, self._wheeled = task.world, radius, wheeled
        self._is_maze, self.is_open = world.maze is not None, not (world.maze or world.map)
        self.start_yaw = task.start[2] if task.start and len(task.start) == 3 else None
        self.building = _floor_plan(task, radius, goal_keys)
        """The maze or map alone. `plan` has the boxes, cylinders and keep-out zones too."""
        self.indoors = self.building.reachable(0.0)
        self.solids: list[Box | Cylinder] = [*world.boxes, *world.cylinders]
        self.outlines = [part for solid in self.solids if (part := section(solid, 0, height))]
        self.keepout: np.ndarray | None = None
        if world.keepout and not wheeled:
            raise InputError("world.keepout: only a wheeled base has a shield to enforce it")
        if world.keepout:
            self.keepout = self.indoors & forbidden_pixels(world.keepout, world.map, self.building)
        self.plan = plan = self._furnished(free_start=bool(world.map) and task.start is None)
        if problem := self._blocked(plan.start):
            raise InputError(f"start: {plan.start.tolist()} is {problem}")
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
        self.reachable = plan.reachable(
            radius + wheeled * _SPARE, self.within, wheeled * 8 * radius
        )
        if not self.reachable.any():
            raise self.cramped_start(radius)
        for goal in self.plan.goals:
            if problem := self.goal_problem(goal):
                raise InputError(f"goals: {goal.tolist()} is {problem}")

    def occupancy(self) -> np.ndarray:
        """[rows, columns] int8 as in an OccupancyGrid: 0 where it is free, 100 on the faces of
        walls and obstacles, and -1 behind those, where no scanner sees."""
        free = self.building.without(self.outlines).free
        faces = ndimage.binary_dilation(free, np.ones((3, 3), bool))
        return np.select([free, faces], [np.int8(0), np.int8(100)], np.int8(-1))

    def goal_problem(self, goal: np.ndarray) -> str | None:
        if problem := self._blocked(goal):
            return problem
        if not self.plan.at(self.free, goal):
            return "walled off from the start"
        if np.any((goal < self.low) | (goal > self.high)):
            return "outside the goal box"
        return None

    def reachable_near(self, goal: np.ndarray, tolerance: float) -> np.ndarray:
        """[P, 2] reachable pixels within `tolerance` of `goal` or under it, nearest first."""
        return self.plan.pixels_near(self.reachable, goal, tolerance)

    def may_reach(self, goal: np.ndarray, tolerance: float) -> bool:
        """False only if every way is too narrow by more than the pixels can be wrong."""
        if len(self.reachable_near(goal, tolerance)):
            return True
        return bool(len(self.plan.pixels_near(self._passable, goal, tolerance)))

    def edges(self, spacing: float) -> np.ndarray:
        """[P, 2] points at most `spacing` apart along the walls, boxes and cylinders."""
        walls = np.empty((0, 2)) if self.is_open else self.building.edges(self.indoors, spacing)
        return np.concatenate([walls, *(outline.edge(spacing / 2) for outline in self.outlines)])

    def keepout_edges(self, spacing: float) -> np.ndarray:
        return np.empty((0, 2)) if self.keepout is None else self.plan.edges(self.keepout, spacing)

    def cramped_start(self, needed: float) -> InputError:
        return InputError(
            f"start: {self.plan.start.tolist()} is too near a wall; the robot needs "
            f"{needed:.3g} m around it"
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

    @cached_property
    def _passable(self) -> np.ndarray:
        narrowest = max(self.radius - 1.5 * self.plan.resolution, 0)
        return self.plan.reachable(narrowest, self.within, self.radius)

    def _blocked(self, point: np.ndarray) -> str | None:
        if self.keepout is not None and self.plan.at(self.keepout, point):
            return "in a keep-out zone"
        return None if self.plan.at(self.plan.free, point) else "inside a wall or outside the world"

    def _furnished(self, free_start: bool) -> FloorPlan:
        if not self.outlines and self.keepout is None:
            return self.building
        plan = self.building.without(self.outlines)
        if self.keepout is not None:
            plan.free[self.keepout] = False
        room = self.indoors & plan.free
        return replace(plan, start=plan.clearest(room)) if free_start and room.any() else plan


def _floor_plan(task: Task, radius: float, goal_keys: Sequence[str]) -> FloorPlan:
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
    return (
        replace(plan, goals=_planar("goals", task.goal_positions(*goal_keys)))
        if task.goals
        else plan
    )


def _planar(key: str, points: list[list[float]]) -> np.ndarray:
    if any(len(point) != 2 for point in points):
        raise InputError(f"{key}: a ground robot's points are [x, y]")
    return np.array(points)
