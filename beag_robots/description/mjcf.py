"""An MJCF file as a description. Its floor, props, actuators and tendons are left behind."""

import math
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np

from beag_core.errors import InputError, unknown
from beag_robots.description.meshes import hull
from beag_robots.description.tree import (
    MAX_FILE_BYTES,
    MAX_LENGTH,
    Description,
    Inertial,
    Joint,
    Link,
    Mimic,
    Pose,
    Solid,
    vector,
)

_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint


def load_model(path: Path) -> mujoco.MjModel:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        model = mujoco.MjModel.from_xml_path(str(path))
        model.names.decode()
    except UnicodeDecodeError:
        raise InputError("a name in it is not UTF-8; save it as that") from None
    except (ValueError, mujoco.FatalError) as error:
        raise InputError(f"MuJoCo cannot read it: {str(error).strip()}") from None
    return model


def read_mjcf(path: Path, tool: str | None) -> Description:
    """The tree of bodies that holds `tool`, a body or a site, under a root link `world`."""
    model = load_model(path)
    names = body_names(model)
    sites = {model.site(site).name: site for site in range(model.nsite) if model.site(site).name}
    owners = {name: int(model.site_bodyid[site]) for name, site in sites.items()}
    owners |= {name: body for body, name in enumerate(names)}
    if tool is None or tool not in owners:
        raise InputError(f"tool: {unknown('body or site', tool or '', owners)}")
    bodies = np.flatnonzero(model.body_rootid == model.body_rootid[owners[tool]]).tolist()
    for body in filter(None, bodies):
        _check_numbers(model, body, names[body])
    links = [Link(names[0])]
    for body in filter(None, bodies):
        links += body_links(model, body, names)
    for name, site in sites.items():
        if owners[name] in bodies and name not in names:
            pose = Pose.of(pose_matrix(model.site_pos[site], model.site_quat[site]))
            links.append(Link(name, names[owners[name]], pose))
    return Description(path.stem, links)


def free_robot(model: mujoco.MjModel, name: str) -> Description:
    """The largest tree of bodies. Its first body is the root link, whether or not it is free."""
    names, root = body_names(model), int(np.bincount(model.body_rootid[1:], minlength=1).argmax())
    if not root:
        raise InputError("holds no body")
    links: list[Link] = []
    for body in np.flatnonzero(model.body_rootid == root).tolist():
        _check_numbers(model, body, names[body])
        links += (
            [_link(model, body, names[body])] if body == root else body_links(model, body, names)
        )
    return Description(name, links)


def body_names(model: mujoco.MjModel) -> list[str]:
    return [model.body(body).name or f"body_{body}" for body in range(model.nbody)]


def _check_numbers(model: mujoco.MjModel, body: int, name: str) -> None:
    """MuJoCo takes NaN and any size. The URDF that a run keeps of the arm could not."""
    geoms, sites, joints = (
        owner == body for owner in (model.geom_bodyid, model.site_bodyid, model.jnt_bodyid)
    )
    lengths = [model.body_pos[body], model.body_ipos[body], model.jnt_pos[joints]]
    lengths += [model.geom_pos[geoms], 2 * model.geom_size[geoms], model.site_pos[sites]]
    others = [model.body_quat[body], model.body_inertia[body], model.geom_quat[geoms]]
    others += [model.site_quat[sites], model.jnt_axis[joints], model.jnt_range[joints]]
    if not all(np.isfinite(values).all() for values in lengths + others):
        raise InputError(f"body '{name}' holds a number that is not finite")
    if any((np.abs(values) > MAX_LENGTH).any() for values in lengths):
        raise InputError(f"body '{name}' has a length past the limit of {MAX_LENGTH}; use metres")


