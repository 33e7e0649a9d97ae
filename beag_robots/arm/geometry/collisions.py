"""Whether postures, and the lines between them, keep the clearance that the shield keeps."""

import math
import threading

import mujoco
import numpy as np
import scipy

from beag_robots.arm.geometry.convex import BOX, CYLINDER, HULL, PLANE, Shapes, cell_directions
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.pairs import Pairs
from beag_robots.arm.geometry.sweeps import DEPTH, PROOF, Arm, Scratch, crowd, sweep

_ROOM_MARGINS = 2  # wanted beyond the margin
_DIRECTIONS = cell_directions()
_TIGHTEST = 4
_FAR = 1e4  # metres: half the side of the box round a plane


class Collisions:
    """The shield's own shapes, pairs and margins, in compiled code. Any thread may ask."""

    def __init__(self, kinematics: Kinematics, pairs: Pairs, roomy: float) -> None:
        """`roomy` is the metres from the cell at which the shield lets the arm go at full speed."""
        model, data = kinematics.model, kinematics.data
        data.qpos = 0
        mujoco.mj_kinematics(model, data)
        frames = np.zeros(model.nbody, int)
        for body in range(1, model.nbody):
            own = model.body_jntnum[body]
            frames[body] = model.body_jntadr[body] + 1 if own else frames[model.body_parentid[body]]
        slides = model.jnt_type == int(mujoco.mjtJoint.mjJNT_SLIDE)
        parents = frames[model.body_parentid[model.jnt_bodyid]]
        others = np.column_stack([parents, slides, kinematics.chain.offset])
        joints = np.stack([data.xaxis, data.xanchor, others], axis=1)
        usual = pairs.margin == pairs.margin.max(initial=0)
        with_cell = usual & (model.geom_bodyid[pairs.geoms[:, 0]] == 0)
        room = np.maximum(_ROOM_MARGINS * pairs.margin, with_cell * roomy - pairs.margin)
        # The hand is the likeliest to hit something, so it is looked at first.
        order = np.argsort(-pairs.geoms[:, 1], kind="stable")
        order = order[_gaps_at_least(kinematics, pairs)[order] < (pairs.margin + room)[order]]
        sizes = np.column_stack([pairs.margin, room, pairs.lever])[order]
        coupling = np.ascontiguousarray(kinematics.chain.coupling, float)
        self._arm = Arm(joints, coupling, pairs.geoms[order].astype(np.int64), sizes)
        self._shapes = _shapes(model, data, frames[model.geom_bodyid])
        self._scratches: dict[int, Scratch] = {}
        self.free(kinematics.chain.middle[None])  # loads the compiled code, off the control path

    def free(self, postures: np.ndarray) -> np.ndarray:
        """[B] bool: which of `postures` [B, n] keep every margin."""
        return self.sweep(postures, postures)[0] < np.inf

    def sweep(
        self, tails: np.ndarray, heads: np.ndarray, leaving: bool = False, care: int = PROOF
    ) -> tuple[np.ndarray, float]:
        """The factors [E] of `Foresight.costs`, and the work. Unless `care` is GRADE, all that is
        open costs 1."""
        tails, heads = np.array(tails, float, order="C"), np.array(heads, float, order="C")
        if not tails.shape == heads.shape == (len(tails), self._arm.coupling.shape[1]):
            raise ValueError(
                f"postures of shapes {tails.shape} and {heads.shape} are not the arm's"
            )
        scratch, factors = self._scratch(), np.empty(len(tails))
        sweep(self._shapes, self._arm, scratch, tails, heads, leaving, care, factors)
        return factors, float(scratch.work[0])

    def crowding(self, postures: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """For the K tightest pairs at each of `postures` [B, n]: the share [B, K] of the wanted
        room that it lacks, which is 1 at the margin, and its slopes [B, K, n]. Then the work."""
        count, joints = len(postures), self._arm.coupling.shape[1]
        scratch, spared = self._scratch(), np.vstack([postures, np.zeros(joints)])
        lacking, slopes = np.zeros((count, _TIGHTEST)), np.zeros((count, _TIGHTEST, joints))
        crowd(self._shapes, self._arm, scratch, np.ascontiguousarray(spared), lacking, slopes)
        return lacking, slopes, float(scratch.work[0])

    def _scratch(self) -> Scratch:
        """This thread's, with no work counted."""
        if (scratch := self._scratches.get(threading.get_ident())) is None:
            pairs, shapes = len(self._arm.pairs), len(self._shapes.labels)
            self._scratches[threading.get_ident()] = scratch = Scratch(
                np.tile(np.eye(4, 3), (len(self._arm.joints) + 1, 1, 1)),
                np.zeros((4 + shapes, 3)),
                np.zeros((pairs, 2)),
                np.zeros((DEPTH + 2, pairs + _TIGHTEST), np.int32),
                np.zeros(1),
            )
        scratch.work[0] = 0
        return scratch


def _gaps_at_least(kinematics: Kinematics, pairs: Pairs) -> np.ndarray:
    """[P] over all postures, for the pairs with the cell: a link stays within a ball round the
    first joint that moves it. Minus infinity for the others."""
    model, data = kinematics.model, kinematics.data
    centres, radii = data.geom_xpos.copy(), model.geom_rbound.copy()
    for geom, body in enumerate(model.geom_bodyid):
        while body:
            if model.body_jntnum[body]:
                joint = model.body_jntadr[body]
                slides = model.jnt_type[joint] == int(mujoco.mjtJoint.mjJNT_SLIDE)
                radii[geom] += np.inf if slides else math.dist(centres[geom], data.xanchor[joint])
                centres[geom] = data.xanchor[joint]
            body = model.body_parentid[body]
    first, second = pairs.geoms.T
    offsets = centres[second] - data.geom_xpos[first]
    local = np.einsum("pi,pij->pj", offsets, data.geom_xmat[first].reshape(-1, 3, 3))
    outside = np.abs(local - model.geom_aabb[first, :3]) - model.geom_aabb[first, 3:]
    gaps = np.linalg.norm(outside.clip(min=0), axis=1) - radii[second]
    return np.where(model.geom_bodyid[first] == 0, gaps, -np.inf)


def _shapes(model: mujoco.MjModel, data: mujoco.MjData, frames: np.ndarray) -> Shapes:
    labels, boxes = np.zeros((model.ngeom, 4), np.int64), np.zeros((model.ngeom, 6, 3))
    corners, links = np.zeros((0, 3)), [np.zeros((0, 2), int)]
    tips: list[np.ndarray] = []
    for geom, (size, kind) in enumerate(zip(model.geom_size, model.geom_type, strict=True)):
        name = mujoco.mjtGeom(kind).name.removeprefix("mjGEOM_").lower()
        middle, axes = data.geom_xpos[geom], data.geom_xmat[geom].reshape(3, 3).T
        kind, halves, rounding = {
            "plane": (PLANE, np.array([_FAR, _FAR, 0]), 0),
            "sphere": (BOX, np.zeros(3), size[0]),
            "capsule": (BOX, np.array([0, 0, size[1]]), size[0]),
            "cylinder": (CYLINDER, size[[0, 0, 1]], 0),
            "box": (BOX, size, 0),
            "mesh": (HULL, size, 0),
        }[name]
        labels[geom] = (
            kind,
            frames[geom],
            len(tips),
            model.geom_bodyid[geom] > 0,
        )
        radius = np.linalg.norm(halves[1:] if kind == CYLINDER else halves) + rounding
        if kind == PLANE:  # all that lies under it is solid
            halves[2], middle = _FAR, middle - _FAR * axes[2]
        if kind == HULL:
            mesh = model.geom_dataid[geom]
            points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            points, edges = _hull(points.astype(float))
            centre, halves = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
            links.append(len(corners) + edges)
            tips.append(len(corners) + (_DIRECTIONS @ (points @ axes).T).argmax(axis=1))
            corners = np.concatenate([corners, middle + points @ axes])
            middle, radius = middle + centre @ axes, np.linalg.norm(points - centre, axis=1).max()
        boxes[geom] = middle, *axes, halves, (rounding, radius, 0)
    edges = np.concatenate(links)
    first_neighbour = np.searchsorted(edges[:, 0], np.arange(len(corners) + 1))
    table = np.array(tips, np.int32).reshape(-1, len(_DIRECTIONS))
    return Shapes(labels, boxes, corners, first_neighbour, edges[:, 1].astype(np.int32), table)


def _hull(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners [V, 3], and the edges [E, 2] between them both ways, in order."""
    hull = scipy.spatial.ConvexHull(points)
    kept, faces = np.unique(hull.simplices, return_inverse=True)
    sides = faces.reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    packed = np.unique(np.concatenate([sides, sides[:, ::-1]]) @ [len(kept), 1])
    return points[kept], np.column_stack(np.divmod(packed, len(kept)))
