"""A launch claims its namespace by binding an abstract socket, whose name reaches as far as this
host's DDS does, and ends with its process."""

import hashlib
import os
from pathlib import Path


def claim_name(namespace: str) -> str:
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    return f"beag {hashlib.sha256(f'{domain}{namespace}'.encode()).hexdigest()}"


def is_claimed(namespace: str) -> bool:
    """Known at once, where ROS may take seconds to discover the launch."""
    return f"@{claim_name(namespace)}".encode() in Path("/proc/net/unix").read_bytes()
