"""Finding the legs and feet in a description whose root link has x forwards and z up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from beag_core.errors import InputError
from beag_robots.description.meshes import outline
from beag_robots.description.tree import Description, Joint, Link, transformed

MOST_LEG_JOINTS = 4
_FULL_TURN = 6.28  # as people round it
_TOE = 0.2  # of a leg's length: a last joint that moves less is held still


@dataclass(frozen=True, eq=False)
class Leg:
    joints: list[Joint]  # from the hip down
    hip: np.ndarray  # [3] where its first joint is, in the root link's frame
    length: float  # from joint to joint to foot
    shin: list[str]  # the links that its last joint moves
    foot_geom: str
    foot_radius: float
    kinematics: np.ndarray
    """[3^n, 3]: the foot's centre is exactly linear in the products of (1, cos, sin) of each
    joint, the first varying slowest."""

    @property
    def names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    def foot(self, angles: np.ndarray) -> np.ndarray:
        """[..., 3] from `angles` [..., n]."""
        products = np.ones((*angles.shape[:-1], 1))
        for angle in np.moveaxis(angles, -1, 0):
            parts = np.stack([np.ones_like(angle), np.cos(angle), np.sin(angle)], -1)
            products = (products[..., None] * parts[..., None, :]).reshape(*angle.shape, -1)
        feet: np.ndarray = products @ self.kinematics
        return feet

    def jacobian(self, angles: np.ndarray) -> np.ndarray:
        """[3, n] at `angles` [n]."""
        quarter = np.eye(len(angles)) * np.pi / 2  # a sinusoid's slope, exactly
        slopes: np.ndarray = (self.foot(angles + quarter) - self.foot(angles - quarter)).T / 2
        return slopes


def find_legs(tree: Description, held: Mapping[str, float]) -> list[Leg]:
    """Front left, front right, hind left and hind right. Other joints stay at `held`."""
    frames, limbs = tree.frames(held), _limbs(tree)
    if sum(_is_wheel(tree, limb[-1], frames) for limb in limbs) >= 2:
        raise InputError("it has wheels, and a legged robot must have feet; see diff_drive")
    # Fingers come in fours too, but are nowhere near the floor.
    lowest = min(frame[2, 3] for frame in frames.values())
    limbs = [
        _without_toes(tree, limb, frames)
        for limb in limbs
        if len(limb) >= 2 and frames[limb[0].name][2, 3] - lowest < 2 * _length(tree, limb, frames)
    ]
    # Arms, necks and tails are mounted higher than legs are, or are shorter, or come alone.
    hips = np.array([frames[limb[0].name][:3, 3] for limb in limbs]).reshape(-1, 3)
    lengths = np.array([_length(tree, limb, frames) for limb in limbs])
    low = hips[:, 2] < hips[:, 2].min(initial=np.inf) + 0.25 * lengths.max(initial=0)
    low &= lengths > 0.6 * np.median(lengths[low]) if low.any() else low
    limbs = [limb for limb, is_low in zip(limbs, low, strict=True) if is_low]
    size, count = next(iter(Counter(map(len, limbs)).most_common(1)), (0, 0))
    if count == 2:
        raise InputError("it is a biped, and only a robot with four legs can walk here")
    if count != 4:
        found = count if count > 1 else "no"
        raise InputError(f"it has {found} legs that reach the floor, and needs four")
    if size == 2:
        raise InputError("its legs have two joints, and need a third to step sideways and to turn")
    if size > MOST_LEG_JOINTS:
        raise InputError(f"its legs have {size} joints, past the limit of {MOST_LEG_JOINTS}")
    legs = [_leg(tree, limb, frames) for limb in limbs if len(limb) == size]
    centre = np.mean([leg.hip for leg in legs], axis=0)
    corners = {tuple((leg.hip[:2] < centre[:2] - 1e-6).tolist()): leg for leg in legs}
    if len(corners) < 4:
        raise InputError("its hips are not at four corners; they must be at its front and back")
    return [corners[corner] for corner in sorted(corners)]


def four_limbs(tree: Description, held: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
    """Whichever way is up: the hips [4, 3] of four like limbs, and the ways [4, 3] from them to
    their tips, in limb lengths. Both are empty unless there are just four."""
    frames, limbs = tree.frames(held), _limbs(tree)
    sizes = Counter(len(limb) for limb in limbs)
    limbs = [limb for limb in limbs if len(limb) > 2 and sizes[len(limb)] == 4][:4]
    hips = np.array([frames[limb[0].name][:3, 3] for limb in limbs])
    tips = np.array([_tip(tree, limb[-1], frames) for limb in limbs])
    lengths = np.array([_length(tree, limb, frames) or 1 for limb in limbs])
    return hips, ((tips - hips).T / lengths).T


def _without_toes(tree: Description, limb: list[Link], frames: dict[str, np.ndarray]) -> list[Link]:
    while len(limb) > 3 and _length(tree, limb[-1:], frames) < _TOE * _length(tree, limb, frames):
        limb = limb[:-1]
    return limb


def _limbs(tree: Description) -> list[list[Link]]:
    """The jointed links from each tip back to where the tree branches."""
    paths = [[step for step in tree.path(name) if step.joint] for name in tree.links]
    above = {step.name for path in paths for step in path[:-1]}
    tips = {path[-1].name: path for path in paths if path and path[-1].name not in above}
    uses = Counter(step.name for path in tips.values() for step in path)
    return [[step for step in path if uses[step.name] == 1] for path in tips.values()]


def _moved_by(tree: Description, last: Link) -> list[str]:
    return [name for name in tree.links if any(step is last for step in tree.path(name))]


def _outlines(
    tree: Description, last: Link, frames: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Points [V, 3] round each geom that a limb's `last` joint moves, in that link's frame."""
    back = np.linalg.inv(frames[last.name])
    return {
        f"{name}#{number}": transformed(back @ frames[name], outline(shape))
        for name in _moved_by(tree, last)
        for number, shape in enumerate(tree.links[name].shapes)
    }


