"""Profiles: the topics and habits of a robot's driver. Built-in ones are YAML files too."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from beag_core.errors import InputError, unknown
from beag_core.paths import user_path
from beag_core.settings import Settings, merge, validate
from beag_core.yaml_io import load_yaml
from beag_robots.kinds import all_kinds

BUILT_IN_FOLDER = Path(__file__).parents[1] / "profiles"
TF = "tf"
"""As `pose_topic`: look the pose up in tf."""

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
Topic = Annotated[str, Field(pattern=rf"^/?{_NAME}(/{_NAME})*$", max_length=90)]
Seconds = Annotated[float, Field(ge=0.01, le=30)]
Speed = Annotated[float, Field(ge=0.01, le=1)]


def _whole_mount(numbers: tuple[float, ...]) -> tuple[float, ...]:
    if len(numbers) not in (3, 6):
        raise ValueError("give [x, y, yaw] or [x, y, z, roll, pitch, yaw]")
    return numbers


Mount = Annotated[tuple[float, ...], AfterValidator(_whole_mount)]


class Signal(Settings):
    """A topic on which the driver says whether the robot may move."""

    topic: Topic
    type: str = Field(pattern=rf"^{_NAME}/msg/{_NAME}$")
    """Such as `std_msgs/msg/Bool`. Skipped if it is neither installed nor published."""
    field: str = Field("data", pattern=rf"^{_NAME}$")
    running: list[bool | int] = Field(min_length=1)
    """The values of `field` at which the robot may move."""
    latched: bool = False
    """The driver publishes it on changes only, transient-local."""


class Profile(Settings):
    speed: Speed = 0.25
    """The share of the trained speed to use."""
    robot_description: Topic | None = "robot_description"
    """The topic with the driver's URDF. If it is null, beag cannot check that the arm is the
    run's."""
    signals: list[Signal] = Field([], max_length=20)
    """Topics on which the driver says whether the robot may move. Each has a `topic`, a message
    `type`, a `field`, the `running` values of that field, and whether it is `latched`."""
    state_timeout: Seconds = 0.1
    """Measurements whose stamps are older than this many seconds cause a hold."""
    answer_timeout: Seconds = 0.09
    """Seconds that planner and policy may take, or that the bridge itself may run late."""
    stall_timeout: Seconds = 0.25
    """Seconds that the robot may stand still while it is commanded to move."""
    goal_timeout: PositiveFloat | None = None
    """Seconds at full speed after which a goal ends as unreachable. Unset: the length of three
    training episodes."""

    def confined(self) -> Any:
        """With every topic relative, so that none leaves a simulation's namespace."""
        content = self.model_dump()
        for values in (content, *content["signals"]):
            for key in values.keys() & _TOPIC_KEYS:
                values[key] = values[key] and values[key].lstrip("/")
        return self.model_validate(content)


class ArmProfile(Profile):
    kind: Literal["arm"] = "arm"
    joints: list[str] | None = None
    """The controller's joints in its own order, without the prefix. Unset: the run's."""
    prefix: str = ""
    """What the driver puts before every joint and link name."""
    controller: Topic = "joint_trajectory_controller"
    """The trajectory controller's name."""
    forward_controller: Topic | None = "forward_position_controller"
    """The forward position controller's name. Make it null if sudden steps in position would set
    off the arm's own safety stop."""
    diagnostics: Topic | None = "/diagnostics"
    """The topic of the controller manager's diagnostics. It is read only if controller_manager_msgs
    is not installed."""
    output: Literal["trajectory", "forward"] = "trajectory"
    """Which of the two controllers to command: `trajectory` or `forward`."""
    rate: float = Field(100, ge=20, le=1_000)
    """Hertz of the driver's control loop. Forward positions are sent this often."""
    catch_up: float = Field(0.3, ge=0.1, le=1)
    """The share of a control period in which each new trajectory gets from the measured posture
    back to the commanded path. A low value keeps position servos from rippling. Use 1 for an effort
    controller, which would turn the quick catching up into jolts of torque."""
    joint_states: Topic = "joint_states"
    """The topic with the arm's JointState."""
    speed_scaling: Topic | None = None
    """The topic with the driver's speed slider, a Float64 from 0 to 100. The trajectory controller
    must slow its own clock by the same share."""
    gripper: Topic | None = "gripper_controller/gripper_cmd"
    """The gripper's action or topic. Null if beag is not to command it."""
    gripper_type: Literal["ParallelGripperCommand", "GripperCommand", "Float64MultiArray"] = (
        "ParallelGripperCommand"
    )
    """One of the two actions of control_msgs, or Float64MultiArray for a forward controller."""
    gripper_joint: str | None = None
    """The gripper's joint, without the prefix. Unset: the only joint that moves fingers."""
    gripper_states: Topic | None = None
    """The topic with that joint's JointState. Unset: `joint_states`."""
    gripper_effort: PositiveFloat | None = None
    """The gripper's greatest effort, in its joint's newtons or newton metres."""
    tool_tolerance: float = Field(0.01, gt=0, le=0.1)
    """Metres by which the driver's description and the run's may differ on where the tool is."""
    tracking_tolerance: float = Field(0.05, ge=0.005, le=0.15)
    """Radians by which a joint may stray from its commands before the arm is held. Servos may sag
    by 3/4 of this."""
    resolution: float = Field(0.002, ge=1e-4, le=0.02)
    """The smallest change in a joint's reading, in radians, that counts as motion and not as
    noise."""

    @property
    def active_controller(self) -> str:
        return (self.output == "forward" and self.forward_controller) or self.controller

    @property
    def command_topic(self) -> str:
        topic = "joint_trajectory" if self.output == "trajectory" else "commands"
        return f"{self.active_controller}/{topic}"

    @model_validator(mode="after")
    def _fits_together(self) -> "ArmProfile":
        if self.joints and len(set(self.joints)) < len(self.joints):
            raise ValueError("joints: a name appears twice; keep one")
        if self.output == "forward" and self.forward_controller is None:
            raise ValueError(
                "output: this arm has no forward_controller, since steps in position would trip "
                "its reflexes; use trajectory"
            )
        return self


