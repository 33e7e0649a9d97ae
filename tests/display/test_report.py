import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from beag.cli.report import report
from beag.run.config import user_settings
from beag.run.folder import ESCAPE_ROOM, RunFolder
from beag.run.preparing import prepare_run
from beag.training.train import train_run
from beag.views.report import files
from beag.views.report.curves import curves_figure
from beag.views.report.published import published_task
from beag.views.report.tensorboard_log import update_tensorboard_log
from beag_core.errors import InputError
from beag_core.overlay import COLOURS

ROWS = [
    {"steps": 100, "seconds": 1.0, "success": 0.25, "nodes_reached": 3},
    {"steps": 300, "seconds": 1.5, "success": 0.75, "nodes_reached": 8},
]


def bare_folder(path, **settings):
    folder = RunFolder.create(path, "")
    folder.save_settings({"seed": 1} | settings, ESCAPE_ROOM)
    folder.save_metrics(ROWS)
    folder.save_summary({"success": 0.75, "steps": 300})
    return folder


def test_the_report_shows_a_run_in_a_browser_without_loading_anything(arm_run, tab, script):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(url := (arm_run.path / "report.html").as_uri())
    assert [one for one in requests if not one.startswith("data:")] == [url]
    assert tab.inner_text("h1") == script and tab.locator("script").count() == 0
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    [(cause, count), *_] = arm_run.summary()["failures"].items()
    table = [row.split("\t") for row in tab.inner_text(".failures").splitlines()]
    assert table[-1][table[0].index(cause)] == str(count)
    assert np.__version__ in tab.inner_text("#versions")
    assert "planner.interval" in tab.text_content("#settings")


def test_the_picture_shows_the_goal_above_the_start(ant_run):
    pixels = np.asarray(Image.open(ant_run.path / "grid.png").convert("RGB"))[:-100] / 255
    red, green, blue, opacity = COLOURS["goal"]
    on_white = opacity * np.array([red, green, blue]) + 1 - opacity
    goal, ant = (
        np.argwhere(abs(pixels - colour).max(axis=2) < 0.02).mean(axis=0)
        for colour in (on_white, [0.8, 0.6, 0.4])
    )
    assert abs(goal[1] - ant[1]) < 10 and ant[0] - goal[0] > 300


def test_curves_hold_the_metrics_and_the_published_points():
    figure = curves_figure({"$run{": ROWS}, ["ant_u"])
    figure.draw_without_rendering()
    drawn = {
        (axes.get_xlabel(), axes.get_ylabel()): [line.get_xydata().tolist() for line in axes.lines]
        for axes in figure.axes
    }
    assert drawn == {
        ("training steps", "success"): [[[100, 0.25], [300, 0.75]], [[265e3, 0.5], [425e3, 0.8]]],
        ("training seconds", "success"): [[[1, 0.25], [1.5, 0.75]]],
        ("training steps", "nodes reached"): [[[100, 3], [300, 8]]],
        ("training seconds", "nodes reached"): [[[1, 3], [1.5, 8]]],
        ("training steps", "steps per second"): [[[100, 100], [300, 400]]],
    }
    measured = curves_figure({"run": [row | {"coverage": 0.5} for row in ROWS]})
    assert [axes.get_ylabel() for axes in measured.axes].count("coverage") == 2


@pytest.mark.parametrize(
    ("settings", "expected"),
    [([], "ant_u"), (["task.world.cell=4"], None), (["sim.goals=random"], None)],
)
def test_the_published_figure_is_only_for_the_published_task(tmp_path, settings, expected):
    assert published_task(prepare_run("ant_u", user_settings(None, settings), tmp_path)) == expected


def test_tensorboard_reads_each_evaluation_once_also_after_going_back(ant_run, tmp_path):
    def logged(folder, tag):
        events = EventAccumulator(str(folder.path / "tensorboard")).Reload().Scalars(tag)
        return [(event.step, event.value) for event in events]

    rows = ant_run.metrics()
    assert logged(ant_run, "nodes") == [(80, 196), (160, 196), (240, 196)] and len(rows) == 3
    folder = bare_folder(tmp_path)
    for kept in (ROWS[:1], ROWS, ROWS[:1], ROWS):
        folder.save_metrics(kept)
        update_tensorboard_log(folder)
        assert logged(folder, "success") == [(100, 0.25), (300, 0.75)][: len(kept)]


def test_runs_of_any_kind_are_overlaid_without_torch(ant_run, tmp_path):
    bare = bare_folder(tmp_path / "<b>bare", seed=7)
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    command = [sys.executable, "-m", "beag", "report", ant_run.path, bare.path]
    subprocess.run(command, cwd=tmp_path, check=True)
    page = (tmp_path / "comparison.html").read_text()
    assert "&lt;b&gt;bare" in page and "<b>" not in page
    assert "<td>seed</td><td>0</td><td>7</td>" in "".join(page.split())


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        report([tmp_path])
    assert not list(tmp_path.iterdir())


def test_a_run_stopped_before_any_evaluation_has_a_report(tmp_path):
    run, stop = prepare_run("ant_u", {}, tmp_path), threading.Event()
    stop.set()
    assert not train_run(run, quiet=True, stop=stop)["finished"]
    assert "(unfinished)" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "grid.png").exists()


def test_a_drawing_failure_loses_nothing(ant_run, tmp_path, capsys):
    run = type(ant_run)(shutil.copytree(ant_run.path, tmp_path / "run"))
    (run.path / files.REPORT).unlink()
    (run.path / "history" / "80.npz").write_bytes(b"cut short")
    assert train_run(run, quiet=True) == ant_run.summary()
    assert "80.npz is damaged" in capsys.readouterr().err


def test_resuming_a_finished_run_draws_nothing_again(ant_run):
    before = {path: path.stat().st_mtime_ns for path in ant_run.path.rglob("*")}
    train_run(ant_run, quiet=True)
    assert {path: path.stat().st_mtime_ns for path in ant_run.path.rglob("*")} == before
