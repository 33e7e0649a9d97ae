"""The one way from scans and actions to twists, in simulation and on hardware.

Call `see` with each new scan. Once a period, call `look`, and then `drive` or `brake`.
"""

import math
from dataclasses import asdict

import numpy as np
from scipy.spatial import cKDTree

from beag_core.goals import Target
from beag_core.storage import State
from beag_robots.wheeled.control import shield
from beag_robots.wheeled.control.giving_way import share_near_movers, speed_near_corners
from beag_robots.wheeled.control.manoeuvres import KEPT_MARGIN
from beag_robots.wheeled.control.surroundings import NO_POINTS, Surroundings
from beag_robots.wheeled.control.takeover import Takeover, at_rest
from beag_robots.wheeled.poses import Numbers, compose, inverse, placed
from beag_robots.wheeled.scans.sensing import Scan, observe_among
from beag_robots.wheeled.settings import BaseSettings
from beag_robots.wheeled.target import GOAL_RADIUS, BaseTarget

_WAIT_SECONDS = 5.0  # beside a goal, for room to meet it


class Helm:
    def __init__(self, settings: BaseSettings, keepout: cKDTree | None = None) -> None:
        """`keepout` holds points along the edges of forbidden zones, in the map frame."""
        self._settings, self._keepout = settings, keepout
        self._surroundings = Surroundings(settings)
        self.target: BaseTarget | None = None
        self._sent = np.zeros((shield.commands_in_flight(settings), 2))
        self.withheld = 0.0
        """The share of the top speed that the shield took from the last action."""
        self.begin(None)
        self.look(np.zeros(3), np.zeros(2), np.zeros(3))

    @property
    def command(self) -> np.ndarray:
        """The twist last sent."""
        twist: np.ndarray = self._sent[-1]
        return twist

    @property
    def known(self) -> np.ndarray:
        """[P, 2] obstacles close by, seen or remembered, in the odometry's frame."""
        return self._surroundings.points

    @property
    def context(self) -> np.ndarray:
        """The latest scan in the map frame, for the base's foresight."""
        return self._surroundings.context(compose(self._pose, inverse(self._here)))

    @property
    def busy(self) -> bool:
        """It is manoeuvring or giving way, so the route is not at fault if it gets no further."""
        return self._giving_way or bool(self._takeover.legs)

    @property
    def arrived(self) -> bool:
        if self.target is None or not self.target.met_at(self._pose, self.target.tolerance):
            return False
        resting = at_rest(self._twist) and not (self._takeover.legs or self._sent.any())
        return resting or not self.target.docks

    @property
    def thwarted(self) -> str:
        """Why it has given its goal up, if it has."""
        if self._lingered < _WAIT_SECONDS or self.arrived:
            return ""
        return "the base is at the goal, but finds no room to take the pose asked for"

    def begin(self, target: Target | None) -> None:
        """Take a goal, or drop it."""
        if target is not None and not isinstance(target, BaseTarget):
            target = BaseTarget(target.point)
        self.target = target
        self._takeover, self._giving_way = Takeover(self._settings), False
        self._lingered = 0.0  # seconds beside the goal, with no way to dock

    def see(self, scan: Scan, odometry: Numbers, seconds: float) -> None:
        """`odometry` is the base's pose at the time of the scan, in a frame that never jumps."""
        self._surroundings.see(scan, odometry, seconds)

    def forget(self) -> None:
        """The odometry has jumped, so all that was seen is in the wrong place."""
        self._surroundings.forget()
        self._scene = self._surroundings.scene(self._here)
        self.begin(self.target)

    def look(self, pose: Numbers, twist: Numbers, odometry: Numbers) -> np.ndarray:
        """The policy's observation, from the pose in the map and in the odometry's frame."""
        self._pose, self._twist, self._here = (np.array(v, float) for v in (pose, twist, odometry))
        self._map = compose(self._here, inverse(self._pose))
        forbidden = NO_POINTS
        if self._keepout is not None and math.isfinite(sum(self._map)):
            near = self._keepout.query_ball_point(self._pose[:2], self._surroundings.within)
            forbidden = placed(self._map, self._keepout.data[near])
        self._scene = self._surroundings.scene(self._here, forbidden)
        return observe_among(self._scene.points, self._here, pose, twist, self._settings)

    def drive(self, action: Numbers, pace: float = 1.0) -> np.ndarray:
        """The twist to send for the policy's `action`, at that share of the trained speed."""
        settings, takeover, target = self._settings, self._takeover, self.target
        scene, here, twist = self._scene, self._here, self._twist
        if self._surroundings.blind or not math.isfinite(sum(self._map) + sum(twist)):
            return self.brake()
        if target and not takeover.legs and target.met_at(self._pose, target.aimed_within):
            return self.brake()
        if target and target.docks and not takeover.legs:
            yaw = self._pose[2] if target.yaw is None else target.yaw
            takeover.dock(scene, here, twist, compose(self._map, (*target.point, yaw)), target)
        margin = settings.margin * (KEPT_MARGIN if takeover.legs else 1)
        asked = takeover.follow(here, twist, target) if takeover.legs else None
        asked = pace * (shield.allowed(action, settings) if asked is None else np.array(asked))
        wanted = shield.accelerated(self._give_way(asked), self.command, settings)
        safe = shield.shielded(wanted, scene, here, self._sent, twist, settings, margin)
        self.withheld = abs(wanted[0] - safe[0]) / settings.max_speed
        if target and not self._giving_way:
            takeover.note(scene, here, asked, hindered=bool((safe != wanted).any()))
            if takeover.docks:
                self._lingered = 0.0
            elif math.dist(self._pose[:2], target.point) < 2 * GOAL_RADIUS:
                # One that moves may yet get there, or may only be shuffling about.
                stands = at_rest(twist) and (target.docks or not safe.any())  # a crawl is no rest
                self._lingered += settings.period * (1 if stands else pace / 2)
        return self._send(safe)

    def brake(self) -> np.ndarray:
        return self._send(shield.braked(self.command, self._settings))

    def halt(self) -> None:
        """Note that the wheels were told to stop at once."""
        self._send(np.zeros(2))

    def state(self) -> State:
        return {
            "sent": self._sent,
            "target": asdict(self.target) if self.target else None,
            "giving_way": self._giving_way,
            "takeover": self._takeover.state(),
            "surroundings": self._surroundings.state(),
        }

    def restore(self, state: State) -> None:
        """Call `look` next."""
        self.begin(BaseTarget(**state["target"]) if state["target"] else None)
        self._sent, self._giving_way = np.array(state["sent"]), state["giving_way"]
        self._takeover.restore(state["takeover"])
        self._surroundings.restore(state["surroundings"])

    def _give_way(self, twist: np.ndarray) -> np.ndarray:
        """Slowed so that the base stands before anything that moves can reach it."""
        settings, around, share = self._settings, self._surroundings, 1.0
        if not len(around.movers) + len(around.corners):
            self._giving_way = False
            return twist
        to_body, lately = inverse(self._here), np.vstack([self._sent, self._twist])
        corners = placed(to_body, around.corners)
        if len(ahead := corners[corners[:, 0] * np.sign(twist[0]) > 0]):
            limit = speed_near_corners(settings.outside_body(ahead).min(), lately, settings)
            twist = np.array([np.clip(twist[0], -limit, limit), twist[1]])
        if len(around.movers):
            gap = settings.outside_body(placed(to_body, around.movers)).min()
            share = share_near_movers(gap, twist, lately, settings)
        self._giving_way = bool(share < 0.5 and abs(twist[0]) * share < shield.CRAWL / 2)
        return twist * share

    def _send(self, twist: np.ndarray) -> np.ndarray:
        self._sent = np.vstack([self._sent[1:], twist])
        return self.command
