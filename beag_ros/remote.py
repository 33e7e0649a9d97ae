"""Driving a running launch from Python: enable, send a goal, and wait for how it ends."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from beag_core import SIM_NAMESPACE
from beag_core.errors import BeagError, InputError
from beag_ros import topics
from beag_ros.messages import pose_message, read_values
from beag_ros.topics import ENABLE, STOP

_DISCOVERY_SECONDS = 1.0  # that a second launch gets to show itself
_ASKING_SECONDS = 2.0


class Outcome(NamedTuple):
    """A goal as `status` tells it. Only `arrived` is true."""

    goal_id: int
    state: str
    reason: str
    distance: float  # metres to the goal

    def __bool__(self) -> bool:
        return self.state == "arrived"


class Remote:
    """A client of the launch in `namespace`, to use in a `with` block.

    With none given it is the root's or the rehearsal's, whichever runs. `patience` is how many
    seconds the launch may be silent; whoever started it can say sooner, with `alive`. It has
    a ROS context of its own.
    """

    def __init__(
        self,
        namespace: str | None = None,
        patience: float = 10.0,
        alive: Callable[[], bool] = lambda: True,
    ) -> None:
        self._patience, self._alive, self._context = patience, alive, rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"_beag_remote_{time.monotonic_ns()}",
            context=self._context,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients: dict[str, Any] = {}
        self.status = Outcome(-1, "", "", float("nan"))
        """The latest that was heard."""
        self._heard_at = time.monotonic()
        try:
            self._connect(self._find() if namespace is None else namespace)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def enable(self) -> str:
        """Arm the robot, or raise BeagError with the reason. It moves nothing."""
        return self.call(ENABLE)

    def stop(self) -> str:
        """Hold and disarm."""
        return self.call(STOP)

    def cancel(self) -> str:
        """Drop the goal and stay armed."""
        return self.call(topics.CANCEL)

    def goto(self, *point: float, frame: str = "", timeout: float | None = None) -> Outcome:
        """Go to x, y and, for an arm, z, and block until that ends. No `frame` means the run's.

        A timeout or Ctrl-C cancels the goal.
        """
        goal_id = self.send(point, frame)
        try:
            if (outcome := self.wait(goal_id, timeout)) is not None:
                return outcome
        except KeyboardInterrupt:
            self.cancel()
            raise
        self.cancel()
        return self.status._replace(state="cancelled", reason=f"not there after {timeout:g} s")

    def send(self, point: Sequence[float], frame: str = "") -> int:
        """Send a goal without waiting. Returns the id that it will have."""
        if len(point) not in (2, 3):
            raise InputError("a goal is x and y and, for an arm, z")
        for _ in range(topics.LATCHED_HISTORY.depth):  # catch up with `status`
            self._executor.spin_once(0)
        self._goals.publish(pose_message(Header(frame_id=frame), point))
        return self.status.goal_id + 1

    def wait(self, goal_id: int, timeout: float | None = None) -> Outcome | None:
        """How the goal ended, or None if it is still under way after `timeout` seconds."""

        def ended() -> bool:
            status = self.status
            if time.monotonic() - self._heard_at > self._patience:
                raise BeagError(f"the launch in '{self.namespace or '/'}' has gone silent")
            return status.goal_id + (status.state not in ("idle", "moving")) > goal_id

        self._heard_at = time.monotonic()
        if not self.until(ended, timeout):
            return None
        if self.status.goal_id > goal_id:
            return Outcome(goal_id, "cancelled", "another goal replaced it", float("nan"))
        return self.status

    def call(self, service: str) -> str:
        """Call a Trigger service of the launch. All of them can safely be called twice."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(Trigger, f"{self.namespace}/{service}")
        client, limit = self._clients[service], time.monotonic() + self._patience
        self._require(client.service_is_ready, f"no service {client.srv_name}")
        # A reply is lost if the server has not yet found the client.
        while not self.until(
            (answer := client.call_async(Trigger.Request())).done, _ASKING_SECONDS
        ):
            if time.monotonic() > limit:
                raise BeagError(f"{client.srv_name} does not answer")
        if not answer.result().success:
            raise BeagError(f"{service} refused: {answer.result().message}")
        return str(answer.result().message)

    def until(self, condition: Callable[[], Any], timeout: float | None) -> bool:
        """Take messages until `condition` holds, or for `timeout` seconds."""
        limit = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not condition():
            if (left := limit - time.monotonic()) <= 0:
                return False
            if not self._alive():
                raise BeagError("the launch has ended")
            self._executor.spin_once(min(left, 0.1))
        return True

    def _find(self) -> str:
        def running() -> list[str]:
            places = ("", SIM_NAMESPACE)
            return [at for at in places if self.node.count_publishers(f"{at}/{topics.STATUS}")]

        self._require(running, f"no launch in / or {SIM_NAMESPACE}")
        if self.until(lambda: len(running()) > 1, _DISCOVERY_SECONDS):
            raise InputError(f"launches run in both / and {SIM_NAMESPACE}; give the namespace")
        return next(iter(running()), "")

    def _connect(self, namespace: str) -> None:
        self.namespace = f"/{namespace.strip('/')}".rstrip("/")
        status, goal = (f"{self.namespace}/{topic}" for topic in (topics.STATUS, topics.GOAL))
        self.node.create_subscription(DiagnosticStatus, status, self._on_status, topics.LATCHED)
        self._goals = self.node.create_publisher(PoseStamped, goal, topics.EVENTS)
        self._require(
            lambda: self.status.state and self._goals.get_subscription_count(),
            f"no launch in '{self.namespace or '/'}'",
        )

    def _require(self, condition: Callable[[], Any], missing: str) -> None:
        if not self.until(condition, self._patience):
            raise BeagError(
                f"{missing} after {self._patience:g} s; start one, or give its namespace"
            )

    def _on_status(self, message: DiagnosticStatus) -> None:
        values, self._heard_at = read_values(message), time.monotonic()
        self.status = Outcome(
            int(values["goal_id"]), values["state"], values["reason"], float(values["distance"])
        )
