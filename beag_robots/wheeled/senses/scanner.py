"""From a real scanner's messages to scans that the base may drive by."""

import math

from beag_robots.piloting.profile import BaseProfile
from beag_robots.wheeled.control.helm import Helm
from beag_robots.wheeled.poses import Pose
from beag_robots.wheeled.senses.beams import Beams, Laser, unsound
from beag_robots.wheeled.senses.leaps import LeapCheck
from beag_robots.wheeled.senses.locating import Distrust, Locator
from beag_robots.wheeled.senses.motion import MotionCheck
from beag_robots.wheeled.senses.mount import MountError, Mounts
from beag_robots.wheeled.senses.near_zone import NearZone
from beag_robots.wheeled.senses.returns import ReturnsCheck
from beag_robots.wheeled.senses.rose import Rose, direction
from beag_robots.wheeled.senses.walls import Walls
from beag_robots.wheeled.setup import WheeledSetup


class Scanner:
    """A scan in doubt is not used, and the base brakes at once. Doubt that lasts is a fault."""

    def __init__(self, robot: WheeledSetup, profile: BaseProfile, helm: Helm) -> None:
        self._settings, self._timeout = robot.settings, profile.state_timeout
        self._helm = helm
        self.mounts = Mounts(profile.scan_mount)
        mapped = profile.check_map and not robot.ground.is_open
        self.walls = Walls(robot.ground.building) if mapped else None
        self._frame = ""
        self.forget()

    def forget(self) -> None:
        """Odometry has started over, so no earlier scan can be placed."""
        self._helm.forget()
        self.rose: Rose | None = None
        self._returns, self._motion = ReturnsCheck(self._settings.scan_angle), MotionCheck()
        self._leaps = LeapCheck()
        self._near, self._distrust = NearZone(self._settings), Distrust()
        self._heard_at = self._believed_at = self._agreed_at = -math.inf
        self._doubt: str | None = "nothing heard; is the scanner running?"
        self._disagreement: str | None = None

    @property
    def in_doubt(self) -> bool:
        return bool(self._doubt or self._disagreement)

    @property
    def unseen(self) -> str | None:
        """Why the base may not be armed where it stands."""
        return self._near.problem

    def problem(self, now: float) -> str | None:
        if self._doubt and now - self._believed_at > self._timeout:
            return self._doubt
        if (age := now - self._heard_at) > self._timeout:
            return f"stale: last measured {age:.2f} s ago by its stamp"
        return self._distrust.reason(now)

    def disagreement(self, now: float) -> str | None:
        """Between the scan and the map, at the localiser's pose."""
        return self._disagreement if now - self._agreed_at > self._timeout else None

    def hear(
        self, laser: Laser, base_frame: str, locator: Locator, measured_at: float, now: float
    ) -> None:
        """If it is believed, the helm gets it, less the body's own returns and failed beams."""
        self._heard_at = measured_at
        try:
            mount = self.mounts.find(laser.frame, base_frame)
        except MountError as error:
            self._doubt = str(error)
            return
        self._doubt = self._unfit(laser) or (
            None if locator.odometer.heard else "it needs odometry"
        )
        if self._doubt:
            return
        beams = Beams.of(laser, mount, self._settings)
        self.rose = rose = beams.rose(locator.odometer.at(measured_at), measured_at)
        self._doubt = self._judge(rose, locator.at(measured_at), locator.odometer.twist[0], now)
        if self._doubt:
            return
        self._believed_at = measured_at
        scan = beams.scan(self._returns.distrusted[direction(beams.angles)])
        self._helm.see(scan, rose.odometry, measured_at)

    def _unfit(self, laser: Laser) -> str | None:
        if problem := unsound(laser):
            return problem
        if problem := self._settings.scanner_problem(laser.angle_increment, laser.range_max):
            return problem
        earlier, self._frame = self._frame, laser.frame
        if earlier and earlier != laser.frame:
            return f"it comes from both '{earlier}' and '{laser.frame}'; merge the two scans first"
        return None

    def _judge(self, rose: Rose, pose: Pose | None, speed: float, now: float) -> str | None:
        if self._returns.is_repeat(rose):
            return "it repeats itself under fresh stamps; is it frozen, or do the wheels slip?"
        expected = self.walls.expected(rose, pose) if self.walls and pose else None
        self._disagreement = None
        if self.walls and pose and expected is not None:
            self._disagreement = self.walls.problem(rose, pose, expected)
        if self._disagreement:
            expected = None
        else:
            self._agreed_at = rose.time
        doubt = self._returns.problem(rose, expected, self._near.hidden(rose, self._helm.known))
        leap = self._leaps.problem(rose)
        doubt = doubt or leap
        self._distrust.note(None if doubt else self._motion.problem(rose, speed), now)
        return doubt
