"""The MuJoCo model of a chain in its cell."""

import math
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.geometry.cell import Cell
from beag_robots.arm.geometry.chain import TOOL, Chain
from beag_robots.description.tree import Inertial, Link, Pose, Solid
from beag_robots.description.xml_text import numbers

TIMESTEP = 0.01
TABLE = "table"
SERVO_BANDWIDTH = 40.0  # rad/s; critically damped, so the arm trails its target by 50 ms

_SKELETON = f"""
<mujoco>
  <compiler angle="radian" eulerseq="XYZ" boundmass="1e-4" boundinertia="1e-9"/>
  <option timestep="{TIMESTEP}" integrator="implicitfast"><flag multiccd="disable"/></option>
  <default><geom contype="0" conaffinity="0" density="1000"/></default>
  <asset/><worldbody/><contact/><actuator/>
</mujoco>"""
_CELL_COLOUR, _TABLE_COLOUR = "0.55 0.57 0.62 1", "0.9 0.9 0.88 1"
_LINK_COLOURS = ("0.45 0.66 0.82 1", "0.8 0.82 0.84 1")


class Blueprint:
    """MJCF under construction. Geoms are named `link#k`, `boxes.0#k` and `table`; nothing
    collides until `compile` is told which pairs do."""

    def __init__(self, chain: Chain, cell: Cell) -> None:
        self._chain = chain
        self._root = ElementTree.fromstring(_SKELETON)
        self._root.set("model", chain.tree.name)
        self._assets, world, self._contacts, self._actuators = self._root[3:]
        self._geoms = [
            SubElement(world, "geom", name=TABLE, type="plane", size="0 0 1", rgba=_TABLE_COLOUR)
        ]
        for name, shapes in cell.items():
            self._add_geoms(world, name, shapes, _CELL_COLOUR)
        bodies: dict[str | None, Element] = {None: world}
        for link in chain.tree.links.values():
            bodies[link.name] = self._add_body(bodies[link.parent], link)
        SubElement(bodies[TOOL], "site", name="tool")
        for joint in chain.tree.joints:
            SubElement(self._actuators, "position", name=joint, joint=joint, kv="1")

    def compile(self, pairs: np.ndarray | None = None) -> mujoco.MjModel:
        """`pairs` [P, 2] are geom ids. Those with the cell go by contact bits, since MuJoCo
        tests listed pairs one by one and a cell can make thousands."""
        if pairs is not None:
            table, cell = 1, 2
            fixed = len(self._root[4].findall("geom"))
            for index, geom in enumerate(self._geoms[:fixed]):
                geom.set("conaffinity", str(cell if index else table))
            with_cell = np.bincount(pairs[(pairs[:, 0] > 0) & (pairs[:, 0] < fixed), 1])
            by_bits = set(np.flatnonzero(with_cell == fixed - 1).tolist()) if fixed > 1 else set()
            for first, second in pairs.tolist():
                if first == 0 or (first < fixed and second in by_bits):
                    bits = int(self._geoms[second].get("contype", 0))
                    self._geoms[second].set("contype", str(bits | (cell if first else table)))
                else:
                    one, other = (self._geoms[geom].attrib["name"] for geom in (first, second))
                    SubElement(self._contacts, "pair", geom1=one, geom2=other)
        try:
            return mujoco.MjModel.from_xml_string(ElementTree.tostring(self._root, "unicode"))
        except ValueError as error:
            raise InputError(f"MuJoCo cannot build the arm: {str(error).strip()}") from None

    def _add_body(self, parent: Element, link: Link) -> Element:
        body = SubElement(parent, "body", _placed(link.origin), name=body_name(link.name))
        body.set("gravcomp", "1")
        if link.inertial:
            SubElement(body, "inertial", _inertial(link.inertial))
        if joint := link.joint:
            kind, axis = "slide" if joint.slides else "hinge", numbers(joint.axis)
            element = SubElement(body, "joint", name=joint.name, type=kind, axis=axis)
            element.set("pos", numbers(joint.anchor))
            if math.isfinite(joint.low) and joint.mimic is None:
                element.set("range", numbers((joint.low, joint.high)))
        depth = sum(step.joint is not None for step in self._chain.tree.path(link.name))
        self._add_geoms(body, link.name, link.shapes, _LINK_COLOURS[depth % 2])
        return body

    def _add_geoms(self, body: Element, owner: str, shapes: Iterable[Solid], colour: str) -> None:
        for number, shape in enumerate(shapes):
            name = f"{owner}#{number}"
            geom = SubElement(body, "geom", _placed(shape.pose), name=name, rgba=colour)
            if shape.kind == "hull":
                SubElement(self._assets, "mesh", name=name, vertex=numbers(shape.points.flat))
                geom.attrib.update(type="mesh", mesh=name)
            else:
                halves = np.multiply(shape.size, 0.5)
                halves[0] *= 1 if shape.kind == "box" else 2  # a radius is not halved
                geom.attrib.update(type=shape.kind, size=numbers(halves))
            self._geoms.append(geom)


