"""What a robot module provides: a `Robot` that describes it and `Body` copies that move."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_core.goals import Target
from beag_core.settings import Preset, Settings
from beag_core.storage import State
from beag_core.tick import NO_CONTEXT
from beag_robots.setup import RobotSetup
from beag_sim.episode import Episode

if TYPE_CHECKING:
    from beag_robots.wheeled.senses.beams import Laser

GoalMode = Literal["task", "random"]
"""`task`: the task's goals, or anywhere reachable if it lists none. `random`: anywhere free."""

QUICK_RATES = {"actor_rate": 3e-3, "critic_rate": 3e-3, "target_rate": 0.25}
"""Policy settings for a robot that has no prior, and learns to move through a servo."""

_INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
_BLOW_UPS = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADCTRL) + 1)


class NoOptions(Settings):
    """The options of a benchmark robot, whose physics nothing may change."""

    name: str


class Reading(NamedTuple):
    observation: np.ndarray  # [observation size]
    cost: float = 0.0  # the penalty for the step just taken
    disabled: bool = False
    collided: bool = False  # touched an obstacle, the table or itself during that step
    arrived: bool | None = None  # for a goal that asks more than the spec's space can judge
    context: np.ndarray = NO_CONTEXT  # [m] for the robot's own foresight; m never changes
    held: bool = False  # not heading for its waypoint for a while, through no fault of the route


class Body(ABC):
    """One simulated copy of a robot. Bodies step on several threads, so they share nothing
    that they change."""

    planning_seconds = 0.0
    """CPU time spent on the present goal before the planner saw it, as on inverse kinematics."""

    @abstractmethod
    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        """Start an episode and return its goal [k]. `rng` is this body's until the next reset."""

    @abstractmethod
    def step(self, action: np.ndarray) -> None:
        """Apply `action`, in the spec's `action_unit`, for one control period."""

    @abstractmethod
    def read(self) -> Reading:
        """Called once after each reset and each step."""

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State, rng: np.random.Generator) -> None:
        """Undo to `state`. `rng` replaces the generator given to `reset`."""

    def next_goal(self, rng: np.random.Generator) -> np.ndarray:
        """Draw another of the task's goals [k] and take it, without moving."""
        raise InputError("this robot's episodes always start from a reset, not goal after goal")

    def target(self, goal: np.ndarray) -> Target:
        """The `goal` [k] that `reset` has just returned, with all else that it asks."""
        return Target(goal)

    def begin(self, target: Target) -> None:  # noqa: B027
        """Set off for a user's goal in mid-episode. Raises GoalRefusedError if it cannot."""

    def rest(self) -> None:  # noqa: B027
        """Its goal has ended, so it must not go on towards it by itself."""

    def worker(self) -> Any:
        """For a body whose cell can change while it runs: what a `Job` works with."""
        return None

    def settled(self) -> bool:
        """Whether the goal is done with, given that the planner says it has arrived."""
        return True

    def thwarted(self) -> str:
        """Why it cannot meet the goal that the planner has led it to, once it has given up."""
        return ""

    def unstable(self) -> bool:
        """Whether the physics blew up since the last reset."""
        return False

    def ended(self) -> bool:
        """Whether the last step ended the episode early, by a rule of the body's own."""
        return False

    def physics(self) -> dict[str, np.ndarray]:
        """Copies of `qpos`, `qvel` and `ctrl`, for recording and drawing."""
        return {}

    def laser(self) -> "Laser | None":
        """What its scanner now shows, if it has one."""
        return None

    def notes(self) -> dict[str, float]:
        """What it measured on the way to its present goal, for `Robot.figures`."""
        return {}

    def success(self, distances: np.ndarray, strict: bool) -> bool:
        """The published rule, given the distance to the goal after each step of the episode."""
        return strict


class MujocoBody(Body):
    def __init__(self, model: mujoco.MjModel, substeps: int) -> None:
        self.model = model
        self.data = mujoco.MjData(model)
        self.substeps = substeps

    def step(self, action: np.ndarray) -> None:
        self.data.ctrl = action
        mujoco.mj_step(self.model, self.data, self.substeps)

    def unstable(self) -> bool:
        # MuJoCo puts a diverged state back to finite values, so only its counters tell.
        return any(self.data.warning.number[_BLOW_UPS].tolist())

    def physics(self) -> dict[str, np.ndarray]:
        return {name: getattr(self.data, name).copy() for name in ("qpos", "qvel", "ctrl")}

    def state(self) -> State:
        integration = np.empty(mujoco.mj_stateSize(self.model, _INTEGRATION))
        mujoco.mj_getState(self.model, self.data, integration, _INTEGRATION)
        return {"integration": integration}

    def restore(self, state: State, rng: np.random.Generator) -> None:
        self.set_state(state)

    def set_state(self, state: State) -> None:
        mujoco.mj_resetData(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, state["integration"], _INTEGRATION)


class Robot(RobotSetup, ABC):
    """A robot that can be simulated, built as `Robot(task, folder of the task file)`."""

    counts_collisions = False
    steps_in_parallel = True
    """Whether its steps are mostly physics. Threads only hold up one that is mostly Python."""
    model_may_change = False
    """Whether somebody else's code holds its model, and may change it while bodies move."""
    can_flip = False
    """Whether a disabled body is one that lies on its back."""
    stops_at_goal = False
    """Deployment halts the robot on arrival, so an evaluation episode ends there too."""

    @abstractmethod
    def make_body(self, evaluating: bool = False) -> Body: ...

    @abstractmethod
    def defaults(self, preset: Preset) -> dict[str, Any]:
        """Settings that differ from the preset's for this robot, by section."""

    def allow_model_changes(self) -> None:
        """Give up the shortcuts that take the model's world to stay as it was compiled."""
        self.model_may_change = True
        if self.model is not None:
            self.model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        """Goals [G, k] spread evenly over the world."""
        body = self.make_body(evaluating=True)
        return np.array([body.reset(rng, "random") for _ in range(100)])

    def figures(self, episodes: Sequence[Episode]) -> dict[str, Any]:
        """What this kind of robot adds to an evaluation's figures."""
        return {}

    def describe(self) -> str:
        """What was derived rather than given, so that it can be checked or copied into the task."""
        return ""

    def home_qpos(self) -> np.ndarray | None:
        """The qpos [nq] that a preview shows. None: that at the start of an episode."""
        return None

    def close_view(self) -> tuple[np.ndarray, np.ndarray] | None:
        """For a preview's close view: its qpos [nq] at the origin, and the box [2, 3] round it."""
        return None

    def target_at(self, place: np.ndarray) -> Target:
        """For one of `coverage_goals`."""
        return Target(place)

    def has_room(self, positions: np.ndarray) -> np.ndarray | None:
        """[P] bool: whether the body fits at `positions` [P, k], or None if that is not known.
        It only tells why an episode failed, and is never shown to the planner."""
        return None

    def listed_goal(self, goals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One of `goals` [G, k], with the task's spread."""
        goal: np.ndarray = rng.normal(goals[rng.integers(len(goals))], self.task.goal_spread)
        return goal
