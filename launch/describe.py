"""What the launch files share: beag's table of nodes as a launch description.

`ros2 launch` runs this in the system's Python, which has none of beag's dependencies. So it asks
the venv's Python what to start, and the nodes run there.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from functools import partial
from itertools import pairwise
from pathlib import Path
from runpy import run_path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
)
from launch.events import matches_action
from launch.events.process import ProcessExited, SignalProcess

from launch import LaunchContext, LaunchDescription

_BAD_INPUT, _PEER_SILENT = 2, 3  # as in beag_core, which this Python cannot import
_INTERRUPTED = (0, 128 + signal.SIGINT, -signal.SIGINT)
_OPTIONS = ("launch-prefix", "launch-prefix-filter")  # which `ros2 launch` passes as arguments
_SAVING_SECONDS = "60"  # launch would send SIGTERM 5 s after Ctrl-C, and SIGKILL 5 s later


def describe(name: str, hands_over: bool = False) -> LaunchDescription:
    """One that `hands_over` is left to `beag launch`, whose nodes share their imports. Not if it is
    included, since the other file may set parameters and remappings for each node."""
    launch = _Launch(name)
    start = launch.hand_over if hands_over and not launch.is_included else launch.start
    declarations = [
        DeclareLaunchArgument(argument, default_value=default, description=description)
        for argument, (default, description) in launch.arguments.items()
    ]
    # Starting first tells arguments that were given from those left at their defaults.
    return LaunchDescription([OpaqueFunction(function=start), *declarations])


def _find_python() -> str:
    here = Path(__file__).absolute().parent
    in_checkout = here.parent / "scripts" / "beag"
    script = in_checkout if in_checkout.exists() else here.parents[2] / "lib" / "beag" / "beag"
    return str(run_path(str(script))["find_python"]())


def _is_on_the_command_line(name: str) -> bool:
    """A user's file that includes ours may well have the same name."""
    ours = Path(__file__).with_name(f"{name}.launch.py")
    by_path = any(os.path.realpath(word) == os.path.realpath(ours) for word in sys.argv)
    return by_path or ("beag", ours.name) in pairwise(sys.argv)


class _Launch:
    def __init__(self, name: str) -> None:
        self._name, self._python = name, _find_python()
        self.is_included = not _is_on_the_command_line(name)
        self._ending = False
        # Asking takes a while, and only another file or an option such as --show-args reads them.
        is_read = self.is_included or any(word.startswith("-") for word in sys.argv)
        self.arguments: dict[str, list[str]] = self._ask() if is_read else {}

    def hand_over(self, context: LaunchContext) -> list[Any]:
        beag = [self._python, "-u", "-P", "-m", "beag"]
        # `ros2 launch` tells its processes nothing when it is terminated or killed.
        command = ["setpriv", "--pdeathsig", "TERM", *beag, "launch", self._name]
        launcher = ExecuteProcess(
            cmd=command + self._words(context),
            name=self._name,
            output="screen",
            sigterm_timeout=_SAVING_SECONDS,
            on_exit=self._on_launcher_exit,
        )
        return [launcher]

    def start(self, context: LaunchContext) -> list[Any]:
        from launch_ros.actions import Node  # which imports rclpy

        self._claim = socket.socket(socket.AF_UNIX)
        lineup = self._lineup = self._ask(str(self._claim.fileno()), *self._words(context))
        self._nodes = [
            Node(
                executable=process["command"][0],
                arguments=process["command"][1:],
                name=process["name"],
                exec_name=process["name"],
                namespace=lineup["namespace"] or None,
                remappings=list(lineup["remappings"].items()),
                ros_arguments=process["parameters"],
                additional_env=lineup["environment"],
                output="screen",
                sigterm_timeout=_SAVING_SECONDS,
                on_exit=partial(self._on_exit, process["name"]) if process["essential"] else None,
            )
            for process in lineup["processes"]
        ]
        return [*(LogInfo(msg=note) for note in lineup["notes"]), *self._nodes]

    def _words(self, context: LaunchContext) -> list[str]:
        given = {
            name: value
            for name, value in context.launch_configurations.items()
            if name in self.arguments
        }
        if not self.is_included:  # then a misspelt argument is ours to refuse
            given |= dict(word.split(":=", 1) for word in context.argv if ":=" in word)
        return [f"{name}:={value}" for name, value in given.items() if name not in _OPTIONS]

    def _ask(self, *words: str) -> Any:
        command = [self._python, "-P", "-m", "beag.launching.lineup", self._name, *words]
        shared = [self._claim.fileno()] if words else []
        answer = subprocess.run(command, stdout=subprocess.PIPE, pass_fds=shared, check=False)
        if answer.returncode == _BAD_INPUT and not self.is_included:
            os._exit(_BAD_INPUT)  # the cause is on the screen and nothing has started
        if answer.returncode:
            raise RuntimeError(
                f"beag could not prepare {self._name} with {self._python}. If a module is missing, "
                "run `make` in beag's source folder, or set BEAG_PYTHON to the Python of its venv"
            )
        return json.loads(answer.stdout.splitlines()[-1])

    def _on_launcher_exit(self, event: ProcessExited, context: LaunchContext) -> list[Any]:
        if (code := event.returncode) == _BAD_INPUT:
            os._exit(code)
        if code == 0 or (context.is_shutdown and code in _INTERRUPTED):
            return []
        return [OpaqueFunction(function=partial(self._explain, code))]

    def _explain(self, code: int, context: LaunchContext) -> None:
        self._ask()  # which raises if the Python is at fault
        _fail(self._name, code, context)

    def _on_exit(self, name: str, event: ProcessExited, context: LaunchContext) -> list[Any]:
        code, is_lead = event.returncode, name == self._lineup["lead"]
        interrupted = context.is_shutdown and code in _INTERRUPTED
        if self._ending or (interrupted and not is_lead):
            return []
        self._ending = True
        actions = [
            EmitEvent(
                event=SignalProcess(signal_number=number, process_matcher=matches_action(node))
            )
            for node, process in zip(self._nodes, self._lineup["processes"], strict=True)
            if node is not event.action
            for number in (signal.Signals(process["end_signal"]), signal.SIGCONT)
        ]
        if not interrupted and not (is_lead and code == 0):
            actions.append(OpaqueFunction(function=partial(_fail, name, code)))
        return actions


def _fail(name: str, code: int, context: LaunchContext) -> None:
    """Launch exits with 0 whatever its processes do, unless an action raises."""
    cause = "a node went silent" if code == _PEER_SILENT else f"{name} exited with code {code}"
    raise RuntimeError(f"{cause}; ending the launch")
