"""An arm's job from Python. Each call blocks until it is done, or raises with the reason."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import String

from beag_core.errors import BeagError, InputError
from beag_ros import topics
from beag_ros.messages import read_values

_FINDING_SECONDS, _ASKING_SECONDS, _MOST_ASKINGS = 10.0, 1.0, 120


class JobCalls(ABC):
    """The part of `Remote` that only an arm answers."""

    node: Node
    namespace: str
    _job_requests: Any = None

    @abstractmethod
    def until(self, condition: Callable[[], Any], timeout: float | None) -> bool: ...

    def open_gripper(self) -> str:
        """Also releases every attached part."""
        return self._ask("open")

    def close_gripper(self) -> bool:
        """Whether it closed on something."""
        return "something" in self._ask("close")

    def put(self, name: str, frame: str = "", graspable: bool = False, **shape: Any) -> None:
        """Add an obstacle, with the keys of a task file's box, cylinder or mesh. For a name that
        is known, give those that change. `graspable` is as `allow`."""
        if "file" in shape:
            shape["file"] = str(Path(shape["file"]).expanduser().absolute())
        self._ask("put", name=name, shape=shape, frame=frame, graspable=graspable)

    def remove(self, name: str) -> None:
        self._ask("remove", name=name)

    def allow(self, part: str, surface: str = "") -> None:
        """Let the hand touch `part` or, once the arm holds that, let it be set on `surface`."""
        self._ask("allow", name=part, surface=surface)

    def forbid(self, name: str) -> None:
        """Take back every `allow` that names it."""
        self._ask("forbid", name=name)

    def attach(self, part: str) -> None:
        """From now on `part` moves with the hand, as it lies there."""
        self._ask("attach", name=part)

    def release(self, part: str) -> None:
        """`part` stays where it is. Needed only for a gripper that beag does not command."""
        self._ask("release", name=part)

    def _ask(self, do: str, **more: Any) -> str:
        self._find_job()
        key = uuid.uuid4().hex
        text = json.dumps({"do": do, "key": key, **more}, default=lambda array: array.tolist())
        if len(text) > topics.LONGEST_JOB_REQUEST:
            raise InputError(f"{do}: longer than the limit of {topics.LONGEST_JOB_REQUEST:,}")
        # An answer is lost if the launch has not yet found us. Asking again repeats nothing.
        self._job_answers[key] = None
        try:
            for _ in range(_MOST_ASKINGS):
                self._job_requests.publish(String(data=text))
                if self.until(lambda: self._job_answers[key], _ASKING_SECONDS):
                    break
                if not self._job_requests.get_subscription_count():
                    break
        finally:
            answer = self._job_answers.pop(key)
        if answer is None:
            raise BeagError(f"{do}: the launch does not answer")
        if answer["ok"] != "True":
            raise InputError(f"refused: {answer['text']}")
        return answer["text"]

    def _find_job(self) -> None:
        if self._job_requests is None:
            self._job_answers: dict[str, dict[str, str] | None] = {}
            node, prefix = self.node, f"{self.namespace}/"
            self._job_requests = node.create_publisher(
                String, prefix + topics.JOB_REQUESTS, topics.EVENTS
            )
            node.create_subscription(
                DiagnosticStatus, prefix + topics.JOB_EVENTS, self._on_answer, topics.REQUESTS
            )
        if not self.until(self._job_requests.get_subscription_count, _FINDING_SECONDS):
            raise BeagError(f"the launch in '{self.namespace or '/'}' is not an arm's")

    def _on_answer(self, message: DiagnosticStatus) -> None:
        if (values := read_values(message))["key"] in self._job_answers:
            self._job_answers[values["key"]] = values