def _is_wheel(tree: Description, last: Link, frames: dict[str, np.ndarray]) -> bool:
    """It turns without end, and its shape lies evenly round its axle."""
    joint, shapes = last.joint, _outlines(tree, last, frames)
    if joint is None or joint.high - joint.low < _FULL_TURN or not shapes:
        return False
    radial = np.cross(np.vstack([*shapes.values()]), joint.axis)
    middle = (radial.min(axis=0) + radial.max(axis=0)) / 2
    return bool(np.linalg.norm(middle) < 0.2 * np.linalg.norm(radial, axis=1).max())


def _foot(
    tree: Description, last: Link, frames: dict[str, np.ndarray]
) -> tuple[str, np.ndarray, float]:
    """The geom that reaches furthest from the knee, and a ball that stands for its tip."""
    if not (shapes := _outlines(tree, last, frames)):
        return "", np.zeros(3), 0.0
    geom = max(shapes, key=lambda geom: np.linalg.norm(shapes[geom], axis=1).max())
    points = shapes[geom]
    along = (middle := points.mean(axis=0)) / max(float(np.linalg.norm(middle)), 1e-9)
    depth = points @ along
    tip = points[depth > 0.75 * depth.max()]
    centre = (tip.min(axis=0) + tip.max(axis=0)) / 2
    radius = float(np.median(np.ptp(tip, axis=0)) / 2)
    return geom, centre + along * (depth.max() - radius - centre @ along), radius


def _tip(tree: Description, last: Link, frames: dict[str, np.ndarray]) -> np.ndarray:
    return transformed(frames[last.name], _foot(tree, last, frames)[1])


def _length(tree: Description, limb: list[Link], frames: dict[str, np.ndarray]) -> float:
    points = [*(frames[link.name][:3, 3] for link in limb), _tip(tree, limb[-1], frames)]
    return float(sum(np.linalg.norm(end - start) for start, end in pairwise(points)))


def _leg(tree: Description, limb: list[Link], frames: dict[str, np.ndarray]) -> Leg:
    joints = [link.joint for link in limb if link.joint]
    if odd := [joint.name for joint in joints if joint.slides or joint.mimic]:
        raise InputError(f"joint '{odd[0]}' slides or mimics; a leg's joints must turn freely")
    if locked := [joint for joint in joints if joint.low == joint.high]:
        raise InputError(
            f"joint '{locked[0].name}' cannot move, since its lower and upper limits are both "
            f"{locked[0].low:g}; give it its range"
        )
    geom, centre, radius = _foot(tree, limb[-1], frames)
    if not geom:
        raise InputError(f"link '{limb[-1].name}' has nothing to stand on; give it a shape")
    terms, before = np.eye(4)[None], np.eye(4)
    for link, joint in zip(limb, joints, strict=True):
        assert link.parent is not None
        mount = np.linalg.inv(before) @ frames[link.parent] @ link.origin.matrix()
        still, quarter, half = (joint.motion(angle) for angle in (0, np.pi / 2, np.pi))
        parts = np.array([still + half, still - half, 2 * quarter - still - half]) / 2
        terms, before = (terms[:, None] @ mount @ parts).reshape(-1, 4, 4), frames[link.name]
    return Leg(
        joints,
        frames[limb[0].name][:3, 3],
        _length(tree, limb, frames),
        _moved_by(tree, limb[-1]),
        geom,
        radius,
        (terms @ [*centre, 1])[:, :3],
    )
