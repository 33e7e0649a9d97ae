"""How the nodes of a launch end together. A node that runs alone needs none of it."""

import signal
from typing import Annotated

from pydantic import Field

from beag_core.settings import Settings

END_NOW = signal.SIGUSR1
"""Ends a node at once, where SIGINT and SIGTERM let a training save first."""
PEER_SILENT = 3
"""The exit code of a node that found another one silent, and has said which."""

Deadline = Annotated[float, Field(ge=1, le=3_600)]


class Lifeline(Settings):
    peers: list[str] = []
    """Nodes of beag in this namespace. If one falls silent, this one ends."""
    deadline: Deadline = 10.0
    """Seconds that a peer may be silent; three times this at the start."""
    launcher: int | None = None
    """The parent's process id. The node ends with that process."""
