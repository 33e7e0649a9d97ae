"""The one path from measured joints to a command, in training and on hardware alike."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from beag_core.goals import GoalRefusedError
from beag_core.storage import State
from beag_robots.arm.control import observation
from beag_robots.arm.control.rail import Rail
from beag_robots.arm.control.shaper import PERIOD, Command, Shaper
from beag_robots.arm.control.shield import Shield
from beag_robots.arm.geometry.tool import Tool
from beag_robots.arm.targets import ArmTarget, no_context

if TYPE_CHECKING:
    from beag_robots.arm.geometry.rig import Rig

_TURN = 2 * np.pi
_RESTING = 0.03  # rad/s of command, below which a lead is sag rather than lag
_LAG_TICKS = 3  # after the command comes to rest, before the arm has too
_SAG_RATE, _MAX_SAG = 0.15, 0.05

Send = Callable[[Command], None]


class CommandPath:
    """`seed` once from the measured pose, `begin` each goal, and each period `observe` and `step`.

    Arrays [n] are in the order of the arm's `joints`. Measured angles of continuous joints may
    be wrapped; commands never are, and carry on from the pose given to `seed`.
    """

    def __init__(self, rig: "Rig", home: np.ndarray) -> None:
        self._rig, self._limits, self._top = rig, rig.limits, rig.limits.speed * PERIOD
        self._shaper, self._shield, self._tool = Shaper(rig.limits), Shield(rig), Tool(rig.chain)
        self._continuous = np.flatnonzero(np.isinf(rig.limits.low))
        self._rail: Rail | None = None
        self.target: ArmTarget | None = None
        self.deflection = 0.0
        """How far the shield bent the last step, as a share of a full one. 0 in free space."""
        self.seed(home)

    @property
    def position(self) -> np.ndarray:
        """The position of the last command."""
        return self._shaper.position.copy()

    @property
    def velocity(self) -> np.ndarray:
        return self._shaper.step / PERIOD

    @property
    def context(self) -> np.ndarray:
        """What the planner's foresight must know of the goal."""
        return self.target.context if self.target else no_context(len(self._top))

    @property
    def speed_scale(self) -> float:
        """The share of the speed limits in use, 0 to 1. Braking is never scaled."""
        return self._shaper.speed_scale

    @speed_scale.setter
    def speed_scale(self, scale: float) -> None:
        if not 0 <= scale <= 1:
            raise ValueError(f"a speed scale lies between 0 and 1, not {scale}")
        self._shaper.speed_scale = scale

    def seed(self, measured: np.ndarray) -> None:
        """Drop the last command, and stand at `measured`."""
        if not np.isfinite(measured).all():
            raise ValueError(f"cannot start from the pose {measured}")
        self._shaper.seed(measured)
        self._shield.seed(measured)
        self._sag, self._rested = np.zeros(len(measured)), 0

    def stand(self, commanded: np.ndarray) -> None:
        """The controller has braked to `commanded`. The servos sag there as they did before."""
        sag = self._sag
        self.seed(commanded)
        self._sag = sag

    def begin(self, target: ArmTarget | None, measured: np.ndarray) -> None:
        """Raises GoalRefusedError for a line that the arm does not stand at the start of."""
        rail = None
        if target and target.line is not None:
            rail = Rail(
                target.line + (self.unwrap(target.line[0]) - target.line[0]),
                self._tool,
                self._limits,
            )
            if not (self._is_resting() and rail.starts_at(self.unwrap(measured))):
                raise GoalRefusedError("a line starts from rest; wait until the arm stands still")
        self._take_on(target, rail)

    def change_cell(self, rig: "Rig", measured: np.ndarray | None) -> bool:
        """Carry on with the same arm in another cell. False, and no change, if the arm would
        touch something there before it could stop; with no `measured`, that is not asked."""
        shield = Shield(rig)
        shield.take_over(self._shield, self._shaper.position)
        if fits := measured is None or shield.can_stop(self._shaper, self.unwrap(measured)):
            self._rig, self._shield = rig, shield
        return fits

    def unwrap(self, measured: np.ndarray) -> np.ndarray:
        """`measured`, with each continuous joint on the same turn as the last command."""
        q, joints = np.array(measured, float), self._continuous
        if len(joints):
            q[joints] += _TURN * np.round((self._shaper.position - q)[joints] / _TURN)
        return q

    def observe(self, measured: np.ndarray, velocity: np.ndarray | None = None) -> np.ndarray:
        """The policy's input: the tool point, the posture, and more. Changes nothing.

        The commanded velocity stands in for any that is missing or NaN.
        """
        shaper, q = self._shaper, self.unwrap(measured)
        if velocity is None or not np.isfinite(velocity).all():
            velocity = self.velocity
        away = observation.away_from_obstacles(self._shield.near, self._rig)
        pending = shaper.position - self._sag - q
        return np.concatenate([self._tool.points(q), q, velocity, shaper.step, pending, away])

    def step(self, action: np.ndarray, measured: np.ndarray, send: Send | None = None) -> Command:
        """The next command, as near to the increment `action` as limits and shield allow.

        It is safe as the last one ever sent. Input that is not finite brakes. `send` gets it
        as soon as it is known, before the measuring that prepares the next step.
        """
        if not (np.isfinite(action).all() and np.isfinite(measured).all()):
            return self.brake(send)
        q, share = self.unwrap(measured), float((np.abs(action) / self._top).max())
        self._learn_sag(q)
        if self._rail and not self._rail.finished:
            onwards = action @ (self._rail.knots[-1] - self._shaper.position) > 0
            throttle = min(share, self.speed_scale) * onwards
            return self._take(self._along(self._rail, throttle, q), send)
        if share > self.speed_scale:
            action = action * (self.speed_scale / share)
        return self._take(self._shielded(np.asarray(action, float), q), send)

    def brake(self, send: Send | None = None) -> Command:
        """One period of braking along the last command's own, proven, way to its stop.

        Sent as the last command, it is a hold. A controller that takes bare positions needs it
        repeated until `velocity` is 0.
        """
        self.deflection = 0.0
        if self._rail:
            self._rail.advance(0.0)
        return self._take(self._shaper.braking(), send)

    def state(self) -> State:
        return {
            "joints": np.array([self._shaper.position, self._shaper.step, self._sag]),
            "rested": self._rested,
            "shield": self._shield.state(),
            "target": self.target and self.target.state(),
            "rail": self._rail and self._rail.state(),
        }

    def restore(self, state: State) -> None:
        self._shaper.position, self._shaper.step, self._sag = state["joints"].copy()
        self._rested, target = state["rested"], state["target"]
        self._shield.restore(state["shield"])
        self._take_on(
            target and ArmTarget.restored(target, self._tool, self._limits.space),
            state["rail"] and Rail.restored(state["rail"], self._tool, self._limits),
        )

    def _take_on(self, target: ArmTarget | None, rail: Rail | None) -> None:
        self.target, self._rail = target, rail
        self._shaper.limits = self._limits.taking_in(target.postures) if target else self._limits

    def _is_resting(self) -> bool:
        return bool((np.abs(self._shaper.step) < _RESTING * PERIOD * self._limits.unit).all())

    def _learn_sag(self, q: np.ndarray) -> None:
        self._rested = self._rested + 1 if self._is_resting() else 0
        if self._rested >= _LAG_TICKS:
            most, lead = _MAX_SAG * self._limits.unit, self._shaper.position - q
            self._sag = (self._sag + _SAG_RATE * (lead - self._sag)).clip(-most, most)

    def _shielded(self, action: np.ndarray, q: np.ndarray) -> np.ndarray:
        wish, low, high = self._shaper.smooth(action, q)
        step = self._shield.choose(self._shaper, wish, low, high, q)
        self.deflection = float((np.abs(step - wish) / self._top).max())
        return step

    def _along(self, rail: Rail, throttle: float, q: np.ndarray) -> np.ndarray:
        """On a line the shield may slow a step, but one that it would turn is not taken."""
        asked = rail.step(throttle, self._shaper.position, q)
        for share in (1.0, 0.5, 0.2):
            step = self._shielded(share * asked, q)
            taken = float(np.clip(step @ asked / (asked @ asked + 1e-18), 0, 1))
            if not self.deflection or np.abs((step - taken * asked) / self._top).max() < 0.005:
                rail.advance(taken)
                return step
        rail.advance(0.0)
        return self._shaper.braking()

    def _take(self, step: np.ndarray, send: Send | None) -> Command:
        command = self._shaper.take(step)
        if send:
            send(command)
        self._shield.note(command.position)
        return command
