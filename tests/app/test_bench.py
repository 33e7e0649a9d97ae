"""That the benchmark measures what it says. The figures themselves are never judged here."""

import pytest

from beag.bench import parts
from beag.bench.process import time_command
from beag_core.errors import BeagError


def test_a_command_that_fails_gives_no_time():
    with pytest.raises(BeagError, match="unknown task 'nowhere'"):
        time_command("train", "nowhere")


def test_the_matmul_floor_counts_every_layer_of_an_update(tiny_run, monkeypatch):
    made = []
    monkeypatch.setattr(parts, "median_ms", lambda action, _: made.append(action()) or 8.0)
    assert parts.update_times(tiny_run) == {"update_ms": 1, "matmul_ms": 1}
    # Per round of 8: targets 6 and features 4; each critic update 3 + 4; each actor update 13.
    assert len(made[0]) == 6 + 4 + 8 * 7 + 4 * 13
