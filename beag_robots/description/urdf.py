"""URDF text to a description and back."""

import logging
import math
from collections.abc import Callable
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from beag_core.errors import InputError, under, unknown
from beag_robots.description.meshes import hull, read_mesh
from beag_robots.description.packages import FileFinder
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
from beag_robots.description.xml_text import numbers

_LENGTHS = ("xyz", "size", "radius", "length")
_TENSOR = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
_JOINT_TYPES = ("fixed", "revolute", "continuous", "prismatic")
_HullReader = Callable[[str, tuple[float, ...]], np.ndarray]

log = logging.getLogger(__name__)


def read_urdf(text: str | bytes, finder: FileFinder | None = None) -> Description:
    """Without a `finder` no file is opened, and links get no shapes."""
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        robot = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"not valid XML ({error})") from None
    if robot.tag != "robot":
        raise InputError(f"starts with <{robot.tag}>, but a URDF starts with <robot>")
    if any("xacro" in element.tag for element in robot):
        raise InputError("holds xacro macros; give the file a name that ends in .xacro")

    @cache
    def read_hull(name: str, scale: tuple[float, ...]) -> np.ndarray:
        assert finder is not None
        mesh = read_mesh(finder.file(name), scale)
        if np.abs(mesh.vertices).max() > MAX_LENGTH:
            raise InputError(
                f"mesh {name} is past the limit of {MAX_LENGTH} m; scale millimetres by 0.001"
            )
        return hull(mesh.vertices)

    names = [_text(link, "name") for link in robot.findall("link")]
    joints: dict[str, Element] = {}
    for joint in robot.findall("joint"):
        parent, child = (_text(_child(joint, end), "link") for end in ("parent", "child"))
        if missing := {parent, child}.difference(names):
            raise InputError(f"joint '{joint.get('name')}': {unknown('link', min(missing), names)}")
        if joints.setdefault(child, joint) is not joint:
            raise InputError(f"link '{child}' has two parents; URDF cannot close a loop")
    links = []
    for name, link in zip(names, robot.findall("link"), strict=True):
        with under(f"link '{name}'"):
            shapes = _shapes(link, read_hull) if finder else ()
            if (above := joints.get(name)) is None:
                links.append(Link(name, shapes=shapes, inertial=_inertial(link)))
            else:
                parent = _text(_child(above, "parent"), "link")
                links.append(
                    Link(name, parent, _pose(above), _joint(above), shapes, _inertial(link))
                )
    return Description(robot.get("name", "arm"), links)


def write_urdf(
    description: Description, save_hull: Callable[[np.ndarray], str] | None = None
) -> str:
    """`save_hull` stores a hull's vertices and names the file. Without it, hulls are left out."""
    robot = Element("robot", name=description.name)
    for link in description.links.values():
        element = SubElement(robot, "link", name=link.name)
        if link.inertial:
            inertial = _posed(element, "inertial", link.inertial.pose)
            SubElement(inertial, "mass", value=repr(link.inertial.mass))
            tensor = dict(zip(_TENSOR, map(repr, link.inertial.tensor), strict=True))
            SubElement(inertial, "inertia", tensor)
        for shape in link.shapes:
            if shape.kind == "box":
                solid = Element("box", size=numbers(shape.size))
            elif shape.kind != "hull":
                sizes = zip(("radius", "length"), map(repr, shape.size), strict=False)
                solid = Element(shape.kind, dict(sizes))
            elif save_hull:
                solid = Element("mesh", filename=save_hull(shape.points))
            else:
                continue
            for role in ("visual", "collision"):
                SubElement(part := _posed(element, role, shape.pose), "geometry").append(solid)
                if shape.colour and role == "visual":
                    name = bytes(round(255 * share) for share in shape.colour).hex()
                    material = SubElement(part, "material", name=f"colour_{name}")
                    SubElement(material, "color", rgba=numbers(shape.colour))
        if link.parent is not None:
            _write_joint(_posed(robot, "joint", link.origin), link, link.parent)
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, "unicode") + "\n"


def _write_joint(element: Element, link: Link, parent: str) -> None:
    SubElement(element, "parent", link=parent)
    SubElement(element, "child", link=link.name)
    joint = link.joint
    if joint is None:
        element.attrib.update(name=f"{parent}-{link.name}", type="fixed")
        return
    bounded = math.isfinite(joint.low)
    kind = "prismatic" if joint.slides else "revolute" if bounded else "continuous"
    element.attrib.update(name=joint.name, type=kind)
    SubElement(element, "axis", xyz=numbers(joint.axis))
    limits = {"velocity": joint.speed, "effort": joint.effort}
    limits |= {"lower": joint.low, "upper": joint.high} if bounded else {}
    written = {key: repr(value) if math.isfinite(value) else "0" for key, value in limits.items()}
    SubElement(element, "limit", written)
    if joint.mimic:
        SubElement(element, "mimic", {key: str(v) for key, v in joint.mimic._asdict().items()})


def _posed(parent: Element, tag: str, pose: Pose) -> Element:
    element = SubElement(parent, tag)
    SubElement(element, "origin", xyz=numbers(pose.xyz), rpy=numbers(pose.rpy))
    return element


