"""A quadruped as it stands: its size, its weight, and the servos that suit them."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from beag_core.errors import InputError
from beag_core.gait import GRAVITY, Gait
from beag_robots.description.meshes import outline
from beag_robots.description.tree import transformed
from beag_robots.legged.framing import describe_frame, in_body_frame
from beag_robots.legged.options import LeggedOptions
from beag_robots.legged.reading import read_robot
from beag_robots.legged.stance import find_stance, reach, solve

TICKS_PER_CYCLE = 12

# In units of the weight, the height h and the time √(h / g), so they suit any size.
_CYCLE = 1.85
_STIFFNESS = 1.8  # per radian
_SERVO_LAG = 0.165  # damping over stiffness
_TOP_SPEED = 0.85
_SWEEP = 0.4  # top speed per joint speed limit, which leaves some for catching a push
_SPARE_SPEED = 1.1  # over what just holds it up
_STRAIGHTEST = 0.76  # of its reach: a leg that is straighter cannot step out to catch a fall


class Quadruped:
    """Arrays over joints are in the description's order, and places are in its root's frame."""

    def __init__(self, options: LeggedOptions, folder: Path) -> None:
        self.tree, given = read_robot(options, folder)
        self.name, self.joints = options.name or self.tree.name, list(self.tree.joints)
        self.mass = sum(link.inertial.mass for link in self.tree.links.values() if link.inertial)
        self.low, self.high, self.effort, self.speed = (
            np.array([getattr(joint, limit) for joint in self.tree.joints.values()])
            for limit in ("low", "high", "effort", "speed")
        )
        angles = given.angles if given else {}
        self.stance = np.clip([angles.get(name, 0.0) for name in self.joints], self.low, self.high)
        root, held = self.tree.root, self._named(self.stance)
        self.tree, self.legs = in_body_frame(self.tree, held, options.forwards, options.up)
        self.facing = describe_frame(self.tree, root)
        self._refuse_massless()
        self.leg_joints = np.array([[*map(self.joints.index, leg.names)] for leg in self.legs])
        self.stance_source = given.source if given else "its legs' reach"
        for leg, joints in zip(self.legs, self.leg_joints, strict=True):
            if not angles.keys() & leg.names:
                self.stance[joints] = find_stance(leg)

        self._frames = self.tree.frames(self._named(self.stance))
        self._refuse_unsteady()
        points = np.vstack([points for _, points in self._shapes()])
        self.floor = float(points[:, 2].min())
        self.height = float(np.mean([leg.hip[2] for leg in self.legs]) - self.floor)
        """h: from the floor to its hips."""
        self.top = float(np.ptp(points[:, 2]))
        self.radius = float(np.linalg.norm(points[:, :2], axis=1).max())
        self.half_width = float(np.abs(points[:, 1]).max())
        self.time = math.sqrt(self.height / GRAVITY)
        self.pace = self.height / self.time
        """√(g h), the speed at which the Froude number is 1."""
        self.period = 0.002 * max(round(_CYCLE * self.time / TICKS_PER_CYCLE / 0.002), 1)
        self.stiffness = _STIFFNESS * self.mass * GRAVITY * self.height
        self.damping = self.stiffness * _SERVO_LAG * self.time
        self.ready = self._ready_posture()
        """The stance, with the feet centred under its weight and the knees bent enough to walk."""
        self._refuse_weak()

    def feet(self, posture: np.ndarray) -> np.ndarray:
        """[4, 3] centres."""
        angles = posture[self.leg_joints]
        return np.array([leg.foot(own) for leg, own in zip(self.legs, angles, strict=True)])

    def gait(self) -> Gait:
        # A knee stays on its own side of straight, even where the description lets it pass.
        low, high = np.maximum(self.low, self.ready - 2.0), np.minimum(self.high, self.ready + 2.0)
        for leg, joints in zip(self.legs, self.leg_joints, strict=True):
            knee, bent = joints[-1], np.tile(self.ready[joints], (200, 1))
            bent[:, -1] += np.linspace(-np.pi, np.pi, len(bent))
            straight = bent[np.linalg.norm(leg.foot(bent) - leg.hip, axis=1).argmax(), -1]
            if straight > self.ready[knee]:
                high[knee] = min(high[knee], max(straight - 0.3, self.ready[knee]))
            else:
                low[knee] = max(low[knee], min(straight + 0.3, self.ready[knee]))
        slowest = float(self.speed[self.leg_joints].min())
        return Gait(
            legs=self.leg_joints.tolist(),
            kinematics=[leg.kinematics.round(9).tolist() for leg in self.legs],
            ready=self.ready.tolist(),
            low=low.tolist(),
            high=high.tolist(),
            height=self.height,
            weight=self.mass * GRAVITY,
            top_speed=min(_TOP_SPEED, _SWEEP * slowest * self.time),
            ticks=TICKS_PER_CYCLE,
            stiffness=self.stiffness,
            damping=self.damping,
        )

    def is_mirrored(self) -> bool:
        """Whether its left is like enough to its right for one policy to serve both."""
        feet = self.feet(self.ready)
        return bool(np.abs(feet[[1, 0, 3, 2]] * [1, -1, 1] - feet).max() < 0.1 * self.height)

    def _named(self, posture: np.ndarray) -> dict[str, float]:
        return dict(zip(self.joints, posture.tolist(), strict=True))

    def _shapes(self) -> Iterator[tuple[str, np.ndarray]]:
        for name, link in self.tree.links.items():
            for shape in link.shapes:
                yield name, transformed(self._frames[name], outline(shape))

    def _centre_of_mass(self) -> np.ndarray:
        moments = [
            link.inertial.mass * transformed(self._frames[name], np.array(link.inertial.pose.xyz))
            for name, link in self.tree.links.items()
            if link.inertial
        ]
        centre: np.ndarray = np.sum(moments, axis=0) / self.mass
        return centre

    def _ready_posture(self) -> np.ndarray:
        feet, ready = self.feet(self.stance), self.stance.copy()
        feet[:, :2] += self._centre_of_mass()[:2] - feet[:, :2].mean(axis=0)
        legs = list(zip(self.legs, self.leg_joints, strict=True))
        lowest = max(leg.hip[2] - _STRAIGHTEST * reach(leg, ready[joints]) for leg, joints in legs)
        feet[:, 2] = max(feet[:, 2].mean(), lowest)
        for (leg, joints), foot in zip(legs, feet, strict=True):
            # No step of inverse kinematics bends a knee that is dead straight.
            starts = (ready[joints], find_stance(leg))
            tries = [solve(leg, start, foot) for start in starts]
            misses = [np.linalg.norm(leg.foot(angles) - foot) for angles in tries]
            ready[joints] = tries[int(misses[1] < misses[0] - 0.02 * self.height)]
        return ready

    def _refuse_massless(self) -> None:
        if not self.mass:
            raise InputError("it has no mass; give its links <inertial> elements")
        carried: dict[str, float] = {}
        for name, link in self.tree.links.items():
            jointed = [step.name for step in self.tree.path(name) if step.joint]
            owner = jointed[-1] if jointed else self.tree.root
            carried[owner] = carried.get(owner, 0) + (link.inertial.mass if link.inertial else 0)
        # A link between two joints may be a mere frame, but the body and the shins are solid.
        if not carried[self.tree.root]:
            raise InputError("its body has no mass; give it an <inertial> element")
        for name in (leg.shin[0] for leg in self.legs):
            if not carried[name]:
                raise InputError(f"link '{name}' has no mass; give it an <inertial> element")

    def _refuse_unsteady(self) -> None:
        feet, length = self.feet(self.stance), np.mean([leg.length for leg in self.legs])
        cannot = f"it cannot stand in the stance from {self.stance_source}"
        remedy = "give another as stance"
        shins = {name for leg in self.legs for name in leg.shin}
        for name, points in self._shapes():
            if name not in shins and points[:, 2].min() < feet[:, 2].max():
                raise InputError(f"{cannot}: '{name}' is as low as its feet; {remedy}")
        if np.ptp(feet[:, 2]) > 0.1 * length:
            raise InputError(f"{cannot}: its feet are not level; {remedy}")
        if (
            max(foot[2] - leg.hip[2] for leg, foot in zip(self.legs, feet, strict=True))
            > -0.2 * length
        ):
            raise InputError(f"{cannot}: its feet are not below its hips; {remedy}")
        try:
            outside = (ConvexHull(feet[:, :2]).equations @ [*self._centre_of_mass()[:2], 1]).max()
        except QhullError:
            outside = 0
        if outside >= 0:
            raise InputError(f"{cannot}: its centre of mass is not between its feet; {remedy}")

    def _refuse_weak(self) -> None:
        for leg, joints in zip(self.legs, self.leg_joints, strict=True):
            needed = np.abs(leg.jacobian(self.ready[joints])[2]) * self.mass * GRAVITY / 2
            worst = int((needed / self.effort[joints]).argmax())
            if needed[worst] > self.effort[joints[worst]]:
                raise InputError(
                    f"it cannot stand on two legs, as a trot needs: '{leg.names[worst]}' would "
                    f"take {needed[worst]:.3g} N·m, and its limit is {self.effort[joints[worst]]:g}"
                )
            # A motor's torque falls to nothing at its speed limit, by the servo's damping.
            speeds = _SPARE_SPEED * needed / self.damping
            worst = int((speeds / self.speed[joints]).argmax())
            if speeds[worst] > self.speed[joints[worst]]:
                raise InputError(
                    f"it is too slow to trot: '{leg.names[worst]}' needs a speed limit of "
                    f"{speeds[worst]:.2g} rad/s, and has {self.speed[joints[worst]]:g}"
                )
