"""Wheeled bases as a kind of robot."""

from importlib.util import find_spec
from typing import Any

from beag_core.errors import InputError
from beag_robots.kinds import Kind
from beag_robots.piloting.profile import TF, BaseProfile


class BaseKind(Kind):
    called = "a base"
    robot_names = ("diff_drive",)

    setup = "beag_robots.wheeled.setup:WheeledSetup"
    simulated = "beag_sim.robots.diff_drive:DiffDrive"
    scenery = "beag_robots.wheeled.scenery:FloorScenery"
    profile = "beag_robots.piloting.profile:BaseProfile"
    wiring = "beag_ros.hardware.wheeled:BaseWiring"
    sim_driver = "beag_sim.drivers.base_node:serve_base"
    sim_faults = "beag_sim.drivers.base_habits:BASE_FAULTS"
    sim_habits = "beag_sim.drivers.base_habits:BASE_HABITS"
    guard = "beag_ros.hardware.guard:Guard"

    takes_heading = True
    learns_on_the_job = True

    def default_profile(self, spec: Any, prefix: str) -> str:
        return "diff_drive"

    def check(self, robot: Any, profile: BaseProfile) -> None:
        if profile.pose_topic == TF and find_spec("tf2_msgs") is None:
            raise InputError(
                "pose_topic: tf needs tf2_msgs; source ROS, or name a localiser's topic"
            )

    def seconds_to_notice(self, fault: str, robot: Any, profile: BaseProfile) -> float | None:
        """A sensor that is wrong but alive shows only as the base moves past things."""
        part, _, how = fault.partition(" ")
        if part == "scanner" and how not in ("silent", "nan", "zeros") and robot.ground.is_open:
            return None
        if profile.pose_topic is None and (part == "localiser" or how == "reversed"):
            return None
        if profile.pose_topic == TF and how == "lost":  # tf carries no variance
            return None
        metres = profile.fix_distance if part == "localiser" else 0.3
        return float(3.0 + 3 * metres / (profile.speed * robot.settings.max_speed))

    def for_rehearsal(self, profile: BaseProfile) -> BaseProfile:
        """The simulated base has its scanner at its centre, and a localiser like AMCL."""
        like_amcl = BaseProfile().model_dump(include={"scan_mount", "pose_type"})
        confined: BaseProfile = profile.confined()
        return confined.model_copy(update=like_amcl)
