"""An environment's spec and default settings, from its spaces, bounds and episode length."""

import weakref
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from pydantic import PositiveFloat, field_validator

from beag_core.errors import InputError
from beag_core.settings import Preset, Settings, merge, validate
from beag_core.spec import FeatureSpec, RobotSpec, Term
from beag_core.user_code import bundle_code, locate
from beag_robots.task import GoalBox, Task
from beag_sim.robots.base import Body, Robot
from beag_sim.robots.gym_robot.body import GymBody
from beag_sim.robots.gym_robot.declared import features_problem
from beag_sim.robots.gym_robot.environment import (
    Survey,
    check_spaces,
    find_environment,
    physics_model,
    rewarded_radius,
    step_seconds,
    survey,
    walled_box,
)
from beag_sim.robots.gym_robot.flat_goals import as_goal_environment
from beag_sim.robots.walker import find_walker, walker_defaults

MAX_OBSERVATION = 1_000

_TASK_KEYS = {"name", "description", "robot", "episode_steps"}
_STEPS_PER_INTERVAL = 50  # of an episode's length, for each grid interval across the box


class GymOptions(Settings):
    gym: str
    """The environment's id: `Id`, or with what registers it, `module:Id` or `file.py:Id`."""
    bounds: GoalBox | None = None
    """The box that holds every goal and position: `{low: [...], high: [...]}`, or the two lists.
    Unset: the inside of a MuJoCo maze."""
    goal_radius: PositiveFloat | None = None
    """How near a goal is reached. Unset: where the environment's sparse reward changes."""
    arguments: dict[str, Any] = {}
    """Keyword arguments for `gymnasium.make`."""
    derive: bool = True
    """Take features, servo and symmetries from the model of a MuJoCo body on legs."""
    features: FeatureSpec | None = None
    """Your own instead, in the form that `robot.json` has."""

    @field_validator("bounds", mode="before")
    @classmethod
    def _two_corners(cls, bounds: Any) -> Any:
        two_lists = isinstance(bounds, list) and len(bounds) == 2
        return {"low": bounds[0], "high": bounds[1]} if two_lists else bounds


