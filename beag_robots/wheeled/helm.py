"""The one way from scans and actions to twists, in simulation and on hardware.

Call `see` with each new scan. Once a period, call `look`, and then `drive` or `brake`.
"""

import math

import numpy as np

from beag_core.storage import State
from beag_robots.wheeled import control
from beag_robots.wheeled.poses import Numbers
from beag_robots.wheeled.sensing import Scan, observe_among
from beag_robots.wheeled.settings import BaseSettings
from beag_robots.wheeled.surroundings import Surroundings


class Helm:
    def __init__(self, settings: BaseSettings) -> None:
        self._settings, self._surroundings = settings, Surroundings(settings)
        self._sent = np.zeros((control.commands_in_flight(settings), 2))
        self._here, self._twist = np.zeros(3), np.zeros(2)
        self._scene = self._surroundings.scene(self._here)
        self.withheld = 0.0
        """The share of the top speed that the shield took from the last action."""

    @property
    def command(self) -> np.ndarray:
        """The twist last sent."""
        twist: np.ndarray = self._sent[-1]
        return twist

    @property
    def known(self) -> np.ndarray:
        """[P, 2] obstacles close by, seen or remembered, in the odometry's frame."""
        return self._surroundings.points

    def see(self, scan: Scan, odometry: Numbers, seconds: float) -> None:
        """`odometry` is the base's pose at the time of the scan, in a frame that never jumps."""
        self._surroundings.see(scan, odometry, seconds)

    def forget(self) -> None:
        """The odometry has jumped, so all that was seen is in the wrong place."""
        self._surroundings.forget()
        self._scene = self._surroundings.scene(self._here)

    def look(self, pose: Numbers, twist: Numbers, odometry: Numbers) -> np.ndarray:
        """The policy's observation, from the pose in the map and in the odometry's frame."""
        self._here, self._twist = np.array(odometry, float), np.array(twist, float)
        self._scene = self._surroundings.scene(self._here)
        return observe_among(self._scene.points, self._here, pose, twist, self._settings)

    def drive(self, action: Numbers, pace: float = 1.0) -> np.ndarray:
        """The twist to send for the policy's `action`, at that share of the trained speed."""
        settings = self._settings
        if self._surroundings.blind or not math.isfinite(sum(self._here) + sum(self._twist)):
            return self.brake()
        wanted = control.shape(action, self.command, settings, pace)
        safe = control.shielded(wanted, self._scene, self._here, self._sent, self._twist, settings)
        self.withheld = abs(wanted[0] - safe[0]) / settings.max_speed
        return self._send(safe)

    def brake(self) -> np.ndarray:
        return self._send(control.braked(self.command, self._settings))

    def halt(self) -> None:
        """Note that the wheels were told to stop at once."""
        self._send(np.zeros(2))

    def state(self) -> State:
        return {"sent": self._sent, "surroundings": self._surroundings.state()}

    def restore(self, state: State) -> None:
        """Call `look` next."""
        self._sent = np.array(state["sent"])
        self._surroundings.restore(state["surroundings"])

    def _send(self, twist: np.ndarray) -> np.ndarray:
        self._sent = np.vstack([self._sent[1:], twist])
        return self.command
