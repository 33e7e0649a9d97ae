"""A simulated robot as a description, and any description as a URDF that RViz can draw."""

import logging
from dataclasses import replace

import mujoco
import numpy as np

from beag_core.errors import BeagError
from beag_core.paths import cache_folder
from beag_core.scene import unit_surface
from beag_robots.description.bodies import body_name, link_colour
from beag_robots.description.meshes import hull_stl
from beag_robots.description.mjcf import body_links, body_names, geom_pose, geom_solid, pose_matrix
from beag_robots.description.source import keep_mesh
from beag_robots.description.tree import Description, Link, Pose, Solid
from beag_robots.description.urdf import write_urdf

BASE_LINK = "base_link"
"""REP 105's name for the body of a robot on the ground."""

_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint

log = logging.getLogger(__name__)


def linked_bodies(model: mujoco.MjModel, on_ground: bool) -> list[int]:
    """The root, then all below it that URDF's joints can join to it, parents first.

    The root is the world or, on the ground, the first body with a joint."""
    bodies = [int(model.jnt_bodyid[0]) if on_ground and model.njnt else 0]
    slides = (model.jnt_type == int(_JOINT.mjJNT_SLIDE)) & model.jnt_limited.astype(bool)
    plain = slides | (model.jnt_type == int(_JOINT.mjJNT_HINGE))
    for body in range(bodies[0] + 1, model.nbody):
        if model.body_parentid[body] in bodies and plain[model.jnt_bodyid == body].all():
            bodies.append(body)
    return bodies


def skeleton(model: mujoco.MjModel, name: str, frame: str, on_ground: bool) -> Description:
    """Its root link is `base_link` on the ground, and otherwise `frame`, the world's."""
    root, *others = linked_bodies(model, on_ground)
    names, root_name = body_names(model), BASE_LINK if on_ground else frame
    if not root and others and names[others[0]] == body_name(frame):
        root = others.pop(0)  # an arm's own root link
    names = [f"{one}_body" if one == root_name else one for one in names]
    names[0] = names[root] = root_name
    links = [Link(root_name, shapes=_solids(model, root) if root else ())]
    for body in others:
        *joints, own = body_links(model, body, names)
        if joints and not any(own.origin.xyz):  # the last joint needs no link of its own
            own = replace(joints.pop(), name=own.name)
        links += [*joints, replace(own, shapes=_solids(model, body), inertial=None)]
    for site in map(model.site, range(model.nsite)):
        if site.name == "tool" and site.name not in names and site.bodyid[0] in others:
            pose = Pose.of(pose_matrix(site.pos, site.quat))
            links.append(Link(site.name, names[site.bodyid[0]], pose))
    return Description(name, links)


def drawable_urdf(description: Description) -> str:
    """With a colour for every shape and no capsules, which URDF lacks. Its meshes are files in
    the user's cache."""
    links = []
    for link in description.links.values():
        plain = link_colour(description, link.name)
        coloured = (replace(shape, colour=shape.colour or plain) for shape in link.shapes)
        links.append(replace(link, shapes=tuple(p for one in coloured for p in _pieces(one))))
    drawable = Description(description.name, links)
    try:
        return write_urdf(drawable, _cached_mesh)
    except (BeagError, OSError) as error:  # a picture is no reason to end a simulation
        log.warning("robot_description has no meshes: %s", error)
        return write_urdf(drawable)


def _cached_mesh(points: np.ndarray) -> str:
    cache = cache_folder()
    return (cache / "model" / keep_mesh(cache, hull_stl(points))).absolute().as_uri()


def _pieces(shape: Solid) -> list[Solid]:
    if shape.kind != "capsule":
        return [shape]
    (radius, length), frame = shape.size, shape.pose.matrix()
    ends = (Pose.of(frame @ Pose((0, 0, z)).matrix()) for z in (-length / 2, length / 2))
    balls = [replace(shape, kind="sphere", pose=end, size=(radius,)) for end in ends]
    return [replace(shape, kind="cylinder"), *balls]


def _solids(model: mujoco.MjModel, body: int) -> tuple[Solid, ...]:
    solids = []
    for geom in np.flatnonzero((model.geom_bodyid == body) & (model.geom_rgba[:, 3] > 0)).tolist():
        if model.geom_type[geom] == int(_GEOM.mjGEOM_ELLIPSOID):
            surface = np.unique(unit_surface("ball").reshape(-1, 3), axis=0)
            solid = Solid(
                "hull", geom_pose(model, geom), points=2 * model.geom_size[geom] * surface
            )
        else:
            solid = geom_solid(model, geom)
        solids.append(replace(solid, colour=(*model.geom_rgba[geom, :3].tolist(), 1.0)))
    return tuple(solids)
