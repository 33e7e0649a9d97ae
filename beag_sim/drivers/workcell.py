"""The simulated arm's real fingers, and the things that really stand in its cell.

It knows nothing of what beag allows or attaches. Fingers push a part until they hold it between
them, and then it moves with the hand. Nothing falls: a part stays where it is let go.
"""

from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from beag_robots.arm.geometry.cell import TABLE, read_cell
from beag_robots.arm.geometry.chain import TOOL, Chain
from beag_robots.arm.geometry.hand import Stroke, hand_links
from beag_robots.arm.geometry.holding import geoms_of, geoms_on
from beag_robots.arm.geometry.model import Blueprint
from beag_robots.arm.scene import Scene, adding, named, without
from beag_robots.description.bodies import body_name
from beag_robots.description.tree import Description, Link
from beag_robots.task import World
from beag_sim.robots.arm import Arm

_STROKE_SECONDS = 0.6
_SET_DOWN_DEPTH, _SET_DOWN_SPEED = 0.002, 0.1  # metres and m/s; any more is a contact


class Things:
    """The true shapes in a world, as a model that only measures. Slow to make."""

    def __init__(self, arm: Arm, world: World) -> None:
        rig, links = arm.rig, dict(arm.description.links)
        attached = [s for part in read_cell(arm.options.attached, "").values() for s in part]
        tool = links[rig.chain.tool]
        links[tool.name] = replace(tool, shapes=(*tool.shapes, *attached))
        tree = Description("things", [*links.values(), Link(TOOL, tool.name)])
        self.chain = Chain(tree, tool.name, frozenset())
        if arm.options.mount:
            self.chain = self.chain.mounted(rig.chain.tree.links[rig.chain.root].origin)
        self.world, self.model = world, Blueprint(self.chain, read_cell(world, "")).compile()
        self.data = mujoco.MjData(self.model)
        mujoco.mj_kinematics(self.model, self.data)
        self.rests = self.data.geom_xpos.copy(), self.data.geom_xmat.reshape(-1, 3, 3).copy()
        self.tool = self.model.body(body_name(tool.name)).id
        self.parts = {name: np.flatnonzero(geoms_of(self.model, name)) for name in named(world)}
        turning = {link for link in links if any(step.joint for step in tree.path(link))}
        self.moving = np.flatnonzero(geoms_on(self.model, turning))
        self.hand = np.flatnonzero(geoms_on(self.model, hand_links(rig.chain)))
        self.fixed = np.flatnonzero(self.model.geom_bodyid == 0)
        self.obstacles = np.setdiff1d(self.fixed, np.flatnonzero(geoms_of(self.model, TABLE)))

    def pose(self, joints: dict[str, float]) -> np.ndarray:
        """Returns the tool link's [4, 4] pose."""
        self.data.qpos = self.chain.qpos(np.array([joints.get(j, 0) for j in self.chain.names]))
        mujoco.mj_kinematics(self.model, self.data)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = (
            self.data.xmat[self.tool].reshape(3, 3),
            self.data.xpos[self.tool],
        )
        return pose

    def shift(self, name: str, motion: np.ndarray) -> None:
        """Put a part `motion` [4, 4] away from where the world has it."""
        geoms, (positions, turns) = self.parts[name], self.rests
        self.data.geom_xpos[geoms] = positions[geoms] @ motion[:3, :3].T + motion[:3, 3]
        self.data.geom_xmat[geoms] = (motion[:3, :3] @ turns[geoms]).reshape(-1, 9)

    def overlaps(self, these: np.ndarray, those: np.ndarray) -> list[np.ndarray]:
        """For each pair that overlaps, the shift [3] of the second that would part them."""
        model, data, found, segment = self.model, self.data, [], np.empty(6)
        radii = np.where(model.geom_rbound > 0, model.geom_rbound, np.inf)
        apart = np.linalg.norm(data.geom_xpos[these, None] - data.geom_xpos[those], axis=2)
        for one, other in zip(*np.nonzero(apart < radii[these, None] + radii[those]), strict=True):
            if mujoco.mj_geomDistance(model, data, these[one], those[other], 1e-3, segment) < 0:
                found.append(segment[:3] - segment[3:])
        return found


