import signal
import subprocess
import sys

import pytest

# The object is collected while Python shuts down, after it has put back the default handlers.
SIGNALLED_AT_EXIT = """
import os, sys
from beag.nodes.__main__ import main

class Late:
    def __del__(self, kill=os.kill, pid=os.getpid(), number=int(sys.argv[1])):
        kill(pid, number)

late = Late()
sys.exit(main("no_such_node"))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_to_a_node_that_is_leaving_does_not_change_its_exit_code(number):
    command = [sys.executable, "-c", SIGNALLED_AT_EXIT, str(int(number))]
    assert subprocess.run(command, capture_output=True).returncode == 2


# The second Ctrl-C comes while the first one's handler holds the lock of the event that it sets.
SIGNALLED_TWICE = """
import signal, sys, threading
from beag.nodes.__main__ import main

class Interrupted(threading.Condition):
    def notify_all(self):
        if sys._getframe(2).f_code.co_filename.endswith("__main__.py"):
            signal.raise_signal(signal.SIGINT)
        super().notify_all()

threading.Condition = Interrupted
import beag_ros.process
beag_ros.process.keep_collections_short = lambda: signal.raise_signal(signal.SIGINT)
sys.exit(main("pose_bridge", "--ros-args", "-r", "__ns:=/twice"))
"""


def test_two_signals_at_once_end_a_node():
    assert subprocess.run([sys.executable, "-c", SIGNALLED_TWICE], timeout=120).returncode == 0
