"""A job on ROS: requests in, and each answer and the cell as it now is out."""

from concurrent.futures import ThreadPoolExecutor

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import String

from beag_core.errors import BeagError, InputError
from beag_core.goal_owner import GoalOwner
from beag_core.settings import validate
from beag_core.yaml_io import parse_yaml
from beag_robots.arm.job.changes import Locate
from beag_robots.arm.job.job import BY_ITSELF, Answer, Job, Worker
from beag_robots.arm.job.requests import JobRequest
from beag_robots.arm.scene import Scene
from beag_ros import topics
from beag_ros.job.cell import digest
from beag_ros.messages import status_message
from beag_ros.node import BeagNode
from beag_ros.taps import Taps

_REMEMBERED = 1_000


class JobServer:
    """Call `poll` often, and before and after the robot is armed or disarmed."""

    def __init__(self, node: BeagNode, worker: Worker, owner: GoalOwner, locate: Locate) -> None:
        self._node, self._worker, executor = node, worker, ThreadPoolExecutor(1)
        node.on_exit.callback(executor.shutdown, cancel_futures=True)
        self._job = Job(worker, owner, executor, locate, self._is_planned_in)
        self._answers: dict[str, Answer | None] = {}
        self._scene: Scene | None = None
        self._told = self._planned = ""  # digests
        self._events = node.create_publisher(DiagnosticStatus, topics.JOB_EVENTS, topics.REQUESTS)
        self._cells = node.create_publisher(String, topics.CELL, topics.LATCHED)
        self._inputs = Taps(node)
        self._inputs.listen(String, topics.JOB_REQUESTS, topics.EVENTS, self._on_request)
        self._inputs.listen(String, topics.PLANNED_CELL, topics.LATCHED, self._on_planned)

    def poll(self, now: float) -> None:
        self._inputs.dispatch()
        for answer in self._job.poll(now):
            self._tell(answer)
        self._publish(self._worker.robot.scene)

    def _is_planned_in(self, scene: Scene) -> bool:
        self._publish(scene)
        return self._planned == self._told

    def _publish(self, scene: Scene) -> None:
        if scene is not self._scene:
            message = String(data=scene.model_dump_json())
            self._scene, self._told = scene, digest(message)
            self._cells.publish(message)

    def _on_planned(self, message: String) -> None:
        self._planned = message.data

    def _on_request(self, message: String) -> None:
        key = ""
        try:
            if len(message.data) > topics.LONGEST_JOB_REQUEST:
                raise InputError(f"longer than the limit of {topics.LONGEST_JOB_REQUEST:,}")
            content = parse_yaml(message.data, topics.JOB_REQUESTS)
            key = str(content.get("key", ""))[:100] if isinstance(content, dict) else ""
            if key in self._answers:  # its client has missed the answer, or is impatient
                return self._tell(answer) if (answer := self._answers[key]) else None
            self._job.submit(validate(JobRequest, content, ""))
            self._remember(key, None)
        except BeagError as error:
            self._tell(Answer(key, False, str(error)))

    def _tell(self, answer: Answer) -> None:
        if answer.key == BY_ITSELF:
            return
        self._remember(answer.key, answer)
        level = DiagnosticStatus.OK if answer.ok else DiagnosticStatus.ERROR
        self._events.publish(status_message("job", answer.text, answer._asdict(), level))
        if not answer.ok:
            self._node.get_logger().warning(f"refused: {answer.text}", throttle_duration_sec=0.2)

    def _remember(self, key: str, answer: Answer | None) -> None:
        if key:
            self._answers[key] = answer
            if len(self._answers) > _REMEMBERED:
                del self._answers[next(iter(self._answers))]
