"""The MuJoCo model of a quadruped on its floor.

`qpos` is the root's position and wxyz quaternion, then the joints in the description's order.
`ctrl` is a target for each joint, then as many zeros, which belong to the servos' dampers.
"""

import math

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_robots.description.bodies import (
    FLOOR_COLOUR,
    OBSTACLE_COLOUR,
    add_geoms,
    add_links,
    empty_spec,
)
from beag_robots.description.tree import Pose, Solid
from beag_robots.legged.options import Conditions
from beag_robots.legged.quadruped import Quadruped
from beag_robots.obstacles import Box
from beag_sim.worlds.ground import Ground

FLOOR = 0
"""The floor's geom."""

_WALL_FRICTION = (0.3, 0.005, 0.0001)
# MuJoCo's default contact would let a light foot sink in to its ankle.
_FIRMNESS = (0.01, 1.0), (0.95, 0.99)
# Seconds. A motor's rotor, which descriptions leave out, has this times its damping as inertia.
# Without one, a saturated motor flings a light shin past its speed limit within one timestep.
_ROTOR = 0.004
_BUMP_SPACING = 0.5  # standing heights
_MOST_BUMPS = 4_000_000
_WORLD = 1  # a contact bit; each leg has one of the next four


def build_model(
    quadruped: Quadruped,
    ground: Ground,
    conditions: Conditions,
    wall_friction: tuple[float, float, float] | None,
) -> mujoco.MjModel:
    substeps = math.ceil(quadruped.period / conditions.timestep - 1e-9)
    spec = empty_spec(quadruped.name, quadruped.period / substeps)
    spec.compiler.fusestatic = True
    _add_world(spec, quadruped.height, ground, conditions, wall_friction or _WALL_FRICTION)
    bodies = add_links(spec, quadruped.tree)
    root = bodies[quadruped.tree.root]
    root.add_freejoint(name="floating_base")
    # Nothing sleeps, but with this flag MuJoCo places the walls once, and not in every timestep.
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    root.sleep = mujoco.mjtSleepPolicy.mjSLEEP_NEVER
    root.pos = [*ground.plan.start, -quadruped.floor]
    for body in bodies.values():
        body.mass *= conditions.mass
        body.inertia *= conditions.mass
        for geom in body.geoms:
            geom.contype, geom.density = _WORLD, 0
    # Shins and feet, which a sidestep can cross, also collide with those of the other legs.
    for number, leg in enumerate(quadruped.legs):
        for geom in (geom for link in leg.shin for geom in bodies[link].geoms):
            geom.contype, geom.conaffinity = _WORLD | 2 << number, 0b11110 ^ 2 << number
    _add_servos(spec, quadruped)
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot build the robot: {str(error).strip()}") from None


def _add_world(
    spec: mujoco.MjSpec,
    height: float,
    ground: Ground,
    conditions: Conditions,
    wall_friction: tuple[float, float, float],
) -> None:
    world = spec.worldbody
    floor = world.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    if conditions.bumps:
        _roughen(spec, floor, ground, height, conditions.bumps * height)
    solids = [
        Solid("box", Pose(wall.center, wall.rpy), wall.size)
        if isinstance(wall, Box)
        else Solid("cylinder", Pose(wall.center, wall.rpy), (wall.radius, wall.height))
        for wall in ground.plan.walls
    ]
    add_geoms(spec, world, "wall", solids, OBSTACLE_COLOUR)
    for geom in world.geoms:
        # With priority, a contact has this geom's friction rather than the larger of the two.
        geom.conaffinity, geom.priority, geom.friction = _WORLD, 1, wall_friction
        geom.solref, geom.solimp[:2] = _FIRMNESS
    floor.friction[0], floor.rgba = conditions.friction, FLOOR_COLOUR


def _roughen(
    spec: mujoco.MjSpec, floor: mujoco.MjsGeom, ground: Ground, height: float, bump: float
) -> None:
    """Heights from `-bump` to 0, drawn evenly, and the same every time."""
    half = (ground.high - ground.low) / 2 + 10 * height
    columns, rows = np.ceil(2 * half / (_BUMP_SPACING * height)).astype(int).tolist()
    if rows * columns > _MOST_BUMPS:
        raise InputError(
            f"conditions: bumps: this floor takes more than the limit of {_MOST_BUMPS:,}; "
            "give a smaller goal_box"
        )
    heights = np.random.default_rng(0).random(rows * columns)
    size = (*half, bump, height)
    spec.add_hfield(name="bumps", nrow=rows, ncol=columns, size=size, userdata=heights.tolist())
    floor.type, floor.hfieldname = mujoco.mjtGeom.mjGEOM_HFIELD, "bumps"
    floor.pos = [*(ground.low + ground.high) / 2, -bump]


def _add_servos(spec: mujoco.MjSpec, quadruped: Quadruped) -> None:
    """Torque is a spring to the target less a damper, within the joint's limit. The spring is
    never stronger than the damper is at the speed limit, so no motor drives a joint past that."""
    springs, dampers = (
        [spec.add_actuator(name=joint + suffix, target=joint) for joint in quadruped.joints]
        for suffix in ("", "_damper")
    )
    for index, (spring, damper) in enumerate(zip(springs, dampers, strict=True)):
        spring.trntype = damper.trntype = mujoco.mjtTrn.mjTRN_JOINT
        spring.set_to_position(kp=quadruped.stiffness, kv=0)
        damper.set_to_velocity(kv=quadruped.damping)
        spec.joint(quadruped.joints[index]).armature = _ROTOR * quadruped.damping
        if math.isfinite(most := quadruped.damping * quadruped.speed[index]):
            spring.forcerange = (-most, most)
        if math.isfinite(most := quadruped.effort[index]):
            spec.joint(quadruped.joints[index]).actfrcrange = (-most, most)
