"""The goal owner on ROS: goals and cancels in, `status` and each client's outcome out."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from pydantic import Field, ValidationError
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from beag_core.errors import InputError
from beag_core.goal_owner import BY_ITS_CLIENT, LEASE_SECONDS, Errand, GoalOwner
from beag_core.goals import Goal, Target
from beag_core.settings import Settings, validate
from beag_ros import topics
from beag_ros.messages import goal_status_message, read_point
from beag_ros.node import BeagNode, Every
from beag_ros.taps import Taps

_STATUS_SECONDS = 0.2
_POLL_SECONDS = 0.02
_LONGEST_GAP_SECONDS = 0.25  # between two polls; in a longer one we were silent, not the clients
_LONGEST_REQUEST = 20_000  # characters

PoseGoal = Callable[[list[float], list[float]], dict[str, Any]]
"""The keys of the `Goal` that a position and an x, y, z, w quaternion stand for."""


class Request(Settings):
    """As JSON in a String on `goal_requests`. One topic keeps a client's requests in order."""

    do: Literal["go", "renew", "release", "cancel"]
    key: str = Field("", max_length=100)
    goal: Any = None
    lease: float = Field(LEASE_SECONDS, ge=LEASE_SECONDS, le=topics.LONGEST_LEASE)


class GoalServer:
    """Call `poll` often, and before acting on anything that should come after the goals sent.

    `judge` runs on a thread of its own, and raises GoalRefusedError. A bridge that has threads
    gives `turn`, which is entered round the `cancel` service.
    """

    def __init__(
        self,
        node: BeagNode,
        owner: GoalOwner,
        judge: Callable[[Goal], Target],
        pose_goal: PoseGoal = lambda position, _: {"position": position},
        turn: Callable[[], AbstractContextManager[Any]] = nullcontext,
    ) -> None:
        self._node, self.owner, self._judge, self.pose_goal = node, owner, judge, pose_goal
        self._turn, self._worker = turn, ThreadPoolExecutor(1)
        self._verdict: tuple[Errand, Future[Target]] | None = None
        self._told: Any = None
        self._listened, self._polled_at = 0.0, time.monotonic()  # leases run on the first
        self.followers: list[Callable[[], None]] = []
        """Clients in this process. Each is called whenever a goal may have ended, before any
        other client is heard."""
        self._due = Every(_STATUS_SECONDS)
        self._statuses = node.create_publisher(DiagnosticStatus, topics.STATUS, topics.LATCHED)
        self._events = node.create_publisher(DiagnosticStatus, topics.GOAL_EVENTS, topics.OUTCOMES)
        self._inputs = Taps(node)
        self._inputs.listen(PoseStamped, topics.GOAL, topics.EVENTS, self._on_pose)
        self._inputs.listen(JointState, topics.JOINT_GOAL, topics.EVENTS, self._on_joints)
        self._inputs.listen(String, topics.GOAL_REQUESTS, topics.REQUESTS, self._on_request)
        node.create_service(Trigger, topics.CANCEL, self._on_cancel)
        node.on_exit.callback(self._close)

    def poll_on_timer(self) -> None:
        """For a bridge with no loop of its own."""
        self._node.create_wall_timer(_POLL_SECONDS, self.poll)

    def poll(self) -> None:
        before, self._polled_at = self._polled_at, time.monotonic()
        self._listened += min(self._polled_at - before, _LONGEST_GAP_SECONDS)
        self._call_followers()
        self._inputs.dispatch()
        self.owner.expire(self._listened)
        self._take_verdict()
        self.publish()

    def publish(self) -> None:
        """Tell what has changed, and repeat `status` when it is due."""
        self._call_followers()
        owner, log = self.owner, self._node.get_logger()
        news, owner.news = owner.news, []
        for changed in dict.fromkeys(news):
            self._tell(changed)
        state, reason = owner.status()
        errand = owner.latest
        told = (errand.id if errand else 0, state, reason, owner.arming)
        if self._due() or told != self._told:
            values = _values(errand) | {"state": state, "reason": reason}
            robot = {"robot": owner.arming, "robot_reason": owner.why_disarmed}
            self._statuses.publish(goal_status_message(values | robot))
        if told != self._told:
            log.info(
                ": ".join(filter(None, (f"goal {errand.id}" if errand else "", state, reason)))
            )
        self._told = told

    def _call_followers(self) -> None:
        for follow in self.followers:
            follow()

    def _submit(self, keys: Any, key: str = "") -> Errand:
        try:
            errand = self.owner.submit(validate(Goal, keys, ""), key)
        except InputError as error:
            errand = self.owner.submit(None, key)
            self.owner.refuse(errand, str(error))
        return errand

    def _take_verdict(self) -> None:
        owner = self.owner
        if self._verdict and self._verdict[1].done():
            (errand, verdict), self._verdict = self._verdict, None
            owner.decide(errand, verdict.result)
        if not self._verdict and owner.checking and (goal := owner.checking[0].goal):
            self._verdict = (owner.checking[0], self._worker.submit(self._judge, goal))

    def _on_pose(self, message: PoseStamped) -> None:
        turn, position = message.pose.orientation, read_point(message.pose, 3).tolist()
        keys = self.pose_goal(position, [turn.x, turn.y, turn.z, turn.w])
        self._submit(keys | {"frame": message.header.frame_id})

    def _on_joints(self, message: JointState) -> None:
        names, values = list(message.name), list(message.position)
        if len(names) == 1 and not values:
            self._submit({"pose": names[0]})
        elif not names:
            self._submit({"joints": values})
        elif len(set(names)) == len(names) == len(values):
            self._submit({"joints": dict(zip(names, values, strict=True))})
        else:
            self.owner.refuse(self.owner.submit(None), "give each name once, with a position")

    def _on_request(self, message: String) -> None:
        try:
            request = Request.model_validate_json(message.data[:_LONGEST_REQUEST])
        except ValidationError as error:
            problem = f"{topics.GOAL_REQUESTS}: {error.errors()[0]['msg']}"
            self._node.get_logger().error(problem, throttle_duration_sec=1)
            return
        owner, errand = self.owner, self.owner.find(request.key)
        if request.do == "go":  # also under a used key, whose old outcome would be a lie
            errand = self._submit(request.goal, request.key)
        elif errand is None:
            unknown = {"state": "cancelled", "reason": "the launch does not know this goal"}
            self._events.publish(
                goal_status_message(_values(None) | unknown | {"key": request.key, "ended": True})
            )
            return
        elif errand.ended:  # its client missed the news
            self._tell(errand)
        if request.do == "cancel":
            owner.end(errand, "cancelled", BY_ITS_CLIENT)
        elif request.do == "release":
            owner.release(errand)
        elif request.key:
            owner.renew(errand, self._listened, request.lease)

    def _on_cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        with self._turn():
            self.poll()
            errand = [self.owner.moving, *self.owner.checking][-1]
            self.owner.cancel("by the cancel service")
            self.publish()
        response.success = True
        response.message = f"cancelled goal {errand.id}" if errand else "no goal"
        return response

    def _tell(self, errand: Errand) -> None:
        if errand.key:
            own = {"key": errand.key, "ended": errand.ended}
            self._events.publish(goal_status_message(_values(errand) | own))

    def _close(self) -> None:
        self.owner.cancel("the launch is ending")
        self.publish()
        self._worker.shutdown(cancel_futures=True)


def _values(errand: Errand | None) -> dict[str, Any]:
    if errand is None:
        return {"goal_id": 0, "goal": "", "state": "idle", "reason": "", "distance": math.nan}
    asked = errand.goal.position if errand.goal and errand.state == "refused" else None
    return {
        "goal_id": errand.id,
        "goal": errand.target.place if errand.target else asked or "",
        "state": errand.state,
        "reason": errand.reason,
        "distance": errand.distance,
    }
