"""What the parts hand one another, once a tick, for a batch of N robots.

Positions have k coordinates in the robot spec's `space`: metres in its `frame`, or a posture.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

NO_CONTEXT = np.empty(0)


@dataclass(frozen=True, slots=True)
class Tick:
    """Robot to planner and policy. Arrays belong to the receiver and are never reused."""

    index: int
    observation: np.ndarray  # [N, observation size]
    position: np.ndarray  # [N, k]
    goal: np.ndarray  # [N, k]; NaN where there is none
    episode: np.ndarray  # [N] int; changes with every reset and every new goal
    cost: np.ndarray  # [N] penalty for the step just taken, on top of the -1 reward
    disabled: np.ndarray  # [N] bool; the body cannot walk, so failures are not the map's fault
    paused: np.ndarray  # [N] bool; something else holds the robot, so planner time stands still
    terminated: np.ndarray  # [N] bool; last tick of an episode that ended badly
    truncated: np.ndarray  # [N] bool; last tick of an episode that ran out of time
    context: np.ndarray  # [N, m]; what a robot tells its own foresight, such as a scan. m may be 0

    @classmethod
    def of(
        cls,
        position: np.ndarray,
        goal: np.ndarray,
        *,
        index: int = 0,
        episode: int | np.ndarray = 0,
        observation: np.ndarray | None = None,
        disabled: bool | np.ndarray = False,
        paused: bool | np.ndarray = False,
        context: np.ndarray = NO_CONTEXT,
    ) -> "Tick":
        """A tick with no cost and no episode end, from [k] or [N, k] positions and goals."""
        position = np.array(position, float, ndmin=2)
        count = len(position)
        return cls(
            index=index,
            observation=position if observation is None else np.array(observation, ndmin=2),
            position=position,
            goal=np.broadcast_to(goal, position.shape).astype(float),
            episode=np.full(count, episode),
            cost=np.zeros(count),
            disabled=np.full(count, disabled),
            paused=np.full(count, paused),
            terminated=np.zeros(count, bool),
            truncated=np.zeros(count, bool),
            context=np.broadcast_to(context, (count, context.shape[-1])).astype(float),
        )


class Progress(IntEnum):
    """Where a robot stands with its goal."""

    IDLE = 0  # no goal, or it was cancelled
    MOVING = 1
    ARRIVED = 2
    UNREACHABLE = 3  # every route has failed; the waypoint is the nearest place known to work
    PLANNING = 4  # it holds still until there is a route
    WAITING = 5  # it holds still before something new in its way, which may leave


HOLDING = (Progress.PLANNING, Progress.WAITING, Progress.UNREACHABLE)
"""Where a robot that can stand does so."""

WHY_UNREACHABLE = "every known route has failed"


@dataclass(frozen=True, slots=True)
class Guidance:
    """Planner to policy."""

    waypoint: np.ndarray  # [N, k], always finite
    progress: np.ndarray  # [N] Progress values
