"""Reading `joint_states`: by name, each joint with its own age, and wary of a second publisher."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from beag_robots.arm.setup import ArmSetup

_FASTEST = 6.0  # rad/s, for a description that gives a higher speed or none
_JUMP_SLACK = 0.1  # radians, for stamps that jitter
_DISTRUST_SECONDS = 1.5  # joint_state_publisher may send as seldom as once a second
_PARKING_SLACK = 0.003  # radians or metres of noise
_MOST_NAMES = 100


class JointReader:
    """Per message it works on lists: there may be 1,000 a second."""

    def __init__(self, arm: ArmSetup, driver_names: dict[str, str]) -> None:
        names = [driver_names[joint] for joint in arm.joints]
        self.publishers: Callable[[], list[str]] = list
        """The nodes that send joint states."""
        self._parked = {
            driver_names[joint]: span
            for joint, span in arm.options.joint_limits.items()
            if joint not in arm.joints
        }
        self._names, self._index = names, {name: index for index, name in enumerate(names)}
        self._speed = np.minimum(arm.rig.chain.speed, _FASTEST * arm.limits.unit).tolist()
        self._slack = (_JUMP_SLACK * arm.limits.unit).tolist()
        self._wraps = np.isinf(arm.rig.chain.low).tolist()
        self._position, self._velocity = [math.nan] * len(names), [math.nan] * len(names)
        self._measured_at = [-math.inf] * len(names)
        self._others: set[str] = set()
        self._suspicion, self._suspected_at, self._jumped = "", -math.inf, False

    @property
    def position(self) -> np.ndarray:
        """NaN for a joint that has not been heard."""
        return np.array(self._position)

    @property
    def velocity(self) -> np.ndarray:
        """NaN where the driver gives none."""
        return np.array(self._velocity)

    @property
    def measured_at(self) -> float:
        """Of the joint that was heard least recently."""
        return min(self._measured_at)

    def hear(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
        measured_at: float,
        now: float,
    ) -> None:
        if len(positions) != len(names):
            return
        if len(velocities) != len(names):
            velocities = [math.nan] * len(names)
        for name, position, velocity in zip(names, positions, velocities, strict=True):
            if (joint := self._index.get(name)) is None:
                if len(self._others) < _MOST_NAMES:
                    self._others.add(name)
                if name in self._parked:
                    self._check_parked(name, position, now)
                continue
            if not math.isfinite(position):
                self._suspect(f"the position of {name} is {position}", now)
                continue
            last = self._position[joint]
            change = (
                math.remainder(position - last, math.tau) if self._wraps[joint] else position - last
            )
            seconds = abs(measured_at - self._measured_at[joint])
            if abs(change) > self._slack[joint] + self._speed[joint] * seconds:
                jump = f"{name} jumped from {last:.3f} to {position:.3f}"
                self._suspect(jump, now, jumped=True)
            self._position[joint], self._velocity[joint] = position, velocity
            self._measured_at[joint] = measured_at

    def problem(self, timeout: float, now: float) -> str | None:
        if now - self._suspected_at < _DISTRUST_SECONDS:
            if self._jumped:
                self._suspicion, self._jumped = f"{self._suspicion}; {self._senders()}", False
            return self._suspicion
        if (age := now - self.measured_at) <= timeout:
            return None
        if age < math.inf:
            name = self._names[self._measured_at.index(self.measured_at)]
            return f"stale: {name} was last measured {age:.2f} s ago by its stamp"
        missing = [name for name, at in zip(self._names, self._position, strict=True) if at != at]
        heard = sorted(self._others | (set(self._names) - set(missing)))
        if not heard:
            return "nothing heard; is the driver running, and in this namespace?"
        return f"the run needs {', '.join(missing)}, but the driver reports {', '.join(heard)}"

    def _check_parked(self, name: str, position: float, now: float) -> None:
        """The shield knows another's joint only over the range that the task gives for it."""
        low, high = self._parked[name]
        if not low - _PARKING_SLACK <= position <= high + _PARKING_SLACK:
            span = f"{low:.3f} to {high:.3f}, where the task's joint_limits put it"
            self._suspect(f"{name} is at {position:.3f}, outside {span}", now)

    def _senders(self) -> str:
        if len(nodes := self.publishers()) < 2:
            return "is a second node, such as joint_state_publisher, on?"
        return f"joint states come from {' and '.join(sorted(nodes))}; only one may send the arm's"

    def _suspect(self, suspicion: str, now: float, jumped: bool = False) -> None:
        self._suspicion, self._suspected_at, self._jumped = suspicion, now, jumped
