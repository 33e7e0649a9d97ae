"""Which pairs of shapes must keep apart, by how much, and how fast a joint can close them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import mujoco
import numpy as np

from beag_core.errors import InputError, unknown
from beag_robots.arm.geometry.chain import Chain
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.model import owner
from beag_robots.description.bodies import body_name

MAX_PAIRS = 100_000
_SAMPLES = 200
_BETWEEN_SAMPLES = 0.1  # radians of one joint, at most, to the nearest sample
_TOUCHING = 1e-3  # metres; less room than this cannot be kept


@dataclass(frozen=True)
class Pairs:
    """P pairs of geoms, with the table or cell first. m joints move, n are commanded."""

    geoms: np.ndarray  # [P, 2]
    margin: np.ndarray  # [P] metres to keep
    side: np.ndarray  # [P, m] +1 where a joint moves only the second geom, -1 only the first
    lever: np.ndarray  # [P, n] the most that one unit of each joint can change the distance


def find_pairs(
    model: mujoco.MjModel, chain: Chain, clearance: float, ignored: Iterable[tuple[str, str]]
) -> Pairs:
    """Every pair that a joint can close, but for neighbouring links and those built to overlap."""
    kinematics, bodies = Kinematics(model, chain), model.geom_bodyid
    moves = _moved_by(model)[bodies]  # [G, m]
    fixed, on_arm = (np.flatnonzero((bodies > 0) == side) for side in (False, True))
    if len(fixed) * len(on_arm) + len(on_arm) ** 2 // 2 > MAX_PAIRS:
        raise InputError(
            f"more pairs of shapes than the limit of {MAX_PAIRS:,}; use fewer, simpler shapes"
        )
    geoms = np.array([(one, other) for other in on_arm for one in range(other)], int).reshape(-1, 2)
    side = moves[geoms[:, 1]] - moves[geoms[:, 0]]
    levers = _levers(kinematics)
    lever = np.where(side > 0, levers[geoms[:, 1]], 0) + np.where(side < 0, levers[geoms[:, 0]], 0)
    apart, own = np.abs(side).sum(axis=1), geoms[:, 0] >= len(fixed)
    # A finger belongs to the hand, but a second arm or a turntable is as foreign as the cell.
    swept = np.isin(bodies, [_body(model, chain, link) for link in chain.swept])
    depth = moves.sum(axis=1)
    foreign = (swept & (depth <= max(depth.max() - 3, 0)))[geoms].any(axis=1)
    keep = apart > 0
    for pair in [*(_bodies(model, chain, names) for names in ignored), *_neighbours(model, chain)]:
        keep &= (np.sort(bodies[geoms], axis=1) != pair).any(axis=1)

    # Links of a compact wrist, or a first link and what it stands on, never get far apart.
    tested = np.flatnonzero(keep & (own | (apart == 1)))
    poses = [chain.middle, *chain.sample(np.random.default_rng(0), _SAMPLES)]
    gaps = np.array([_gaps(kinematics, q, geoms[tested], 30 * clearance) for q in poses])
    compact = (own & ~foreign & (apart <= 2))[tested]
    roomiest = np.where(own[tested], np.percentile(gaps, 95, axis=0), gaps.max(axis=0))
    usual = np.where(compact, np.minimum(np.median(gaps, axis=0), gaps[0]), roomiest)
    # What is fixed to the root, such as a wall, may well be in the way half of the time.
    grounded = depth[geoms[tested]].min(axis=1) == 0
    usual = np.where(grounded & (usual < _TOUCHING), roomiest, usual)
    margin = np.full(len(geoms), clearance)
    margin[tested] = np.where(foreign[tested], clearance, np.minimum(clearance, usual / 3))
    # Two joints that barely change a narrow gap never shut it, nor does one that leaves it wide.
    steady = compact & (gaps.min(axis=0) > 0.7 * usual) & (usual < 3 * clearance)
    wide = gaps.min(axis=0) > margin[tested] + _BETWEEN_SAMPLES * lever[tested].sum(axis=1)
    keep[tested[(usual < _TOUCHING) | steady | (wide & compact & (apart[tested] == 1))]] = False
    for pair in tested[(usual < _TOUCHING) & ~compact]:
        _report_overlap(model, geoms[pair], bool(foreign[pair]))
    return Pairs(geoms[keep], margin[keep], side[keep], lever[keep] @ np.abs(chain.coupling))


def _report_overlap(model: mujoco.MjModel, geoms: np.ndarray, foreign: bool) -> None:
    first, second = (owner(model, geom) for geom in geoms)
    if foreign:
        raise InputError(
            f"robot: {first} and {second} overlap in nearly every pose, since a link that beag "
            "does not command is shielded over its whole travel. Under joint_limits, give the "
            "range that each of its joints keeps to; or list the pair under ignore_collisions"
        )
    if model.geom_type[geoms[0]] != mujoco.mjtGeom.mjGEOM_PLANE:
        _warn_once(f"{first} and {second} always overlap, so they are not kept apart")


@cache
def _warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def _neighbours(model: mujoco.MjModel, chain: Chain) -> Iterator[list[int]]:
    """The bodies on the two sides of each joint, which touch there. One with no shape is passed."""
    links = chain.tree.links
    for link in links.values():
        if link.shapes and link.name not in chain.swept:
            above = chain.tree.path(link.name)[::-1]
            end = next((at for at, step in enumerate(above) if at and step.shapes), 0)
            if sum(step.joint is not None for step in above[:end]) == 1:
                yield _bodies(model, chain, (link.name, above[end].name))


def _bodies(model: mujoco.MjModel, chain: Chain, links: Iterable[str]) -> list[int]:
    return sorted(_body(model, chain, link) for link in links)


def _body(model: mujoco.MjModel, chain: Chain, link: str) -> int:
    if link not in chain.tree.links:
        raise InputError(f"robot: ignore_collisions: {unknown('link', link, chain.tree.links)}")
    return int(model.body(body_name(link)).id)


def _gaps(kinematics: Kinematics, q: np.ndarray, geoms: np.ndarray, most: float) -> list[float]:
    kinematics.move(q)
    model, data = kinematics.model, kinematics.data
    return [mujoco.mj_geomDistance(model, data, *pair, most, None) for pair in geoms.tolist()]


def _moved_by(model: mujoco.MjModel) -> np.ndarray:
    """[bodies, m]: 1 where the joint lies between the body and the root."""
    moved = np.zeros((model.nbody, model.njnt))
    for body in range(1, model.nbody):
        moved[body] = moved[model.body_parentid[body]] + (model.jnt_bodyid == body)
    return moved


def _levers(kinematics: Kinematics) -> np.ndarray:
    """[G, m] bounds, over all poses, on the distance from each joint's axis to any point of
    each geom that it moves. 1 for a sliding joint."""
    model, data = kinematics.model, kinematics.data
    data.qpos = 0
    mujoco.mj_kinematics(model, data)
    slides = model.jnt_type == int(mujoco.mjtJoint.mjJNT_SLIDE)
    chain = kinematics.chain
    limits = np.nan_to_num([chain.low, chain.high], posinf=0, neginf=0)
    travel = slides * (np.abs(chain.coupling) @ np.abs(limits).max(axis=0) + np.abs(chain.offset))
    moved, levers = _moved_by(model), np.zeros((model.ngeom, model.njnt))
    for geom, body in enumerate(model.geom_bodyid):
        point, radius = data.geom_xpos[geom], model.geom_rbound[geom]
        for joint in np.flatnonzero(moved[body])[::-1]:
            offset = point - data.xanchor[joint]
            across = np.linalg.norm(np.cross(offset, data.xaxis[joint]))
            levers[geom, joint] = 1 if slides[joint] else across + radius
            point, radius = data.xanchor[joint], radius + np.linalg.norm(offset) + travel[joint]
    return levers
