"""An arm as the pilot flies it: measurements in, the training's own command path, commands out."""

import math

import numpy as np

from beag_core.errors import BeagError
from beag_core.goals import Target
from beag_robots.arm.control.joints import JointReader
from beag_robots.arm.control.output import Output
from beag_robots.arm.control.shaper import Command
from beag_robots.arm.control.tether import Tether
from beag_robots.arm.control.tracking import Stillness, Tracker
from beag_robots.arm.job.gripper import Gripper
from beag_robots.arm.matching import Match, driver_names, match
from beag_robots.arm.setup import ArmSetup
from beag_robots.arm.targets import ArmTarget
from beag_robots.piloting.machine import Finding, Machine, Sensed, Trouble
from beag_robots.piloting.profile import ArmProfile

_RESTING = 0.02  # of the speed in use, below which a command is at rest
_HOLD_SECONDS = 0.2  # for a hold at the measured pose
_TRAILING_SECONDS = 0.2  # that the arm may run behind its last command
_COASTING_PERIODS = 1.5  # that a stopped arm gets to come to rest before its pose is taken
_COASTING_RESOLUTIONS = 5


class ArmMachine(Machine):
    robot: ArmSetup
    profile: ArmProfile

    def __init__(self, arm: ArmSetup, profile: ArmProfile, output: Output) -> None:
        super().__init__(arm, profile)
        self._trained, self._output, self._period = arm, output, arm.spec.control_period
        self._names = driver_names(arm, profile)
        self.names = [self._names[joint] for joint in arm.joints]
        """The driver's, in the run's order."""
        self.root_frame = self._names[arm.description.root]
        self.root_pose = arm.rig.chain.tree.frames({})[arm.description.root]
        self.joints = JointReader(arm, self._names)
        self._tracker = Tracker(profile, self.names, arm.limits.unit)
        self._stillness = Stillness(profile.resolution * arm.limits.unit)
        self._tether = Tether(arm.limits, profile.tracking_tolerance)
        self._match: Match | None = None
        self._adopted: Match | None = None
        self._path = arm.command_path()
        self._command: Command | None = None  # the last one sent, until it has played out
        self._sent_at = self._rests_at = -math.inf
        self._periods_braked = 0
        self._rested: np.ndarray | None = None
        self._hold_by: float | None = None
        self._coasting = self._armed = False
        self.gripper: Gripper | None = None

    def hear_description(self, urdf: str) -> None:
        if self._match is None or urdf != self._match.urdf:
            self._match = match(self._trained, self.profile, urdf)

    def findings(self, now: float) -> list[Finding]:
        found, topic = self._match, self.profile.robot_description
        findings = [*self.signal_findings(), *(found.findings if found else [])]
        if topic and not found:
            findings.append(Finding("robot_description", False, f"nothing heard on {topic}"))
        if problem := self.joints.problem(self.profile.state_timeout, now):
            return [Finding("joint_states", False, problem), *findings]
        calibrated = found and found.arm and found.arm.scene == self.robot.scene and found.arm
        problem = (calibrated or self.robot).pose_problem(self.joints.position)
        if problem:
            problem += "; jog it clear by hand"
        elif not self._stillness.holds() or self._hold_by:
            problem = "the arm is moving"
        return [
            Finding("joint_states", True, f"fresh for {', '.join(self.names)}"),
            *findings,
            Finding("pose", not problem, problem or "at rest, clear and within the limits"),
        ]

    def arm(self, now: float) -> None:
        if (found := self._match) is not self._adopted and found and found.arm:
            arm, scene = found.arm, self.robot.scene
            self.robot, self._adopted = arm if arm.scene == scene else arm.in_scene(scene), found
            self._path = self.robot.command_path()
        self._stand_at(self.joints.position)
        self._coasting, self._armed = False, True

    def posture(self, now: float) -> np.ndarray:
        if problem := self.joints.problem(self.profile.state_timeout, now):
            raise BeagError(f"joint_states: {problem}")
        return self._measured()

    def adopt(self, arm: ArmSetup) -> bool:
        """The same arm in another scene, unless it would touch something before it could stop."""
        # A disarmed arm is not where it was last sent, and whoever arms it checks it afresh.
        if fits := self._path.change_cell(arm.rig, self.joints.position if self._armed else None):
            self.robot = arm
        return fits

    def trouble(self, now: float) -> Trouble | None:
        # First, since no hold may be made from a measurement that cannot be trusted.
        if problem := self.joints.problem(self.profile.state_timeout, now):
            return Trouble(f"joint_states: {problem}")
        if self._match is not self._adopted:
            return Trouble("robot_description changed")
        measured = self._measured()
        stalled = self._tracker.stalled(measured, now) if self._command else None
        return self.stop_signal() or self._tracker.strayed(measured) or stalled

    def look(self, now: float) -> Sensed | None:
        if not np.isfinite(self.joints.position).all():
            return None
        measured = self._measured()
        self._stillness.note(measured, now)
        self._tether.note(measured, self.joints.velocity, now)
        self._catch_up(now)
        if self._command is None:
            self._tracker.note(self._path.position, self._path.position)
            if self._rested is None and now > self._rests_at and self._stillness.holds():
                self._rested = measured
        self._path.speed_scale = self.pace
        observation = self._path.observe(measured, self.joints.velocity)
        disabled = self._tracker.in_doubt(now)
        return Sensed(
            observation, self.robot.rig.chain.qpos(measured), disabled, self._path.context
        )

    def drive(self, action: np.ndarray, holds: bool, now: float) -> None:
        self._catch_up(now)
        measured = self._measured()
        if self._rested is not None:
            # Servos sag, so the last command is the better start, unless the arm has been nudged.
            nudge = np.abs(measured - self._rested) / self.robot.limits.unit
            if nudge.max() > 2 * self.profile.resolution:
                self._stand_at(measured)
        start = self._path.position
        self._path.step(action, measured, lambda step: self._send(start, step, self._period, now))

    def rest(self, now: float) -> None:
        if (last := self._command) is None:
            return
        start, left = self._path.position, self._sent_at + self._period - now
        if left > -self._period / 2:
            self._send(start, self._path.brake(), self._period + max(left, 0), now)
        else:  # the controller is already braking, so confirm where
            ahead = max(self._rests_at - now, self._period)
            self._tether.forget()
            self._send(start, _standing_at(last.stop), ahead, now)
        self._play_out()

    def halt(self, trouble: Trouble, now: float) -> None:
        self._armed = False
        if self.gripper:
            self.gripper.halt(trouble.reason)
        if not (trouble.stranded or (self._command and self._tracker.in_doubt(now))):
            self.rest(now)
        elif self._command or now < self._rests_at + _TRAILING_SECONDS:
            # A paused controller keeps its trajectory, and would finish it on resuming. With
            # none of ours left there is nothing to take back, and a hold would fight whoever moves.
            self._output.forget()
            self._command, self._hold_by = None, now + _COASTING_PERIODS * self._period

    def flush(self, now: float) -> float | None:
        if self._hold_by is not None:
            if now < self._hold_by and not self._stillness.holds(1):
                return self._hold_by
            self._hold_here(now)
            self._coasting = bool(self.stop_signal()) and not self._stillness.holds()
        elif self._coasting and self._stillness.holds():
            # A heavy arm brakes on past the hold, and on resuming would drive back to it.
            self._coasting = False
            past = np.abs(self._measured() - self._path.position) / self.robot.limits.unit
            if self.stop_signal() and past.max() > _COASTING_RESOLUTIONS * self.profile.resolution:
                self._hold_here(now)
        return self._output.flush(now)

    def begin(self, target: Target) -> None:
        assert isinstance(target, ArmTarget)
        self._path.begin(target, self._measured())

    def is_at(self, target: Target) -> bool:
        assert isinstance(target, ArmTarget)
        return target.is_met(self._measured())

    def is_still(self, now: float) -> bool:
        resting = np.abs(self._path.velocity) <= _RESTING * self.pace * self.robot.limits.speed
        return bool(resting.all()) and self._stillness.holds()

    def frame(self, name: str) -> np.ndarray | None:
        """The driver's description comes first: it has the prefix, and the cell's other frames.
        One that somebody else's joint moves is left to tf."""
        chain = self._trained.rig.chain
        known = [(self._trained.description, chain.names, chain.root)]
        if self._match and self._match.live:
            known.insert(0, (self._match.live, self.names, self.root_frame))
        if name == chain.tree.root:
            return np.eye(4)
        for description, joints, root in known:
            if name in description.links:
                q = dict(zip(joints, self.joints.position, strict=True))
                pose = description.between(root if root in description.links else None, name, q)
                return None if pose is None else np.asarray(self.root_pose @ pose)
        return None

    def _measured(self) -> np.ndarray:
        return self._path.unwrap(self.joints.position)

    def _trusted(self, now: float) -> np.ndarray | None:
        return None if self.joints.problem(self.profile.state_timeout, now) else self._measured()

    def _hold_here(self, now: float) -> None:
        pose = self._path.position if (measured := self._trusted(now)) is None else measured
        # If the measurement is frozen, the arm is really where it was sent, and has to go back.
        seconds = max(_HOLD_SECONDS, self._seconds_between(pose, self._path.position))
        self._stand_at(pose)
        self._output.send(pose, _standing_at(pose), seconds, 1.0, now)
        self._hold_by = None

    def _seconds_between(self, start: np.ndarray, end: np.ndarray) -> float:
        """That a controller's cubic needs so as not to leap: it peaks at 1.5 times its mean."""
        speed = self.profile.speed * self.robot.limits.speed
        return 1.5 * float((np.abs(end - start) / speed).max())

    def _stand_at(self, pose: np.ndarray) -> None:
        self._output.forget()
        self._tether.forget()
        self._path.seed(pose)
        self._tracker.start(pose)
        self._command, self._rested, self._rests_at = None, pose, -math.inf

    def _send(self, start: np.ndarray, command: Command, ahead: float, now: float) -> None:
        self._tracker.note(command.position, command.stop)
        start, command = self._tether.restrain(start, command, self._trusted(now), self.pace)
        # Just after the slider drops, the command is still faster than that. Written at its own
        # share, it asks for no more than the speed limit, whatever the slider does next.
        # The arm trails it by a period, and would leap to catch up if that were not allowed for.
        speeds = np.abs([command.velocity, (self._command or command).velocity])
        share = float((speeds / self.robot.limits.speed).max())
        self._output.send(start, command, ahead, min(max(self.scaling, share, 0.01), 1.0), now)
        self._command, self._sent_at, self._periods_braked = command, now, 0
        self._rests_at, self._rested = now + ahead + command.braking_time, None

    def _catch_up(self, now: float) -> None:
        """With no new command the controller has been braking. Keep the path in step with it."""
        if self._command is None:
            return
        while self._periods_braked < (now - self._sent_at) / self._period - 1.5:
            self._periods_braked += 1
            if self._tether.is_behind or not self._path.brake().velocity.any():
                return self._play_out()

    def _play_out(self) -> None:
        """The next command will start where the last one stops."""
        assert self._command
        self._path.stand(self._command.stop)
        self._tether.forget()
        self._command = None


def _standing_at(pose: np.ndarray) -> Command:
    return Command(pose, np.zeros(len(pose)), pose, 0.0)
