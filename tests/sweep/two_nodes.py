"""Runs a sweep on a two-node Ray cluster, and kills one worker on the way.

Started as `two_nodes.py FILE FOLDER` in new network, mount and process namespaces, so nothing
leaves it or outlives it. The second node has a network namespace of its own and cannot see FOLDER.
"""

import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import psutil

HEAD, NODE = "10.77.0.1", "10.77.0.2"
# Nodes are told their addresses, yet Ray's processes look for an internet route to learn them.
# This switch stops that, but `ray start` joins no cluster under it, so there only children get it.
NO_LOOKUP = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
JOIN = f"""
import os
del os.environ['{NO_LOOKUP}']
from ray.scripts import scripts
os.environ['{NO_LOOKUP}'] = '0'
scripts.services.get_node_ip_address = lambda *_: '{NODE}'
scripts.main()
"""
START = "start --disable-usage-stats --object-store-memory=80000000"


def shell(command):
    subprocess.run(command, shell=True, check=True)


def trainers():
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if "beag.sweep.worker" in (process.info["cmdline"] or [])
    ]


def main(file, folder):
    assert os.getpid() == 1, "this changes mounts and links, so it needs namespaces of its own"
    os.environ |= {
        "TMPDIR": folder,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_enable_worker_prestart": "0",
        # A loaded machine is slow, not dead.
        "RAY_raylet_start_wait_time_s": "600",
        "RAY_gcs_server_request_timeout_seconds": "600",
        "RAY_py_gcs_connect_timeout_s": "600",
        "RAY_agent_register_timeout_ms": "600000",
        "RAY_worker_register_timeout_seconds": "600",
        "RAY_health_check_failure_threshold": "200",
        "RAY_memory_monitor_refresh_ms": "0",  # or it kills a worker for other tests' memory
        NO_LOOKUP: "0",
        "HOME": folder,
    }
    # Without this file, the head asks cloud metadata services where it runs, reporting or not.
    Path(folder, "ray_bootstrap_config.yaml").write_text("max_workers: 1\n")
    Path(folder, "no_dns").write_text("passwd: files\nhosts: files\n")
    shell(f"mount --bind {folder}/no_dns /etc/nsswitch.conf")
    holder = subprocess.Popen(
        ["unshare", "-nm", "sh", "-c", f"mount -t tmpfs none {folder} && echo && exec sleep 1h"],
        stdout=subprocess.PIPE,
    )
    holder.stdout.readline()
    on_node = f"nsenter -t {holder.pid} -n -m"
    shell(f"ip link add head type veth peer name node netns {holder.pid}")
    for prefix, link, address in (("", "head", HEAD), (on_node, "node", NODE)):
        shell(f"{prefix} ip address add {address}/24 dev {link}")
        shell(f"{prefix} ip link set {link} up && {prefix} ip link set lo up")
    head = f"{sys.executable} -m ray.scripts.scripts"
    node = f'{on_node} {sys.executable} -c "{JOIN}"'
    shell(f"{head} {START} --head --num-cpus=0 --node-ip-address={HEAD} --include-dashboard=false")
    shell(f"{node} {START} --address={HEAD}:6379 --num-cpus=2 --node-ip-address={NODE}")

    arguments = ["sweep", file, "--out", f"{folder}/out", "--ray", f"{HEAD}:6379"]
    sweep = subprocess.Popen([sys.executable, "-m", "beag", *arguments])
    while sweep.poll() is None and not (found := trainers()):
        time.sleep(0.3)
    if sweep.poll() is None:
        found[0].parent().kill()
    return sweep.wait()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
