"""Any robot and its world as shapes, read from its MuJoCo model."""

from dataclasses import replace
from functools import cached_property

import mujoco
import numpy as np

from beag_core.overlay import COLOURS, Overlay
from beag_core.scene import Colour, Kind, Shape, cube, merged
from beag_robots.description.skeleton import linked_bodies, skeleton
from beag_robots.description.tree import Description
from beag_robots.floor.floor import Floor
from beag_robots.obstacles import Box, Cylinder
from beag_robots.setup import RobotSetup

MOST_BODIES = 64
"""Robots past this many are drawn as a ball each."""

WORLD_OPACITY = 0.4  # marked nodes lie inside obstacles, and must show through them
_GHOST_OPACITY = 0.25
_MOST_SOLIDS = 200
_FLOOR: Colour = (0.96, 0.96, 0.95, 1.0)
_KEEP_OUT: Colour = (0.95, 0.65, 0.6, 1.0)
_WALL: Colour = (0.36, 0.38, 0.42, 1.0)
_GEOM = mujoco.mjtGeom


class Scenery:
    """Geoms of the world body are the scenery, and all others are the robot."""

    def __init__(self, robot: RobotSetup) -> None:
        self._robot, spec = robot, robot.spec
        self.overlay = Overlay(*spec.shown.corners, spec.shown.radius)
        self.places = robot.places
        self._model = model = robot.model
        self._meshes: dict[int, np.ndarray] = {}
        if model is not None:
            self._data = mujoco.MjData(model)
            drawn = (model.geom_rgba[:, 3] > 0) & (model.geom_type != int(_GEOM.mjGEOM_PLANE))
            self._scenery = np.flatnonzero(drawn & (model.geom_bodyid == 0)).tolist()
            moving = drawn & (model.geom_bodyid != 0)
            linked = np.isin(model.geom_bodyid, linked_bodies(model, self.overlay.flat))
            self._parts = np.flatnonzero(moving & linked).tolist()
            self._loose = np.flatnonzero(moving & ~linked).tolist()  # in no `description`

    @cached_property
    def world(self) -> list[Shape]:
        """The floor, if there is one, and the obstacles."""
        overlay, model = self.overlay, self._model
        solids = self._obstacles()
        corners = [overlay.low, overlay.high]
        if overlay.flat:
            solids = [_footprint(solid, overlay.hover / 2) for solid in solids]
        else:  # an arm's table also carries the arm and the obstacles
            corners += [np.zeros(3), *(point for solid in merged(solids) for point in solid.points)]
        solids = merged(solids) if len(solids) > _MOST_SOLIDS else solids
        solids += merged(
            solid_shape("keep-out", box, _KEEP_OUT) for box in self._robot.forbidden_zones()
        )
        if not overlay.flat and (model is None or int(_GEOM.mjGEOM_PLANE) not in model.geom_type):
            return solids
        low, high, thickness = np.min(corners, axis=0), np.max(corners, axis=0), overlay.hover
        width, depth, _ = (high - low + overlay.extent / 4).tolist()
        centre = np.array([*(low + high)[:2] / 2, -0.6 * thickness])
        return [Shape("floor", "box", _FLOOR, (width, depth, thickness), centre), *solids]

    @property
    def floor(self) -> Floor | None:
        ground = getattr(self._robot, "ground", None)
        return ground if isinstance(ground, Floor) else None

    def description(self) -> Description | None:
        """The robot's links and their shapes, if it has a model."""
        spec = self._robot.spec
        return self._model and skeleton(self._model, spec.name, spec.frame, self.overlay.flat)

    def start(self) -> tuple[np.ndarray, np.ndarray]:
        """The position [1, k] and qpos [1, nq] at which the robot starts."""
        return (self.overlay.low + self.overlay.high)[None] / 2, np.empty((1, 0))

    def robots(self, positions: np.ndarray, qpos: np.ndarray | None = None) -> list[Shape]:
        """Bodies at `qpos` [N, nq]; without a model or a pose, balls at `positions` [N, k]."""
        shapes: list[Shape] = []
        as_ball = np.ones(len(positions), bool)
        if self._model is not None and qpos is not None and np.size(qpos):
            for number in np.flatnonzero(np.isfinite(qpos[:MOST_BODIES]).all(axis=1)):
                self._data.qpos = qpos[number]
                mujoco.mj_kinematics(self._model, self._data)
                shapes += self._solids(f"robot {number}", self._parts, 1.0)
                shapes += self._solids("loose parts", self._loose, 1.0)
                as_ball[number] = False
        return shapes + self.overlay.balls(positions[as_ball])

    def ghost(self, qpos: np.ndarray) -> list[Shape]:
        """A faint robot at `qpos` [nq], where a plan would leave it."""
        assert self._model is not None
        self._data.qpos = qpos
        mujoco.mj_kinematics(self._model, self._data)
        faint = (*COLOURS["goal"][:3], _GHOST_OPACITY)
        return [replace(solid, colour=faint) for solid in self._solids("ghost", self._parts, 1.0)]

    def _obstacles(self) -> list[Shape]:
        if self._model is None:
            return []
        mujoco.mj_kinematics(self._model, self._data)
        return self._solids("obstacles", self._scenery, WORLD_OPACITY, lone_ends=True)

    def _solids(
        self, layer: str, geoms: list[int], opacity: float, lone_ends: bool = False
    ) -> list[Shape]:
        """A capsule is a cylinder and two balls. Equal balls share a shape, unless `lone_ends`."""
        assert self._model is not None
        model, data = self._model, self._data
        shapes: list[Shape] = []
        ends: dict[tuple[Colour, float], list[np.ndarray]] = {}
        for geom in geoms:
            red, green, blue, _ = model.geom_rgba[geom].tolist()
            colour, (x, y, z) = (red, green, blue, opacity), (2 * model.geom_size[geom]).tolist()
            position, quaternion = data.geom_xpos[geom].copy(), np.empty(4)
            mujoco.mju_mat2Quat(quaternion, data.geom_xmat[geom])
            form = _GEOM(int(model.geom_type[geom]))
            if form == _GEOM.mjGEOM_MESH:
                points = self._mesh(model, int(model.geom_dataid[geom]))
                shapes.append(
                    Shape(layer, "triangles", colour, cube(1), position, quaternion, points)
                )
                continue
            forms: dict[mujoco.mjtGeom, tuple[Kind, tuple[float, float, float]]] = {
                _GEOM.mjGEOM_BOX: ("box", (x, y, z)),
                _GEOM.mjGEOM_SPHERE: ("ball", (x, x, x)),
                _GEOM.mjGEOM_ELLIPSOID: ("ball", (x, y, z)),
                _GEOM.mjGEOM_CAPSULE: ("cylinder", (x, x, y)),
                _GEOM.mjGEOM_CYLINDER: ("cylinder", (x, x, y)),
            }
            kind, size = forms.get(form, forms[_GEOM.mjGEOM_BOX])
            shapes.append(Shape(layer, kind, colour, size, position, quaternion))
            if form == _GEOM.mjGEOM_CAPSULE:
                half = data.geom_xmat[geom, 2::3] * y / 2
                ends.setdefault((colour, x), []).extend([position - half, position + half])
        for (colour, width), centres in ends.items():
            if lone_ends:
                shapes += [Shape(layer, "ball", colour, cube(width), centre) for centre in centres]
            else:
                shapes.append(Shape(layer, "balls", colour, cube(width), points=np.array(centres)))
        return shapes

    def _mesh(self, model: mujoco.MjModel, mesh: int) -> np.ndarray:
        if mesh not in self._meshes:
            faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
            corners = model.mesh_vert[model.mesh_vertadr[mesh] + faces.ravel()]
            self._meshes[mesh] = corners.astype(float)
        return self._meshes[mesh]


def solid_shape(layer: str, solid: Box | Cylinder, colour: Colour) -> Shape:
    quaternion = np.empty(4)
    mujoco.mju_euler2Quat(quaternion, solid.rpy, "XYZ")
    if isinstance(solid, Box):
        return Shape(layer, "box", colour, solid.size, np.array(solid.center), quaternion)
    size = (2 * solid.radius, 2 * solid.radius, solid.height)
    return Shape(layer, "cylinder", colour, size, np.array(solid.center), quaternion)


def _footprint(wall: Shape, height: float) -> Shape:
    """An upright wall as a low slab, as on a map, so that it hides neither robot nor grid."""
    position = np.array([*wall.position[:2], height / 2])
    return replace(wall, colour=_WALL, size=(*wall.size[:2], height), position=position)
