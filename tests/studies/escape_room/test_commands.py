import json

import numpy as np
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from beag.cli import make_app
from beag.escape_room_run import WEIGHTS, EscapeRoomRun, train_escape_room
from beag_core.errors import InputError
from beag_core.storage import load_state

QUICK = {"evaluate_every": 10**6, "curve_episodes": 2, "final_episodes": 4}


def beag(*arguments):
    words = ["escape-room", *map(str, arguments)]
    result = CliRunner().invoke(make_app(), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_measure_marks_the_six_values_that_do_not_reproduce():
    rows = [line.split() for line in beag("measure").splitlines()]
    marked = [word for row in rows for word in row if word[0].isdigit() and word.endswith("*")]
    assert marked == ["15.10*", "17.09*", "22.44*", "30.23*", "36.20*", "64.14*"]
    assert ["published", "8.4", "12.1", "15.1", "13.1", "13.9", "29.2", "27.5"] in rows


def test_a_run_repeats_evaluates_and_is_never_overwritten(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assignments = [f"--set={key}={value}" for key, value in QUICK.items()]
    beag(
        "train", "a", "--agent", "hippo", "--seed", 3, "--steps", 5000, "--out", first, *assignments
    )
    summary = train_escape_room("a", "hippo", 3, 5000, second, QUICK)
    run = EscapeRoomRun(first)
    assert 5000 <= run.summary()["steps"] == run.metrics()[-1]["steps"] < 5000 + 128 * 16
    assert all(run.summary()[key] == summary[key] for key in ("success", "episode_length"))
    np.testing.assert_equal(*(load_state(path / WEIGHTS, "agent") for path in (first, second)))
    assert json.loads(beag("eval", first, "--episodes", 3, "--json"))["episodes"] == 3
    with pytest.raises(InputError, match="not empty"):
        beag("train", "a", "--out", first)


def test_the_random_agent_trains_no_steps(tmp_path):
    summary = train_escape_room("g", "random", out=tmp_path, settings=QUICK)
    assert (summary["steps"], summary["success"], summary["episode_length"]) == (0, 0, 1000)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["z"], "unknown graph 'z'"),
        (["a", "--agent", "hipo"], "'hippo'"),
        (["a", "--steps", "0"], "steps"),
        (["a", "--set", "ppo.epoch=3"], "Did you mean 'epochs'"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        beag("train", *arguments, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_show_draws_the_seeds_layout(tmp_path):
    for seed in (0, 1):
        beag("show", "g", "--seed", seed, "--out", tmp_path / f"{seed}.png")
    assert np.any(imread(tmp_path / "0.png") != imread(tmp_path / "1.png"))
