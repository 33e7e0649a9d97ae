"""The base's physics: a body that rolls on a flat floor, with a scanner at its centre."""

import math

import mujoco
import numpy as np

from beag_robots.description.xml_text import numbers
from beag_robots.obstacles import Box, Cylinder
from beag_robots.wheeled.footprint import triangles
from beag_robots.wheeled.poses import Numbers, compose
from beag_robots.wheeled.scenery import BODY_COLOUR
from beag_robots.wheeled.settings import BODY_HEIGHT, BaseSettings
from beag_sim.robots.diff_drive.scanner import SimulatedScanner
from beag_sim.worlds.mjcf import box_geoms

LONGEST_TIMESTEP = 0.05

_MASS = 4.0
_GRIP_SECONDS = 0.01  # in which the wheels bring the body to their own speed


def build_model(walls: list[Box | Cylinder], settings: BaseSettings) -> mujoco.MjModel:
    """`qpos` is the pose. `ctrl` is the twist, then a sideways speed that the tyres hold at 0.

    Nothing sleeps, but with that flag MuJoCo places the walls once, and not in every timestep.
    """
    radius, (meshes, body) = settings.extent, _body(settings)
    inertia, nose = _MASS * radius**2 / 2, settings.front
    timestep = settings.period / math.ceil(settings.period / LONGEST_TIMESTEP - 1e-9)
    grip = _MASS / _GRIP_SECONDS
    return mujoco.MjModel.from_xml_string(f"""
    <mujoco model="diff_drive">
      <compiler angle="radian" eulerseq="XYZ"/>
      <size memory="{1_000 + len(walls) // 4}K"/>
      <option integrator="implicitfast" timestep="{timestep}"><flag sleep="enable"/></option>
      <default><geom condim="1" solimp="0.99 0.999 0.001" solref="{2 * timestep} 1"/></default>
      <asset>{meshes}</asset>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1" group="1" contype="0" conaffinity="0"
              rgba="0.9 0.9 0.88 1"/>
        {box_geoms(walls, "")}
        <body name="base_link" pos="0 0 {BODY_HEIGHT / 2}" sleep="never">
          <inertial pos="0 0 0" mass="{_MASS}" diaginertia="{inertia} {inertia} {inertia}"/>
          <joint name="x" type="slide" axis="1 0 0"/>
          <joint name="y" type="slide" axis="0 1 0"/>
          <joint name="yaw" axis="0 0 1"/>
          <site name="axle"/>
          {body}
          <geom name="nose" type="box" size="{0.4 * nose} {0.1 * nose} 0.01"
                pos="{0.5 * nose} 0 {BODY_HEIGHT / 2}" group="1" contype="0" conaffinity="0"
                rgba="1 1 1 1"/>
        </body>
      </worldbody>
      <actuator>
        <velocity name="speed" site="axle" gear="1 0 0 0 0 0" kv="{grip}"/>
        <velocity name="turn_rate" site="axle" gear="0 0 0 0 0 1" kv="{inertia / _GRIP_SECONDS}"/>
        <velocity name="slip" site="axle" gear="0 1 0 0 0 0" kv="{grip}"/>
      </actuator>
    </mujoco>""")


def _body(settings: BaseSettings) -> tuple[str, str]:
    """Meshes and geoms. MuJoCo's meshes collide as convex, so a polygon is cut into triangles."""
    look, half = f'group="1" rgba="{numbers(BODY_COLOUR)}"', BODY_HEIGHT / 2
    if not settings.footprint:
        return "", f'<geom name="chassis" type="cylinder" size="{settings.radius} {half}" {look}/>'
    meshes = geoms = ""
    for number, corners in enumerate(triangles(settings.body.corners).tolist()):
        prism = numbers(value for x, y in corners for z in (-half, half) for value in (x, y, z))
        meshes += f'<mesh name="chassis_{number}" vertex="{prism}"/>'
        geoms += f'<geom type="mesh" mesh="chassis_{number}" {look}/>'
    return meshes, geoms


class Chassis:
    """Obeys any twist it is given, as a real base does."""

    def __init__(
        self, model: mujoco.MjModel, scanner: SimulatedScanner, data: mujoco.MjData | None = None
    ) -> None:
        self.model, self.data, self.scanner = model, data or mujoco.MjData(model), scanner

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

    def ranges(self, angles: np.ndarray, range_max: float, ahead: float = 0.0) -> np.ndarray:
        """Metres to the walls along evenly spaced `angles`, from a scanner `ahead` metres before
        the centre; +inf with nothing in range."""
        return self.scanner.ranges(
            compose(self.data.qpos.tolist(), (ahead, 0, 0)), angles, range_max
        )
