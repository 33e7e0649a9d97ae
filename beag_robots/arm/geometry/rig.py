"""An arm standing in a cell: its model, limits and clearances, before any goal or home."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from beag_robots.arm.geometry.cell import Cell
from beag_robots.arm.geometry.chain import Chain
from beag_robots.arm.geometry.clearance import Clearance
from beag_robots.arm.geometry.holding import allowing
from beag_robots.arm.geometry.kinematics import Kinematics
from beag_robots.arm.geometry.limits import Limits
from beag_robots.arm.geometry.model import Blueprint, owner
from beag_robots.arm.geometry.pairs import find_pairs
from beag_robots.arm.geometry.servos import most_sag, tune_servos
from beag_robots.arm.options import ArmOptions
from beag_robots.arm.scene import Scene
from beag_robots.description.tree import Pose

if TYPE_CHECKING:
    from beag_robots.arm.geometry.collisions import Collisions
    from beag_robots.arm.geometry.configurations import Configurations

CLEARANCE = 0.015
"""The default, as a share of the reach."""

_ROOMY_SECONDS = 0.055  # of the tool's travel at full speed: with less room, the shield slows it
_HORIZON = 0.12  # of the reach, beyond the margin, within which an obstacle is near


class Rig:
    def __init__(
        self,
        chain: Chain,
        cell: Cell,
        options: ArmOptions,
        axis: np.ndarray | None,
        axis_tolerance: float,
        reach: float | None = None,
        scene: Scene | None = None,
    ) -> None:
        """`axis` [3] is where the tool's z must point. `reach` keeps a trained arm's scale.
        `scene` says what may touch what."""
        self.chain, self.cell, self.axis, self.axis_tolerance = chain, cell, axis, axis_tolerance
        self.limits = Limits.of(chain, options.max_speed, options.max_acceleration)
        blueprint = Blueprint(chain, cell)
        self.model = blueprint.compile()
        self.reach = reach or self._reach()
        """Metres from the first joint's axis to the tool point at full stretch, to 1 cm."""
        self.margin = options.clearance or CLEARANCE * self.reach
        self.pairs = find_pairs(self.model, chain, self.margin, options.ignore_collisions)
        if scene:
            self.pairs = allowing(self.pairs, self.model, chain, scene)
        self.horizon = self.pairs.margin * (1 + _HORIZON * self.reach / self.margin)
        self.model = blueprint.compile(self.pairs.geoms)
        tune_servos(self.model, chain, self.limits.acceleration)

    def kinematics(self) -> Kinematics:
        return Kinematics(self.model, self.chain)

    def clearance(self, horizon: np.ndarray | None = None) -> Clearance:
        return Clearance(
            self.kinematics(), self.pairs, self.horizon if horizon is None else horizon
        )

    @cached_property
    def collisions(self) -> "Collisions":
        from beag_robots.arm.geometry.collisions import Collisions  # compiled, so slow to load

        speed = float((self.limits.speed / self.limits.unit).max())
        return Collisions(self.kinematics(), self.pairs, _ROOMY_SECONDS * speed * self.reach)

    @cached_property
    def configurations(self) -> "Configurations":
        from beag_robots.arm.geometry.configurations import Configurations  # compiled too

        return Configurations(self.chain)

    def pose_problem(self, q: np.ndarray) -> str | None:
        """Why the arm cannot start from `q`: a joint past its limit, or something touching."""
        chain, slack = self.chain, 0.01 * self.limits.unit
        if not (within := (q >= chain.low - slack) & (q <= chain.high + slack)).all():
            joint = within.argmin()
            span = f"{chain.low[joint]:.3f} to {chain.high[joint]:.3f}"
            return f"{chain.names[joint]} is at {q[joint]:.3f}, outside {span}"
        near = self.clearance().near(q)
        if near.distance.min(initial=1) > 1e-3:
            return None
        first, second = self.pairs.geoms[near.pair[near.distance.argmin()]]
        return f"{owner(self.model, second)} touches {owner(self.model, first)}"

    @cached_property
    def tool_cloud(self) -> np.ndarray:
        """Tool points [S, 3] of poses drawn from the whole range, collisions ignored."""
        kinematics = self.kinematics()
        return np.array(
            [kinematics.tool(q) for q in self.chain.sample(np.random.default_rng(0), 2000)]
        )

    @cached_property
    def sag(self) -> np.ndarray:
        return most_sag(self.kinematics())

    @cached_property
    def base(self) -> np.ndarray:
        """The [4, 4] pose of where the arm stands, with z along its first joint if that is a
        turret. The root link may be anywhere, such as on the floor under a bench."""
        tree = self.chain.tree
        first = next(link for link in tree.links.values() if link.joint)
        assert first.joint and first.parent
        frames = tree.frames(dict(zip(self.chain.names, self.chain.middle, strict=True)))
        foot, joint = frames[first.parent], frames[first.name]
        turret = (
            not first.joint.slides and abs(joint[:3, :3] @ first.joint.axis @ foot[:3, 2]) > 0.99
        )
        up = (foot if turret else frames[self.chain.root])[:3, 2]
        height = np.clip((joint - foot)[:3, 3] @ up, 0, 0.5 * self.reach)
        tilt = (0.0, float(np.arccos(np.clip(up[2], -1, 1))), 0.0)
        swing = Pose(rpy=(0.0, 0.0, float(np.arctan2(up[1], up[0])))).matrix()
        base = swing @ Pose(rpy=tilt).matrix() @ swing.T
        base[:3, 3] = joint[:3, 3] - height * up
        return base.round(6)

    def _reach(self) -> float:
        kinematics = self.kinematics()
        kinematics.move(self.chain.middle)
        offsets = self.tool_cloud - kinematics.data.xanchor[0]
        across = np.linalg.norm(np.cross(offsets, kinematics.data.xaxis[0]), axis=1).max()
        return max(round(float(max(across, np.ptp(offsets, axis=0).max() / 2)), 2), 0.05)
