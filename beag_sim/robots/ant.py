"""The benchmark's ant: Gymnasium's body with a 0.02 s timestep, ±30 N·m and softer contacts."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from scipy.linalg import block_diag

from beag_core.schedule import Schedule, affordable_episodes
from beag_core.settings import Preset, validate
from beag_core.spec import FeatureSpec, RobotSpec, Servo, Symmetry, Term
from beag_core.storage import State
from beag_robots.description.xml_text import numbers
from beag_robots.obstacles import Box, Cylinder
from beag_robots.task import Task
from beag_sim.episode import Episode
from beag_sim.robots.base import Body, GoalMode, NoOptions, Reading, Robot
from beag_sim.robots.nearby_walls import NearbyWalls, NearbyWallsBody
from beag_sim.robots.walker import WALKING_LEARNER, upset
from beag_sim.worlds.ground import Ground
from beag_sim.worlds.mjcf import box_geoms

TIMESTEP, SUBSTEPS = 0.02, 5
MAX_TORQUE = 30.0
STANDING_RADIUS = 0.7  # metres of floor around the torso that it needs, legs drawn in
STANDING_HEIGHT = 1.0
OUTSTRETCHED_RADIUS = 1.25  # with a leg straight out, and the margin of its contacts
STEPS_PER_METRE = 14  # as the published episode lengths allow

# Legs 1 to 4: the quadrant each points into, and the sign of a downward ankle bend.
_QUADRANTS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
_BEND_SIGNS = (1, -1, -1, 1)
_ACTUATED_LEGS = (3, 0, 1, 2)
_JOINTS = [f"{joint}_{leg + 1}" for leg in _ACTUATED_LEGS for joint in ("hip", "ankle")]
_ANGLES, _SPEEDS = 7, 21  # where the hinges start in the observation

# The servo that the fast policy acts through, as (hip, ankle). Ankles stay near a wide, low
# stance and are damped, so they lift a foot but cannot launch the body: that is what keeps the
# ant on its feet. Hips keep their full range and torque, which is where the speed comes from.
_STANCE = (0.0, 0.75)  # rad
_REACH = (0.6, 0.22)  # rad either side of the stance
_STIFFNESS = 60.0  # N·m/rad
_DAMPING = (8.0, 10.0)  # N·m·s/rad


class Ant(Robot):
    model: mujoco.MjModel
    can_flip = True

    def __init__(self, task: Task, folder: Path) -> None:
        validate(NoOptions, task.robot, "robot")
        self.task = task
        self.ground = Ground(task, STANDING_RADIUS, STANDING_HEIGHT)
        self.model = self._with_walls(range(len(self.ground.plan.walls)))
        self.walls = NearbyWalls(self.model, self._with_walls, OUTSTRETCHED_RADIUS)
        self.episode_steps = task.episode_steps or max(
            600, 100 * math.ceil(STEPS_PER_METRE * self.ground.longest_route() / 100)
        )
        self.spec = RobotSpec(
            name="ant",
            frame="map",
            joints=_JOINTS,
            observation_layout={
                "torso_position": 3,
                "torso_quaternion_wxyz": 4,
                "hinge_angles": 8,
                "torso_velocity": 3,
                "torso_angular_velocity": 3,
                "hinge_speeds": 8,
            },
            position_start=0,
            action_scale=[MAX_TORQUE] * 8,
            action_unit="N·m",
            control_period=TIMESTEP * SUBSTEPS,
            goal_low=self.ground.low.tolist(),
            goal_high=self.ground.high.tolist(),
            goal_radius=0.5,
            features=_features(),
        )

    def make_body(self, evaluating: bool = False) -> Body:
        return AntBody(self)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        if preset == "paper":
            return {"train": {"random_steps": 200 * self.episode_steps, "max_steps": 4_000_000}}
        return {
            "train": _evaluations(self.episode_steps) | {"random_steps": 1_000},
            "planner": {
                "min_spacing": 0.7,
                "grace_steps": 0,
                "grace_waypoints": 50,
                "claim_cost": 8.0,
                "obstacle_cost": 2.0,
                "refinement": "before_retry",
            },
            "policy": dict(WALKING_LEARNER),
        }

    def goal_problem(self, goal: np.ndarray) -> str | None:
        return self.ground.goal_problem(goal)

    def figures(self, episodes: Sequence[Episode]) -> dict[str, Any]:
        rest = self.spec.goal_radius
        trips = [(one.path[0], one.goal, one.length + rest) for one in episodes if one.arrived_at]
        return {"path_ratio": self.ground.path_ratio(trips, STANDING_RADIUS)}

    def has_room(self, positions: np.ndarray) -> np.ndarray:
        return self.ground.has_room(positions)

    def coverage_goals(self, rng: np.random.Generator) -> np.ndarray:
        return self.ground.coverage_goals(rng)

    def _with_walls(self, numbers: Iterable[int]) -> mujoco.MjModel:
        walls = [self.ground.plan.walls[number] for number in numbers]
        return mujoco.MjModel.from_xml_string(_mjcf(self.ground, self.task, walls))


class AntBody(NearbyWallsBody):
    def __init__(self, ant: Ant) -> None:
        super().__init__(ant.model, SUBSTEPS, ant.walls, ant.model_may_change)
        self._ant = ant

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        ground = self._ant.ground
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos += rng.uniform(-0.1, 0.1, self.model.nq)
        self.data.qvel = rng.normal(0, 0.1, self.model.nv)
        if self._ant.task.exact_start:
            self.data.qpos[:2] = ground.plan.start
        mujoco.mj_normalizeQuat(self.model, self.data.qpos)
        if goals == "random":
            return ground.plan.sample(ground.free_pixels, rng)
        if len(ground.plan.goals):
            return self._ant.listed_goal(ground.plan.goals, rng)
        return ground.plan.sample(ground.reachable_pixels, rng)

    def read(self) -> Reading:
        observation = np.concatenate([self.data.qpos, self.data.qvel])
        return Reading(observation, *upset(observation[3:7]))

    def restore(self, state: State, rng: np.random.Generator) -> None:
        # Earlier ants had four more bodies. A state ends with the forces on each, which are 0.
        self.set_state({"integration": state["integration"][: len(self.state()["integration"])]})

    def success(self, distances: np.ndarray, strict: bool) -> bool:
        return bool(distances[-1] <= 5 * self._ant.task.world.cell / 8)


def _evaluations(episode_steps: int) -> dict[str, Any]:
    """In a large maze they are long, so they start later and are made less often."""
    gap = 5_000 * math.ceil(episode_steps / 2_000)
    first_episodes = Schedule().robots * episode_steps
    return {
        "evaluation_steps": gap,
        "evaluate_from": round(first_episodes / gap) * gap,
        "recheck_steps": gap // 2,
        "evaluation_episodes": affordable_episodes(episode_steps),
        # Success allows ten times the distance of arrival, and an ant that has arrived stays.
        "end_on_arrival": True,
    }


def _mjcf(ground: Ground, task: Task, walls: Sequence[Box | Cylinder]) -> str:
    """Gymnasium welds a body to the torso for each leg. Here the torso carries their shapes, and
    the solver looks for no separate islands. Both are quicker, and change only rounding."""
    legs = ""
    for leg, ((x, y), bend) in enumerate(zip(_QUADRANTS, _BEND_SIGNS, strict=True), 1):
        link, ankle_range = f"{0.2 * x} {0.2 * y} 0", sorted(np.radians([30 * bend, 70 * bend]))
        legs += f"""
        <geom fromto="0 0 0 {link}"/>
          <body name="thigh_{leg}" pos="{link}"><geom fromto="0 0 0 {link}"/>
            <joint name="hip_{leg}" axis="0 0 1" range="{numbers(np.radians([-30, 30]))}"/>
            <body name="shin_{leg}" pos="{link}"><geom fromto="0 0 0 {0.4 * x} {0.4 * y} 0"/>
              <joint name="ankle_{leg}" axis="{-x * y} 1 0" range="{numbers(ankle_range)}"/>
          </body></body>"""
    friction, yaw = task.world.wall_friction, ground.start_yaw or 0
    wall = 'conaffinity="1"' + (f' friction="{numbers(friction)}"' if friction else "")
    motors = "".join(
        f'<motor joint="{joint}" ctrlrange="{-MAX_TORQUE} {MAX_TORQUE}"/>' for joint in _JOINTS
    )
    return f"""
    <mujoco model="ant">
      <compiler angle="radian" eulerseq="XYZ"/>
      <option integrator="RK4" timestep="{TIMESTEP}"><flag island="disable"/></option>
      <default>
        <joint armature="1" damping="1"/>
        <geom type="capsule" size="0.08" conaffinity="0" condim="3" density="5" margin="0.01"
              friction="1 0.5 0.5" solimp="0.8 0.8 0.01" solref="0.02 1" rgba="0.8 0.6 0.4 1"/>
      </default>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1" conaffinity="1" rgba="0.9 0.9 0.88 1"/>
        {box_geoms(walls, wall)}
        <body name="torso" pos="{numbers(ground.plan.start)} 0.75" euler="0 0 {yaw}">
          <freejoint name="root"/><geom type="sphere" size="0.25"/>{legs}
        </body>
      </worldbody>
      <actuator>{motors}</actuator>
    </mujoco>"""


def _features() -> FeatureSpec:
    """No position or heading. Ankles are signed so that all four legs look alike."""
    signs = np.array([(1, bend) for bend in _BEND_SIGNS], float).ravel()
    hinges = np.array([(2 * leg, 2 * leg + 1) for leg in _ACTUATED_LEGS]).ravel()
    centre = np.tile(_STANCE, 4) * signs
    return FeatureSpec(
        terms=[
            Term(start=2, stop=3, offset=0.55, scale=5.0),
            Term(start=3, stop=7, kind="gravity", offset=[0, 0, 1], scale=3.0),
            Term(start=15, stop=18, kind="heading_vector", scale=0.7),
            Term(start=18, stop=21, scale=0.6),
            Term(
                start=_ANGLES,
                stop=_ANGLES + 8,
                offset=centre.tolist(),
                scale=(np.tile([2.0, 4.0], 4) * signs).tolist(),
            ),
            Term(start=_SPEEDS, stop=_SPEEDS + 8, scale=(np.tile([0.3, 0.5], 4) * signs).tolist()),
        ],
        orientation=3,
        near=0.3,
        far=6.0,
        symmetries=[_symmetry(turns, mirror) for turns in range(4) for mirror in (1, -1)],
        servo=Servo(
            position_index=(_ANGLES + hinges).tolist(),
            velocity_index=(_SPEEDS + hinges).tolist(),
            centre=centre[hinges].tolist(),
            gain=(_STIFFNESS * np.tile(_REACH, 4) * signs)[hinges].tolist(),
            stiffness=[_STIFFNESS] * 8,
            damping=list(_DAMPING) * 4,
        ),
    )


def _symmetry(quarter_turns: int, mirror: int) -> Symmetry:
    planar = np.linalg.matrix_power([[0, -1], [1, 0]], quarter_turns) @ np.diag([1, mirror])
    vector = np.block([[planar, np.zeros((2, 1))], [0, 0, 1]])
    leg_moves = np.all(_QUADRANTS[:, None] == (_QUADRANTS @ planar.T)[None], axis=2)
    hinges = np.kron(leg_moves, np.diag([mirror, 1]))
    features = block_diag(1, vector, vector, mirror * vector, hinges, hinges)
    # Actuators are in the legs' order rolled by one leg.
    actions = np.roll(hinges, 2, axis=(0, 1))
    return Symmetry.of(planar, features, actions)
