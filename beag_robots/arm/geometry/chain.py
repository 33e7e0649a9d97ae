"""A description and a tool, reduced to the joints we command and the shapes they carry."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from beag_core.errors import InputError, unknown
from beag_robots.arm.geometry.travel import frozen, moved_by
from beag_robots.description.tree import (
    Description,
    Inertial,
    Joint,
    Link,
    Pose,
    Solid,
    vector,
)

MAX_JOINTS = 12
TOOL = "beag_tool"
"""The link added at the tool point."""
HELD = "the held "
"""Before its name, for the link that is added for a part in the hand."""
CELL = "beag_cell"
"""The root link added under an arm that has a `mount`."""

GRIPPER = re.compile(r"finger|jaw|knuckle|gripper(_joint)?\d*$", re.IGNORECASE)


class Chain:
    """`tree` is the description with the tool point added and every joint that we do not
    command made rigid. The links that those move are `swept`: each is the hull of its travel.

    The n commanded `joints` set all m moving ones: `qpos = coupling @ q + offset`.
    """

    def __init__(self, tree: Description, tool: str, swept: frozenset[str]) -> None:
        self.tree, self.tool, self.swept = tree, tool, swept
        self.root = next(name for name in tree.links if name != CELL)
        """The description's own root link, which the driver knows too."""
        self.joints = [joint for joint in tree.joints.values() if joint.mimic is None]
        self.names = [joint.name for joint in self.joints]
        leaders = list(tree.leaders.values())
        self.coupling = np.array(
            [
                [leader.multiplier * (leader.joint == name) for name in self.names]
                for leader in leaders
            ]
        )
        self.offset = np.array([leader.offset for leader in leaders])
        self.low = np.array([joint.low for joint in self.joints])
        self.high = np.array([joint.high for joint in self.joints])
        self.speed = np.array([joint.speed for joint in self.joints])
        for joint, (name, multiplier, offset) in zip(tree.joints.values(), leaders, strict=True):
            if joint.mimic and multiplier and joint.low < joint.high:
                index = self.names.index(name)
                low, high = sorted((end - offset) / multiplier for end in (joint.low, joint.high))
                self.low[index], self.high[index] = (
                    max(self.low[index], low),
                    min(self.high[index], high),
                )
                self.speed[index] = min(self.speed[index], joint.speed / abs(multiplier))
        if stuck := next(compress(self.names, self.low >= self.high), None):
            raise InputError(f"joint '{stuck}' has no range; widen it or make it fixed")
        self.slides = np.array([joint.slides for joint in self.joints])

    @classmethod
    def of(
        cls, description: Description, tool: str, point: Pose, shapes: list[Solid], payload: float
    ) -> "Chain":
        """`point` and `shapes` are posed in the frame of the link `tool`."""
        on_path = [link.joint.name for link in description.path(tool) if link.joint]
        commanded = {description.leaders[name].joint for name in on_path}
        if not commanded:
            raise InputError(f"tool: no joint moves '{tool}'; name a link at the end of the arm")
        if name := next(filter(GRIPPER.search, on_path), None):
            raise InputError(
                f"tool: the joint '{name}' looks like a gripper's, which is never planned; "
                "name a link before it, with a tool_offset"
            )
        if len(commanded) > MAX_JOINTS:
            raise InputError(f"tool: more joints move '{tool}' than the limit of {MAX_JOINTS}")
        if not any(description.links[name].shapes for name in moved_by(description, commanded)):
            raise InputError("no moving link has a shape to shield; add <collision> elements")
        idle = {leader.joint for leader in description.leaders.values()} - commanded
        links = {link.name: link for link in frozen(description, idle)}
        shapes = [*links[tool].shapes, *shapes, *_rod(point)]
        links[tool] = replace(links[tool], shapes=tuple(shapes))
        mass = Inertial(payload, Pose(), (payload * 1e-3,) * 3 + (0.0,) * 3) if payload else None
        tip = Link(TOOL, tool, point, shapes=(Solid("sphere", size=(5e-4,)),), inertial=mass)
        swept = frozenset(moved_by(description, idle))
        return cls(Description(description.name, [*links.values(), tip]), tool, swept)

    def with_links(self, links: list[Link]) -> "Chain":
        return Chain(Description(self.tree.name, links), self.tool, self.swept)

    def mounted(self, pose: Pose) -> "Chain":
        """With the root link at `pose` in a new one."""
        root, *others = self.tree.links.values()
        links = [Link(CELL), replace(root, parent=CELL, origin=pose), *others]
        return self.with_links(links)

    def calibrated(self, live: Description, names: dict[str, str]) -> "Chain":
        """Our shapes on the axes and tool of `live`, within the tighter of both limits.

        `names` gives the live name of each link or joint of ours that has another. Axes are
        compared as lines in space at the zero pose, so the links' own frames need not agree.
        """
        root, tool = (names.get(name, name) for name in (self.root, self.tool))
        if tool not in live.links:
            raise InputError(unknown("link", tool, live.links))
        ours, theirs = self.tree.frames({}), live.frames({})
        from_root = ours[self.root] @ np.linalg.inv(theirs.get(root, np.eye(4)))
        carriers = {link.joint.name: link.name for link in live.links.values() if link.joint}
        links = []
        for link in self.tree.links.values():
            if joint := link.joint:
                name = names.get(joint.name, joint.name)
                if name not in carriers:
                    raise InputError(unknown("joint", name, carriers))
                local = np.linalg.inv(ours[link.name]) @ from_root @ theirs[carriers[name]]
                link = replace(link, joint=_on_axis(joint, live.joints[name], local))
            elif link.name == TOOL:
                moved = np.linalg.inv(ours[self.tool]) @ from_root @ theirs[tool]
                link = replace(link, origin=Pose.of(moved @ link.origin.matrix()))
            links.append(link)
        return self.with_links(links)

    def qpos(self, q: np.ndarray) -> np.ndarray:
        qpos: np.ndarray = self.coupling @ q + self.offset
        return qpos

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Uniform poses [count, n] within the limits and within one turn."""
        half = np.where(self.slides, np.inf, np.pi).clip(max=(self.high - self.low) / 2)
        return self.middle + half * rng.uniform(-1, 1, (count, len(self.joints)))

    @property
    def middle(self) -> np.ndarray:
        middle: np.ndarray = np.nan_to_num([self.low, self.high], posinf=0, neginf=0).mean(axis=0)
        return middle


def narrowed(description: Description, limits: dict[str, tuple[float, float]]) -> Description:
    """With these position limits, where they are tighter than its own."""
    if strangers := limits.keys() - set(description.joints):
        raise InputError(unknown("joint", min(strangers), description.joints))
    links = []
    for link in description.links.values():
        if (joint := link.joint) and joint.name in limits:
            if joint.mimic:
                raise InputError(f"joint '{joint.name}' follows '{joint.mimic.joint}'; narrow that")
            low, high = limits[joint.name]
            joint = replace(joint, low=max(joint.low, low), high=min(joint.high, high))
            if joint.low > joint.high:
                raise InputError(f"joint '{joint.name}' has no range; widen it or make it fixed")
        links.append(replace(link, joint=joint))
    return Description(description.name, links)


def find_tool(description: Description, tool: str | None) -> str:
    if tool is not None:
        if tool not in description.links:
            raise InputError(f"tool: {unknown('link', tool, description.links)}")
        return tool
    parents = {link.parent for link in description.links.values()}
    tips = [name for name in moved_by(description, set(description.joints)) if name not in parents]
    choices = [name for name in description.links if name.endswith("tool0")] or tips
    if len(choices) != 1:
        hint = "; a quadruped needs kind: legged" if len(choices) >= 4 else ""
        raise InputError(
            f"tool: name the link that goes to goals, such as: {', '.join(choices)}{hint}"
        )
    return choices[0]


def _rod(point: Pose) -> list[Solid]:
    """Something must hold an offset tool point, even if no shape is attached for it."""
    x, y, z = point.xyz
    if (length := float(np.linalg.norm(point.xyz))) < 1e-3:
        return []
    rpy = (0.0, float(np.arccos(z / length)), float(np.arctan2(y, x)))
    return [Solid("cylinder", Pose((x / 2, y / 2, z / 2), rpy), (0.003, length))]


def _on_axis(ours: Joint, live: Joint, local: np.ndarray) -> Joint:
    """`local` is the pose of the live joint's frame in the frame of ours."""
    if ours.slides != live.slides:
        raise InputError(f"joint '{live.name}' turns in one description and slides in the other")
    axis, point = local[:3, :3] @ live.axis, local[:3, 3]
    return replace(
        ours,
        axis=vector(axis),
        anchor=vector(point - axis * (axis @ point)),
        low=max(ours.low, live.low),
        high=min(ours.high, live.high),
        speed=min(ours.speed, live.speed),
    )
