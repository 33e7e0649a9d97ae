import itertools

import numpy as np
import pytest

from beag_core.tick import Tick
from beag_planner import Planner, PlannerSettings


class PointWorld:
    """A scripted follower: a point that heads straight for its waypoint and stops at boxes."""

    def __init__(
        self, walls=(), size=(10, 10), speed=0.1, learning=True, exploring=False, **changes
    ):
        settings = {"interval": 1.0, "offset": 0.0, "waypoint_radius": 0.25, "stall_steps": 3}
        settings = PlannerSettings(**settings | {"grace_steps": 0} | changes)
        low = np.zeros(len(size))
        self.planner = Planner(low, size, 0.15, settings, learning=learning, exploring=exploring)
        self.walls, self.speed = list(walls), speed
        self.allows = lambda position, moved, waypoint: True
        self._episodes, self._ticks = itertools.count(), itertools.count()

    def blocked(self, point):
        return any(np.all((point >= low) & (point <= high)) for low, high in self.walls)

    def go(self, start, goal, steps=4000, stop_at_goal=True, **flags):
        """One episode. Returns whether it arrived; `path`, `progress` and `failures` tell how."""
        position, episode = np.array(start, float), next(self._episodes)
        before = self.planner.failure_count
        self.path, self.progress, arrived = [position], [], False
        for _ in range(steps):
            tick = Tick.of(position, goal, index=next(self._ticks), episode=episode, **flags)
            guidance = self.planner.step(tick)
            self.progress.append(guidance.progress[0])
            arrived |= np.linalg.norm(position - goal) <= 0.15
            if arrived and stop_at_goal:
                break
            offset = guidance.waypoint[0] - position
            moved = position + offset * min(1, self.speed / max(np.linalg.norm(offset), 1e-9))
            if not self.blocked(moved) and self.allows(position, moved, guidance.waypoint[0]):
                position = moved
            self.path.append(position)
        self.failures = self.planner.failure_count - before
        self.length = np.linalg.norm(np.diff(self.path, axis=0), axis=1).sum()
        return arrived

    def practise(self, start, goal, episodes=4):
        return [self.go(start, goal) for _ in range(episodes)]


@pytest.fixture(scope="session")
def point_world():
    return PointWorld