class BaseProfile(Profile):
    kind: Literal["base"] = "base"
    speed: Speed = 0.5
    """The share of the trained speed to use."""
    state_timeout: Seconds = 0.5
    """Odometry or a scan whose stamp is older than this many seconds causes a hold."""
    answer_timeout: Seconds = 0.15
    """Seconds that planner and policy may take, or that the bridge itself may run late."""
    stall_timeout: Seconds = 0.6
    """Seconds that the base may stand still while it is commanded to move."""
    cmd_vel: Topic = "cmd_vel"
    """The topic to send twists on."""
    stamped: bool | None = None
    """Send TwistStamped, not Twist. Unset: whichever the driver takes."""
    odom: Topic = "odom"
    """The topic with the base's Odometry."""
    scan: Topic = "scan"
    """The topic with its LaserScan."""
    scan_mount: Mount | None = None
    """The scanner's x, y, z, roll, pitch and yaw on the base, or if it is upright its x, y and
    yaw. Unset: from `robot_description` or tf."""
    pose_topic: Topic | None = "amcl_pose"
    """The topic with the localiser's pose in the map frame, or `tf`. If it is null, the base drives
    by odometry, which starts at the map's origin."""
    pose_type: Literal["PoseWithCovarianceStamped", "PoseStamped", "Odometry"] = (
        "PoseWithCovarianceStamped"
    )
    """The message type on `pose_topic`: PoseWithCovarianceStamped, PoseStamped or Odometry."""
    fix_distance: PositiveFloat = 1.5
    """Metres that the base may drive on odometry alone, before its localiser counts as dead."""
    pose_deviation: PositiveFloat = 1.0
    """Metres or radians of standard deviation at which the localiser counts as lost."""
    check_map: bool = True
    """Hold if the scan contradicts the map. Turn it off if the map shows glass walls."""

    @property
    def command_topic(self) -> str:
        return self.cmd_vel


_TOPIC_KEYS = {
    *("topic", "robot_description", "controller", "forward_controller", "joint_states"),
    *(
        "gripper",
        "gripper_states",
        "diagnostics",
        "speed_scaling",
        "cmd_vel",
        "odom",
        "scan",
        "pose_topic",
    ),
}


def built_in_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN_FOLDER.glob("*.yaml"))}


def load_profile(
    name_or_path: str, changes: dict[str, Any] | None = None
) -> ArmProfile | BaseProfile:
    """A built-in profile or a file. With `based_on: NAME`, a file holds only what differs."""
    built_in = built_in_profiles()
    path = built_in.get(name_or_path) or user_path(name_or_path)
    if not path.is_file() and not path.suffix:
        raise InputError(f"{unknown('profile', name_or_path, built_in)}; or give a YAML file")
    content = load_yaml(path)
    if "based_on" in content:
        if (name := str(content.pop("based_on"))) not in built_in:
            raise InputError(f"{path}: based_on: {unknown('profile', name, built_in)}")
        content = merge(load_yaml(built_in[name]), content)
    profiles = {name: resolve_name(kind.profile) for name, kind in all_kinds().items()}
    if (kind := str(content.get("kind", "arm"))) not in profiles:
        raise InputError(f"{path}: kind: {unknown('kind', kind, profiles)}")
    keys = profiles[kind].model_fields
    if strange := [key for key in content if key not in keys]:
        if "kind" not in content and strange[0] in BaseProfile.model_fields:
            raise InputError(f"{path}: {strange[0]} is a base's key; add 'based_on: diff_drive'")
        raise InputError(f"{path}: {unknown('key', strange[0], ['based_on', *keys])}")
    profile: Any = validate(profiles[kind], merge(content, changes or {}), str(path))
    return profile
