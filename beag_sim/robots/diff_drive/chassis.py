"""The base's physics: a round body that rolls on a flat floor, with a scanner at its centre."""

import math

import mujoco
import numpy as np

from beag_robots.obstacles import Box, Cylinder
from beag_robots.wheeled.sensing import Numbers
from beag_robots.wheeled.settings import BODY_HEIGHT, BaseSettings
from beag_sim.worlds.mjcf import box_geoms

WALL_HEIGHT = 0.6
LONGEST_TIMESTEP = 0.05

_MASS, _HEIGHT, _SCAN_HEIGHT = 4.0, BODY_HEIGHT, 0.15
_GRIP_SECONDS = 0.01  # in which the wheels bring the body to their own speed
_WALLS_ONLY = np.array([1, 0, 0, 0, 0, 0], np.uint8)  # the geom groups that a beam hits


def build_model(walls: list[Box | Cylinder], settings: BaseSettings) -> mujoco.MjModel:
    """`qpos` is the pose. `ctrl` is the twist, then a sideways speed that the tyres hold at 0."""
    radius = settings.radius
    timestep = settings.period / math.ceil(settings.period / LONGEST_TIMESTEP - 1e-9)
    grip = _MASS / _GRIP_SECONDS
    return mujoco.MjModel.from_xml_string(f"""
    <mujoco model="diff_drive">
      <compiler angle="radian" eulerseq="XYZ"/>
      <size memory="{1_000 + len(walls) // 4}K"/>
      <option integrator="implicitfast" timestep="{timestep}"/>
      <default><geom condim="1" solimp="0.99 0.999 0.001" solref="{2 * timestep} 1"/></default>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1" group="1" contype="0" conaffinity="0"
              rgba="0.9 0.9 0.88 1"/>
        {box_geoms(walls, "")}
        <body name="base_link" pos="0 0 {_HEIGHT / 2}">
          <joint name="x" type="slide" axis="1 0 0"/>
          <joint name="y" type="slide" axis="0 1 0"/>
          <joint name="yaw" axis="0 0 1"/>
          <site name="axle"/>
          <geom name="chassis" type="cylinder" size="{radius} {_HEIGHT / 2}" mass="{_MASS}"
                group="1" rgba="0.2 0.45 0.8 1"/>
          <geom name="nose" type="box" size="{0.4 * radius} {0.1 * radius} 0.01" mass="0"
                pos="{0.5 * radius} 0 {_HEIGHT / 2}" group="1" contype="0" conaffinity="0"
                rgba="1 1 1 1"/>
        </body>
      </worldbody>
      <actuator>
        <velocity name="speed" site="axle" gear="1 0 0 0 0 0" kv="{grip}"/>
        <velocity name="turn_rate" site="axle" gear="0 0 0 0 0 1" kv="{grip * radius**2 / 2}"/>
        <velocity name="slip" site="axle" gear="0 1 0 0 0 0" kv="{grip}"/>
      </actuator>
    </mujoco>""")


class Chassis:
    """Obeys any twist it is given, as a real base does."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData | None = None) -> None:
        self.model, self.data = model, data or mujoco.MjData(model)

    @property
    def pose(self) -> np.ndarray:
        """x, y and yaw in the map frame. The yaw is not wrapped."""
        pose: np.ndarray = self.data.qpos.copy()
        return pose

    @property
    def twist(self) -> np.ndarray:
        """The measured forward speed and turn rate."""
        (x_speed, y_speed, turn), yaw = self.data.qvel.tolist(), self.data.qpos[2]
        return np.array([x_speed * math.cos(yaw) + y_speed * math.sin(yaw), turn])

    def place(self, pose: Numbers) -> None:
        """Stand at rest at `pose`."""
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos = pose
        mujoco.mj_kinematics(self.model, self.data)

    def drive(self, twist: Numbers, seconds: float) -> bool:
        """Hold `twist` for the nearest whole number of timesteps. True if it touched anything."""
        self.data.ctrl[:2] = twist
        touched = False
        for _ in range(round(seconds / self.model.opt.timestep)):
            mujoco.mj_step(self.model, self.data)
            touched |= self.data.ncon > 0
        return touched

    def ranges(self, angles: np.ndarray, range_max: float) -> np.ndarray:
        """Metres to the walls along `angles` from straight ahead; +inf with nothing in range."""
        x, y, yaw = self.data.qpos.tolist()
        beams, metres = np.zeros((len(angles), 3)), np.empty(len(angles))
        beams[:, 0], beams[:, 1] = np.cos(angles + yaw), np.sin(angles + yaw)
        mujoco.mj_multiRay(
            self.model,
            self.data,
            pnt=np.array([x, y, _SCAN_HEIGHT]),
            vec=beams.ravel(),
            geomgroup=_WALLS_ONLY,
            flg_static=True,
            bodyexclude=-1,
            geomid=np.empty(len(angles), np.int32),
            dist=metres,
            normal=None,
            nray=len(angles),
            cutoff=range_max,
        )
        return np.where((metres >= 0) & (metres <= range_max), metres, np.inf)
