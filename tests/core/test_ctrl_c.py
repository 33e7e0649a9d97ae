"""Ctrl-C at the moments at which libraries lose it."""

import subprocess
import sys

import pytest

PROGRAM = """
import signal, time
from beag_core.ctrl_c import never_losing_ctrl_c
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with never_losing_ctrl_c():
        {work}
        time.sleep(20)
except KeyboardInterrupt:
    print("interrupted")
"""
OPTIONAL_PART = """
import signal
try:
    signal.raise_signal(signal.SIGINT)
except BaseException:
    print("swallowed")
"""
CANNOT_RAISE = """
import signal
class Dropping:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
"""
OWN_ERROR = """
import signal
def build():
    try:
        signal.raise_signal(signal.SIGINT)
    except BaseException:
        raise RuntimeError("could not build")
"""
ENDLESS = "import signal, time; signal.raise_signal(signal.SIGINT); time.sleep(20); print('slept')"


@pytest.mark.parametrize(
    ("library", "work"),
    [
        (OPTIONAL_PART, "import library"),
        (CANNOT_RAISE, "import library; library.Dropping()"),
        (OWN_ERROR, "import library; library.build()"),
        (ENDLESS, "import library"),
    ],
)
def test_it_is_raised_in_our_own_code(tmp_path, library, work):
    (tmp_path / "library.py").write_text(library)
    command = [sys.executable, "-c", PROGRAM.format(work=work)]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (ended.stdout, ended.stderr) == ("interrupted\n", "")
