"""What all tests share: one thread per process, ROS kept to this host, and seeded properties."""

import gc
import os

from hypothesis import HealthCheck, settings

from beag_ros.isolation import discovery_environment

for _threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_threads, "1")

# As beag_policy does, but before a test that imports ONNX Runtime itself.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Tests command simulated drivers, so they must find no real robot, and no other worker's nodes.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
os.environ["ROS_DOMAIN_ID"] = str(101 - _WORKER % 20)
os.environ |= discovery_environment(simulated=True, local_only=True)
for _peers in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
    os.environ.pop(_peers, None)

settings.register_profile(
    "beag",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("beag")


def pytest_collection_finish():
    """Collecting all that the tests import would halt every thread, such as a fake driver's."""
    gc.freeze()
