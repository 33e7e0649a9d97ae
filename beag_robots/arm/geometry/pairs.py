"""Which pairs of shapes must keep apart, by how much, and how fast a joint can close them."""

from collections.abc import Iterable
from dataclasses import dataclass

import mujoco
import numpy as np

from beag_core.errors import InputError, unknown
from beag_robots.arm.geometry.chain import Chain
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.model import body_name

MAX_PAIRS = 100_000
_SAMPLES = 200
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
    kinematics = Kinematics(model, chain)
    moves = _moved_by(model)[model.geom_bodyid]  # [G, m]
    fixed, on_arm = (np.flatnonzero((model.geom_bodyid > 0) == side) for side in (False, True))
    if len(fixed) * len(on_arm) + len(on_arm) ** 2 // 2 > MAX_PAIRS:
        raise InputError(
            f"more pairs of shapes than the limit of {MAX_PAIRS:,}; use fewer, simpler shapes"
        )
    geoms = np.array([(one, other) for other in on_arm for one in range(other)], int).reshape(-1, 2)
    side = moves[geoms[:, 1]] - moves[geoms[:, 0]]
    apart, own = np.abs(side).sum(axis=1), geoms[:, 0] >= len(fixed)
    keep = apart > own  # a link and its neighbour share a joint, and always touch there
    for names in ignored:
        bodies = sorted(_body(model, chain, name) for name in names)
        keep &= (np.sort(model.geom_bodyid[geoms], axis=1) != bodies).any(axis=1)

    # Links of a compact wrist, or a first link and what it stands on, never get far apart.
    margin = np.full(len(geoms), clearance)
    tested = np.flatnonzero(keep & (own | (apart == 1)))
    poses = [chain.middle, *chain.sample(np.random.default_rng(0), _SAMPLES)]
    gaps = np.array([_gaps(kinematics, q, geoms[tested], 30 * clearance) for q in poses])
    usual = np.where(own[tested], np.median(gaps, axis=0), gaps.max(axis=0))
    in_wrist = own[tested] & (apart[tested] == 2)
    usual = np.where(in_wrist, np.minimum(usual, gaps[0]), usual)
    margin[tested] = np.minimum(clearance, usual / 3)
    # Two joints that barely change a narrow gap never shut it.
    steady = in_wrist & (gaps.min(axis=0) > 0.7 * usual) & (usual < 3 * clearance)
    keep[tested[(usual < _TOUCHING) | steady]] = False

    geoms, side = geoms[keep], side[keep]
    levers = _levers(kinematics)
    lever = np.where(side > 0, levers[geoms[:, 1]], 0) + np.where(side < 0, levers[geoms[:, 0]], 0)
    return Pairs(geoms, margin[keep], side, lever @ np.abs(chain.coupling))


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