def body_name(link: str) -> str:
    """MuJoCo keeps the name `world` for itself."""
    return "world_link" if link == "world" else link


def owner(model: mujoco.MjModel, geom: int) -> str:
    """The link or cell object of a geom, as a message should call it."""
    name = model.geom(geom).name.rpartition("#")[0]
    if model.geom_bodyid[geom] == 0:
        return f"world.{name}" if name else "the table"
    return "the tool point" if name == TOOL else name


def tune_servos(model: mujoco.MjModel, chain: Chain, acceleration: np.ndarray) -> None:
    """Give each joint a geared position servo, sized from the inertia that it moves."""
    data = mujoco.MjData(model)
    inertia, weight, matrix = np.zeros(model.nv), np.zeros(model.nv), np.empty((model.nv,) * 2)
    for q in chain.sample(np.random.default_rng(0), 20):
        data.qpos = chain.qpos(q)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_crb(model, data)
        for column, unit in zip(matrix, np.eye(model.nv), strict=True):
            mujoco.mj_mulM(model, data, column, unit)
        gravity = np.empty(model.nv)
        mujoco.mj_rne(model, data, 0, gravity)
        inertia, weight = np.maximum(inertia, matrix.diagonal()), np.maximum(weight, abs(gravity))
    # The rotor behind a gearbox weighs about as much as the load; wrists share one motor size.
    slides = model.jnt_type == int(mujoco.mjtJoint.mjJNT_SLIDE)
    rotor = np.maximum(0.5 * inertia, 0.03 * inertia[~slides].max(initial=0))
    model.dof_armature = rotor
    inertia += rotor
    stiffness, damping = inertia * SERVO_BANDWIDTH**2, 2 * inertia * SERVO_BANDWIDTH
    model.actuator_gainprm[:, 0] = stiffness
    model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -stiffness, -damping
    # An effort too small to lift and brake the arm is a placeholder, not a limit.
    effort = np.array([joint.effort for joint in chain.tree.joints.values()])
    needed = weight + inertia * (abs(chain.coupling) @ acceleration)
    spare = np.where(np.isfinite(effort) & (effort > needed), effort - weight, 0)
    model.actuator_forcelimited[:] = spare > 0
    model.actuator_forcerange = np.column_stack([-spare, spare])
    mujoco.mj_setConst(model, data)


def _placed(pose: Pose) -> dict[str, str]:
    return {"pos": numbers(pose.xyz), "euler": numbers(pose.rpy)}


def _inertial(inertial: Inertial) -> dict[str, str]:
    """Principal moments, mended where an exporter wrote ones that no solid can have."""
    xx, yy, zz, xy, xz, yz = inertial.tensor
    moments, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    moments = np.maximum(moments, 1e-6 * inertial.mass)
    moments[2] = min(moments[2], 0.999 * (moments[0] + moments[1]))
    frame = inertial.pose.matrix()
    frame[:3, :3] = frame[:3, :3] @ axes * np.sign(np.linalg.det(axes))
    return _placed(Pose.of(frame)) | {"mass": repr(inertial.mass), "diaginertia": numbers(moments)}
