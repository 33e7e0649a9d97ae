"""The one path from measured joints to a command, in training and on hardware alike."""

from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from beag_core.storage import State
from beag_robots.arm.control import observation
from beag_robots.arm.control.posture import Posture, Struggle
from beag_robots.arm.control.shaper import PERIOD, Command, Shaper
from beag_robots.arm.control.shield import Shield

if TYPE_CHECKING:
    from beag_robots.arm.geometry.rig import Rig

_TURN = 2 * np.pi
_RESTING = 0.03  # rad/s of command, below which a lead is sag rather than lag
_SAG_RATE, _MAX_SAG = 0.1, 0.05
_DAMPING = 0.05  # of the reach: a radian of any joint weighs as much as this much tool motion
_ALIGNING = 0.2  # the share of the tool's tilt to undo per tick

Send = Callable[[Command], None]


class CommandPath:
    """`seed` once from the measured pose; then, each period, `observe` and `step`.

    Arrays [n] are in the order of the arm's `joints`. Measured angles of continuous joints may
    be wrapped; commands never are, and carry on from the pose given to `seed`.
    """

    def __init__(self, rig: "Rig", home: np.ndarray) -> None:
        self._rig, self._limits, self._top = rig, rig.limits, rig.limits.speed * PERIOD
        self._shaper, self._posture = Shaper(rig.limits), Posture(rig.limits, home)
        self._shield, self._measured = Shield(rig), rig.kinematics()
        self._continuous = np.flatnonzero(np.isinf(rig.limits.low))
        self._damping = np.diag((_DAMPING * rig.reach / rig.limits.unit) ** 2)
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
    def speed_scale(self) -> float:
        """The share of the speed limits in use, 0 to 1. Braking is never scaled."""
        return self._shaper.speed_scale

    @speed_scale.setter
    def speed_scale(self, scale: float) -> None:
        if not 0 <= scale <= 1:
            raise ValueError(f"a speed scale lies between 0 and 1, not {scale}")
        self._shaper.speed_scale = scale

    @property
    def homing(self) -> bool:
        """Whether the arm ignores its waypoint for now, to get out of an unusual posture. Tell
        the planner as `disabled`, so that it blames no waypoint."""
        return self._posture.struggle.homing > 0

    def seed(self, measured: np.ndarray) -> None:
        """Drop the old target, and stand at `measured`."""
        if not np.isfinite(measured).all():
            raise ValueError(f"cannot start from the pose {measured}")
        self._shaper.seed(measured)
        self._sag = np.zeros(len(measured))
        self._posture.struggle = Struggle()
        self._shield.seed(measured)
        self._survey()

    def unwrap(self, measured: np.ndarray) -> np.ndarray:
        """`measured`, with each continuous joint on the same turn as the last command."""
        q, joints = np.array(measured, float), self._continuous
        if len(joints):
            q[joints] += _TURN * np.round((self._shaper.position - q)[joints] / _TURN)
        return q

    def observe(self, measured: np.ndarray, velocity: np.ndarray | None = None) -> np.ndarray:
        """The policy's input; it starts with the tool point. Changes nothing.

        The commanded velocity stands in for any that is missing or NaN.
        """
        rig, shaper, q = self._rig, self._shaper, self.unwrap(measured)
        if velocity is None or not np.isfinite(velocity).all():
            velocity = self.velocity
        near = self._shield.near
        away = observation.away_from_obstacles(near, rig.horizon[near.pair], rig.reach)
        drift = self._posture.drift(shaper.position, away)
        inverse = self._metric @ (self._jacobian @ self._metric).T * (not self.homing)
        drift -= inverse @ (self._jacobian @ drift)  # only what leaves the tool where it is
        # The policy lets the drift fade near the waypoint, but never the urgent step.
        urgent = inverse[:, 3:] @ (_ALIGNING * self._tilt)
        if self.homing or self._posture.struggle.trying:
            urgent, drift = urgent + drift, np.zeros(len(q))
        return np.concatenate(
            [
                self._measured.tool(q),
                self._posture.from_home(q),
                velocity,
                shaper.step,
                away,
                drift,
                self._within_speed(urgent, 1.0),
                self._jacobian[:3] @ (shaper.position - self._sag - q),
                inverse[:, :3].T.ravel(),
            ]
        )

    def step(self, action: np.ndarray, measured: np.ndarray, send: Send | None = None) -> Command:
        """The next command, as near to the increment `action` as limits and shield allow.

        It is safe as the last one ever sent. Input that is not finite brakes. `send` gets it
        as soon as it is known, before the measuring that prepares the next step.
        """
        shaper, unit = self._shaper, self._limits.unit
        if not (np.isfinite(action).all() and np.isfinite(measured).all()):
            return self.brake(send)
        q = self.unwrap(measured)
        lead = shaper.position - q
        if (np.abs(shaper.step) < _RESTING * PERIOD * unit).all():
            sag = self._sag + _SAG_RATE * (lead - self._sag)
            self._sag = sag.clip(-_MAX_SAG * unit, _MAX_SAG * unit)
        action = self._within_speed(np.asarray(action, float), self.speed_scale)
        wish, low, high = shaper.smooth(action, q)
        step = self._shield.choose(shaper, wish, low, high, q, self._metric)
        self.deflection = float((np.abs(step - wish) / self._top).max())
        # An arm that trails far behind is held by its controller, not by the cell.
        held = (np.abs(lead) > self._limits.lead / 2).any()
        blocked = self.deflection > 1e-3 and not held and self._makes_no_headway(action, step)
        self._posture.note(shaper.position, blocked, self.speed_scale)
        return self._take(step, send)

    def brake(self, send: Send | None = None) -> Command:
        """One period of braking along the last command's own, proven, way to its stop.

        Sent as the last command, it is a hold. A controller that takes bare positions needs it
        repeated until `velocity` is 0.
        """
        self.deflection = 0.0
        return self._take(self._shaper.braking(), send)

    def is_aligned(self, measured: np.ndarray) -> bool:
        """Whether the tool's axis is within the task's tolerance. True if the task fixes none."""
        if self._rig.axis is None:
            return True
        self._measured.move(measured)
        return bool(np.hypot(*self._measured.tilt(self._rig.axis)) <= self._rig.axis_tolerance)

    def state(self) -> State:
        arrays = (self._shaper.position, self._shaper.step, self._sag)
        return {
            "joints": np.array(arrays),
            "struggle": asdict(self._posture.struggle),
            "shield": self._shield.state(),
        }

    def restore(self, state: State) -> None:
        self._shaper.position, self._shaper.step, self._sag = state["joints"].copy()
        self._posture.struggle = Struggle(**state["struggle"])
        if "shield" in state:
            self._shield.restore(state["shield"])
        else:  # a checkpoint from before the shield allowed for lag
            self._shield.seed(self._shaper.position)
        self._survey()

    def _makes_no_headway(self, action: np.ndarray, step: np.ndarray) -> bool:
        if not self.homing:
            action, step = self._jacobian @ action, self._jacobian @ step
        least = 0.001 * self._rig.reach * self.speed_scale
        return bool(action @ action > least**2 and action @ step < 0.3 * (action @ action))

    def _within_speed(self, step: np.ndarray, scale: float) -> np.ndarray:
        fastest = (np.abs(step) / self._top).max()
        return step if fastest <= scale else np.asarray(step * (scale / fastest))

    def _take(self, step: np.ndarray, send: Send | None) -> Command:
        command = self._shaper.take(step)
        if send:
            send(command)
        self._shield.note(command.position)
        self._survey()
        return command

    def _survey(self) -> None:
        """Measure the Jacobian at the commanded pose, for the next observation and step."""
        kinematics, rig = self._shield.kinematics, self._rig
        self._jacobian, self._tilt = kinematics.task(rig.axis, rig.reach)
        # Under this metric the shield gives up the posture before it gives up the tool's path.
        stiffness = (not self.homing) * self._jacobian.T @ self._jacobian + self._damping
        self._metric = np.linalg.inv(np.linalg.cholesky(stiffness)).T