class GymRobot(Robot):
    def __init__(self, task: Task, folder: Path) -> None:
        self.task = task
        self._options = options = validate(GymOptions, task.robot, "robot")
        if unused := sorted(set(task.model_dump(exclude_defaults=True)) - _TASK_KEYS):
            raise InputError(f"{unused[0]}: an environment has its own world and goals; remove it")
        self._file = locate(options.gym, folder) if ".py:" in options.gym else None
        try:
            self._registered = find_environment(self._file or options.gym)
            env = self.make_environment()
            check_spaces(env)
            seen, model = survey(env), physics_model(env)
            given = options.bounds and (np.array(options.bounds.low), np.array(options.bounds.high))
            if not (box := given or walled_box(model)):
                raise InputError("it has no outer walls to measure, so give robot.bounds")
            low, high = box
            radius = options.goal_radius or rewarded_radius(env, seen, (high - low).max())
        except Exception as error:  # other people's code may raise anything
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(f"robot.gym: {options.gym}: {cause}") from None
        self._idle = [env]
        _check_survey(seen, low, high)
        if not radius:
            raise InputError("robot.goal_radius: needed, as the reward is not a sparse one")
        if not (steps := env.spec and env.spec.max_episode_steps):
            raise InputError("episode_steps: needed, as the environment has no time limit")
        self.episode_steps = steps
        across = np.clip(steps / _STEPS_PER_INTERVAL, 2, 24)
        self._interval = float(f"{max((high - low).max() / across, radius):.3g}")
        self._walker = None
        observed = np.hstack([seen.positions, seen.observations])
        if options.derive and model is not None and len(low) == 2:
            self._walker = find_walker(model, step_seconds(env), observed, seen.states)
        self.can_flip = self._walker is not None
        derived = self._walker and self._walker.features
        actions: Any = env.action_space
        self.spec = RobotSpec(
            name=self._registered.id,
            frame="map",
            joints=[f"action_{number}" for number in range(len(actions.low))],
            observation_layout={"position": len(low), "observation": seen.observations.shape[1]},
            position_start=0,
            action_scale=((actions.high - actions.low) / 2).tolist(),
            action_unit="the environment's, from the centre of its action space",
            control_period=getattr(env.unwrapped, "dt", 1 / env.metadata.get("render_fps", 50)),
            goal_low=low.tolist(),
            goal_high=high.tolist(),
            goal_radius=radius,
            features=options.features or derived or _features(seen, radius, 2 * self._interval),
        )
        if options.features and (problem := features_problem(self.spec)):
            raise InputError(f"robot.features: {problem}")

    def make_body(self, evaluating: bool = False) -> Body:
        """Environments are slow to build, so a discarded body hands its own on to the next."""
        env = self._idle.pop() if self._idle else self.make_environment()
        body = GymBody(env, self._walker.features.orientation if self._walker else None)
        weakref.finalize(body, self._idle.append, env)
        return body

    def defaults(self, preset: Preset) -> dict[str, Any]:
        leg = max(self.episode_steps // 8, 12)  # steps that a waypoint may take
        planner: dict[str, Any] = {
            "interval": self._interval,
            "waypoint_radius": self._interval / 3,
            "timeout_steps": leg,
        }
        if preset == "paper":
            return {"planner": planner}
        general = {
            "planner": planner
            | {
                "stall_steps": max(leg // 4, 6),
                "grace_steps": 60 * leg,
                "memory_steps": None,
                "goal_shifting": False,
            },
            # Each new start and goal tests a route that evaluation may need; waiting tests none.
            "sim": {"end_at_goal": True},
            "train": {
                "evaluation_steps": max(5_000, 25 * self.episode_steps),
                "evaluation_episodes": 50,
            },
            "policy": {
                "discount": 1 - 1 / min(leg, 50),
                "relabel_window": leg,
                # Success is judged at the last step, so it must settle well inside the radius.
                "end_at_goal": False,
                "reach_radius": 0.6 * self.spec.goal_radius,
            },
        }
        return merge(general, walker_defaults(self._walker) if self._walker else {})

    def bundle(self, folder: Path) -> dict[str, Any]:
        task = super().bundle(folder)
        if self._file:
            task["robot"]["gym"] = bundle_code(self._file, folder, "environment")
        return task

    def make_environment(self) -> gymnasium.Env[Any, Any]:
        limit: dict[str, Any] = {"max_episode_steps": self.task.episode_steps}
        return as_goal_environment(
            gymnasium.make(self._registered, **limit | self._options.arguments)
        )


def _check_survey(seen: Survey, low: np.ndarray, high: np.ndarray) -> None:
    if seen.goals.shape[1] != len(low):
        raise InputError(f"robot.bounds: the environment's goals have {seen.goals.shape[1]} axes")
    if len(outside := seen.goals[np.any((seen.goals < low) | (seen.goals > high), axis=1)]):
        raise InputError(f"robot.bounds: they leave out the goal {outside[0].round(3).tolist()}")
    if seen.observations.shape[1] > MAX_OBSERVATION:
        raise InputError(f"robot.gym: it observes more than the limit of {MAX_OBSERVATION} numbers")
    if not np.isfinite(np.hstack([seen.observations, seen.positions])).all():
        raise InputError("robot.gym: the environment's observations are not all finite")


def _features(seen: Survey, near: float, far: float) -> FeatureSpec:
    """Each observation scaled by the range seen. Copies of the position are left out, so that
    what is learned in one place holds in all."""
    low, high = seen.observations.min(axis=0), seen.observations.max(axis=0)
    span = np.where(high - low > 1e-6, high - low, 2.0)
    repeats = np.isclose(seen.observations[:, :, None], seen.positions[:, None]).all(0).any(1)
    start = seen.positions.shape[1]
    term = Term(
        start=start,
        stop=start + len(low),
        offset=((low + high) / 2).tolist(),
        scale=np.where(repeats, 0, 2 / span).tolist(),
    )
    return FeatureSpec(terms=[term], near=near / 2, far=far)
