"""A description's links as MuJoCo bodies."""

import math
from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np

from beag_robots.description.tree import Description, Inertial, Link, Pose, Solid

OBSTACLE_COLOUR, FLOOR_COLOUR = (0.55, 0.57, 0.62, 1), (0.9, 0.9, 0.88, 1)

_LINK_COLOURS = ((0.45, 0.66, 0.82, 1), (0.8, 0.82, 0.84, 1))
_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint


def empty_spec(name: str, timestep: float) -> mujoco.MjSpec:
    """Its geoms collide with nothing until they are told to."""
    spec = mujoco.MjSpec()
    spec.modelname = name
    spec.compiler.degree, spec.compiler.eulerseq = False, "XYZ"
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-4, 1e-9
    spec.option.timestep = timestep
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    return spec


def add_links(spec: mujoco.MjSpec, tree: Description) -> dict[str, mujoco.MjsBody]:
    """The body of each link, under the world's. Geoms are named `link#k`."""
    bodies: dict[str, mujoco.MjsBody] = {}
    for link in tree.links.values():
        parent = spec.worldbody if link.parent is None else bodies[link.parent]
        bodies[link.name] = body = _add_body(parent, link)
        add_geoms(spec, body, link.name, link.shapes, link_colour(tree, link.name))
    return bodies


def link_colour(tree: Description, name: str) -> tuple[float, ...]:
    """Unless the link has its own, it changes at each joint that moves."""
    if own := tree.links[name].colour:
        return own
    return _LINK_COLOURS[sum(step.joint is not None for step in tree.path(name)) % 2]


def add_geoms(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    owner: str,
    shapes: Iterable[Solid],
    colour: tuple[float, ...],
) -> None:
    for number, shape in enumerate(shapes):
        geom = body.add_geom(name=f"{owner}#{number}", rgba=colour, **_placed(shape.pose))
        if shape.kind == "hull":
            spec.add_mesh(name=geom.name, uservert=shape.points.ravel().tolist())
            geom.type, geom.meshname = _GEOM.mjGEOM_MESH, geom.name
        else:
            geom.type = getattr(_GEOM, f"mjGEOM_{shape.kind.upper()}")
            geom.size[: len(shape.size)] = np.multiply(shape.size, 0.5)
            geom.size[0] *= 1 if shape.kind == "box" else 2  # a radius is not halved


def body_name(link: str) -> str:
    """MuJoCo keeps the name `world` for itself."""
    return "world_link" if link == "world" else link


def _add_body(parent: mujoco.MjsBody, link: Link) -> mujoco.MjsBody:
    body = parent.add_body(name=body_name(link.name), **_placed(link.origin))
    if link.inertial:
        _set_inertia(body, link.inertial)
    if joint := link.joint:
        kind = _JOINT.mjJNT_SLIDE if joint.slides else _JOINT.mjJNT_HINGE
        added = body.add_joint(name=joint.name, type=kind, axis=joint.axis, pos=joint.anchor)
        if math.isfinite(joint.low) and joint.mimic is None:
            added.range = (joint.low, joint.high)
    return body


def _placed(pose: Pose) -> dict[str, Any]:
    return {"pos": pose.xyz, "euler": pose.rpy}


def _set_inertia(body: mujoco.MjsBody, inertial: Inertial) -> None:
    """Principal moments, mended where an exporter wrote ones that no solid can have."""
    xx, yy, zz, xy, xz, yz = inertial.tensor
    moments, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    moments = np.maximum(moments, 1e-6 * inertial.mass)
    moments[2] = min(moments[2], 0.999 * (moments[0] + moments[1]))
    frame = inertial.pose.matrix()
    frame[:3, :3] = frame[:3, :3] @ axes * np.sign(np.linalg.det(axes))
    body.explicitinertial, body.mass, body.inertia = True, inertial.mass, moments
    body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_EULER
    body.ipos, body.ialt.euler = Pose.of(frame)
