"""A legged robot's files: its description, and any stance that they give."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np

from beag_core.errors import InputError, under, unknown
from beag_core.storage import read_bytes
from beag_robots.description.mjcf import free_robot, load_model
from beag_robots.description.tree import Description
from beag_robots.description.urdf import read_urdf
from beag_robots.legged.options import LeggedOptions

_STANDING = re.compile("stand|home|nominal|default", re.IGNORECASE)
_FLOATING = re.compile(rb"""type\s*=\s*["']floating["']""")


class Stance(NamedTuple):
    angles: dict[str, float]  # of some or all joints
    source: str  # for people


def read_robot(options: LeggedOptions, folder: Path) -> tuple[Description, Stance | None]:
    name = options.urdf or options.mjcf or ""
    with under(f"{'mjcf' if options.mjcf else 'urdf'}: {name}"):
        path = options.find(name, folder)
        tree, stance = _from_mjcf(path) if options.mjcf else (_from_urdf(path, options), None)
    if options.stance is not None:
        stance = _given(options.stance, tree)
    elif options.srdf:
        with under(f"srdf: {options.srdf}"):
            if not (stance := _from_srdf(options.find(options.srdf, folder), tree)):
                raise InputError("has no group_state with this robot's joints")
    elif options.urdf:
        stance = _from_srdf_near(path, tree)
    limits = dict.fromkeys(tree.joints, options.max_torque or math.inf)
    return _limited(tree, limits, options.max_joint_speed or math.inf), stance


def _from_urdf(path: Path, options: LeggedOptions) -> Description:
    text, finder = options.urdf_text(path)
    text = text.encode() if isinstance(text, str) else text
    # The root link is set free in any case, so a joint that says so adds nothing.
    return read_urdf(_FLOATING.sub(b'type="fixed"', text), finder)


def _from_mjcf(path: Path) -> tuple[Description, Stance | None]:
    model = load_model(path)
    tree, efforts = free_robot(model, path.stem), {}
    for motor in np.flatnonzero(model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)):
        forces = [_weaker_way(model.actuator_forcerange[motor])]
        if not model.actuator_biasprm[motor].any():  # its control is a force, not a position
            gain = model.actuator_gainprm[motor, 0]
            forces.append(_weaker_way(gain * model.actuator_ctrlrange[motor]))
        joint = model.joint(model.actuator_trnid[motor, 0]).name
        efforts[joint] = float(min(forces) * abs(model.actuator_gear[motor, 0]))
    # A keyframe with another name may as well be sitting or lying.
    keys = [*map(model.key, range(model.nkey))]
    keys = [key for key in keys if _STANDING.search(key.name)] or [k for k in keys if not k.name]
    stance = None
    if keys:
        joints = [
            joint for joint in map(model.joint, range(model.njnt)) if joint.name in tree.joints
        ]
        angles = {joint.name: float(keys[0].qpos[joint.qposadr[0]]) for joint in joints}
        stance = Stance(angles, f"the keyframe '{keys[0].name}'")
    return _limited(tree, efforts, math.inf), stance


def _weaker_way(forces: np.ndarray) -> float:
    """One limit that holds both ways, from a range [2]. MuJoCo writes zeros for none."""
    return float(np.abs(forces[forces != 0]).min(initial=math.inf))


def _limited(tree: Description, efforts: dict[str, float], speed: float) -> Description:
    links = []
    for link in tree.links.values():
        if joint := link.joint:
            effort = min(joint.effort, efforts.get(joint.name, math.inf))
            joint = replace(joint, effort=effort, speed=min(joint.speed, speed))
        links.append(replace(link, joint=joint))
    return Description(tree.name, links)


def _given(stance: list[float] | dict[str, float], tree: Description) -> Stance:
    if isinstance(stance, list):
        if len(stance) != len(tree.joints):
            raise InputError(f"stance: needs one angle for each of {', '.join(tree.joints)}")
        stance = dict(zip(tree.joints, stance, strict=True))
    if strangers := stance.keys() - tree.joints.keys():
        raise InputError(f"stance: {unknown('joint', min(strangers), tree.joints)}")
    for name, angle in stance.items():
        if not (joint := tree.joints[name]).low <= angle <= joint.high:
            raise InputError(
                f"stance: {name} is outside its limits, {joint.low:g} to {joint.high:g}"
            )
    return Stance(stance, "the task")


def _from_srdf_near(urdf: Path, tree: Description) -> Stance | None:
    """Nobody asked for these files, so one that does not fit is passed over."""
    near = [*sorted(urdf.parent.glob("*.srdf")), *sorted(urdf.parent.parent.glob("srdf/*.srdf"))]
    for path in sorted(near, key=lambda path: path.stem != urdf.stem):
        try:
            if stance := _from_srdf(path, tree, _STANDING):
                return stance
        except InputError:
            continue
    return None


def _from_srdf(
    path: Path, tree: Description, named: re.Pattern[str] | None = None
) -> Stance | None:
    try:
        states = ElementTree.fromstring(read_bytes(path).lstrip()).findall("group_state")
        for state in sorted(states, key=lambda state: not _STANDING.search(state.get("name", ""))):
            values = {joint.get("name"): joint.get("value", "") for joint in state.iter("joint")}
            angles = {name: float(values[name]) for name in tree.joints if name in values}
            if not np.isfinite([*angles.values()]).all():
                raise ValueError("a joint's value is not finite")
            if angles and (named is None or named.search(state.get("name", ""))):
                return Stance(angles, f"'{state.get('name')}' in {path.name}")
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"not a valid SRDF ({error})") from None
    return None
