"""A base as the pilot drives it: odometry and scans in, the training's own shield, twists out."""

import math
from collections.abc import Callable

import numpy as np

from beag_core.goals import Target
from beag_robots.piloting.machine import Finding, Machine, Sensed, Trouble
from beag_robots.piloting.profile import BaseProfile
from beag_robots.wheeled.poses import ORIGIN, Pose
from beag_robots.wheeled.senses.beams import Laser
from beag_robots.wheeled.senses.bumps import Bumps
from beag_robots.wheeled.senses.following import STALLED, STILL, Following
from beag_robots.wheeled.senses.locating import Locator, matrix
from beag_robots.wheeled.senses.scanner import Scanner
from beag_robots.wheeled.setup import WheeledSetup

_STOP = np.zeros(2)
_OVERRUN_METRES = 0.5  # by which a base may leave the goal box on its way round something
_SAME_STAMP_SECONDS = 1e-3


class BaseMachine(Machine):
    robot: WheeledSetup
    profile: BaseProfile

    def __init__(
        self, robot: WheeledSetup, profile: BaseProfile, publish: Callable[[np.ndarray], None]
    ) -> None:
        super().__init__(robot, profile)
        self._publish, self._settings = publish, robot.settings
        self.odom_frame, self.base_frame = "odom", "base_link"
        self._helm = robot.make_helm()
        self.scanner = Scanner(robot, profile, self._helm)
        self._following, self._bumps = Following(robot.settings, profile), Bumps(robot.settings)
        self._command, self._sent_at, self._resting = _STOP, -math.inf, True
        self.forget()

    def forget(self) -> None:
        """Time has started over, so nothing that was heard still holds."""
        self.locator = Locator(localised=self.profile.pose_topic is not None)
        self.pose_problem: str | None = None
        """What is wrong with the localiser's last word."""
        self.scanner.forget()

    def hear_description(self, urdf: str) -> None:
        self.scanner.mounts.hear_description(urdf)

    def hear_odometry(self, pose: Pose, twist: np.ndarray, measured_at: float, now: float) -> None:
        if self.locator.hear_odometry(pose, twist, measured_at, now):
            self.scanner.forget()

    def hear_fix(
        self, pose: Pose, frame: str, variances: tuple[float, float], measured_at: float, now: float
    ) -> None:
        """`variances` are of the place, along its least certain axis, and of the yaw."""
        if measured_at < self.locator.fixed_at - _SAME_STAMP_SECONDS:
            return
        ours, most = self.robot.spec.frame, self.profile.pose_deviation
        if frame.lstrip("/") not in ("", ours):
            self.pose_problem = f"it is in '{frame}', not '{ours}'"
        elif not math.isfinite(sum(pose) + sum(variances)):
            self.pose_problem = "it is not finite, or its orientation is no rotation"
        elif max(variances) > most**2:
            self.pose_problem = (
                f"the localiser is lost: its variance is {variances[0]:.2g} m² and "
                f"{variances[1]:.2g} rad², over pose_deviation's {most**2:g}; give it a pose"
            )
        else:
            self.pose_problem = None
            self.locator.hear_fix(pose, measured_at, now)
        self.locator.distrust.note(self.pose_problem, now)

    def hear_scan(self, laser: Laser, measured_at: float, now: float) -> None:
        self.scanner.hear(laser, self.base_frame, self.locator, measured_at, now)

    def make_do_with_old_fix(self, now: float) -> None:
        """If the localiser cannot be asked again: fit the scan to the map near its last pose."""
        rose, walls = self.scanner.rose, self.scanner.walls
        if rose and (pose := self.locator.at(rose.time)):
            self.locator.hear_fix(walls.matched(rose, pose) if walls else pose, rose.time, now)

    def findings(self, now: float) -> list[Finding]:
        problems = self._problems(now)
        problems["scan"] = problems["scan"] or self.scanner.unseen
        if not (problems["pose"] or self.locator.is_current):
            problems["pose"] = "it is older than the odometry; waiting for a current one"
        well = dict.fromkeys(problems, "fresh")
        if (rose := self.scanner.rose) and not rose.hits.any():
            well["scan"] = "fresh, but as empty as a failed scanner's; stand near it to make sure"
        findings = [Finding(name, not text, text or well[name]) for name, text in problems.items()]
        if (pose := self.locator.pose) is not None:
            still = self.is_still(now)
            text = f"at {np.round(pose[:2], 2).tolist()}, {'at rest' if still else 'moving'}"
            findings.append(Finding("base", still, text))
        return [*findings, *self.signal_findings()]

    def arm(self, now: float) -> None:
        self._command, self._resting = _STOP, True
        self._following.begin(now)

    def trouble(self, now: float) -> Trouble | None:
        for subject, problem in self._problems(now).items():
            if problem:
                return Trouble(f"{subject}: {problem}")
        odometer = self.locator.odometer
        problem = self._following.problem(odometer.pose, odometer.twist, now)
        self._bumps.feel(odometer.pose, self._following.is_blocked(now), now)
        if self._bumps.is_trying(now) and problem == STALLED:
            problem = None
        return self.stop_signal() or (Trouble(problem) if problem else None)

    def look(self, now: float) -> Sensed | None:
        # A base keeps its speed until told otherwise, so a tick with no answer must brake.
        if self._command.any() and (
            self._resting or now - self._sent_at > 1.5 * self._settings.period
        ):
            self._brake(now)
        if (pose := self.locator.pose) is None:
            return None
        odometer = self.locator.odometer
        observation = self._helm.look(pose, odometer.twist, odometer.pose)
        in_doubt = self.scanner.in_doubt or self._following.in_doubt(now)
        in_doubt |= self._bumps.is_trying(now)
        return Sensed(observation, np.array(pose), in_doubt or self._helm.busy, self._helm.context)

    def begin(self, target: Target) -> None:
        self._helm.begin(target)
        self._bumps = Bumps(self._settings)

    def drive(self, action: np.ndarray, holds: bool, now: float) -> None:
        self._resting = False
        if self.scanner.in_doubt:
            self._brake(now)
            return
        if self._bumps.is_trying(now) and self._command[0]:
            self._helm.halt()  # it stands already, so there is nothing to brake
        action = self._bumps.steered(action, self.locator.odometer.pose, now)
        command = self._helm.drive(_STOP if holds else action, self.pace)
        self._send(command, now, self._following.urged(command, now))

    def rest(self, now: float) -> None:
        if not self._resting and now - self._sent_at > self._settings.period / 2:
            self._brake(now)
        self._resting = True

    def halt(self, trouble: Trouble, now: float) -> None:
        self._resting = True
        self._helm.halt()
        self._send(_STOP, now)

    def flush(self, now: float) -> float | None:
        return None

    def is_at(self, target: Target) -> bool:
        return self._helm.arrived

    def thwarted(self) -> str:
        return self._helm.thwarted

    def is_still(self, now: float) -> bool:
        return not self._command.any() and bool((np.abs(self.locator.odometer.twist) < STILL).all())

    def frame(self, name: str) -> np.ndarray | None:
        known = {
            self.base_frame: self.locator.pose,
            self.odom_frame: self.locator.correction,
            self.robot.spec.frame: ORIGIN,
        }
        return matrix(pose) if (pose := known.get(name)) else None

    def _problems(self, now: float) -> dict[str, str | None]:
        return {
            "odom": self.locator.odometer.problem(self.profile.state_timeout, now),
            "scan": self.scanner.problem(now),
            "pose": self.pose_problem or self._misplacement(now),
        }

    def _misplacement(self, now: float) -> str | None:
        locator, topic, spec = self.locator, self.profile.pose_topic, self.robot.spec
        if locator.correction is None:
            return f"nothing heard from {topic}; give the localiser its initial pose"
        if locator.blind_metres > self.profile.fix_distance:
            return f"nothing from {topic} over the last {locator.blind_metres:.1f} m"
        if pose := locator.pose:
            place = np.array(pose[:2])
            if np.abs(place - place.clip(spec.goal_low, spec.goal_high)).max() > _OVERRUN_METRES:
                box = f"{spec.goal_low} to {spec.goal_high}"
                return f"{place.round(2).tolist()} is outside the run's map, {box}"
        return locator.distrust.reason(now) or self.scanner.disagreement(now)

    def _brake(self, now: float) -> None:
        self._send(self._helm.brake(), now)

    def _send(self, command: np.ndarray, now: float, urged: np.ndarray | None = None) -> None:
        twist = command if urged is None else urged
        self._command, self._sent_at = command, now
        self._following.sent(twist, bool(command.any()), now)
        self._publish(twist)
