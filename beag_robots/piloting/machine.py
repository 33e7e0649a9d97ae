"""What the pilot needs from a robot. `now` is seconds on the bridge's clock."""

import math
from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

import numpy as np

from beag_core.goals import Goal, Target
from beag_core.tick import NO_CONTEXT
from beag_robots.piloting.profile import Profile
from beag_robots.setup import RobotSetup


class Trouble(NamedTuple):
    """A reason to hold and disarm."""

    reason: str
    state: Literal["faulted", "paused"] = "faulted"  # paused is for a stop that somebody meant
    stranded: bool = False  # the robot has left its commanded way, so it is held where it is


class Finding(NamedTuple):
    """One line of `beag check`. Any that is not `ok` refuses `enable`."""

    subject: str
    ok: bool
    text: str


class Sensed(NamedTuple):
    observation: np.ndarray  # [observation size]
    qpos: np.ndarray  # [nq] of the run's model, for the display
    disabled: bool  # not heading for the waypoint, through no fault of the grid
    context: np.ndarray = NO_CONTEXT  # [m] for the robot's own foresight; m never changes


class Machine(ABC):
    """Its `hear_*` methods take the driver's messages, and a callback sends its commands."""

    def __init__(self, robot: RobotSetup, profile: Profile) -> None:
        self.robot, self.profile = robot, profile
        self.scaling = 1.0
        """The driver's own speed scaling, from 0 to 1."""
        self.root_frame = robot.spec.frame
        self.root_pose = np.eye(4)
        """A frame that the driver knows, and its pose in the run's frame."""
        self._stops: dict[str, str] = {}

    @property
    def pace(self) -> float:
        """The share of the trained speed in use."""
        return self.profile.speed * self.scaling

    def hear_signal(self, topic: str, value: object) -> None:
        running = next(signal.running for signal in self.profile.signals if signal.topic == topic)
        if value in running:
            self._stops.pop(topic, None)
        else:
            self._stops[topic] = f"{topic} is {value}, not {' or '.join(map(str, running))}"

    def hear_stop(self, source: str, reason: str | None) -> None:
        """Any other sign that the driver will not move the robot; None once it has gone."""
        if reason:
            self._stops[source] = reason
        else:
            self._stops.pop(source, None)

    def hear_scaling(self, percent: float) -> None:
        if math.isfinite(percent):
            self.scaling = min(max(percent / 100, 0.0), 1.0)

    def stop_signal(self) -> Trouble | None:
        """UR's slider cannot reach 0: that is a paused program, such as a protective stop."""
        reasons = [*self._stops.values(), *["speed scaling is 0"] * (self.scaling == 0)]
        return Trouble(f"the driver stopped: {reasons[0]}", "paused", True) if reasons else None

    def signal_findings(self) -> list[Finding]:
        stop = self.stop_signal()
        return [Finding("driver", not stop, stop.reason if stop else "it signals no stop")]

    @abstractmethod
    def hear_description(self, urdf: str) -> None:
        """Slow, and safe to call from another thread."""

    @abstractmethod
    def findings(self, now: float) -> list[Finding]:
        """All that must hold before `arm`."""

    @abstractmethod
    def arm(self, now: float) -> None:
        """Drop any old target, and take the robot as it stands. Sends nothing."""

    @abstractmethod
    def trouble(self, now: float) -> Trouble | None:
        """While armed, after each round of messages."""

    @abstractmethod
    def look(self, now: float) -> Sensed | None:
        """Once a tick. None until the robot has been heard."""

    @abstractmethod
    def drive(self, action: np.ndarray, holds: bool, now: float) -> None:
        """Send one command, through the robot's shaper and shield. While the planner `holds`,
        its waypoint is where the robot stands."""

    @abstractmethod
    def rest(self, now: float) -> None:
        """Come to a stop in good order, then fall silent."""

    @abstractmethod
    def halt(self, trouble: Trouble, now: float) -> None:
        """Stop at once, then fall silent."""

    @abstractmethod
    def flush(self, now: float) -> float | None:
        """Send whatever is due. Returns when to call it again, or None if nothing is left."""

    @abstractmethod
    def is_at(self, target: Target) -> bool:
        """Asked once the planner says that the robot has arrived."""

    def thwarted(self) -> str:
        """Why it cannot meet the goal that the planner has led it to, once it has given up."""
        return ""

    @abstractmethod
    def is_still(self, now: float) -> bool: ...

    def target(self, goal: Goal, position: np.ndarray | None) -> Target:
        """As `RobotSetup.target`: slow, and safe to call from one other thread."""
        return self.robot.target(goal, position)

    def begin(self, target: Target) -> None:  # noqa: B027
        """Set off for a new goal. Raises GoalRefusedError if it can no longer be taken."""

    @abstractmethod
    def frame(self, name: str) -> np.ndarray | None:
        """The [4, 4] pose of a frame in the run's, if the machine knows it."""
