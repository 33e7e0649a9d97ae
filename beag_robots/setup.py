"""A robot as it stands in a task's world, which needs no simulator."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from beag_core.foresight import Foresight
from beag_core.goals import Goal, GoalRefusedError, Target, point_target
from beag_core.places import Places
from beag_core.spec import RobotSpec
from beag_robots.floor.nav2_map import bundle_map
from beag_robots.obstacles import Box
from beag_robots.task import Task


class RobotSetup:
    """Built from a task and the folder of its file.

    The constructor validates the task and raises InputError as `key: cause and remedy`.
    """

    task: Task
    spec: RobotSpec
    episode_steps: int
    model: mujoco.MjModel | None = None
    """Robot and world together; None where there is no model to show."""

    def target(self, goal: Goal, position: np.ndarray | None = None) -> Target:
        """What a goal in the run's frame means for this robot, which stands at `position` [k].

        Raises GoalRefusedError. It may be slow, and runs on a thread of its own.
        """
        target = point_target(goal, self.spec.goal_size)
        if problem := self.goal_problem(target.point):
            raise GoalRefusedError(problem)
        return target

    def pose_goal(self, position: list[float], quaternion: list[float]) -> dict[str, Any]:
        """The keys of the `Goal` that a ROS pose stands for. Its quaternion is x, y, z and w."""
        return {"position": position}

    def foresight(self, mapped: bool) -> Foresight | None:
        """What it can tell the planner without trying, if `planner.foresight` is on. Unless
        `mapped`, it knows nothing of the world but what its own senses show."""
        return None

    @property
    def places(self) -> Places:
        return Places()

    def least_interval(self) -> float:
        """Metres between a lattice's nodes below which it would have too many in this world."""
        return 0.0

    def forbidden_zones(self) -> list[Box]:
        """Where it must not go although nothing stands there, for drawing."""
        return []

    def goal_problem(self, goal: np.ndarray) -> str | None:
        """Why geometry rules out `goal` [k], or None. Never shown to the planner."""
        if np.all((goal >= self.spec.goal_low) & (goal <= self.spec.goal_high)):
            return None
        return f"outside the goal box {self.spec.goal_low} to {self.spec.goal_high}"

    def bundle(self, folder: Path) -> dict[str, Any]:
        """Copy the files that the task names into `folder`; return the task with paths
        relative to it."""
        task = self.task.model_dump(mode="json", exclude_defaults=True)
        if self.task.world.map is not None:
            task["world"]["map"] = bundle_map(self.task.world.map, folder)
        if self.task.world.keepout is not None:
            task["world"]["keepout"] = bundle_map(self.task.world.keepout, folder, "keepout")
        return task
