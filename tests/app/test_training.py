import json
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from beag.run import Run, checkpoint
from beag.run.checkpoint import Checkpoints
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training import coach
from beag.training.team import LocalTeam
from beag.training.train import train_run
from beag_core.errors import BeagError, InputError
from beag_studies.escape_room.run import plan_escape_room, prepare_escape_room


def weights(run):
    return Checkpoints(run.path).part("policy")["td3"]["critics"]["vectors"]


def assert_same_outcome(run, other):
    assert np.array_equal(weights(run), weights(other))
    assert (run.path / "policy.onnx").read_bytes() == (other.path / "policy.onnx").read_bytes()
    assert np.array_equal(
        run.load_guide().grid.node_failures, other.load_guide().grid.node_failures
    )
    assert [row["steps"] for row in run.metrics()] == [row["steps"] for row in other.metrics()]


def test_the_ant_learns_the_u_maze_with_default_settings(tmp_path):
    quick = ["train.evaluation_episodes=5", "train.final_episodes=5", "train.stop_streak=1"]
    run = prepare_run(None, user_settings(None, [*quick, "train.max_steps=40000"]), tmp_path)
    summary = train_run(run, quiet=True)
    assert summary["steps_to_80"] <= summary["steps"] < 40_000
    assert min(summary["success"], summary["strict_success"]) >= 0.8
    assert run.metrics()[0]["strict_success"] < 0.8
    assert summary["nodes_reached"] > 15


def test_a_run_folder_holds_what_the_manual_says(tiny_run):
    summary = json.loads((tiny_run.path / "summary.json").read_text())
    assert (summary["steps"], summary["episodes"], summary["steps_to_80"]) == (1008, 2, None)
    assert (summary["success"], summary["resumed_from_step"]) == (0, None)
    assert 0 < summary["eval_s"] < summary["wall_s"]
    assert summary["updates"] == (1008 - 200) // 4
    assert [row["steps"] for row in tiny_run.metrics()] == [400, 800, 1008]
    assert tiny_run.settings()["policy"]["discount"] == 0.97
    assert tiny_run.load_guide().grid.node_failures.any()


@pytest.mark.parametrize("activity", ["training", "evaluating", "final evaluation"])
def test_stopping_and_resuming_changes_nothing(tmp_path, tiny, tiny_run, activity):
    run, stop = (
        prepare_run("ant_u", user_settings(None, tiny, steps=1001), tmp_path),
        threading.Event(),
    )

    def show(figures):
        if figures["activity"] == activity and figures["steps"] > 400:
            stop.set()

    stopped = coach.Coach(run, show, stop).train(lambda: LocalTeam(run))
    assert not stopped["finished"] and run.load_policy().spec.name == "ant"
    resumed = train_run(prepare_run(None, {}, tmp_path, resume=True), quiet=True)
    assert resumed["resumed_from_step"] == stopped["steps"] > 400
    assert_same_outcome(run, tiny_run)


def test_a_failed_save_keeps_the_last_checkpoint(tmp_path, tiny, tiny_run, monkeypatch):
    run = prepare_run("ant_u", user_settings(None, tiny, steps=1001), tmp_path)
    save, saves = checkpoint.save_state, []

    def fill_the_disk(path, kind, state):
        saves.append(path)
        if len(saves) == 3 * 4:
            raise BeagError("No space left on device")
        save(path, kind, state)

    with monkeypatch.context() as patch, pytest.raises(BeagError, match="No space"):
        patch.setattr(coach, "CHECKPOINT_SECONDS", 0)
        patch.setattr(checkpoint, "save_state", fill_the_disk)
        train_run(run, quiet=True)
    assert train_run(run, quiet=True)["resumed_from_step"] > 0
    assert_same_outcome(run, tiny_run)


def test_a_damaged_checkpoint_never_replaces_the_good_policy(tmp_path, tiny_run):
    run = Run(shutil.copytree(tiny_run.path, tmp_path / "run"))
    (run.path / "summary.json").unlink()
    good, damaged = run.path / "policy.onnx", Checkpoints(run.path).latest()[0] / "policy.onnx"
    damaged.write_bytes((content := good.read_bytes())[:100])
    with pytest.raises(InputError, match=f"{damaged} is damaged"):
        train_run(run, quiet=True)
    assert good.read_bytes() == content


