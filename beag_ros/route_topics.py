"""What a guide shows of robot 0: its waypoint, plan, failures and grid."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path

from beag_core.parts import Guide
from beag_core.places import Places
from beag_core.tick import Guidance, Progress, Tick
from beag_ros import topics
from beag_ros.messages import path_message, pose_message, status_message
from beag_ros.node import BeagNode, Snapshots


class RouteTopics:
    def __init__(self, node: BeagNode, guide: Guide, frame: str, places: Places) -> None:
        self._node, self._guide, self._frame, self._places = node, guide, frame, places
        self._waypoints = node.create_publisher(PoseStamped, topics.WAYPOINT, topics.LATCHED)
        self._plans = node.create_publisher(Path, topics.PLAN, topics.LATCHED)
        self._failures = node.create_publisher(
            DiagnosticArray, topics.FAILURES, topics.LATCHED_HISTORY
        )
        self._failures.publish(DiagnosticArray(header=node.header(frame)))
        self._snapshots = Snapshots(node, topics.GRID_SNAPSHOT)

    @property
    def heard(self) -> bool:
        return any(each.get_subscription_count() for each in (self._waypoints, self._plans))

    def route(self, tick: Tick, guidance: Guidance) -> None:
        header, waypoint = self._node.header(self._frame), guidance.waypoint[0]
        plan, places, position = self._guide.plan(), self._places, tick.position[0]
        ahead = places.way(position, waypoint[None] if plan is None else plan)
        moving = guidance.progress[0] != Progress.IDLE
        self._waypoints.publish(pose_message(header, places.points(waypoint)))
        self._plans.publish(
            path_message(header, [places.points(position), *ahead] if moving else [])
        )

    def failures(self) -> None:
        if failures := self._guide.take_failures():
            statuses = [
                status_message("waypoint", failure["cause"], failure, DiagnosticStatus.WARN)
                for failure in failures
            ]
            header = self._node.header(self._frame)
            self._failures.publish(DiagnosticArray(header=header, status=statuses))

    def grid(self) -> None:
        self._snapshots.offer(lambda: self._places.graph(self._guide.snapshot()))
