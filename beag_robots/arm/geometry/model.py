"""The MuJoCo model of a chain in its cell."""

import math
from collections.abc import Iterable
from typing import Any

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.geometry.cell import TABLE, Cell, obstacles
from beag_robots.arm.geometry.chain import TOOL, Chain
from beag_robots.description.tree import Inertial, Link, Pose, Solid

TIMESTEP = 0.01

_CELL_COLOUR, _TABLE_COLOUR = (0.55, 0.57, 0.62, 1), (0.9, 0.9, 0.88, 1)
_LINK_COLOURS = ((0.45, 0.66, 0.82, 1), (0.8, 0.82, 0.84, 1))
_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint


class Blueprint:
    """A model under construction. Geoms are named `link#k`, `boxes.0#k` and `table`; nothing
    collides until `compile` is told which pairs do."""

    def __init__(self, chain: Chain, cell: Cell) -> None:
        self._chain, self._spec = chain, _empty_spec(chain.tree.name)
        world = self._spec.worldbody
        self._tables = int(TABLE in cell)
        if self._tables:
            world.add_geom(name=TABLE, type=_GEOM.mjGEOM_PLANE, size=(0, 0, 1), rgba=_TABLE_COLOUR)
        for name, shapes in obstacles(cell).items():
            self._add_geoms(world, name, shapes, _CELL_COLOUR)
        bodies: dict[str | None, mujoco.MjsBody] = {None: world}
        for link in chain.tree.links.values():
            bodies[link.name] = self._add_body(bodies[link.parent], link)
        bodies[TOOL].add_site(name="tool")
        for joint in chain.tree.joints:
            servo = self._spec.add_actuator(name=joint, target=joint)
            servo.trntype = mujoco.mjtTrn.mjTRN_JOINT
            servo.set_to_position(kp=1, kv=1)

    def compile(self, pairs: np.ndarray | None = None) -> mujoco.MjModel:
        """`pairs` [P, 2] are geom ids. Those with the cell go by contact bits, since MuJoCo
        tests listed pairs one by one and a cell can make thousands."""
        if pairs is not None:
            table, cell, tables = 1, 2, self._tables
            geoms, fixed = self._spec.geoms, len(self._spec.worldbody.geoms)
            for index, geom in enumerate(geoms[:fixed]):
                geom.conaffinity = table if index < tables else cell
            with_cell = np.bincount(pairs[(pairs[:, 0] >= tables) & (pairs[:, 0] < fixed), 1])
            by_bits = set(np.flatnonzero(with_cell == fixed - tables).tolist())
            for first, second in pairs.tolist():
                if first < tables or (first < fixed and second in by_bits):
                    geoms[second].contype |= table if first < tables else cell
                else:
                    self._spec.add_pair(geomname1=geoms[first].name, geomname2=geoms[second].name)
        try:
            return self._spec.compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot build the arm: {str(error).strip()}") from None

    def _add_body(self, parent: mujoco.MjsBody, link: Link) -> mujoco.MjsBody:
        body = parent.add_body(name=body_name(link.name), gravcomp=1, **_placed(link.origin))
        if link.inertial:
            _set_inertia(body, link.inertial)
        if joint := link.joint:
            kind = _JOINT.mjJNT_SLIDE if joint.slides else _JOINT.mjJNT_HINGE
            added = body.add_joint(name=joint.name, type=kind, axis=joint.axis, pos=joint.anchor)
            if math.isfinite(joint.low) and joint.mimic is None:
                added.range = (joint.low, joint.high)
        depth = sum(step.joint is not None for step in self._chain.tree.path(link.name))
        self._add_geoms(body, link.name, link.shapes, _LINK_COLOURS[depth % 2])
        return body

    def _add_geoms(
        self, body: mujoco.MjsBody, owner: str, shapes: Iterable[Solid], colour: tuple[float, ...]
    ) -> None:
        for number, shape in enumerate(shapes):
            geom = body.add_geom(name=f"{owner}#{number}", rgba=colour, **_placed(shape.pose))
            if shape.kind == "hull":
                self._spec.add_mesh(name=geom.name, uservert=shape.points.ravel().tolist())
                geom.type, geom.meshname = _GEOM.mjGEOM_MESH, geom.name
            else:
                geom.type = getattr(_GEOM, f"mjGEOM_{shape.kind.upper()}")
                geom.size[: len(shape.size)] = np.multiply(shape.size, 0.5)
                geom.size[0] *= 1 if shape.kind == "box" else 2  # a radius is not halved


def _empty_spec(name: str) -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.modelname = name
    spec.compiler.degree, spec.compiler.eulerseq = False, "XYZ"
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-4, 1e-9
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    return spec


def body_name(link: str) -> str:
    """MuJoCo keeps the name `world` for itself."""
    return "world_link" if link == "world" else link


def owner(model: mujoco.MjModel, geom: int) -> str:
    """The link or cell object of a geom, as a message should call it."""
    name = model.geom(geom).name.rpartition("#")[0]
    if model.geom_bodyid[geom] == 0:
        return f"world.{name}" if name else "the table"
    return "the tool point" if name == TOOL else name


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
