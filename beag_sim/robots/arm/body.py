"""A simulated arm behind the command path, with delay, gain errors, load and sensor noise."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from beag_core.goals import Goal, GoalRefusedError, Target
from beag_core.storage import State
from beag_robots.arm.control.shaper import PERIOD
from beag_robots.arm.geometry.model import TIMESTEP
from beag_robots.arm.targets import ArmTarget
from beag_sim.robots.base import GoalMode, MujocoBody, Reading

if TYPE_CHECKING:
    from beag_sim.robots.arm.robot import Arm

MAX_DELAY = 0.06
"""Seconds from a command to the servos."""
POSITION_NOISE, VELOCITY_NOISE = 2e-4, 0.01  # standard deviations in rad and rad/s
STILL, REST_TICKS = 0.01, 5
"""An evaluation ends once every joint is under this many rad/s at the goal for so many ticks."""

_SUBSTEPS = round(PERIOD / TIMESTEP)
_KEPT = 4  # commands; enough to span the longest delay
_PRACTICE_SHARE = 0.3  # of training episodes
_CONTACT_COST, _DEFLECTION_COST, _JERK_COST = 10.0, 1.0, 1.0


class ArmBody(MujocoBody):
    """Episodes start from home if the task lists goals, and else from any reachable pose. Some
    of training's are for practice."""

    def __init__(self, arm: "Arm", evaluating: bool) -> None:
        self._evaluating = evaluating
        self._listed: int | None = None  # which of the task's goals it has
        self._arm, self.plant, self.path = arm, arm.plant(), arm.command_path()
        self.model, self.data, self.substeps = self.plant.model, self.plant.data, _SUBSTEPS
        self._top = arm.limits.speed * PERIOD
        self._noise = np.outer([POSITION_NOISE, VELOCITY_NOISE], arm.limits.unit)

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        arm, listed = self._arm, goals == "task" and bool(self._arm.task.goals)
        if not self._evaluating and rng.random() < _PRACTICE_SHARE:
            return self._practise(rng)
        self.start(arm.home if listed else arm.workspace.draw(rng).point, rng)
        self._listed = int(rng.integers(len(arm.task.goals))) if listed else None
        return self._draw(rng)

    def next_goal(self, rng: np.random.Generator) -> np.ndarray:
        """Listed goals come in turn, since one that it already stands at would be no trial."""
        self.disturb(rng)
        if self._listed is not None:
            self._listed = (self._listed + 1) % len(self._arm.task.goals)
            if len(self._arm.task.goals) > 1:
                with suppress(GoalRefusedError):  # a line is known to work only from home
                    return self._draw(rng)
            self.start(self._arm.home, rng)
        return self._draw(rng)

    def target(self, goal: np.ndarray) -> Target:
        assert self.path.target
        return self.path.target

    def begin(self, target: Target) -> None:
        assert isinstance(target, ArmTarget)
        self.path.begin(target, self.plant.position)
        self._resting = 0

    def start(self, q: np.ndarray, rng: np.random.Generator) -> None:
        """Stand at `q`, as a new machine with errors of its own."""
        self.plant.place(q)
        self.path.seed(q)
        self.path.begin(None, q)
        self._sent = np.tile(q, (_KEPT, 1))
        self._cost, self._collided, self._resting = 0.0, False, 0
        self.disturb(rng)

    def disturb(self, rng: np.random.Generator) -> None:
        """Draw another delay, gains and load, without moving the arm."""
        self._rng = rng
        self.plant.randomise(rng)
        self._set_delay(rng.uniform(0, MAX_DELAY))
        self._measure()

    def step(self, action: np.ndarray) -> None:
        command = self.path.step(action, self._measured[0])
        change = (command.position - 2 * self._sent[-1] + self._sent[-2]) / self._top
        self._sent = np.concatenate([self._sent[1:], command.position[None]])
        self._collided = self.plant.track(self._blend @ self._sent)
        self._cost = (
            _CONTACT_COST * self._collided
            + _DEFLECTION_COST * self.path.deflection
            + _JERK_COST * float(change @ change)
        )
        self._measure()
        still = (np.abs(self.plant.velocity) < STILL * self._arm.limits.unit).all()
        self._resting = self._resting + 1 if still and self._is_there() else 0

    def worker(self) -> "SimulatedWorker":
        return SimulatedWorker(self)

    def change_cell(self, arm: "Arm") -> bool:
        """Carry on as `arm`, unless that would touch something before it could stop."""
        if not self.path.change_cell(arm.rig, self.plant.position):
            return False
        before, self._arm, self.plant = self.plant, arm, arm.plant()
        self.model, self.data = self.plant.model, self.plant.data
        self.data.qpos, self.data.qvel = before.data.qpos, before.data.qvel
        self.plant.set_errors(before.gains, before.load)
        return True

    def settled(self) -> bool:
        """Whether the arm stands still at its goal, by the simulator's exact state."""
        return self._resting >= REST_TICKS

    def ended(self) -> bool:
        return self._evaluating and self.settled()

    def read(self) -> Reading:
        # Exploration keeps a training arm from ever resting, so there every goal counts on passing.
        passing = not (self._evaluating and self.path.target and self.path.target.needs_rest)
        return Reading(
            self.path.observe(*self._measured),
            cost=self._cost,
            collided=self._collided,
            arrived=self._resting > 0 or (passing and self._is_there()),
            context=self.path.context,
        )

    def success(self, distances: np.ndarray, strict: bool) -> bool:
        """Passing through the goal is not enough."""
        return strict and self._is_there()

    def state(self) -> State:
        return super().state() | {
            "path": self.path.state(),
            "gains": self.plant.gains,
            "load": self.plant.load,
            "delay": self._delay,
            "sent": self._sent,
            "measured": self._measured,
        }

    def restore(self, state: State, rng: np.random.Generator) -> None:
        super().restore(state, rng)
        self.path.restore(state["path"])
        self.plant.set_errors(state["gains"], state["load"])
        self._set_delay(state["delay"])
        self._rng, self._sent, self._measured = rng, state["sent"], state["measured"]
        self._cost, self._collided, self._resting = 0.0, False, 0

    def _draw(self, rng: np.random.Generator) -> np.ndarray:
        started, arm, start = time.thread_time(), self._arm, self.plant.position
        if self._listed is None:
            target = arm.workspace.draw(rng, start)
        else:
            target = arm.listed_target(self._listed, rng, start)
        self.planning_seconds = time.thread_time() - started
        self.begin(target)
        return target.point.copy()

    def _practise(self, rng: np.random.Generator) -> np.ndarray:
        """From any configuration to any other, so that the policy is not fitted to few goals."""
        start, end = (rng.choice(self._arm.workspace.draw(rng).postures) for _ in range(2))
        self.start(start, rng)
        self.begin(target := self._arm.target(Goal(joints=end.tolist()), start))
        return target.point.copy()

    def _is_there(self) -> bool:
        return self.path.target is not None and self.path.target.is_met(self.plant.position)

    def _measure(self) -> None:
        exact = [self.plant.position, self.plant.velocity]
        self._measured = exact + self._noise * self._rng.standard_normal(self._noise.shape)

    def _set_delay(self, delay: float) -> None:
        """Each substep's target as a blend of the kept commands, as a controller interpolates."""
        self._delay = delay
        due = PERIOD * np.arange(2 - _KEPT, 2)
        times = TIMESTEP * np.arange(1, _SUBSTEPS + 1) - delay
        self._blend = np.column_stack([np.interp(times, due, unit) for unit in np.eye(_KEPT)])


class SimulatedWorker:
    """It has no gripper to command: a part that is attached simply moves with the hand."""

    gripper = None

    def __init__(self, body: ArmBody) -> None:
        self._body = body

    @property
    def robot(self) -> "Arm":
        return self._body._arm

    def posture(self, now: float) -> np.ndarray:
        return self._body.plant.position

    def is_still(self, now: float) -> bool:
        return bool((np.abs(self._body.plant.velocity) < STILL * self.robot.limits.unit).all())

    def adopt(self, arm: "Arm") -> bool:
        return self._body.change_cell(arm)
