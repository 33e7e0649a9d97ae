"""Nav2's three navigation actions, as clients of the goal owner. They never arm the robot."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.task import Future

from beag_core.errors import InputError
from beag_core.goal_owner import GoalOwner
from beag_core.goals import Goal, GoalRefusedError
from beag_core.settings import validate
from beag_ros import topics
from beag_ros.goals.server import PoseGoal
from beag_ros.messages import read_point
from beag_ros.nav2.dialect import fill_statuses, poses_of
from beag_ros.nav2.feedback import BEAT_SECONDS, Feedback
from beag_ros.nav2.tour import Place, Tour
from beag_ros.node import BeagNode, Every
from beag_ros.taps import Tap

# Each with the error code that Kilted calls UNKNOWN; Jazzy names none for the first two.
_ACTIONS = {
    "navigate_to_pose": (NavigateToPose, 9000),
    "navigate_through_poses": (NavigateThroughPoses, 9100),
    "follow_waypoints": (FollowWaypoints, 600),
}
_MOST_POSES = 1_000
_SAME_GOAL_METRES = 0.5  # between a plan's end and the goal, for it to be that goal's plan
_LEAST_SPEED = 0.01  # m/s, under which no time of arrival is guessed


@dataclass(eq=False)
class _Job:
    name: str
    handle: Any
    poses: list[Any]
    done: Future
    began: float
    tour: Tour | None = None
    metres: float = 0.0
    last_place: np.ndarray | None = None


class Nav2Actions:
    """The node's executor takes requests. `follow` acts on them, where the owner may be touched.

    A goal that cannot be taken is accepted and then aborted, since a rejection carries no reason.
    """

    def __init__(
        self,
        node: BeagNode,
        owner: GoalOwner,
        pose_goal: PoseGoal,
        place: Place,
        pose: Callable[[], PoseStamped | None],
    ) -> None:
        self._node, self._owner = node, owner
        self._pose_goal, self._place, self._pose = pose_goal, place, pose
        self._arrived: deque[_Job] = deque()
        self._jobs: list[_Job] = []
        self._plans, self._plan = Tap(node, Path, topics.PLAN, topics.LATCHED), np.empty((0, 2))
        self._feedback_due = Every(BEAT_SECONDS)
        self._feedback = {name: Feedback(node, kind, name) for name, (kind, _) in _ACTIONS.items()}
        self._waiting: dict[bytes, _Job] = {}
        self._servers = [
            ActionServer(
                node,
                kind,
                name,
                self._await_result,
                callback_group=ReentrantCallbackGroup(),
                handle_accepted_callback=partial(self._on_goal, name),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
            )
            for name, (kind, _) in _ACTIONS.items()
        ]

    def follow(self) -> None:
        tells = bool(self._jobs) and self._feedback_due()
        for job in list(self._jobs):
            assert job.tour
            if job.handle.is_cancel_requested:
                job.tour.cancel()
            elif tells and (reason := self._feedback[job.name].why_deserted()):
                job.tour.cancel(reason)
            job.tour.advance()
            if job.tour.ending:
                self._jobs.remove(job)
                self._conclude(job, job.tour.reason)
            elif tells:
                self._tell(job, job.tour)
        while self._arrived:
            self._begin(self._arrived.popleft())

    def _on_goal(self, name: str, handle: Any) -> None:
        job = _Job(name, handle, poses_of(handle.request), Future(), self._seconds())
        self._waiting[bytes(handle.goal_id.uuid)] = job
        handle.execute()
        self._arrived.append(job)

    async def _await_result(self, handle: Any) -> Any:
        job = self._waiting.pop(bytes(handle.goal_id.uuid))
        result = await job.done
        if job.tour and job.tour.ending == "succeeded":
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    def _begin(self, job: _Job) -> None:
        """All poses are placed now: a frame on the robot would move before its turn came."""
        request, stopping = job.handle.request, job.name == "follow_waypoints"
        first, loops = (request.goal_index, request.number_of_loops) if stopping else (0, 0)
        try:
            if not first < len(job.poses) <= _MOST_POSES:
                raise GoalRefusedError(f"it needs from {first + 1} to {_MOST_POSES:,} poses")
            goals = [self._place(self._goal(pose)) for pose in job.poses]
        except (GoalRefusedError, InputError) as error:
            self._owner.refuse(self._owner.submit(None), str(error))
            self._conclude(job, f"refused: {error}")
            return
        job.tour = Tour(self._owner, goals, "stopping" if stopping else "through", first, loops)
        self._feedback[job.name].begin()
        self._jobs.append(job)

    def _goal(self, message: PoseStamped) -> Goal:
        turn, position = message.pose.orientation, read_point(message.pose, 3).tolist()
        keys = self._pose_goal(position, [turn.x, turn.y, turn.z, turn.w])
        return validate(Goal, keys | {"frame": message.header.frame_id}, "")

    def _conclude(self, job: _Job, reason: str) -> None:
        kind, code = _ACTIONS[job.name]
        result, succeeded = kind.Result(), job.tour and job.tour.ending == "succeeded"
        result.error_code = 0 if succeeded or job.handle.is_cancel_requested else code
        if hasattr(result, "error_msg"):  # the first releases of Jazzy lack it
            result.error_msg = reason
        fill_statuses(result, job.poses, job.tour, code)
        job.done.set_result(result)
        if executor := self._node.executor:
            executor.wake()

    def _tell(self, job: _Job, tour: Tour) -> None:
        kind, code = _ACTIONS[job.name]
        feedback = kind.Feedback()
        if job.name == "follow_waypoints":
            feedback.current_waypoint = tour.index
        elif (pose := self._pose()) is None or tour.leg.target is None:
            return
        else:
            place, seconds = read_point(pose.pose, 2), max(self._seconds() - job.began, 0.0)
            job.metres += 0.0 if job.last_place is None else math.dist(place, job.last_place)
            job.last_place, left = place, self._metres_left(place, tour)
            speed = job.metres / seconds if seconds else 0.0
            feedback.current_pose, feedback.distance_remaining = pose, left
            feedback.navigation_time = Duration(seconds=seconds).to_msg()
            if speed > _LEAST_SPEED:
                feedback.estimated_time_remaining = Duration(seconds=left / speed).to_msg()
            if job.name == "navigate_through_poses":
                feedback.number_of_poses_remaining = len(tour.goals) - tour.index
                fill_statuses(feedback, job.poses, tour, code)
        self._feedback[job.name].publish(job.handle.goal_id, feedback)

    def _metres_left(self, place: np.ndarray, tour: Tour) -> float:
        """Along the plan to the present goal, and then straight from goal to goal."""
        if plan := self._plans.take():
            self._plan = np.reshape([read_point(each.pose, 2) for each in plan.poses], (-1, 2))
        goals = [(goal.position or [])[:2] for goal in tour.goals[tour.index :]]
        is_ours = len(self._plan) and math.dist(self._plan[-1], goals[0]) < _SAME_GOAL_METRES
        way = np.array([place, *(self._plan[1:] if is_ours else []), *goals])
        return float(np.linalg.norm(np.diff(way, axis=0), axis=1).sum())

    def _seconds(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)
