"""A simulated arm behind a ros2_control controller, and a record of what it really did."""

from collections import deque
from typing import Any

import numpy as np

from beag_core.spaces import wrapped
from beag_robots.arm.geometry.hand import Stroke
from beag_robots.arm.scene import Scene
from beag_sim.drivers.arm_habits import ArmHabits
from beag_sim.drivers.controllers import PATH_TOLERANCE, ForwardController, TrajectoryController
from beag_sim.drivers.workcell import Things, Workcell
from beag_sim.robots.arm import Arm
from beag_sim.robots.arm.body import MAX_DELAY, POSITION_NOISE

_LOOKING_SECONDS = 0.019  # between two looks at fingers and parts
_CRUISING = 0.25  # of the speed in use, above which a dip in speed would be felt
_STOP_START = 0.25  # of the speed on both sides of it, below which a dip is a stop


class ArmDriver:
    """`names` are the driver's, in the run's order; `order` is the forward controller's.

    `scaling`, `stopped`, `deaf`, `silent` and `habits` may be set at any time.
    """

    def __init__(
        self,
        arm: Arm,
        names: list[str],
        order: list[str],
        rate: float,
        rng: np.random.Generator,
        forward: bool = False,
        from_desired: bool = False,
        stroke: Stroke | None = None,
    ) -> None:
        self.names, self.period, self.time, self._rng = names, 1 / rate, 0.0, rng
        self.plant, self._arm = arm.plant(), arm
        self._substeps = int(np.ceil(self.period / self.plant.model.opt.timestep - 1e-9))
        self.plant.model.opt.timestep = self.period / self._substeps
        self._wraps = np.isinf(arm.rig.chain.low)
        self._ours = [order.index(name) for name in names]
        self._controller: Any = (
            ForwardController()
            if forward
            else TrajectoryController(names, self._wraps, from_desired)
        )
        self.forward, self.order = forward, order
        self._in_transit: deque[tuple[float, Any]] = deque()
        self.scaling = 1.0
        """The speed slider, from 0 to 1. As on a UR, it slows trajectories only."""
        self.stopped = False
        """A protective stop: the arm stands, and the controller keeps its trajectory."""
        self.deaf = False
        """The controller drops every message."""
        self.silent = False
        """For the owner to heed: the driver publishes nothing."""
        self._unseen, self._touching = 0.0, False
        self.habits = ArmHabits()
        self._reported = arm.home
        self.workcell = Workcell(arm, stroke)
        if stroke:
            self.plant.pass_through_cell()
        self.record = Record(arm, self.period)
        self.rejection = ""
        self.disturb()
        self.place(arm.home)

    def disturb(self) -> None:
        """Draw another delay, gains and load, from the ranges of training."""
        self.plant.randomise(self._rng)
        self.delay = self._rng.uniform(0, MAX_DELAY)

    def place(self, q: np.ndarray) -> None:
        """Put the arm at `q`. As after a jog by hand, the controller restarts from there."""
        self.plant.place(q)
        self._target = np.array(q, float)
        self._controller.activate(self._target)

    def enter(self, prepared: tuple[Things, Scene, set[str]]) -> None:
        """The cell has changed, as `workcell.prepare` has worked out."""
        self.plant.pass_through_cell()
        self.workcell.enter(*prepared)

    def receive(self, command: Any) -> None:
        """A `Trajectory`, or the forward controller's positions."""
        self.record.commands += 1
        if self.forward and len(command) == len(self._ours):
            command = [command[index] for index in self._ours]
            self.record.inspect(np.array([command]), np.zeros(1))
        elif not self.forward and sorted(command.names) == sorted(self.names):
            order = [list(command.names).index(name) for name in self.names]
            for _, positions, velocities in command.points:
                if len(positions) == len(velocities) == len(order):
                    self.record.inspect(np.take(positions, order), np.take(velocities, order))
        self._in_transit.append((self.time + self.delay, command))

    def step(self) -> None:
        """One cycle of the control loop."""
        self.time += self.period
        # As on a UR, a program that stops takes the controller with it.
        inactive = self.habits.inactive or self.habits.program == "stopped"
        if inactive:
            self._controller.activate(self._target)
        while self._in_transit and self._in_transit[0][0] <= self.time:
            command = self._in_transit.popleft()[1]
            if not (self.deaf or inactive) and (rejection := self._controller.receive(command)):
                self.rejection = rejection
                self.record.rejected += 1
        measured = np.array([self.plant.position, self.plant.velocity])
        target = self._controller.update(measured, self.period, self.scaling * (not self.stopped))
        if not self.stopped:
            # The joints themselves take the short way round to a wrapped angle.
            turns = wrapped(target - measured[0]) + measured[0]
            self._target = np.where(self._wraps, turns, target)
        touched = self.plant.track(np.tile(self._target, (self._substeps, 1)))
        self._unseen += self.period
        if self._unseen >= _LOOKING_SECONDS:
            self._touching = self.workcell.step(self.plant.position, self._unseen)
            self._unseen = 0.0
        touched |= self._touching
        self.record.note(np.array([self.plant.position, self.plant.velocity]), touched)
        self.record.aborts = self._controller.aborts

    def figures(self) -> dict[str, Any]:
        return self.record.figures() | self.workcell.figures()

    def joint_state(self) -> tuple[np.ndarray, np.ndarray]:
        """Position and velocity [n] as the sensors give them, continuous joints wrapped."""
        noise = POSITION_NOISE * self._arm.limits.unit * self._rng.standard_normal(len(self.names))
        position = self.plant.position + noise
        if self.habits.states != "frozen":
            self._reported = np.where(self._wraps, wrapped(position), position)
        position, velocity = self._reported.copy(), self.plant.velocity
        if self.habits.states == "nan":
            position[-1] = np.nan
        speeds = {"healthy": velocity, "nan": velocity * np.nan, "missing": velocity[:0]}
        return position, speeds[self.habits.velocities]


