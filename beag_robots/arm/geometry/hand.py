"""Which links are an arm's hand, and how its fingers move."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from beag_core.errors import InputError, unknown
from beag_robots.arm.geometry.chain import HELD, TOOL, Chain
from beag_robots.arm.geometry.travel import moved_by
from beag_robots.description.meshes import outline
from beag_robots.description.tree import Description, Pose, Solid, transformed


class Stroke(NamedTuple):
    joint: str
    open: float
    closed: float


def hand_links(chain: Chain) -> set[str]:
    """The tool's link, the link that the fingers are on, and all that these carry but parts."""
    links = chain.tree.links
    wrist = next(link.name for link in chain.tree.path(chain.tool)[::-1] if link.joint)
    carried = [name for name in links if wrist in (link.name for link in chain.tree.path(name))]
    hand = {chain.tool} | {str(links[name].parent) for name in carried if name in chain.swept}
    for name in carried:  # parents come first
        if links[name].parent in hand and not name.startswith(HELD):
            hand.add(name)
    return hand


class Fingers:
    """`tree` is the description that `chain` was made from, in which the fingers still move."""

    def __init__(self, tree: Description, chain: Chain) -> None:
        self._tree, self._chain = tree, chain
        joints = (tree.links[name].joint for name in hand_links(chain) & chain.swept)
        self._leaders = {tree.leaders[joint.name].joint for joint in joints if joint}

    def stroke(self, joint: str | None = None) -> Stroke | None:
        """Of `joint`, or of the only one that moves fingers. It is closed at the end of its range
        that brings them nearer to the tool's axis."""
        if joint is not None and joint not in self._leaders:
            problem = unknown("finger joint", joint, self._leaders)
            raise InputError(f"profile: gripper_joint: {problem}")
        if joint is None and len(self._leaders) != 1:
            return None
        found = self._tree.joints[joint or min(self._leaders)]
        to_point = np.linalg.inv(self._chain.tree.links[TOOL].origin.matrix())

        def spread(position: float) -> float:
            centres = [outline(shape).mean(axis=0) for shape in self._at(found.name, position)]
            return sum(math.hypot(*transformed(to_point, centre)[:2]) for centre in centres)

        if not found.low < found.high < math.inf:
            return None
        closed, opened = sorted((found.low, found.high), key=spread)
        return Stroke(found.name, opened, closed)

    def opened(self) -> list[Solid]:
        """Their shapes when wide open, in the tool link's frame."""
        strokes = filter(None, map(self.stroke, sorted(self._leaders)))
        return [shape for stroke in strokes for shape in self._at(stroke.joint, stroke.open)]

    def _at(self, joint: str, position: float) -> list[Solid]:
        frames = self._tree.frames({joint: position})
        to_tool = np.linalg.inv(frames[self._chain.tool])
        return [
            replace(shape, pose=Pose.of(to_tool @ frames[name] @ shape.pose.matrix()))
            for name in moved_by(self._tree, {joint})
            for shape in self._tree.links[name].shapes
        ]
