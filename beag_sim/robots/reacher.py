"""The benchmark's Reacher3D: a weightless seven-hinge arm driven by torques."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from beag_core.errors import InputError
from beag_core.settings import Preset, validate
from beag_core.spec import FeatureSpec, RobotSpec, Servo, Term
from beag_robots.task import GoalBox, Task
from beag_sim.robots.base import QUICK_RATES, Body, GoalMode, MujocoBody, NoOptions, Reading, Robot
from beag_sim.worlds.mjcf import box_geoms

TIMESTEP, SUBSTEPS = 0.01, 2
MAX_TORQUE = 20.0
SUCCESS_RADIUS = 0.25
STEPS_INSIDE = 11  # the published rule also passes an episode that spent this long at the goal

_ROD = '<geom fromto="-0.1 0 0 0.1 0 0" size="0.02"/>'
_FINGERS = "".join(
    f'<geom fromto="0.077 {y} 0 0.26 {y} 0" size="0.01" contype="1"/>' for y in (-0.03, 0.03)
)
# Joint: offset from the previous one, axis, range, damping, and the shapes it carries.
_CHAIN = {
    "shoulder_pan": ("0 -0.188 0", "0 0 1", "-2.2854 1.7146", 10,
                     '<geom fromto="0 0 -0.4 0 0 0.2" size="0.1"/>'),
    "shoulder_lift": ("0.1 0 0", "0 1 0", "-0.5236 1.3963", 10,
                      '<geom fromto="0 -0.1 0 0 0.1 0" size="0.1"/>'),
    "upper_arm_roll": ("0 0 0", "1 0 0", "-3.9 0.8", 0.1,
                       f'{_ROD}<geom fromto="0 0 0 0.4 0 0" size="0.06"/>'),
    "elbow": ("0.4 0 0", "0 1 0", "-2.3213 0", 1,
              '<geom fromto="0 -0.02 0 0 0.02 0" size="0.06"/>'),
    "forearm_roll": ("0 0 0", "1 0 0", None, 0.1,
                     f'{_ROD}<geom fromto="0 0 0 0.321 0 0" size="0.05"/>'),
    "wrist_flex": ("0.321 0 0", "0 1 0", "-2.094 0", 0.1,
                   '<geom fromto="0 -0.02 0 0 0.02 0" size="0.01"/>'),
    "wrist_roll": ("0 0 0", "1 0 0", None, 0.1,
                   f'<geom fromto="0.05 0 -0.02 0.05 0 0.02" size="0.05"/>{_FINGERS}'
                   '<site name="hand" pos="0.16828 0 0"/>'),
}  # fmt: skip

# The actor sets the speed of the four heavy joints and the angle of the three light ones, which
# at full torque would spin up to 200 rad/s.
_SERVO = Servo(
    position_index=list(range(7)),
    velocity_index=list(range(10, 17)),
    centre=[0, 0.4, -1.5, -1.1, 0, -1.0, 0],
    gain=[40, 40, 20, 24, 30, 15, 3],
    stiffness=[0, 0, 0, 0, 15, 15, 10],
    damping=[10, 10, 5, 6, 1.5, 1.5, 1],
)


class Reacher(Robot):
    model: mujoco.MjModel

    def __init__(self, task: Task, folder: Path) -> None:
        validate(NoOptions, task.robot, "robot")
        if unused := task.world.model_dump(exclude_defaults=True).keys() - {"boxes"}:
            raise InputError(f"world.{min(unused)}: Reacher3D's world takes only boxes")
        if task.start is not None or task.tool_axis is not None:
            raise InputError("Reacher3D takes no start or tool_axis: it starts at zero angles")
        self.task = task
        self.model = mujoco.MjModel.from_xml_string(_mjcf(task))
        self.episode_steps = task.episode_steps or 100
        box = task.goal_box or GoalBox(low=[-1, -1, -1], high=[1, 1, 1])
        if any(len(point) != 3 for point in [box.low, *task.goal_positions()]):
            raise InputError("goals and goal_box: Reacher3D's points are [x, y, z]")
        self.spec = RobotSpec(
            name="reacher3d",
            frame="base_link",
            joints=list(_CHAIN),
            observation_layout={"joint_angles": 7, "hand_position": 3, "joint_speeds": 7},
            position_start=7,
            action_scale=[MAX_TORQUE] * 7,
            action_unit="N·m",
            control_period=TIMESTEP * SUBSTEPS,
            goal_low=box.low,
            goal_high=box.high,
            goal_radius=SUCCESS_RADIUS,
            features=FeatureSpec(
                servo=_SERVO,
                terms=[
                    Term(
                        start=0, stop=7, offset=_SERVO.centre, scale=[1, 1.5, 0.7, 1, 0.5, 1, 0.5]
                    ),
                    Term(start=7, stop=10, scale=1.5),
                    Term(start=10, stop=17, scale=[0.7, 0.7, 0.3, 0.3, 0.1, 0.1, 0.1]),
                ],
                near=0.1,
                far=1.5,
            ),
        )
        for goal in task.goal_positions():
            if problem := self.goal_problem(np.array(goal)):
                raise InputError(f"goals: {goal} is {problem}")

    def make_body(self, evaluating: bool = False) -> Body:
        return ReacherBody(self)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        planner = {"interval": 0.4, "offset": 0.0, "waypoint_radius": 0.2, "timeout_steps": 25}
        if preset == "paper":
            return {
                "train": {"random_steps": 200 * self.episode_steps, "max_steps": 600_000},
                "planner": planner,
                "policy": {"relabel_window": 100},
            }
        return {
            "train": {"max_steps": 100_000, "recheck_steps": 2_500, "random_steps": 1_000},
            "planner": planner
            | {"stall_steps": 20, "timeout_steps": 50, "min_spacing": 0.2}
            # The hand's position does not tell the posture, so what happens to an arm that comes
            # from elsewhere says little about the way from the start.
            | {"unproven_cost": 8.0, "goal_shifting": False, "claim_cost": 8.0},
            "policy": {"relabel_window": 30, "reach_radius": 0.15, "end_at_goal": False}
            | QUICK_RATES,
        }

    def goal_problem(self, goal: np.ndarray) -> str | None:
        return super().goal_problem(goal) if self.has_room(goal[None])[0] else "inside a wall"

    def has_room(self, positions: np.ndarray) -> np.ndarray:
        room = np.ones(len(positions), bool)
        for box in self.task.world.boxes:
            local = (positions - box.center) @ Rotation.from_euler("xyz", box.rpy).as_matrix()
            room &= ~np.all(np.abs(local) < np.divide(box.size, 2), axis=1)
        return room


class ReacherBody(MujocoBody):
    def __init__(self, reacher: Reacher) -> None:
        super().__init__(reacher.model, SUBSTEPS)
        self._reacher = reacher

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        listed = self._reacher.task.goal_positions()
        if goals == "task" and listed:
            goal = self._reacher.listed_goal(np.array(listed), rng)
        else:
            goal = self._reachable_goal(rng)
        mujoco.mj_resetData(self.model, self.data)
        return goal

    def read(self) -> Reading:
        return Reading(np.concatenate([self.data.qpos, self._hand(), self.data.qvel]))

    def success(self, distances: np.ndarray, strict: bool) -> bool:
        inside = distances <= SUCCESS_RADIUS
        return bool(inside[-1] or inside.sum() >= STEPS_INSIDE)

    def _hand(self) -> np.ndarray:
        mujoco.mj_kinematics(self.model, self.data)
        position: np.ndarray = self.data.site_xpos[0].copy()
        return position

    def _reachable_goal(self, rng: np.random.Generator) -> np.ndarray:
        """Where the hand is at random joint angles."""
        for _ in range(10_000):
            self.data.qpos = rng.uniform(*self.model.jnt_range.T)
            if self._reacher.goal_problem(goal := self._hand()) is None:
                return goal
        raise InputError("goal_box: holds no place that the hand can reach")


def _mjcf(task: Task) -> str:
    chain = ""
    for name, (offset, axis, limits, damping, shapes) in reversed(_CHAIN.items()):
        limited = f'range="{limits}"' if limits else ""
        chain = f"""<body name="{name}_link" pos="{offset}">
          <joint name="{name}" axis="{axis}" damping="{damping}" {limited}/>
          {shapes}{chain}</body>"""
    motors = "".join(
        f'<motor joint="{name}" ctrlrange="{-MAX_TORQUE} {MAX_TORQUE}"/>' for name in _CHAIN
    )
    return f"""
    <mujoco model="reacher3d">
      <compiler angle="radian" eulerseq="XYZ"/>
      <option integrator="RK4" timestep="{TIMESTEP}" iterations="20" gravity="0 0 0"/>
      <default>
        <joint armature="0.04"/>
        <geom type="capsule" density="1000" contype="0" conaffinity="0" condim="1"
              margin="0.002" rgba="0.8 0.6 0.4 1"/>
      </default>
      <worldbody>{box_geoms(task.world.boxes, 'conaffinity="1"')}{chain}</worldbody>
      <actuator>{motors}</actuator>
    </mujoco>"""
