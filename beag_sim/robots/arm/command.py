"""The one path from measured joints to a command, in training and on hardware alike."""

from typing import TYPE_CHECKING

import numpy as np

from beag_core.storage import State
from beag_sim.robots.arm import observation, shield
from beag_sim.robots.arm.observation import TUNE
from beag_sim.robots.arm.shaper import PERIOD, Command, Shaper

if TYPE_CHECKING:
    from beag_sim.robots.arm.rig import Rig

_TURN = 2 * np.pi
_RESTING = 0.03  # rad/s of command, below which a lead is sag rather than lag
_SAG_RATE, _MAX_SAG = 0.1, 0.05


class CommandPath:
    """`seed` once from the measured pose; then, each period, `observe` and `step`.

    Arrays [n] are in the order of the arm's `joints`. Measured angles of continuous joints may
    be wrapped; commands never are, and carry on from the pose given to `seed`.
    """

    def __init__(self, rig: "Rig", home: np.ndarray) -> None:
        self._rig, self._home, self._limits = rig, home, rig.limits
        self._shaper = Shaper(rig.limits)
        self._clearance, self._measured = rig.clearance(), rig.kinematics()
        self._continuous = np.flatnonzero(np.isinf(rig.limits.low))
        self._damping = np.diag((TUNE["damp"] * rig.reach / rig.limits.unit) ** 2)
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

    def seed(self, measured: np.ndarray) -> None:
        """Drop the old target, and stand at `measured`."""
        if not np.isfinite(measured).all():
            raise ValueError(f"cannot start from the pose {measured}")
        self._shaper.seed(measured)
        self._sag = np.zeros(len(measured))
        self._clearance.forget()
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
        from_home = q - self._nearest_home(q)
        away = observation.away_from_obstacles(self._near, rig.horizon[self._near.pair], rig.reach)
        drift = observation.drift(shaper.position, from_home, away, self._limits)
        inverse = self._metric @ (self._jacobian @ self._metric).T
        aligning = inverse[:, 3:] @ (TUNE["tilt"] * self._tilt)
        aligning /= max(1.0, (np.abs(aligning) / (self._limits.speed * PERIOD)).max())
        return np.concatenate(
            [
                self._measured.tool(q),
                from_home,
                velocity,
                shaper.step,
                away,
                drift - inverse @ (self._jacobian @ drift),
                aligning,
                self._jacobian[:3] @ (shaper.position - self._sag - q),
                inverse[:, :3].T.ravel(),
            ]
        )

    def step(self, action: np.ndarray, measured: np.ndarray) -> Command:
        """The next command, as near to the increment `action` as limits and shield allow.

        It is safe as the last one ever sent. Input that is not finite brakes.
        """
        shaper = self._shaper
        if not (np.isfinite(action).all() and np.isfinite(measured).all()):
            return self.brake()
        q, top = self.unwrap(measured), self._limits.speed * PERIOD
        if (np.abs(shaper.step) < _RESTING * PERIOD * self._limits.unit).all():
            sag = self._sag + _SAG_RATE * (shaper.position - q - self._sag)
            self._sag = sag.clip(-_MAX_SAG * self._limits.unit, _MAX_SAG * self._limits.unit)
        wish, low, high = shaper.smooth(np.asarray(action, float), q)
        pace = float((np.abs(shaper.step) / top).max())
        step = braking = shaper.braking()
        if (bent := shield.bend(wish, low, high, self._near, self._metric, pace)) is not None:
            for share in (1.0, 0.5, 0.1):
                candidate = braking + share * (bent - braking)
                command = shaper.command(candidate)
                if shaper.allows(command, q) and shield.is_safe(
                    self._clearance, command, shaper.position, q
                ):
                    step = candidate
                    break
        self.deflection = float((np.abs(step - wish) / top).max())
        return self._take(step)

    def brake(self) -> Command:
        """One period of braking along the last command's own, proven, way to its stop.

        Sent as the last command, it is a hold. A controller that takes bare positions needs it
        repeated until `velocity` is 0.
        """
        self.deflection = 0.0
        return self._take(self._shaper.braking())

    def is_aligned(self, measured: np.ndarray) -> bool:
        """Whether the tool's axis is within the task's tolerance. True if the task fixes none."""
        if self._rig.axis is None:
            return True
        self._measured.move(measured)
        return bool(np.hypot(*self._measured.tilt(self._rig.axis)) <= self._rig.axis_tolerance)

    def state(self) -> State:
        arrays = (self._shaper.position, self._shaper.step, self._sag)
        return {"joints": np.array(arrays), "bound": self._clearance.bound.copy()}

    def restore(self, state: State) -> None:
        self._shaper.position, self._shaper.step, self._sag = state["joints"].copy()
        self._clearance.forget()
        self._survey()
        self._clearance.bound = state["bound"].copy()

    def _take(self, step: np.ndarray) -> Command:
        command = self._shaper.take(step)
        self._survey()
        return command

    def _survey(self) -> None:
        """Measure gaps and Jacobian at the commanded pose, for the next observation and step."""
        self._near = self._clearance.near(self._shaper.position)
        self._jacobian, self._tilt = self._rig.task(self._clearance.kinematics)
        # Under this metric the shield gives up the posture before it gives up the tool's path.
        stiffness = self._jacobian.T @ self._jacobian + self._damping
        self._metric = np.linalg.inv(np.linalg.cholesky(stiffness)).T

    def _nearest_home(self, q: np.ndarray) -> np.ndarray:
        """Home, or the same posture whole turns away if that is nearer and within the limits."""
        turned = self._home + _TURN * np.round((q - self._home) / _TURN)
        allowed = (turned > self._limits.low) & (turned < self._limits.high)
        return np.where(allowed & ~self._rig.chain.slides, turned, self._home)
