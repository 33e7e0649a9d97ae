"""The hitting time from a task's start to its goals, on the floor that the robot fits on."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from beag_core.errors import InputError
from beag_robots.floor.maze import maze_plan
from beag_robots.task import load_task
from beag_sim.robots import load_robot
from beag_sim.task import find_task
from beag_sim.worlds.ground import Ground
from beag_studies.difficulty.patches import Patches

MAX_GOALS = 32
"""Each goal costs one solve, so a task with more is measured on a sample."""
PLACES = 3_000


@dataclass(frozen=True)
class GoalFigures:
    goal: list[float]
    hitting_time: float | None = None  # steps of 1 m
    path_length: float | None = None  # metres
    problem: str | None = None  # why it cannot be reached


@dataclass(frozen=True)
class Difficulty:
    task: str
    ground: Ground
    goals: list[GoalFigures]  # those measured, and all that cannot be reached
    anywhere: bool  # whether the task lists no goals, and draws them from the whole floor
    sampled: bool  # whether the measured goals are a sample
    patch_size: float  # metres
    to_goals: np.ndarray  # [rows, columns] hitting time from each pixel, averaged over the goals

    @property
    def measured(self) -> list[GoalFigures]:
        return [goal for goal in self.goals if not goal.problem]

    def mean(self, figure: str) -> float | None:
        """Over the goals that can be reached; None if there are none."""
        values = [getattr(goal, figure) for goal in self.measured]
        return float(np.mean(values)) if values else None

    def from_start(self) -> tuple[np.ndarray, float]:
        """[rows, columns] hitting time from the start to each place, and a place's side in m."""
        plan, patches = self.ground.plan, Patches.cover(self.ground.reachable, PLACES)
        steps = patches.walk_steps_from(patches.number[plan.pixel(plan.start)])
        return patches.image(steps * plan.resolution**2), patches.side * plan.resolution

    def figures(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "reachable": len(self.measured) == len(self.goals),
            "hitting_time": self.mean("hitting_time"),
            "path_length": self.mean("path_length"),
            "area": float(self.ground.reachable.sum() * self.ground.plan.resolution**2),
            "robot_radius": self.ground.radius,
            "patch_size": self.patch_size,
            "sampled": self.sampled,
            "goals": [asdict(goal) for goal in self.goals],
        }


def measure_task(name_or_path: str | Path) -> Difficulty:
    name, ground, listed, tolerance = _load(find_task(name_or_path))
    plan, rng = ground.plan, np.random.default_rng(0)
    goals, refused = [], []
    for goal in listed:
        if problem := _problem(ground, goal, tolerance):
            refused.append(GoalFigures(goal.tolist(), problem=problem))
        else:
            goals.append(goal)
    anywhere = not len(listed)
    sampled = anywhere or len(goals) > MAX_GOALS
    if anywhere:
        goals = [plan.sample(ground.reachable_pixels, rng) for _ in range(MAX_GOALS)]
    elif sampled:
        goals = list(rng.choice(goals, MAX_GOALS, replace=False))

    patches = Patches.cover(ground.reachable)
    centres = plan.point(*patches.centres.T)
    start = patches.number[plan.pixel(plan.start)]
    distances = patches.distances_from(start) * plan.resolution
    measured, total = [], np.zeros(len(centres))
    for goal in goals:
        pixels = ground.reachable_near(goal, tolerance)
        touched = patches.number[*pixels.T]
        targets = np.zeros(len(centres), bool)
        targets[touched] = np.linalg.norm(centres[touched] - goal, axis=1) <= tolerance
        targets[touched[0]] = True
        # A walk's steps grow with the square of the distance, which makes pixels into metres.
        steps = patches.walk_steps(targets) * plan.resolution**2
        measured.append(GoalFigures(goal.tolist(), steps[start], distances[touched[0]]))
        total += steps
    heat = patches.image(total / (len(goals) or np.nan))
    return Difficulty(
        name, ground, measured + refused, anywhere, sampled, patches.side * plan.resolution, heat
    )


def _load(path: Path) -> tuple[str, Ground, np.ndarray, float]:
    """The task's name, its ground, its goals [G, 2] and the metres within which one is reached."""
    task = load_task(path)
    maze = task.world.maze
    if maze is None and task.world.map is None:
        raise InputError(
            f"{path}: world: difficulty is measured on a maze or a map; it has neither"
        )
    if any(len(goal) != 2 for goal in task.goal_positions()):
        raise InputError(f"{path}: goals: a ground robot's points are [x, y]")
    # A robot refuses a goal that it cannot reach, so it is built without any.
    bare = {"goals": [], "world": {"maze": maze and maze.upper().replace("G", ".")}}
    robot = load_robot(path, bare)
    if not isinstance(ground := getattr(robot, "ground", None), Ground):
        raise InputError(f"{path}: robot: difficulty is measured for ground robots only")
    goals = np.reshape(task.goal_positions(), (-1, 2))
    if maze and not task.goals:
        goals = maze_plan(maze, task.world.cell).goals
    return task.name, ground, goals, robot.spec.goal_radius


def _problem(ground: Ground, goal: np.ndarray, tolerance: float) -> str | None:
    if problem := ground.goal_problem(goal):
        return problem
    if not len(ground.reachable_near(goal, tolerance)):
        robot = f"a robot of radius {ground.radius:g} m"
        return f"behind a gap too narrow, or too near a wall, for {robot}"
    return None
