import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

TIMES = ("wall_s", "train_s", "eval_s", "seconds_to_80", "planning_ms")
ISOLATED = ["unshare", *(["-r"] if os.getuid() else []), "-nmp", "--kill-child", "--mount-proc"]


@pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")
def test_two_nodes_give_the_local_numbers_though_a_worker_is_killed(tiny, rows):
    if subprocess.run([*ISOLATED, "ip", "link", "add", "type", "veth"]).returncode:
        pytest.skip("this user may not make network namespaces")
    # Ray's socket paths must be short, which those under pytest's folder are not.
    with tempfile.TemporaryDirectory(prefix="r", dir="/tmp") as folder:
        script = Path(__file__).with_name("two_nodes.py")
        done = subprocess.run(
            [*ISOLATED, sys.executable, script, tiny.file, folder],
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert done.stdout.count("trying again") == 1
        out = Path(folder) / "out"
        for there, here in zip(rows(out), rows(tiny.out), strict=True):
            assert there | dict.fromkeys(TIMES) == here | dict.fromkeys(TIMES)
            policies = [
                (root / here["run"] / "policy.onnx").read_bytes() for root in (out, tiny.out)
            ]
            assert policies[0] == policies[1]
