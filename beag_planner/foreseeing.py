"""Following with foresight: planning over ticks, watching the way, and waiting for it to clear."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from beag_core.tick import Progress
from beag_planner.follower import Failure, Follower
from beag_planner.journey import Journey
from beag_planner.outlook import Outlook
from beag_planner.scout import Legs, Scout
from beag_planner.shortening import polished
from beag_planner.way import ahead_of, lead, lengths_of, open_length, up_to

_TURNED_ENDS = 2
_MORE_PASSES = 2
_RETRY_SECONDS = 0.5
_HEADWAY = 0.3  # of the goal's radius: less than this is not getting closer
_STANDOFF = 2  # waypoint radii that a waiting robot leaves before what is in its way
_DEARER = 0.5  # intervals that the way may come to cost more, before a better one is sought


@dataclass
class _Planning:
    journey: Journey
    steps: Iterator[bool | None]  # True where the step should end early


class ForeseeingFollower(Follower):
    """Its journeys have a `way` of points in place of a `route` of nodes."""

    outlook: Outlook

    def looking(self, outlook: Outlook) -> "ForeseeingFollower":
        self.outlook = outlook
        self._planning: dict[int, _Planning] = {}
        return self

    def replan(self, journey: Journey, position: list[float], via_anchor: bool = False) -> None:
        if journey.progress == Progress.IDLE:
            self.outlook.begin(journey.robot)
            journey.waypoint = position
        if journey.progress not in (Progress.UNREACHABLE, Progress.WAITING):
            journey.progress = Progress.PLANNING
        journey.way, journey.planned_at = [], self.clock
        steps = self._plan(journey, self.outlook.scout(journey.robot), np.array(position))
        self._planning[journey.robot] = _Planning(journey, steps)

    def follow(self, journey: Journey, position: list[float], halted: bool) -> None:
        scout = self.outlook.scout(journey.robot)
        # A joint that turns without end may be measured on any turn.
        place = journey.waypoint + self._space.difference(journey.waypoint, position)
        limit = scout.pricer.work + (math.inf if self._exploring else self._settings.step_work)
        if journey.progress == Progress.ARRIVED:
            if math.dist(place, journey.waypoint) <= 2 * max(
                self._goal_radius, self._settings.waypoint_radius
            ):
                return
            self.replan(journey, place.tolist())
        if journey.way:
            self._work(journey, scout, limit)
        if journey.way:
            self._lead(journey, scout, place, halted)
        elif self._should_retry(journey):
            self.replan(journey, place.tolist())
        had_way = bool(journey.way)
        if journey.progress != Progress.ARRIVED:
            self._work(journey, scout, limit)
        if journey.way and not had_way:
            self._set_off(journey, place)
        holds = not journey.way and journey.progress != Progress.ARRIVED
        if holds and math.dist(place, journey.waypoint) > self._goal_radius:
            journey.waypoint = place.tolist()  # it follows a robot that is braking, then stays put

    def _work(self, journey: Journey, scout: Scout, limit: float) -> None:
        planning = self._planning.get(journey.robot)
        if planning is None or planning.journey is not journey or scout.pricer.work >= limit:
            return
        for enough in planning.steps:
            if scout.pricer.work >= limit or enough:
                return
        del self._planning[journey.robot]

    def _plan(self, journey: Journey, scout: Scout, position: np.ndarray) -> Iterator[bool | None]:
        foresight, robot = self.outlook.foresight, journey.robot
        ends = foresight.ends(robot, np.array(journey.goal))
        journey.changed, journey.prescribed = False, ends is None
        if ends is None:
            self._take(journey, self._nearest_turn(position, np.array([position, journey.goal])))
            return
        ends = self._nearest_turn(position, ends)
        way = yield from self._find(journey, scout, position, ends)
        if way is None:
            if journey.blocked_at is None and foresight.is_busy(robot):
                journey.blocked_at = self.clock
            journey.progress = Progress.WAITING if self._waits(journey) else Progress.UNREACHABLE
            return
        # The robot sets off at once, and has hardly moved by the time the way is smooth. One that
        # is held, perhaps only to show its route, gains nothing by a rough one.
        if early := not self._exploring and not self._halted(journey):
            self._take(journey, way)
            yield True
        smooth = (yield from polished(scout.pricer, way)) if scout.cuts_corners else way
        scout.keep(smooth)
        if not early:
            self._take(journey, smooth)
            journey.changed = True
            return
        self._change_over(journey, way, smooth)
        # One pass leaves slack in a grown route, and there is time for more on the way.
        for _ in range(0 if len(self._grid) else _MORE_PASSES):
            yield True
            if len(journey.way) <= 2 or journey.blocked_at is not None:
                return
            way = np.array(journey.way)
            self._change_over(journey, way, (yield from polished(scout.pricer, way)))

    def _change_over(self, journey: Journey, way: np.ndarray, smooth: np.ndarray) -> None:
        """From `way`, some of which the robot has gone by now, to the same place on `smooth`."""
        if journey.way and journey.blocked_at is None:
            gone = float(lengths_of(way).sum() - lengths_of(np.array(journey.way)).sum())
            self._take(
                journey, ahead_of(smooth, np.array(journey.way[0]), gone + self._goal_radius)
            )
        journey.changed = True

    def _find(self, journey: Journey, scout: Scout, position: np.ndarray, ends: np.ndarray) -> Legs:
        """A route, or None once second thoughts have found none either."""
        foresight, robot = self.outlook.foresight, journey.robot
        box = np.array([self._grid.low, self._grid.high])
        for joint in getattr(self._space, "continuous", ()):
            # A joint without end may also go the long way round, from whichever turn it is on.
            box[:, joint] = position[joint] - math.tau, position[joint] + math.tau
            others = ends[:_TURNED_ENDS].copy()
            others[:, joint] -= math.tau * np.copysign(1, others[:, joint] - position[joint])
            ends = np.concatenate([ends, others])
        if self._exploring:  # a checkpoint holds no search, and a resumed training must not differ
            scout.forget_costs()
        way = yield from scout.route(position, ends, box)
        if way is None and scout.has_doubts:  # the scene changed while it searched
            way = yield from scout.route(position, ends, box)
        if way is None and foresight.reconsider(robot):
            self.outlook.doubt_all(robot)
            way = yield from scout.route(position, ends, box)
        return way

    def _give_up_if_last(self, journey: Journey, scout: Scout, place: np.ndarray) -> Iterator[None]:
        """Waiting puts off a detour. Where there is none, the robot should hear so at once."""
        ends = self.outlook.foresight.ends(journey.robot, np.array(journey.goal))
        if ends is not None:
            way = yield from self._find(journey, scout, place, self._nearest_turn(place, ends))
            if way is None and journey.blocked_at is not None:
                journey.progress, journey.way, journey.blocked_at = Progress.UNREACHABLE, [], None

    def _nearest_turn(self, position: np.ndarray, points: np.ndarray) -> np.ndarray:
        turns = self._space.difference(position, points) - (points - position)
        turned: np.ndarray = points + turns
        return turned

    def _take(self, journey: Journey, way: np.ndarray) -> None:
        journey.progress, journey.way = Progress.MOVING, way.tolist()
        journey.closest = float(lengths_of(way).sum())
        journey.tightness, journey.blocked_at = -1, None

    def _waits(self, journey: Journey) -> bool:
        if journey.blocked_at is None:
            return False
        waited = (self.clock - journey.blocked_at) * self.outlook.foresight.period
        return waited < self._settings.wait_seconds

    def _should_retry(self, journey: Journey) -> bool:
        planning = self._planning.get(journey.robot)
        if planning and planning.journey is journey:
            return False
        if journey.progress == Progress.WAITING and not self._waits(journey):
            return True
        rested = (self.clock - journey.planned_at) * self.outlook.foresight.period
        return journey.progress == Progress.PLANNING or (
            journey.changed and rested >= _RETRY_SECONDS
        )

    def _set_off(self, journey: Journey, place: np.ndarray) -> None:
        """Along the first leg, which has just been passed."""
        span = math.inf if journey.prescribed else self._settings.lookahead
        journey.waypoint = up_to(np.array(journey.way[:2]), span)[-1].tolist()
        if self._space.reached(place, journey.way[-1]):
            self._end(journey)

    def _halted(self, journey: Journey) -> bool:
        return bool(self.tick.paused[journey.robot] or self.tick.disabled[journey.robot])

    def _end(self, journey: Journey) -> None:
        journey.progress, journey.way, journey.waypoint = Progress.ARRIVED, [], journey.way[-1]

    def _lead(self, journey: Journey, scout: Scout, place: np.ndarray, halted: bool) -> None:
        way, settings, pricer = np.array(journey.way), self._settings, scout.pricer
        if self._space.reached(place, way[-1]):
            self._end(journey)
            return
        if journey.prescribed:
            journey.waypoint = journey.way[-1]
            return
        way = ahead_of(way, place, settings.lookahead)
        journey.way = way.tolist()
        span = self._watch(journey, scout, way, place)
        if span is not None and span <= self._goal_radius:
            journey.progress, journey.waypoint = Progress.WAITING, place.tolist()
            return
        journey.progress = Progress.MOVING
        span = span if span is None or scout.cuts_corners else min(span, settings.interval)
        corners = (self._goal_radius, settings.stop_cost)
        if span is None or (waypoint := lead(pricer, way, place, span, *corners)) is None:
            self.replan(journey, place.tolist())
            return
        journey.waypoint = waypoint.tolist()
        left = float(lengths_of(way).sum()) + math.dist(place, way[0])
        journey.steps_since_closer += self.pace
        if (
            halted
            or journey.blocked_at is not None
            or left < journey.closest - _HEADWAY * self._goal_radius
        ):
            journey.closest, journey.steps_since_closer = left, 0
        journey.steps = journey.steps_since_closer  # a sliding waypoint is never reached
        if cause := self._rules.failure(journey):
            self._snag(journey, place, waypoint, cause)

    def _watch(
        self, journey: Journey, scout: Scout, way: np.ndarray, place: np.ndarray
    ) -> float | None:
        """How far along its way the robot may be led, or None if it needs another."""
        settings, pricer = self._settings, scout.pricer
        if not journey.changed and journey.blocked_at is None:
            return settings.lookahead
        journey.changed = False
        prices = pricer.way_prices(way)
        if np.isfinite(prices).all():
            tightness, before = float((prices - lengths_of(way)).sum()), journey.tightness
            if before >= 0 and tightness > before + _DEARER * settings.interval:
                return None
            journey.blocked_at = None
            journey.tightness = max(tightness if before < 0 else min(tightness, before), 0)
            return settings.lookahead
        shut = np.isinf(prices)
        legs = (journey.robot, way[:-1][shut], way[1:][shut])
        if not pricer.foresight.may_clear(*legs):
            return None
        if journey.blocked_at is None:
            journey.blocked_at = self.clock
            if not pricer.foresight.may_clear(*legs, moved=True):
                steps = self._give_up_if_last(journey, scout, place)
                self._planning[journey.robot] = _Planning(journey, steps)
        if not self._waits(journey):
            journey.progress = Progress.PLANNING
            return None
        room = open_length(pricer, way, int(shut.argmax()), settings.waypoint_radius / 2)
        return min(settings.lookahead, room - _STANDOFF * settings.waypoint_radius)

    def _snag(self, journey: Journey, place: np.ndarray, waypoint: np.ndarray, cause: str) -> None:
        """Something that foresight misses lies just ahead. In training it is the policy's fault."""
        centre = up_to(np.array([place, waypoint]), self._settings.waypoint_radius)[-1]
        count = self.outlook.fail(journey.robot, centre, self._learning and not self._exploring)
        self.failures.append(Failure(journey.robot, journey.waypoint, cause, count))
        self.failure_count += 1
        journey.steps = journey.steps_since_closer = 0
        self.replan(journey, place.tolist())