def body_links(model: mujoco.MjModel, body: int, names: list[str]) -> list[Link]:
    """The body, after one link for each joint: a URDF joint sits at its link's origin, and is
    at 0 where MuJoCo's is at its reference."""
    links, parent = [], names[model.body_parentid[body]]
    origin = pose_matrix(model.body_pos[body], model.body_quat[body])
    for index in np.flatnonzero(model.jnt_bodyid == body).tolist():
        joint, anchor = _joint(model, index), Pose(vector(model.jnt_pos[index])).matrix()
        at_zero = origin @ anchor @ joint.motion(-model.qpos0[model.jnt_qposadr[index]])
        links.append(Link(f"{names[body]}/{joint.name}", parent, Pose.of(at_zero), joint))
        parent, origin = links[-1].name, np.linalg.inv(anchor)
    return [*links, replace(_link(model, body, names[body]), parent=parent, origin=Pose.of(origin))]


def _link(model: mujoco.MjModel, body: int, name: str) -> Link:
    geoms = np.flatnonzero(model.geom_bodyid == body)
    colliding = geoms[(model.geom_contype | model.geom_conaffinity)[geoms] > 0]
    shapes = tuple(
        geom_solid(model, int(geom)) for geom in (colliding if len(colliding) else geoms)
    )
    inertial = Inertial(
        float(model.body_mass[body]),
        Pose.of(pose_matrix(model.body_ipos[body], model.body_iquat[body])),
        (*model.body_inertia[body].tolist(), 0.0, 0.0, 0.0),
    )
    return Link(name, shapes=shapes, inertial=inertial if inertial.mass else None)


def _joint(model: mujoco.MjModel, index: int) -> Joint:
    name, kind = joint_name(model, index), int(model.jnt_type[index])
    slides, limited = kind == int(_JOINT.mjJNT_SLIDE), model.jnt_limited[index]
    if not (limited if slides else kind == int(_JOINT.mjJNT_HINGE)):
        raise InputError(f"joint '{name}' must be a hinge, or a slide with a range")
    low, high = model.jnt_range[index].tolist() if limited else (-math.inf, math.inf)
    effort = float(np.abs(model.jnt_actfrcrange[index]).max()) or math.inf
    mimic = None
    for equality in np.flatnonzero(model.eq_type == int(mujoco.mjtEq.mjEQ_JOINT)):
        leader = model.eq_obj2id[equality]
        if model.eq_obj1id[equality] == index and leader >= 0:
            offset, multiplier = model.eq_data[equality, :2].tolist()
            own, other = model.qpos0[model.jnt_qposadr[[index, leader]]].tolist()
            mimic = Mimic(joint_name(model, leader), multiplier, own + offset - multiplier * other)
    return Joint(name, slides, vector(model.jnt_axis[index]), low, high, effort=effort, mimic=mimic)


def joint_name(model: mujoco.MjModel, index: int) -> str:
    return str(model.joint(index).name or f"joint_{index}")


def geom_pose(model: mujoco.MjModel, geom: int) -> Pose:
    return Pose.of(pose_matrix(model.geom_pos[geom], model.geom_quat[geom]))


def geom_solid(model: mujoco.MjModel, geom: int) -> Solid:
    pose = geom_pose(model, geom)
    kind, (x, y, z) = _GEOM(int(model.geom_type[geom])), model.geom_size[geom].tolist()
    if kind == _GEOM.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        return Solid("hull", pose, points=hull(points))
    if kind == _GEOM.mjGEOM_SPHERE:
        return Solid("sphere", pose, (x,))
    if kind in (_GEOM.mjGEOM_CAPSULE, _GEOM.mjGEOM_CYLINDER):
        return Solid("capsule" if kind == _GEOM.mjGEOM_CAPSULE else "cylinder", pose, (x, 2 * y))
    if kind in (_GEOM.mjGEOM_BOX, _GEOM.mjGEOM_ELLIPSOID):
        return Solid("box", pose, (2 * x, 2 * y, 2 * z))
    raise InputError(f"a robot cannot carry a {kind.name} geom; use a primitive or a mesh")


def pose_matrix(position: np.ndarray, quaternion: np.ndarray) -> np.ndarray:
    matrix, rotation = np.eye(4), np.empty(9)
    mujoco.mju_quat2Mat(rotation, quaternion)
    matrix[:3, :3], matrix[:3, 3] = rotation.reshape(3, 3), position
    return matrix
