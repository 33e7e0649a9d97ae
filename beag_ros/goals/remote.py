"""Driving a running launch from Python: enable, send a goal, and wait for how it ends."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from beag_core import SIM_NAMESPACE
from beag_core.claims import is_claimed
from beag_core.errors import BeagError, InputError, unknown
from beag_core.goal_owner import BY_ITS_CLIENT, LEASE_SECONDS
from beag_core.goals import Goal
from beag_ros import topics
from beag_ros.goals.client import GoalClient, Outcome
from beag_ros.job.client import JobCalls
from beag_ros.messages import read_values
from beag_ros.node import Every
from beag_ros.topics import ENABLE, STOP

_DISCOVERY_SECONDS = 1.0  # that a second launch, on another computer, gets to show itself
_ASKING_SECONDS = 2.0


class TwoLaunchesError(InputError):
    """A real robot and a rehearsal both run, and no namespace says which is meant."""


class Remote(JobCalls):
    """A client of the launch in `namespace`, to use in a `with` block.

    With none given it is the root's or the rehearsal's, whichever runs. `patience` is how many
    seconds the launch may be silent; whoever started it can say sooner, with `alive`. It has
    a ROS context of its own. Its goals end if the block raises, or if this process dies or hangs
    for `lease` seconds; one that was only sent goes on after an orderly `close`.
    """

    def __init__(
        self,
        namespace: str | None = None,
        patience: float = 10.0,
        alive: Callable[[], bool] = lambda: True,
        lease: float = LEASE_SECONDS,
    ) -> None:
        self._lease = lease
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
        self._goals: GoalClient | None = None
        self._keys: dict[int, str] = {}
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

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self.close(cancel=error is not None)

    def close(self, cancel: bool = False) -> None:
        if self._goals:
            self._goals.close(let_it_finish=not cancel)
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def enable(self) -> str:
        """Arm the robot, or raise BeagError with the reason. It moves nothing."""
        return self.call(ENABLE)

    def stop(self) -> str:
        """Hold and disarm."""
        return self.call(STOP)

    def cancel(self) -> str:
        """Drop the goal, whoever sent it, and stay armed."""
        return self.call(topics.CANCEL)

    def goto(
        self, *point: float, frame: str = "", timeout: float | None = None, **goal: Any
    ) -> Outcome:
        """Go to x, y and, for an arm, z, and block until that ends. No `frame` means the run's.

        `goal` takes the other keys of a `Goal`, such as `yaw`, `joints`, `pose` or `line`. A
        timeout, Ctrl-C or any error cancels this goal, and never another client's.
        """
        key = self._submit(point, frame, goal)
        try:
            if (outcome := self._outcome(key, timeout)) is not None:
                return outcome
        except BaseException:
            self._client.cancel(key)
            raise
        self._client.cancel(key)
        outcome = self._outcome(key, None)
        assert outcome is not None
        late = outcome.reason == BY_ITS_CLIENT
        return outcome._replace(reason=f"not there after {timeout:g} s") if late else outcome

    def send(self, point: Sequence[float] = (), frame: str = "", **goal: Any) -> int:
        """Send a goal as `goto` does, but wait only until the launch has it. Returns its id."""
        key = self._submit(point, frame, goal)
        try:
            self._await(key, self._client.ids, None)
        except BaseException:
            self._client.cancel(key)
            raise
        self._keys[self._client.ids[key]] = key
        return self._client.ids[key]

    def wait(self, goal_id: int, timeout: float | None = None) -> Outcome | None:
        """How a goal from `send` ended, or None if it is still under way after `timeout` s."""
        if goal_id not in self._keys:
            raise InputError(f"goal {goal_id} was not sent by this client")
        return self._outcome(self._keys[goal_id], timeout)

    def call(self, service: str) -> str:
        """Call a Trigger service of the launch. All of them can safely be called twice."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(Trigger, f"{self.namespace}/{service}")
        client, limit = self._clients[service], time.monotonic() + self._patience
        self._require(client.service_is_ready, f"no service {client.srv_name}")
        # A reply is lost if the server has not yet found the client. A late one counts too.
        asked = [client.call_async(Trigger.Request())]
        while not self.until(lambda: any(one.done() for one in asked), _ASKING_SECONDS):
            if time.monotonic() > limit:
                raise BeagError(f"{client.srv_name} does not answer")
            asked.append(client.call_async(Trigger.Request()))
        answer = next(one for one in asked if one.done())
        if not answer.result().success:
            raise BeagError(f"{service} refused: {answer.result().message}")
        return str(answer.result().message)

    def until(self, condition: Callable[[], Any], timeout: float | None) -> bool:
        """Take messages until `condition` holds, or for `timeout` seconds."""
        limit = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not condition():
            if not self._alive():
                raise BeagError("the launch has ended")
            left = limit - time.monotonic()
            self._executor.spin_once(min(max(left, 0), 0.1))
            if left <= 0:  # a timeout of 0 still takes a message, so polling gets its answer
                return bool(condition())
        return True

    @property
    def _client(self) -> GoalClient:
        assert self._goals
        return self._goals

    def _submit(self, point: Sequence[float], frame: str, goal: dict[str, Any]) -> str:
        goal = {key: value for key, value in goal.items() if value is not None}
        if len(point) in (2, 3):
            goal["position"] = [float(value) for value in point]
        elif len(point) or not goal.keys() & {"position", "joints", "pose"}:
            raise InputError("a goal is x and y and, for an arm, z; or joints; or a named pose")
        if strangers := sorted(goal.keys() - Goal.model_fields.keys()):
            raise InputError(unknown("key", strangers[0], Goal.model_fields))
        return self._client.send(goal | {"frame": frame})

    def _outcome(self, key: str, timeout: float | None) -> Outcome | None:
        self._await(key, self._client.outcomes, timeout)
        return self._client.outcomes.get(key)

    def _await(self, key: str, told: Mapping[str, Any], timeout: float | None) -> None:
        self._heard_at, asking = time.monotonic(), Every(_ASKING_SECONDS)
        asking()

        def is_told() -> bool:
            if time.monotonic() - self._heard_at > self._patience:
                raise BeagError(f"the launch in '{self.namespace or '/'}' has gone silent")
            if asking():
                self._client.ask(key)
            return key in told

        self.until(is_told, timeout)

    def _find(self) -> str:
        def running() -> list[str]:
            places = ("", SIM_NAMESPACE)
            heard = self.node.count_publishers
            return [at for at in places if is_claimed(at) or heard(f"{at}/{topics.STATUS}")]

        self._require(running, f"no launch in / or {SIM_NAMESPACE}")
        if self.until(lambda: len(running()) > 1, _DISCOVERY_SECONDS):
            raise TwoLaunchesError(
                f"launches run in both / and {SIM_NAMESPACE}; give the namespace"
            )
        return next(iter(running()), "")

    def _connect(self, namespace: str) -> None:
        self.namespace = f"/{namespace.strip('/')}".rstrip("/")
        status = f"{self.namespace}/{topics.STATUS}"
        self.node.create_subscription(DiagnosticStatus, status, self._on_status, topics.LATCHED)
        self._goals = GoalClient(self.node, self.namespace, self._lease)
        self._require(
            lambda: self.status.state and self._client.connected,
            f"no launch in '{self.namespace or '/'}'",
        )

    def _require(self, condition: Callable[[], Any], missing: str) -> None:
        if not self.until(condition, self._patience):
            raise BeagError(
                f"{missing} after {self._patience:g} s; start one, or give its namespace"
            )

    def _on_status(self, message: DiagnosticStatus) -> None:
        self.status, self._heard_at = Outcome.read(read_values(message)), time.monotonic()
