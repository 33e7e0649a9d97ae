"""Serial arms from URDF, xacro or MJCF, and the command path that training and hardware share.

Nothing here imports ROS. Joint arrays [n] are in the order of `arm.joints`; positions
are metres in `arm.spec.frame`, the description's root link.

    arm = load_robot(task_file)               # or Arm.from_urdf(text, task, folder)
    arm.joints, arm.home, arm.limits          # Limits: low, high, speed, acceleration, lead
    arm.rig.chain                             # the description's own low, high, speed; .tool link
    arm.rig.axis                              # the tool's z axis at a bare position, or None
    kinematics = arm.kinematics()
    kinematics.tool(q), kinematics.frame("base", q)    # [3]; [4, 4] of any link
    target = arm.target(Goal(...), q)         # raises GoalRefusedError. Up to 0.1 s, so keep it
    target.point, target.is_met(q)            # off the control path. The best posture; arrival
    arm.goal_problem(position)                # why the tool cannot go there, or None
    arm.pose_problem(q)                       # why `q` is no pose to start from, or None

Each period, `spec.control_period`:

    path = arm.command_path()
    path.seed(measured)                       # on arming, and after anything else moved the arm
    path.speed_scale = 0.25
    path.begin(target, measured)              # for each goal; give the planner `path.context`
    observation = path.observe(measured, velocity)     # the tool point [3], the posture [n], ...
    command = path.step(policy(observation, waypoint), measured)    # a waypoint is a posture
    command = path.brake()                    # instead of `step`, to hold

A `Command` is two trajectory points: `position` with `velocity` one period ahead, and `stop` at
rest `braking_time` later. Both keep every limit, and the way through them is proven clear, so
any command may be the last. Commands for continuous joints are never wrapped (`path.unwrap`).

A changed world gives a new arm with the same spec and home; make a new path from it:

    arm.with_cell(world)                      # a beag_sim.task.World; arm.rig.cell has its shapes
    live = read_urdf(robot_description)       # kinematics and limits only: no file is opened
    live.frames({joint: position})            # every link's pose, to compare before trusting it
    arm.calibrated(live, {our_name: live_name})

For a simulated driver, `arm.plant()` is the machine behind a controller, and
`write_urdf(arm.description)` is its `robot_description`.
"""

from beag_robots.arm.control.command import CommandPath
from beag_robots.arm.control.shaper import Command
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.limits import Limits
from beag_robots.description.tree import Description
from beag_robots.description.urdf import read_urdf, write_urdf
from beag_sim.robots.arm.plant import Plant
from beag_sim.robots.arm.robot import Arm

__all__ = [
    "Arm",
    "Command",
    "CommandPath",
    "Description",
    "Kinematics",
    "Limits",
    "Plant",
    "read_urdf",
    "write_urdf",
]
