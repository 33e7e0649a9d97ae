import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

from beag_studies.escape_room import cells
from beag_studies.escape_room.core import EPISODE_STEPS, Action
from beag_studies.escape_room.env import EscapeRoomEnv
from beag_studies.escape_room.layout import Layout
from beag_studies.escape_room.picture import TILE


def test_passes_the_gymnasium_checker():
    name = "beag_studies.escape_room.env:beag/EscapeRoom-v0"
    check_env(gymnasium.make(name, graph="g", render_mode="rgb_array").unwrapped)


def test_only_the_exit_pays_and_the_picture_follows_the_agent():
    env = EscapeRoomEnv("a", render_mode="rgb_array")
    grid = np.full((19, 19), cells.WALL, np.uint8)
    grid[9, 1:5] = cells.FLOOR, cells.KEY, cells.LOCKED, cells.EXIT
    env.rooms.start(0, Layout(grid, (9, 1), 0, np.array([0])))
    forward, pick_up, unlock = Action.FORWARD, Action.PICK_UP, Action.OPEN
    script = [(forward, 1), (pick_up, 1), (forward, 2), (forward, 2), (unlock, 2), (forward, 3)]
    for action, column in script:
        assert env.step(action)[1:4] == (0.0, False, False)
        red, green, _ = env.render()[9 * TILE + TILE // 2, column * TILE + TILE // 2]
        assert green < 60
        assert (red > 200) == bool(env.rooms.held[0])
    assert env.step(forward)[1:4] == (1.0, True, False)


def test_the_time_limit_truncates():
    env = EscapeRoomEnv("a")
    env.reset(seed=0)
    ends = [env.step(Action.LEFT)[2:4] for _ in range(EPISODE_STEPS)]
    assert ends == [(False, False)] * (EPISODE_STEPS - 1) + [(False, True)]
