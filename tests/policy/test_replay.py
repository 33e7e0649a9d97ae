"""Sampled transitions against returns worked out one at a time."""

from dataclasses import replace

import numpy as np
import pytest

from beag_core.spaces import Space
from beag_core.tick import Tick
from beag_policy.replay import Replay
from beag_policy.settings import PolicySettings

ROBOTS, TICKS = 4, 400


@pytest.mark.parametrize("end_at_goal", [True, False])
@pytest.mark.parametrize("return_steps", [1, 3])
def test_samples_match_a_plain_calculation_after_the_ring_wraps(end_at_goal, return_steps):
    rng = np.random.default_rng(0)
    settings = PolicySettings(
        replay_steps=1000, relabel_window=6, return_steps=return_steps, end_at_goal=end_at_goal
    )
    replay = Replay(settings, ROBOTS, 2, 1, 2, Space(1.5))
    last = rng.random((TICKS, ROBOTS)) < 0.1
    episode = last.cumsum(0) - last
    failed, cost = last & (rng.random(last.shape) < 0.5), rng.random(last.shape)
    for t in range(TICKS):
        # A position names its row: x is the tick, y the robot.
        position = np.column_stack([np.full(ROBOTS, t), 100 * np.arange(ROBOTS)])
        tick = Tick.of(position, [0, 0], episode=episode[t])
        tick = replace(tick, cost=cost[t], terminated=failed[t])
        replay.add(tick, position, np.add(position, (2.25, 0)), position[:, :1])

    kept = 0
    for body, action, goal, reward, discount, next_body in zip(
        *replay.sample(2000, rng), strict=True
    ):
        t, robot = int(body[0]), int(body[1] // 100)
        assert t >= TICKS - 250 and action[0] == t and goal[1] == body[1]
        kept += goal[0] == t + 2.25
        if goal[0] != t + 2.25:
            assert t < goal[0] <= t + 6 and episode[int(goal[0]), robot] == episode[t, robot]
        total, weight = 0, 1
        for step in range(t + 1, t + return_steps + 1):
            assert episode[step, robot] == episode[t, robot]
            reached = abs(step - goal[0]) <= 1.5
            total -= weight * (
                2 / 0.03 if failed[step, robot] else (not reached) + cost[step, robot]
            )
            weight *= 0 if failed[step, robot] or (reached and end_at_goal) else 0.97
            if not weight or last[step, robot] or step == TICKS - 1:
                break
        assert (reward, discount) == pytest.approx((total, weight), abs=1e-4)
        assert next_body.tolist() == [step, body[1]]
    assert kept / 2000 == pytest.approx(0.2, abs=0.01)