class Workcell:
    def __init__(self, arm: Arm, stroke: Stroke | None) -> None:
        self._arm, self.stroke, self.told = arm, stroke, arm.scene
        self._world = arm.task.world
        self.things = Things(arm, self._world) if stroke else None
        """None for as long as the plant's own model is the whole truth."""
        self.position = self._target = (stroke.open + stroke.closed) / 2 if stroke else 0.0
        """Of the gripper's joint."""
        self.carried = 0
        self._shifts: dict[str, np.ndarray] = {}  # of each part that has been moved
        self._grips: dict[str, np.ndarray] = {}  # that shift in the tool's frame, while it is held
        self._tool = np.eye(4)

    def prepare(self, scene: Scene) -> tuple[Things, Scene, set[str]]:
        """For `enter`. Whatever beag is told of is really put there, but where it only believes a
        part to be, having carried it, counts for nothing. Slow, and safe on another thread."""
        world, before, ours = scene.world, self.told, named(self._world)
        kept = {
            name
            for name, shape in (named(scene.world) | named(scene.held)).items()
            if scene.holds(name) or before.holds(name) or named(before.world).get(name) == shape
        } & ours.keys()
        for name in kept:
            world = adding(without(world, name), ours[name])
        self.told, self._world = scene, world
        return Things(self._arm, world), scene, kept

    def enter(self, things: Things, scene: Scene, kept: set[str]) -> None:
        self.things = things
        self._shifts = {name: shift for name, shift in self._shifts.items() if name in kept}
        self._grips = {name: grip for name, grip in self._grips.items() if name in kept}
        if self.stroke is None:  # somebody else's gripper, which is taken at its word
            for name in self._grips.keys() - named(scene.held).keys():
                self._let_go(name)
            for name in named(scene.held).keys() & things.parts.keys() - self._grips.keys():
                self._grip(name)

    def command(self, position: float) -> None:
        assert self.stroke
        low, high = sorted((self.stroke.open, self.stroke.closed))
        self._target = min(max(position, low), high)

    def drop(self) -> None:
        """Whatever is in the hand slips out, and is gone."""
        for name in list(self._grips):
            del self._grips[name]
            self._shifts[name] = np.eye(4) + np.eye(4, k=3) * 100

    def step(self, q: np.ndarray, seconds: float) -> bool:
        """The arm is at `q`. Returns whether anything touches that should not."""
        before, closing = self.position, self._move_fingers(seconds)
        if (things := self.things) is None:
            return False
        joints = dict(zip(self._arm.joints, q, strict=True))
        tool = things.pose(joints | ({self.stroke.joint: self.position} if self.stroke else {}))
        speed, self._tool = np.linalg.norm((tool - self._tool)[:3, 3]) / seconds, tool
        self._shifts |= {name: tool @ grip for name, grip in self._grips.items()}
        for name, shift in self._shifts.items():
            things.shift(name, shift)
        if closing:
            self._squeeze(things)
        held = [geom for name in self._grips for geom in things.parts[name]]
        others, arm = np.setdiff1d(things.obstacles, held), np.setdiff1d(things.moving, things.hand)
        if things.overlaps(arm, things.obstacles):
            return True
        if self.position != before:  # moving fingers are meant to push on parts
            others = np.setdiff1d(others, [geom for part in things.parts.values() for geom in part])
        # A hand that stands may rest on something, as a suction cup does.
        depths = [np.linalg.norm(way) for way in things.overlaps(things.hand, others)]
        if max(depths, default=-1) >= _SET_DOWN_DEPTH * (speed < _SET_DOWN_SPEED / 10):
            return True
        ways = things.overlaps(np.array(held, int), np.setdiff1d(things.fixed, held))
        depth = max((np.linalg.norm(way) for way in ways), default=-1)
        return bool(depth >= (_SET_DOWN_DEPTH if speed < _SET_DOWN_SPEED else 0))

    def figures(self) -> dict[str, Any]:
        shapes = named(self.things.world) if self.things else {}
        moved = {
            name: (shift @ [*shapes[name].center, 1])[:3] for name, shift in self._shifts.items()
        }
        parts = {name: centre.round(4).tolist() for name, centre in moved.items()}
        return {"carried": self.carried, "holding": sorted(self._grips), "parts": parts}

    def _move_fingers(self, seconds: float) -> bool:
        """Returns whether they closed further."""
        if self.stroke is None:
            return False
        travel = self.stroke.closed - self.stroke.open
        most = abs(travel) * seconds / _STROKE_SECONDS
        step = float(np.clip(self._target - self.position, -most, most))
        if step * travel > 0 and self._grips:
            return False
        if step * travel < 0:
            for name in list(self._grips):
                self._let_go(name)
        self.position += step
        return step * travel > 0

    def _squeeze(self, things: Things) -> None:
        for name, geoms in things.parts.items():
            pushes = things.overlaps(things.hand, geoms)
            if any(one @ other < 0 for one in pushes for other in pushes):
                self._grip(name)
            elif pushes:
                shift = self._shifts.setdefault(name, np.eye(4))
                shift[:3, 3] += max(pushes, key=np.linalg.norm)

    def _grip(self, name: str) -> None:
        self._grips[name] = np.linalg.inv(self._tool) @ self._shifts.get(name, np.eye(4))

    def _let_go(self, name: str) -> None:
        del self._grips[name]
        self.carried += 1
