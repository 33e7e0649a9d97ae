"""Finding an environment by its id, and measuring what its spaces do not say."""

import warnings
from enum import IntEnum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from beag_core.errors import InputError
from beag_core.user_code import import_file

_KNOWN_PACKAGES = ("ogbench", "gymnasium_robotics")
_SURVEY_STEPS, _SURVEY_EPISODE_STEPS = 300, 30


class Survey(NamedTuple):
    """What a short random walk saw."""

    observations: np.ndarray  # [T, n]
    positions: np.ndarray  # [T, k]
    goals: np.ndarray  # [T, k]
    states: np.ndarray  # [T, nq + nv] of its MuJoCo model; no columns if it has none
    info: dict[str, Any]  # of the last step


def find_environment(reference: str) -> EnvSpec:
    """From `Id`, `module:Id` or `file.py:Id`. The module or file must register the id."""
    source, _, name = reference.rpartition(":")
    if source.endswith(".py"):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Overriding environment")
            import_file(Path(source))
    elif source:
        import_module(source)
    for package in () if source else _KNOWN_PACKAGES:
        if name not in gymnasium.registry and find_spec(package):
            import_module(package)
    spec = gymnasium.spec(name)
    if str(spec.entry_point).startswith("gymnasium_robotics."):
        _mend_joint_types()
    return spec


def success_flag(info: dict[str, Any]) -> bool | None:
    """The environment's verdict on a step, under either name in use; None if it gives none."""
    flag = info.get("is_success", info.get("success"))
    return None if flag is None else bool(flag)


def check_spaces(env: gymnasium.Env[Any, Any]) -> None:
    parts = env.observation_space.spaces if isinstance(env.observation_space, spaces.Dict) else {}
    keys = ("observation", "achieved_goal", "desired_goal")
    if not all(isinstance(parts.get(key), spaces.Box) for key in keys):
        raise InputError(f"not a goal environment: it must observe a Dict of Boxes {keys}")
    if {parts[key].shape for key in keys[1:]} not in ({(2,)}, {(3,)}):
        raise InputError(f"its goal has shape {parts['desired_goal'].shape}; beag plans in 2 or 3")
    actions = env.action_space
    if not (isinstance(actions, spaces.Box) and actions.is_bounded() and len(actions.shape) == 1):
        raise InputError(f"its actions are {actions}; beag needs a flat, bounded Box")


def survey(env: gymnasium.Env[Any, Any]) -> Survey:
    env.action_space.seed(0)
    seen, over = [], True
    for step in range(_SURVEY_STEPS):
        if over or step % _SURVEY_EPISODE_STEPS == 0:
            env.reset(seed=step)
        now, _, terminated, truncated, info = env.step(env.action_space.sample())
        over = terminated or truncated
        keys = ("observation", "achieved_goal", "desired_goal")
        data = getattr(env.unwrapped, "data", None)
        state = np.append(data.qpos, data.qvel) if isinstance(data, mujoco.MjData) else ()
        seen.append([*(np.array(now[key], float).ravel() for key in keys), state])
    observations, positions, goals, states = (np.array(part) for part in zip(*seen, strict=True))
    return Survey(observations, positions, goals, states, info)


def physics_model(env: gymnasium.Env[Any, Any]) -> mujoco.MjModel | None:
    model = getattr(env.unwrapped, "model", None)
    return model if isinstance(model, mujoco.MjModel) else None


def step_seconds(env: gymnasium.Env[Any, Any]) -> float:
    """Gymnasium-Robotics' mazes hold the environment that moves, and do not pass on its `dt`."""
    inner = [part for part in vars(env.unwrapped).values() if isinstance(part, gymnasium.Env)]
    known = [part.dt for part in (env.unwrapped, *inner) if hasattr(part, "dt")]
    return float(known[0] if known else 1 / env.metadata.get("render_fps", 50))


def walled_box(model: mujoco.MjModel | None) -> tuple[np.ndarray, np.ndarray] | None:
    """The low and high corner [2] of the floor inside a maze's outer ring of boxes."""
    if model is None:
        return None
    walls = (model.geom_bodyid == 0) & (model.geom_type == int(mujoco.mjtGeom.mjGEOM_BOX))
    if walls.sum() < 4:
        return None
    centres, halves = model.geom_pos[walls, :2], model.geom_size[walls, :2]
    low, high = (centres + halves).min(axis=0), (centres - halves).max(axis=0)
    return (low, high) if (low < high).all() else None


def rewarded_radius(env: gymnasium.Env[Any, Any], seen: Survey, furthest: float) -> float | None:
    """The distance from a goal at which `compute_reward` steps down. None for a dense reward."""
    if not env.has_wrapper_attr("compute_reward"):
        return getattr(env.unwrapped, "_goal_tol", None)  # all that OGBench's mazes offer
    goal = seen.goals[-1]

    def reward(distance: float) -> float:
        position = goal + distance * np.eye(len(goal))[0]
        return float(env.get_wrapper_attr("compute_reward")(position, goal, seen.info))

    near, far = 0.0, furthest
    rewards = {reward(near): True, reward(far): False}
    for _ in range(30):
        middle = (near + far) / 2
        if len(rewards) < 2 or (inside := rewards.get(reward(middle))) is None:
            return None
        near, far = (middle, far) if inside else (near, middle)
    return float(f"{far:.4g}")


def _mend_joint_types() -> None:
    """gymnasium-robotics 1.4.2 asserts that a joint's type is `in` a tuple of MuJoCo's enums, which
    in MuJoCo 4.2 never equal a numpy integer. No Fetch task could start, so give it integers."""
    helpers: Any = import_module("gymnasium_robotics.utils.mujoco_utils")
    members = {name: int(member) for name, member in mujoco.mjtJoint.__members__.items()}
    plain = IntEnum("mjtJoint", members)  # type: ignore[misc]
    helpers.mujoco = SimpleNamespace(**vars(mujoco) | {"mjtJoint": plain})
