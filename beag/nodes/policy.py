"""`policy`: a run's exported policy."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from beag.nodes.executable import Executable
from beag.run import Run

if TYPE_CHECKING:
    from beag_ros.node import BeagNode, Work


def _start(node: BeagNode) -> Work:
    from beag_policy.node import serve_policy

    return partial(serve_policy, node, Run(node.settings.run).load_policy())


POLICY = Executable("policy", _start)
