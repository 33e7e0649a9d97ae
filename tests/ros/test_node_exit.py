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
