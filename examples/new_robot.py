"""A new robot in one file: a puck that is pushed through a maze.

beag train examples/new_robot.yaml --steps 5000
"""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from beag_core.settings import Preset
from beag_core.spec import FeatureSpec, RobotSpec, Term
from beag_sim.robots.base import Body, GoalMode, MujocoBody, Reading, Robot
from beag_sim.task import Task
from beag_sim.worlds.ground import Ground
from beag_sim.worlds.mjcf import box_geoms


class Puck(Robot):
    model: mujoco.MjModel

    def __init__(self, task: Task, folder: Path) -> None:
        self.task, self.episode_steps = task, task.episode_steps or 200
        self.ground = Ground(task, radius=0.3)
        self.model = mujoco.MjModel.from_xml_string(f"""
        <mujoco><compiler angle="radian" eulerseq="XYZ"/><option timestep="0.02"/>
          <worldbody>{box_geoms(self.ground.plan.walls, "")}
          <body pos="0 0 0.3"><geom size="0.3" mass="1"/>
            <joint name="x" type="slide" axis="1 0 0" damping="4"/>
            <joint name="y" type="slide" axis="0 1 0" damping="4"/>
          </body></worldbody>
          <actuator><motor joint="x"/><motor joint="y"/></actuator>
        </mujoco>""")
        self.spec = RobotSpec(
            name="puck",
            frame="map",
            joints=["x", "y"],
            observation_layout={"position": 2, "velocity": 2},
            position_start=0,
            action_scale=[16, 16],
            action_unit="N",
            control_period=0.1,
            goal_low=self.ground.low.tolist(),
            goal_high=self.ground.high.tolist(),
            goal_radius=0.5,
            features=FeatureSpec(terms=[Term(start=2, stop=4, scale=0.3)], near=0.3, far=6),
        )

    def make_body(self, evaluating: bool = False) -> Body:
        return PuckBody(self)

    def defaults(self, preset: Preset) -> dict[str, Any]:
        return {"train": {"random_steps": 500}, "planner": {"grace_steps": 1_500}}


class PuckBody(MujocoBody):
    def __init__(self, puck: Puck) -> None:
        super().__init__(puck.model, substeps=5)
        self._puck = puck

    def reset(self, rng: np.random.Generator, goals: GoalMode) -> np.ndarray:
        ground = self._puck.ground
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos = ground.plan.start
        if goals == "task" and len(ground.plan.goals):
            return self._puck.listed_goal(ground.plan.goals, rng)
        return ground.plan.sample(ground.reachable_pixels, rng)

    def read(self) -> Reading:
        return Reading(np.concatenate([self.data.qpos, self.data.qvel]))
