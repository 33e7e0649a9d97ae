import json
import shutil
from concurrent.futures import Future
from pathlib import Path

import pytest
from typer.testing import CliRunner

import beag
from beag.cli import make_app
from beag.run import Run
from beag.sweep import runner
from beag.sweep.pools import LocalPool
from beag.sweep.runner import run_sweep
from beag.sweep.source import PACKAGES
from beag_core.errors import BeagError, InputError


@pytest.fixture
def again(tiny, tmp_path):
    """A copy of the finished sweep and its files."""
    return shutil.copytree(tiny.file.parent, tmp_path / "copy")


@pytest.fixture
def submitted(monkeypatch):
    """Train nothing: note each folder, and crash."""
    folders = []

    def submit(pool, folder):
        folders.append(folder)
        crashed = Future()
        crashed.set_exception(BeagError("=1+1 <b>"))
        return crashed

    monkeypatch.setattr(LocalPool, "submit", submit)
    return folders


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(runner, "write_sweep_report", lambda *_: None)


def test_a_row_per_run_holds_its_summary(tiny, rows):
    table = rows(tiny.out)
    assert [(row["task"], row["method"], row["seed"]) for row in table] == [
        ("short.yaml", "beag", "0"),
        ("short.yaml", "beag", "1"),
    ]
    for row in table:
        run = Run(tiny.out / row["run"])
        summary = json.loads((run.path / "summary.json").read_text())
        assert float(row["wall_s"]) == summary["wall_s"]
        assert (row["steps"], row["steps_to_80"], row["status"]) == ("240", "", "finished")
        assert run.config.seed == int(row["seed"])
        assert len(run.evaluator().episodes(1)) == 1
    page = (tiny.out / "report.html").read_text()
    assert page.count("data:image/png") == 5 and "0 of 2 runs work." in page
    assert all(f'href="{row["run"]}/report.html"' in page for row in table)


def test_finished_runs_are_reused(again, submitted, no_report, rows, tiny):
    run_sweep(again / "tiny.yaml", again / "out")
    assert submitted == []
    assert rows(again / "out") == rows(tiny.out)


@pytest.mark.parametrize("change", ["setting", "task", "source"])
def test_after_any_change_runs_start_afresh_and_the_old_ones_stay(
    again, submitted, no_report, monkeypatch, change
):
    old = set((again / "out/runs").iterdir())
    copy_source = runner.copy_source

    def edited_source(destination):
        packages = copy_source(destination)
        with (destination / "beag_planner/rules.py").open("a") as file:
            file.write("\n")
        return packages

    if change == "source":
        monkeypatch.setattr(runner, "copy_source", edited_source)
    else:
        file = again / ("tiny.yaml" if change == "setting" else "short.yaml")
        file.write_text(file.read_text().replace("80", "88").replace("20", "21"))
    run_sweep(again / "tiny.yaml", again / "out")
    assert len(set(submitted) - old) == 2
    assert all(Run(folder).summary()["finished"] for folder in old)


def test_a_run_whose_settings_were_edited_is_not_passed_off(again, submitted):
    config = next((again / "out").glob("runs/*/config.yaml"))
    config.write_text(config.read_text().replace("random_steps: 80", "random_steps: 8"))
    with pytest.raises(InputError, match=r"config\.yaml has been changed"):
        run_sweep(again / "tiny.yaml", again / "out")


def test_a_failed_run_is_tried_twice_and_reported_as_text(again, submitted, rows, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    file = again / "tiny.yaml"
    file.write_text(file.read_text().replace("[0, 1]", "[0, 1, 2]") + "maps: [grid, coverage]")
    outcome = CliRunner().invoke(make_app(), ["sweep", str(file), "--out", str(again / "out")])
    assert "1 of 3 runs failed" in str(outcome.exception)
    assert len(submitted) == 2
    failed = rows(again / "out")[2]
    assert (failed["status"], failed["error"], failed["success"]) == ("failed", "'=1+1 <b>", "")
    page = (again / "out/report.html").read_text()
    assert "=1+1 &lt;b&gt;" in page
    assert ">2 of 3</td>" in page
    assert page.count('class="pictures map"') == 2 and " of 6 goals.</figcaption>" in page


def test_a_worker_that_dies_once_is_retried(tmp_path, no_report, rows):
    (tmp_path / "fragile.py").write_text(
        "import os, pathlib, signal\n"
        "from beag_planner.rules import Rules\n"
        "class Fragile(Rules):\n"
        "    def failure(self, journey):\n"
        f"        died = pathlib.Path({str(tmp_path / 'died')!r})\n"
        "        if not died.exists():\n"
        "            died.write_text(os.environ['BEAG_CORES'])\n"
        "            os.kill(os.getpid(), signal.SIGKILL)\n"
        "        return super().failure(journey)\n"
    )
    (tmp_path / "sweep.yaml").write_text(
        "tasks: [reacher3d]\nseeds: [0]\nsteps: 80\n"
        "set: {planner.rules: 'fragile.py:Fragile', task.episode_steps: 20,"
        " train: {random_steps: 40, evaluation_episodes: 1, final_episodes: 1}}"
    )
    lines = []
    run_sweep(tmp_path / "sweep.yaml", tmp_path / "out", say=lines.append)
    assert "crashed (ended by SIGKILL); trying again" in lines[1]
    assert (tmp_path / "died").read_text() == "1"
    assert rows(tmp_path / "out")[0]["status"] == "finished"


def test_escape_room_runs(tmp_path, rows):
    (tmp_path / "sweep.yaml").write_text(
        "tasks: ['escape_room:a']\nmethods: [random]\nseeds: [5]\nset: {final_episodes: 4}"
    )
    run_sweep(tmp_path / "sweep.yaml", tmp_path / "out")
    [row] = rows(tmp_path / "out")
    assert (row["method"], row["seed"], row["episodes"]) == ("random", "5", "4")
    assert float(row["episode_length"]) > 0


def test_the_source_that_a_sweep_copies_holds_every_package_but_the_ros_one():
    present = {
        path.parent.name for path in Path(beag.__file__).parents[1].glob("beag*/__init__.py")
    }
    assert set(PACKAGES) == present - {"beag_ros"}
