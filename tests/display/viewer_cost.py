"""What watching costs. Each part prints one JSON line per measurement.

    python tests/display/viewer_cost.py training [STEPS] [REPEATS]
    python tests/display/viewer_cost.py grid

`training` runs `sim_train` alone and with the browser viewer in turn. A websocket client that
throws away what it gets stands in for the browser. `grid` times the answers of a planner
with 50,000 edges, at 10 Hz, without and then with a subscriber to its markers.
"""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import numpy as np
import psutil
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

_CAMERA = {"type": "ViewerCameraMessage", "wxyz": [1, 0, 0, 0], "position": [0, 0, 1], "fov": 1}
_CAMERA |= {"near": 1, "far": 9, "image_height": 9, "image_width": 9, "look_at": [0, 0, 0]}
_CAMERA |= {"up_direction": [0, 1, 0]}


@contextmanager
def launched(*words):
    command = [sys.executable, "-m", "beag", "launch", *words, "deadline:=120"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate()


def cpu_seconds(launch):
    nodes = {child.cmdline()[5]: child for child in launch.children()}
    return {name: sum(child.cpu_times()[:2]) for name, child in nodes.items()}


def browse(url, received):
    protocol = [f"viser-v{viser.__version__}"]
    address = url.replace("http", "ws")
    with (
        suppress(ConnectionClosed),
        connect(address, origin=url, subprotocols=protocol, max_size=None) as socket,
    ):
        socket.send(msgspec.msgpack.encode(_CAMERA))
        received.extend(len(message) for message in socket)


def train(steps, watched):
    """CPU is counted from the first training step, until the last evaluation starts."""
    with tempfile.TemporaryDirectory() as out:
        settings = f"train.evaluation_steps={steps} train.evaluation_episodes=1"
        words = [f"out:={out}", f"steps:={steps}", f"set:={settings} train.final_episodes=1"]
        received, first = [], None
        with launched("sim_train", *words, f"view:={watched}") as launch:
            for line in launch.stdout:
                if found := re.match(r"Open (\S+)", line):
                    threading.Thread(target=browse, args=(found[1], received)).start()
                elif line.rstrip().endswith("| training"):
                    last = (
                        cpu_seconds(launch),
                        time.monotonic(),
                        int(line.split()[0].replace(",", "")),
                    )
                    first = first or last
        used = {name: round(last[0][name] - first[0][name], 2) for name in last[0]}
        return {
            "watched": watched,
            "train_s": round(json.loads(Path(out, "summary.json").read_text())["train_s"], 2),
            "over": {"seconds": round(last[1] - first[1], 1), "steps": last[2] - first[2]},
            "cpu_s": used,
            "messages_to_browser": len(received),
        }


def training(steps=30_000, repeats=3):
    for _ in range(int(repeats)):
        for watched in (False, True):
            print(json.dumps(train(int(steps), watched)), flush=True)


def grid(seconds=20):
    import rclpy
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry
    from std_msgs.msg import Float64MultiArray
    from visualization_msgs.msg import MarkerArray

    from beag_ros import topics

    rclpy.init(args=[])
    node = rclpy.create_node("robot", namespace="/viewer_cost")
    odom, pose = node.create_publisher(Odometry, "odom", 1), Odometry()
    goal, target = node.create_publisher(PoseStamped, "goal_pose", 1), PoseStamped()
    target.pose.position.x = 50.0
    sent, delays, pictures = {}, [], []

    def move():
        pose.pose.pose.position.x = (pose.pose.pose.position.x + 0.05) % 40
        odom.publish(pose)

    def spin(until):
        while not until():
            rclpy.spin_once(node, timeout_sec=0.1)

    def found(name):
        names = (topic for topic, _ in node.get_topic_names_and_types(True))
        return next(
            (topic[2:] for topic in names if re.match(f"rt/viewer_cost/.*/{name}$", topic)), None
        )

    def note(message, info):
        # DDS stamps each message as it is written, so our own delays do not count.
        tick = message.data[0]
        if tick in sent:
            delays.append(abs(info["source_timestamp"] - sent.pop(tick)) / 1e6)
        else:
            sent[tick] = info["source_timestamp"]

    node.create_timer(0.05, move)
    box = [
        "low:=0,0",
        "high:=112,112",
        "interval:=1",
        "namespace:=/viewer_cost",
        "local_only:=true",
    ]
    with launched("planner", *box) as launch:
        for name in (topics.TICKS, topics.GUIDED_TICKS):
            spin(lambda name=name: found(name))
            node.create_subscription(Float64MultiArray, found(name), note, 100)
        spin(
            lambda: (
                delays and goal.get_subscription_count() and node.count_publishers("markers/grid")
            )
        )
        goal.publish(target)
        for watched in (False, True):
            if watched:
                for topic in ("markers/grid", "markers/robots"):
                    node.create_subscription(
                        MarkerArray, topic, lambda raw: pictures.append(len(raw)), 1, raw=True
                    )
            before, end = cpu_seconds(launch), time.monotonic() + float(seconds)
            delays.clear()
            spin(lambda end=end: time.monotonic() > end)
            figures = {
                "watched": watched,
                "ticks": len(delays),
                "answer_ms_median_p99_max": np.percentile(delays, [50, 99, 100]).round(2).tolist(),
                "cpu_s": {
                    name: round(now - before[name], 2) for name, now in cpu_seconds(launch).items()
                },
                "largest_picture_bytes": max(pictures, default=0),
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    {"training": training, "grid": grid}[sys.argv[1]](*sys.argv[2:])