def test_ctrl_c_saves_and_a_second_writer_is_refused(tmp_path, tiny):
    settings = [word for setting in tiny for word in ("--set", setting)]
    command = [sys.executable, "-m", "beag", "train", "--out", tmp_path, *settings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            while not (tmp_path / "metrics.jsonl").exists():
                assert process.poll() is None
                time.sleep(0.05)
            with pytest.raises(InputError, match="in use by another run"):
                train_run(Run(tmp_path))
        finally:
            process.send_signal(signal.SIGINT)
        assert "--resume" in process.communicate()[0]
    assert process.returncode == 130
    assert Run(tmp_path).summary()["steps"] == Checkpoints(tmp_path).latest()[1]["tick"] * 8


def test_resuming_a_finished_run_changes_nothing_and_changes_are_refused(tiny, tiny_run):
    def files():
        return {path: path.stat().st_mtime_ns for path in tiny_run.path.rglob("*")}

    before = files()
    train_run(
        prepare_run("ant_u", user_settings(None, tiny), tiny_run.path, resume=True), quiet=True
    )
    with pytest.raises(InputError, match="seed was 0 and is now 1"):
        prepare_run(None, {"seed": 1}, tiny_run.path, resume=True)
    with pytest.raises(InputError, match=r"task\.name"):
        prepare_run("ant_pi", {}, tiny_run.path, resume=True)
    with pytest.raises(InputError, match="already exists"):
        prepare_run("ant_u", {}, tiny_run.path)
    assert files() == before


def test_a_runs_own_config_repeats_it_and_another_seed_does_not(tmp_path, tiny_run):
    for seed in (0, 1):
        asked = user_settings(tiny_run.path / "config.yaml", seed=seed)
        run = prepare_run(tiny_run.path / "task.yaml", asked, tmp_path / str(seed))
        train_run(run, quiet=True)
        assert np.array_equal(weights(run), weights(tiny_run)) == (seed == 0)


def test_a_new_maze_starts_from_trained_networks_and_a_blank_grid(tmp_path, tiny_run):
    source = shutil.copytree(tiny_run.path, tmp_path / "source")
    run = prepare_run("ant_pi", {"initial_policy": str(source)}, tmp_path / "new")
    shutil.rmtree(source)
    team = LocalTeam(run)
    assert np.array_equal(team.learner.td3.critics.state()["vectors"], weights(tiny_run))
    assert len(team.guide.grid) == 484 and not team.guide.grid.reached.any()
    assert run.config.planner.grace_steps == run.config.planner.grace_waypoints == 0
    with pytest.raises(InputError, match="another robot"):
        prepare_run("reacher3d", {"initial_policy": str(tiny_run.path)}, tmp_path / "arm")


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("reacher3d_wall", ["sim.goals=random"]),
        ("ant_u", ["preset=paper", "policy.hidden=[16]", "planner.weights=learned"]),
    ],
)
def test_other_robots_and_presets_train(tmp_path, tiny, task, settings):
    asked = user_settings(None, [*tiny, "task.episode_steps=10", *settings], steps=400)
    summary = train_run(run := prepare_run(task, asked, tmp_path), quiet=True)
    grid = run.load_guide().grid
    if task == "ant_u":
        assert summary["updates"] == 200 and grid.pace.any()
    else:
        assert grid.position.shape[1] == 3 and grid.coarse_count == 216
        assert 0 <= summary["strict_coverage"] < 0.9


@pytest.mark.parametrize("has_torch", [True, False])
def test_a_device_that_is_missing_is_refused_before_anything_is_written(
    tmp_path, monkeypatch, has_torch
):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("beag_core.errors.find_spec", lambda _: has_torch or None)
    with pytest.raises(InputError, match="finds no cuda" if has_torch else "cuda needs torch"):
        prepare_run("ant_u", {"policy": {"device": "cuda"}}, tmp_path / "run")
    if not has_torch:
        with pytest.raises(InputError, match="EscapeRoom needs torch"):
            prepare_escape_room(*plan_escape_room("a", {}), tmp_path / "run")
    assert not (tmp_path / "run").exists()