def _shapes(link: Element, read_hull: _HullReader) -> tuple[Solid, ...]:
    """Collision shapes, which must all load. A link with none is shielded by its visual ones."""
    shapes = [_shape(collision, read_hull) for collision in link.findall("collision")]
    for visual in [] if shapes else link.findall("visual"):
        try:
            shapes.append(_shape(visual, read_hull))
        except InputError as error:
            log.warning("link '%s' has a part that is not shielded: %s", link.get("name"), error)
    return tuple(shapes)


def _shape(element: Element, read_hull: _HullReader) -> Solid:
    solid, pose = _child(_child(element, "geometry"), "*"), _pose(element)
    if solid.tag == "mesh":
        scale = _numbers(solid, "scale", 3, "1 1 1")
        return Solid("hull", pose, points=read_hull(_text(solid, "filename"), scale))
    if solid.tag == "box":
        shape = Solid("box", pose, _numbers(solid, "size", 3))
    elif solid.tag == "sphere":
        shape = Solid("sphere", pose, _numbers(solid, "radius", 1))
    elif solid.tag in ("cylinder", "capsule"):
        size = _numbers(solid, "radius", 1) + _numbers(solid, "length", 1)
        shape = Solid("cylinder" if solid.tag == "cylinder" else "capsule", pose, size)
    else:
        raise InputError(unknown("geometry", solid.tag, ["box", "cylinder", "mesh", "sphere"]))
    if min(shape.size) < 0:
        raise InputError(f"<{solid.tag}> has a negative size")
    # Descriptions mark frames with shapes of size 0, which MuJoCo refuses.
    return Solid(shape.kind, pose, tuple(max(side, 1e-4) for side in shape.size))


def _joint(element: Element) -> Joint | None:
    name, kind = _text(element, "name"), _text(element, "type")
    if kind not in _JOINT_TYPES:
        raise InputError(f"joint '{name}': {unknown('type', kind, _JOINT_TYPES)}")
    if kind == "fixed":
        return None
    axis = np.array(_numbers(element.find("axis"), "xyz", 3, "1 0 0"))
    if (length := np.linalg.norm(axis)) < 1e-9:
        raise InputError(f"joint '{name}' has an axis of length 0")
    limit, low, high = element.find("limit"), -math.inf, math.inf
    if kind != "continuous":
        low, high = (_number(_child(element, "limit"), key, 0) for key in ("lower", "upper"))
        soft = element.find("safety_controller")
        low = max(low, _number(soft, "soft_lower_limit", low))
        high = min(high, _number(soft, "soft_upper_limit", high))
        if low > high:
            raise InputError(f"joint '{name}' has its lower limit above its upper one")
    mimic = None
    if (copy := element.find("mimic")) is not None:
        mimic = Mimic(
            _text(copy, "joint"), _number(copy, "multiplier", 1), _number(copy, "offset", 0)
        )
    # Exporters write 0 for a speed or an effort that nobody filled in.
    speed, effort = (abs(_number(limit, key, 0)) or math.inf for key in ("velocity", "effort"))
    axis = axis if abs(length - 1) < 1e-12 else axis / length
    return Joint(name, kind == "prismatic", vector(axis), low, high, speed, effort, mimic)


def _inertial(link: Element) -> Inertial | None:
    inertial = link.find("inertial")
    if inertial is None or (mass := _number(inertial.find("mass"), "value", 0)) <= 0:
        return None
    tensor = tuple(_number(inertial.find("inertia"), key, 0) for key in _TENSOR)
    return Inertial(mass, _pose(inertial), tensor)


def _pose(element: Element) -> Pose:
    origin = element.find("origin")
    return Pose(*(vector(np.array(_numbers(origin, key, 3, "0 0 0"))) for key in ("xyz", "rpy")))


def _child(element: Element, tag: str) -> Element:
    if (child := element.find(tag)) is None:
        name = f" '{element.get('name')}'" if "name" in element.attrib else ""
        raise InputError(
            f"<{element.tag}>{name} needs " + ("a shape" if tag == "*" else f"<{tag}>")
        )
    return child


def _text(element: Element, key: str) -> str:
    if not (text := element.get(key)):
        raise InputError(f"<{element.tag}> needs the attribute '{key}'")
    return text


def _number(element: Element | None, key: str, default: float) -> float:
    return _numbers(element, key, 1, repr(default))[0]


def _numbers(element: Element | None, key: str, count: int, default: str = "") -> tuple[float, ...]:
    text = default if element is None else element.get(key, default)
    try:
        values = tuple(float(word) for word in text.split())
    except ValueError:
        values = ()
    if len(values) != count or not all(map(math.isfinite, values)):
        raise InputError(f"'{key}' needs {count} finite number(s), but is '{text[:60]}'")
    if key in _LENGTHS and max(map(abs, values)) > MAX_LENGTH:
        raise InputError(f"'{key}' is '{text[:60]}', past the limit of {MAX_LENGTH}; use metres")
    return values
