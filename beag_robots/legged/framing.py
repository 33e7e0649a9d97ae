"""The body's frame: between the hips, with x forwards and z up.

Exporters leave a root link on the floor, at a corner of the body, or with y up. Such a description
gets a new root, since the gait measures tilt and speed there.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from beag_core.errors import InputError
from beag_robots.description.tree import Description, Link, Pose
from beag_robots.legged.legs import Leg, find_legs, four_limbs
from beag_robots.legged.options import Axis

_X, _Y, _Z = np.eye(3)
_AXES: dict[Axis, np.ndarray] = {"x": _X, "y": _Y, "z": _Z, "-x": -_X, "-y": -_Y, "-z": -_Z}
_NEAR_ENOUGH = 0.2  # leg lengths from the root to the middle of the hips
_HANGING = 0.3  # the least share of its length by which a leg hangs below its hip


def in_body_frame(
    tree: Description, held: Mapping[str, float], forwards: Axis | None, up: Axis | None
) -> tuple[Description, list[Leg]]:
    """`forwards` and `up` are axes of the root link, and are found if they are not given."""
    z = _AXES[up] if up else _find_up(tree)
    x = _AXES[forwards] if forwards else _Y if z[0] else _X
    if x @ z:
        raise InputError(f"forwards: {forwards} is its vertical axis; give another, or give up")
    frame = np.eye(4)
    frame[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    framed = _rooted_at(tree, frame)
    legs, before = find_legs(framed, held), frame.copy()

    middle = np.mean([leg.hip for leg in legs], axis=0)
    if np.linalg.norm(middle) > _NEAR_ENOUGH * legs[0].length:
        frame[:3, 3] = frame[:3, :3] @ middle
    frames = framed.frames(held)
    knees = np.array([frames[leg.shin[0]][:3, :3] @ leg.joints[-1].axis for leg in legs])
    if not forwards and np.abs(knees[:, 0]).min() > 0.9:  # a knee's axis lies across the body
        ahead = np.abs(np.cross(z, x))
        frame[:3, :2] = np.column_stack([ahead, np.cross(z, ahead)])
    if np.array_equal(frame, before):
        return framed, legs
    framed = _rooted_at(tree, frame)
    return framed, find_legs(framed, held)


def describe_frame(framed: Description, root: str) -> str:
    """For people, in the axes of the link that was the `root`."""
    turn = framed.links[root].origin.matrix()[:3, :3]
    forwards, up = (max(_AXES, key=lambda name: _AXES[name] @ turn[row]) for row in (0, 2))
    return f"forwards is {forwards} and up is {up} of '{root}'"


def _find_up(tree: Description) -> np.ndarray:
    """The hips lie level, and the legs hang from them both at rest and in mid-range."""
    rest, middle = {}, {}
    for name, joint in tree.joints.items():
        rest[name] = min(max(0.0, joint.low), joint.high)
        middle[name] = (joint.low + joint.high) / 2 if np.isfinite(joint.low) else 0.0
    hips, at_rest = four_limbs(tree, rest)
    if len(hips):
        level, in_middle = np.eye(3)[np.ptp(hips, axis=0).argmin()], four_limbs(tree, middle)[1]
        for up in (level, -level):
            if (at_rest @ up).max() < -_HANGING and (in_middle @ up).mean() < 0:
                return np.asarray(up)
    return _AXES["z"]


def _rooted_at(tree: Description, frame: np.ndarray) -> Description:
    if np.array_equal(frame, np.eye(4)):
        return tree
    root, *others = tree.links.values()
    name = f"{root.name}_centre"
    while name in tree.links:
        name += "_"
    root = replace(root, parent=name, origin=Pose.of(np.linalg.inv(frame)))
    return Description(tree.name, [Link(name), root, *others])