class Record:
    """Counts on the simulator's exact state, for `beag rehearse` to judge a deployment by."""

    def __init__(self, arm: Arm, cycle: float) -> None:
        self._arm, self._kinematics = arm, arm.kinematics()
        self._cycles_per_tick = max(round(arm.spec.control_period / cycle), 1)
        self._cycles: list[np.ndarray] = []
        self._ticks: deque[np.ndarray] = deque(maxlen=3)
        self._touching, self._position = False, arm.home
        self.commands = self.rejected = self.unsafe_commands = self.aborts = self.contacts = 0
        self.over_limit = self.cruising_ticks = self.stop_starts = 0
        self.top_speed = self.top_lead = 0.0

    def note(self, measured: np.ndarray, touched: bool) -> None:
        self.contacts += touched and not self._touching
        self._touching, self._position = touched, measured[0]
        self._cycles.append(measured)
        if len(self._cycles) == self._cycles_per_tick:
            self._judge(*np.stack(self._cycles, axis=1))
            self._cycles.clear()

    def inspect(self, position: np.ndarray, velocity: np.ndarray) -> None:
        """A commanded point is unsafe if it is not finite, too fast, or too far from the arm."""
        limits, lead = self._arm.limits, position - self._position
        lead = np.abs(np.where(np.isinf(limits.low), wrapped(lead), lead) / limits.unit).max()
        self.top_lead = max(self.top_lead, float(lead))
        slow = (np.abs(velocity) <= limits.speed + 1e-6).all()
        self.unsafe_commands += not (lead <= PATH_TOLERANCE and slow)

    def figures(self) -> dict[str, Any]:
        tool, axis = self._kinematics.tool(self._position), self._arm.rig.axis
        pointing = self._arm.workspace.tool.poses(self._position)[:, 2]
        tilt = 0.0 if axis is None else float(np.arccos(np.clip(pointing @ axis, -1, 1)))
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return public | {"position": tool.tolist(), "tilt": tilt}

    def _judge(self, position: np.ndarray, velocity: np.ndarray) -> None:
        """Arrays [cycles, n] of one control period. Limits are the description's own."""
        chain, unit = self._arm.rig.chain, self._arm.limits.unit
        outside = (position < chain.low) | (position > chain.high) | (abs(velocity) > chain.speed)
        self.over_limit += bool(outside.any())
        self.top_speed = max(self.top_speed, float(np.abs(velocity / unit).max()))
        self._ticks.append(velocity / self._arm.limits.speed)
        if len(self._ticks) == 3:
            # Along the way that the arm is going, so that a change of direction is no stop.
            before, _, after = (tick.mean(axis=0) for tick in self._ticks)
            way = before + after
            way /= np.linalg.norm(way) + 1e-12
            if (around := min(before @ way, after @ way)) > _CRUISING * min(self.top_speed, 1):
                self.cruising_ticks += 1
                self.stop_starts += bool((self._ticks[1] @ way).min() < _STOP_START * around)
