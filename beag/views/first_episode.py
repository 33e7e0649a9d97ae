"""Following an evaluation's first episode as a scene, for the browser and for videos."""

from dataclasses import dataclass

import numpy as np

from beag.evaluation import Moment
from beag_core.overlay import Trails
from beag_core.scene import Shape
from beag_core.tick import Progress
from beag_sim.scene import Stage, poses

_LINGER_STEPS = 10


@dataclass
class Frame:
    """One moment of a batch of N robots, kept as numbers until it is drawn."""

    position: np.ndarray  # [N, k]
    qpos: np.ndarray  # [N, nq]
    plans: list[np.ndarray]
    goals: np.ndarray  # [N, k]
    trails: list[np.ndarray]
    status: str

    def shapes(self, stage: Stage) -> list[Shape]:
        overlay = stage.overlay
        return [
            *stage.robots(self.position, self.qpos),
            *overlay.paths("trail", self.trails),
            *overlay.plans(self.plans, self.position),
            *overlay.goals(self.goals),
            *overlay.status(self.status),
        ]


class FirstEpisode:
    """Give `frame` each moment of an evaluation."""

    def __init__(self, stage: Stage, title: str, control_period: float) -> None:
        self._title, self._period, self._places = title, control_period, stage.places
        self._trails = Trails(stage.overlay)
        self._steps_at_goal = 0

    def frame(self, moment: Moment) -> Frame | None:
        """None for other episodes, and once the robot has stood at its goal for a moment."""
        if moment.numbers[0] != 0 or self._steps_at_goal > _LINGER_STEPS:
            return None
        position, goal = map(self._places.points, (moment.tick.position[:1], moment.tick.goal[:1]))
        progress = Progress(moment.guidance.progress[0])
        self._steps_at_goal += progress == Progress.ARRIVED
        self._trails.add(position)
        if (plan := moment.guide.plan()) is None:
            plan = moment.guidance.waypoint[:1]
        plan = self._places.way(moment.tick.position[0], plan)
        status = (
            f"{self._title} | {moment.tick.index * self._period:.1f} s | {progress.name.lower()}, "
            f"{np.linalg.norm(goal - position):.2f} m from the goal"
        )
        return Frame(position, poses(moment.bodies[:1]), [plan], goal, self._trails.paths(), status)
