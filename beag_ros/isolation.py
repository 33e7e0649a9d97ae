"""Keeping launches apart: their namespaces, their discovery range, and what dead ones leave."""

import errno
import fcntl
import itertools
import os
import re
import socket
import time
from contextlib import suppress
from pathlib import Path

from beag_core import SIM_NAMESPACE
from beag_core.claims import claim_name
from beag_core.errors import InputError

SIM_REMAPPINGS = {"/clock": "clock", "/tf": "tf", "/tf_static": "tf_static"}

_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # Jazzy, Kilted
_LOCAL_PROFILE = Path(__file__).with_name("local_discovery.xml")
_MAX_NAMESPACE = 150  # DDS topic names end at 255 characters
_SHARED_MEMORY = Path("/dev/shm")
_SETTLED_SECONDS = 2.0  # Fast DDS creates a lock file first and locks it a moment later


def wanted_namespace(given: str | None, simulated: bool) -> str:
    """`/a/b`, or empty for the root."""
    if given is None:
        return SIM_NAMESPACE if simulated else ""
    namespace = f"/{given.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)*", namespace):
        raise InputError(
            f"namespace: '{given}' is not a ROS name; use letters, digits and underscores, "
            "and start with a letter"
        )
    if len(namespace) > _MAX_NAMESPACE:
        raise InputError(f"namespace: longer than the limit of {_MAX_NAMESPACE} characters")
    if simulated and not namespace:
        raise InputError("namespace: a simulation needs one, so that no real driver can hear it")
    return namespace


def claim_namespace(namespace: str, claim: socket.socket) -> str:
    """Hold `namespace` for as long as `claim` is open. The default one moves on if it is taken."""
    for number in itertools.count(1):
        candidate = namespace if number == 1 else f"{namespace}_{number}"
        try:
            claim.bind(f"\0{claim_name(candidate)}")
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            if namespace != SIM_NAMESPACE:
                raise InputError(
                    f"namespace: another beag launch is running in '{namespace or '/'}'; "
                    "stop it, or give this one another namespace"
                ) from None
    return candidate


def discovery_environment(simulated: bool, local_only: bool | None) -> dict[str, str]:
    if local_only is None:
        # Sourcing ROS sets SUBNET, so there that value is nobody's choice.
        unchosen = ("", "SUBNET") if "ROS_DISTRO" in os.environ else ("",)
        local_only = simulated and os.environ.get(_RANGE, "") in unchosen
    environment = {_RANGE: "LOCALHOST"} if local_only else {}
    is_local = environment.get(_RANGE, os.environ.get(_RANGE)) == "LOCALHOST"
    if is_local and not any(map(os.environ.get, _PROFILES)):
        environment |= dict.fromkeys(_PROFILES, str(_LOCAL_PROFILE))
    return environment


def sweep_shared_memory() -> None:
    """Remove the Fast DDS segments of this user's killed processes, as `fastdds shm clean` does.

    A live owner holds a lock on the segment's `_el` file. Left alone, they fill /dev/shm.
    """
    for lock in _SHARED_MEMORY.glob("fast*_el"):
        if not re.fullmatch(r"fast(rtps|dds)_(port\d+|[0-9a-f]{16})_el", lock.name):
            continue
        with suppress(OSError), lock.open() as file:
            status = lock.stat()
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _SETTLED_SECONDS:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segment = lock.name.removesuffix("_el")
                for name in (segment, f"sem.{segment}_mutex", lock.name):
                    (_SHARED_MEMORY / name).unlink(missing_ok=True)
