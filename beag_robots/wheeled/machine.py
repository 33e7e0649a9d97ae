"""A base as the pilot drives it: odometry and scans in, the training's own shield, twists out."""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from beag_core.errors import InputError
from beag_core.goals import Target
from beag_robots.description.urdf import read_urdf
from beag_robots.piloting.machine import Finding, Machine, Sensed, Trouble
from beag_robots.piloting.profile import BaseProfile
from beag_robots.wheeled.locating import ORIGIN, Locator, Pose, differ, matrix
from beag_robots.wheeled.sensing import Scan
from beag_robots.wheeled.setup import WheeledSetup

_STOP = np.zeros(2)
_STILL = np.array([0.03, 0.15])  # m/s and rad/s; odometry's noise, and wheels' dead band
_STRAY = np.array([0.1, 0.5])  # by which a twist may lie outside the recent commands
_IN_FLIGHT_SECONDS = 1.5
_RESPONSE_SECONDS = 0.4  # after which a base that still stands may be stalled
_MOVED = (0.005, 0.02)  # metres and radians
_OWED = (0.015, 0.08)  # of commanded travel that must show in the odometry
_LEVEL = math.cos(0.2)  # a scanner tilted further sees floor or ceiling


class BaseMachine(Machine):
    robot: WheeledSetup
    profile: BaseProfile

    def __init__(
        self, robot: WheeledSetup, profile: BaseProfile, publish: Callable[[np.ndarray], None]
    ) -> None:
        super().__init__(robot, profile)
        self._publish, self._settings = publish, robot.settings
        self.locator = Locator(localised=profile.pose_topic is not None)
        self.odom_frame, self.base_frame = "odom", "base_link"
        self.find_mount: Callable[[str, str], np.ndarray | None] = lambda *_: None
        """Another source, such as tf, for the [4, 4] pose of a frame in another."""
        self._links: dict[str, np.ndarray] = {}
        self._scan = Scan.nothing()
        self._helm = robot.make_helm()
        self._scanned_at = self._saw_at = -math.inf
        self._scan_problem: str | None = "nothing heard; is the scanner running?"
        self._pose_problem: str | None = None
        self._command, self._sent_at, self._resting = _STOP, -math.inf, True
        self._recent = deque([_STOP], maxlen=math.ceil(_IN_FLIGHT_SECONDS / robot.settings.period))
        self._stood_at, self._owing_since = ORIGIN, math.inf
        self._owed, self._judged_at = _STOP, 0.0

    def hear_description(self, urdf: str) -> None:
        try:
            self._links = read_urdf(urdf).frames({})
        except InputError:  # only the scanner's mount is read from it, and its lack is reported
            self._links = {}

    def hear_fix(self, pose: Pose, frame: str, measured_at: float) -> None:
        ours = self.robot.spec.frame
        self._pose_problem = None if frame in ("", ours) else f"it is in '{frame}', not '{ours}'"
        if not self._pose_problem:
            self.locator.hear_fix(pose, measured_at)

    def hear_scan(
        self,
        ranges: Sequence[float],
        angles: tuple[float, float],
        span: tuple[float, float],
        frame: str,
        measured_at: float,
    ) -> None:
        """`angles` are LaserScan's `angle_min` and increment; `span` its two range limits."""
        mount, needed = self._mount(frame), self._settings.lookout
        if mount is None:
            self._scan_problem = (
                f"where '{frame}' sits on '{self.base_frame}' is in neither robot_description "
                "nor tf; set scan_mount in the profile"
            )
        elif abs(mount[2, 2]) < _LEVEL:
            self._scan_problem = f"'{frame}' is not level"
        elif not span[1] >= needed:
            self._scan_problem = f"it sees {span[1]:g} m, but the run needs {needed:.2f} m to stop"
        else:
            side = math.copysign(1, mount[2, 2])
            pose = (*mount[:2, 3], math.atan2(mount[1, 0], mount[0, 0]))
            self._scan = Scan.from_laser(
                ranges,
                side * angles[0],
                side * angles[1],
                *span,
                pose,
                self._settings.zero_is_clear,
            )
            self._scan_problem, self._scanned_at = None, measured_at
            if self.locator.pose is not None:
                self._helm.see(self._scan, self.locator.odometry_at(measured_at), measured_at)
            self._saw_at = self._saw_at if self._scan.blind else measured_at

    def findings(self, now: float) -> list[Finding]:
        findings = [
            Finding(subject, not problem, problem or "fresh")
            for subject, problem in self._problems(now).items()
        ]
        if (pose := self.locator.pose) is not None:
            spec, problem = self.robot.spec, None
            if np.any(np.less(pose[:2], spec.goal_low) | np.greater(pose[:2], spec.goal_high)):
                problem = f"outside the run's map, {spec.goal_low} to {spec.goal_high}"
            elif not self.is_still(now):
                problem = "moving"
            text = f"at {np.round(pose[:2], 2).tolist()}, {problem or 'at rest'}"
            findings.append(Finding("base", not problem, text))
        return [*findings, *self.signal_findings()]

    def arm(self, now: float) -> None:
        self._command, self._resting, self._owing_since = _STOP, True, math.inf
        self._judged_at = now

    def trouble(self, now: float) -> Trouble | None:
        for subject, problem in self._problems(now).items():
            if problem:
                return Trouble(f"{subject}: {problem}")
        return self.stop_signal() or self._strayed() or self._stalled(now)

    def look(self, now: float) -> Sensed | None:
        # A base keeps its speed until told otherwise, so a tick with no answer must brake.
        if self._command.any() and (
            self._resting or now - self._sent_at > 1.5 * self._settings.period
        ):
            self._brake(now)
        self._recent.append(self._command)
        if (pose := self.locator.pose) is None:
            return None
        observation = self._helm.look(pose, self.locator.twist, self.locator.odometry)
        in_doubt = now - self._owing_since > _RESPONSE_SECONDS
        return Sensed(observation, np.array(pose), self._scan.blind or in_doubt)

    def drive(self, action: np.ndarray, arrived: bool, now: float) -> None:
        self._resting = False
        if arrived:
            self._brake(now)
            return
        self._send(self._helm.drive(action.tolist(), self.pace), now)

    def rest(self, now: float) -> None:
        if not self._resting and now - self._sent_at > self._settings.period / 2:
            self._recent.append(self._command)  # the wheels are still obeying it
            self._brake(now)
        self._resting = True

    def halt(self, trouble: Trouble, now: float) -> None:
        self._resting = True
        self._helm.halt()
        self._send(_STOP, now)

    def flush(self, now: float) -> None:
        return None

    def is_at(self, target: Target) -> bool:
        return True  # the policy is not trained to stand, so the base stops where it arrives

    def is_still(self, now: float) -> bool:
        return not self._command.any() and bool((np.abs(self.locator.twist) < _STILL).all())

    def frame(self, name: str) -> np.ndarray | None:
        known = {
            self.base_frame: self.locator.pose,
            self.odom_frame: self.locator.correction,
            self.robot.spec.frame: ORIGIN,
        }
        return matrix(pose) if (pose := known.get(name)) else None

    def _problems(self, now: float) -> dict[str, str | None]:
        profile, locator = self.profile, self.locator
        scan, pose = self._scan_problem, self._pose_problem
        if not scan and (age := now - self._scanned_at) > profile.state_timeout:
            scan = f"stale: last measured {age:.2f} s ago by its stamp"
        if not scan and now - self._saw_at > profile.state_timeout:
            scan = "no beam ahead gives a reading"
        if not pose and locator.correction is None:
            pose = f"nothing heard from {profile.pose_topic}; give the localiser its initial pose"
        if not pose and locator.blind_metres > profile.fix_distance:
            pose = f"nothing from {profile.pose_topic} over the last {locator.blind_metres:.1f} m"
        return {"odom": locator.problem(profile.state_timeout, now), "scan": scan, "pose": pose}

    def _mount(self, frame: str) -> np.ndarray | None:
        if self.profile.scan_mount is not None:
            return matrix(self.profile.scan_mount)
        if frame == self.base_frame:
            return np.eye(4)
        if (links := self._links).keys() >= {frame, self.base_frame}:
            mount: np.ndarray = np.linalg.inv(links[self.base_frame]) @ links[frame]
            return mount
        return self.find_mount(frame, self.base_frame)

    def _strayed(self) -> Trouble | None:
        sent, twist = np.array([_STOP, self._command, *self._recent]), self.locator.twist
        if ((twist >= sent.min(axis=0) - _STRAY) & (twist <= sent.max(axis=0) + _STRAY)).all():
            return None
        speeds = f"{twist.round(2).tolist()}, not {self._command.round(2).tolist()}"
        return Trouble(f"something else moved the base: its twist is {speeds}")

    def _stalled(self, now: float) -> Trouble | None:
        """Judged on the net travel commanded: a base that dithers at a wall goes nowhere either."""
        felt = np.where(np.abs(self._command) < _STILL, 0, self._command)
        self._owed, self._judged_at = self._owed + felt * (now - self._judged_at), now
        if differ(self.locator.odometry, self._stood_at, *_MOVED) or not felt.any():
            self._stood_at, self._owed = self.locator.odometry, _STOP
        if (np.abs(self._owed) < _OWED).all():
            self._owing_since = now
        if now - self._owing_since < self.profile.stall_timeout:
            return None
        return Trouble("the base is not following; is it stopped or stuck, or its motors off?")

    def _brake(self, now: float) -> None:
        self._send(self._helm.brake(), now)

    def _send(self, twist: np.ndarray, now: float) -> None:
        self._command, self._sent_at = twist, now
        self._publish(twist)
