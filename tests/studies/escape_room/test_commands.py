import json
import signal

import numpy as np
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from beag.cli import make_app
from beag_core.errors import BeagError, InputError
from beag_core.storage import load_state
from beag_studies.escape_room import core
from beag_studies.escape_room import run as escape_room_run
from beag_studies.escape_room.agents import Trainer
from beag_studies.escape_room.run import (
    WEIGHTS,
    EscapeRoomRun,
    plan_escape_room,
    prepare_escape_room,
)

QUICK = {"evaluate_every": 10**6, "curve_episodes": 2, "final_episodes": 4}


def train_escape_room(graph, agent=None, seed=None, steps=None, out=None, settings=None):
    plan = plan_escape_room(graph, settings, agent=agent, seed=seed, steps=steps)
    return prepare_escape_room(*plan, out).train()


def beag(*arguments, code=0):
    words = ["escape-room", *map(str, arguments)]
    result = CliRunner().invoke(make_app(), words, catch_exceptions=False)
    assert result.exit_code == code, result.output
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
    plan, config = run.plan(), first / "config.yaml"
    config.write_text(config.read_text().replace("beag.escape_room", "beag.config"))  # as in 0.2
    assert EscapeRoomRun(first).plan() == plan
    with pytest.raises(InputError, match="not empty"):
        beag("train", "a", "--out", first)


@pytest.mark.parametrize("agent", ["hippo", "ppo-bonus"])
def test_an_interrupted_or_killed_run_resumes_to_the_same_end(tmp_path, monkeypatch, agent):
    monkeypatch.setattr(core, "EPISODE_STEPS", 40)  # so that episodes end on both sides of a stop
    monkeypatch.setattr("beag.views.report.files.write_report", lambda _: None)
    settings = ["environments=8", "evaluate_every=2000", "curve_episodes=30"]
    start = ["train", "a", "--agent", agent, "--steps", 2000, *(f"--set={s}" for s in settings)]
    whole, run = EscapeRoomRun(tmp_path / "whole"), EscapeRoomRun(tmp_path / "stopped")
    beag(*start, "--out", whole.path)

    advance, rollouts = Trainer.advance, []

    def eventful(trainer):
        advance(trainer)
        rollouts.append(trainer.steps)
        if len(rollouts) == 8:
            signal.raise_signal(signal.SIGINT)
        if len(rollouts) == 13:
            raise BeagError("killed")

    monkeypatch.setattr(Trainer, "advance", eventful)
    assert "--resume" in beag(*start, "--out", run.path, "--resume", code=130)
    assert (run.summary()["finished"], run.summary()["steps"]) == (False, rollouts[7])
    with monkeypatch.context() as patch, pytest.raises(BeagError, match="killed"):
        patch.setattr(escape_room_run, "CHECKPOINT_SECONDS", 0)
        beag(*start, "--out", run.path, "--resume")
    beag("train", "--out", run.path, "--resume")

    assert run.summary()["resumed_from_step"] == rollouts[11]
    np.testing.assert_equal(*(load_state(one.path / WEIGHTS, "agent") for one in (run, whole)))
    ours, theirs = (
        [(row["steps"], row["episode_length"]) for row in [*one.metrics(), one.summary()]]
        for one in (run, whole)
    )
    assert ours == theirs


def test_resuming_leaves_a_finished_run_alone_and_refuses_changes(tmp_path):
    rooms = ["  x: {key_in: centre}\n", "  y: {key_in: centre}\n"]
    (graph := tmp_path / "mine.yaml").write_text(f"exit: x\nrooms:\n{''.join(rooms)}")
    train_escape_room(graph, "random", out=(out := tmp_path / "run"), settings=QUICK)
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    beag("train", graph, "--out", out, "--resume")
    graph.write_text(f"exit: x\nrooms:\n{''.join(reversed(rooms))}")
    for change, cause in ((graph, "graph.order"), ("--seed=1", "seed was 0 and is now 1")):
        with pytest.raises(InputError, match=cause):
            beag("train", change, "--out", out, "--resume")
    assert before == {path: path.stat().st_mtime_ns for path in out.rglob("*")}


def test_a_loss_that_is_not_finite_saves_no_agent(tmp_path):
    with pytest.raises(BeagError, match="diverged"):
        train_escape_room("a", out=tmp_path, settings={"ppo": {"value_weight": 1e300}})
    assert [path.name for path in tmp_path.iterdir()] == ["config.yaml"]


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
