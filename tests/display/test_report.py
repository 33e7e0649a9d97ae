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
from beag.views.history import History
from beag.views.report import files
from beag.views.report.curves import learning_curves
from beag.views.report.page import report_page
from beag.views.report.published import published_task
from beag.views.report.scenes import moments, reach
from beag.views.report.tensorboard_log import update_tensorboard_log
from beag.views.verdict import verdict
from beag_core.errors import InputError
from beag_core.overlay import COLOURS

CUT_OFF = "[...document.querySelectorAll('html, table')].some(e => e.scrollWidth > e.clientWidth)"
ROWS = [
    {"steps": 100, "seconds": 1.0, "success": 0.25, "nodes_reached": 3},
    {"steps": 300, "seconds": 1.5, "success": 0.75, "nodes_reached": 8},
]


def bare_folder(path, **settings):
    folder = RunFolder.create(path, "")
    folder.save_settings({"seed": 1} | settings, ESCAPE_ROOM)
    folder.save_metrics(ROWS)
    folder.save_summary({"success": 0.75, "episodes": 4, "steps": 300})
    return folder


def test_an_arms_report_fits_a_phone_without_loading_anything(arm_run, tab, script):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.set_viewport_size({"width": 390, "height": 600})
    tab.goto(url := (arm_run.path / "report.html").as_uri())
    assert [one for one in requests if not one.startswith("data:")] == [url]
    assert tab.inner_text("h1") == script and tab.locator("script").count() == 0
    assert tab.inner_text("h1 + .verdict").startswith(verdict(arm_run).headline)
    assert tab.locator(".reach img").count() == 3
    assert not tab.evaluate(CUT_OFF)
    # Labels of 9 points at 140 dots an inch must stay over 9 pixels high.
    assert min(tab.evaluate("[...document.images].map(one => one.width / one.naturalWidth)")) > 0.52
    [(cause, count), *_] = arm_run.summary()["failures"].items()
    assert tab.locator(f'.failures td[data-label="{cause}"]').last.inner_text() == str(count)
    assert np.__version__ in tab.inner_text("#versions")
    assert "planner.interval" in tab.text_content("#settings")


def test_an_arm_cannot_go_where_its_wall_stands(arm_run):
    [wall] = arm_run.robot.task.world.boxes
    low, _, high = (picture.figure.axes[0].lines for picture in reach(History(arm_run)))
    assert wall.center[2] + wall.size[2] / 2 < 0.5 and not len(high[1].get_xydata())
    refused = low[1].get_xydata()
    assert len(refused) and (abs(refused[:, 1] - wall.center[1]) < 0.1).all()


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
    def drawn(*arguments):
        return {
            (axes.get_xlabel(), axes.get_ylabel()): axes.lines
            for picture in learning_curves(*arguments)
            for axes in picture.figure.axes
        }

    points = {
        labels: [line.get_xydata().tolist() for line in lines]
        for labels, lines in drawn([ROWS], ["ant_u"]).items()
    }
    assert points == {
        ("training steps", "success"): [[[100, 0.25], [300, 0.75]], [[265e3, 0.5], [425e3, 0.8]]],
        ("training seconds", "success"): [[[1, 0.25], [1.5, 0.75]]],
        ("training steps", "nodes reached"): [[[100, 3], [300, 8]]],
        ("training steps", "steps per second"): [[[100, 100], [300, 400]]],
    }
    widths = [line.get_linewidth() for line in drawn([ROWS] * 3)["training steps", "success"]]
    assert (np.diff(widths) < -2).all()  # so each of three equal curves shows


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


def test_runs_of_any_kind_are_compared_without_torch(ant_run, tmp_path, tab):
    bare = bare_folder(tmp_path / "<b>bare", seed=7)
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    (tmp_path / "comparison.html").write_text("an earlier page")
    command = [sys.executable, "-m", "beag", "report", ant_run.path, bare.path]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert f"{ant_run.path}: It fails: the robot reached 0 of 2 goals." in printed
    assert (tmp_path / "comparison.html").read_text() == "an earlier page"
    tab.set_viewport_size({"width": 390, "height": 600})
    tab.goto((tmp_path / "comparison_2.html").as_uri())
    assert "<b>bare" in tab.inner_text("body") and not tab.evaluate(CUT_OFF)
    cells = {key: tab.locator(f'[data-label="{key}"]') for key in ("task", "method", "seed")}
    assert [one.all_inner_texts() for one in cells.values()] == [
        ["ant_u", "–"],
        ["beag", "–"],
        ["0", "7"],
    ]
    assert "task.episode_steps\n12" in tab.inner_text("#settings")
    tab.locator(".verdict a").click()
    assert tab.inner_text("h1") == "ant_u"


def test_the_papers_figure_comes_with_what_the_fast_preset_adds(tmp_path):
    for preset in ("fast", "paper"):
        run = prepare_run("ant_u", {"preset": preset}, tmp_path / preset)
        page = report_page([run], tmp_path).decode()
        assert 'id="published-ant_u"' in page and ('id="fast"' in page) == (preset == "fast")


def test_a_folder_that_is_no_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        report([tmp_path])
    assert not list(tmp_path.iterdir())


def test_a_run_stopped_before_any_evaluation_has_a_report(tmp_path):
    run, stop = prepare_run("ant_u", {}, tmp_path), threading.Event()
    stop.set()
    assert not train_run(run, quiet=True, stop=stop)["finished"]
    assert "Stopped at 0 steps" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "grid.png").exists()


def test_a_drawing_failure_loses_nothing(ant_run, tmp_path, capsys):
    run = type(ant_run)(shutil.copytree(ant_run.path, tmp_path / "my run"))
    (run.path / files.REPORT).unlink()
    (run.path / "episodes.npz").write_bytes(b"cut short")
    assert train_run(run, quiet=True) == ant_run.summary()
    said = capsys.readouterr().err
    assert "episodes.npz is damaged" in said and said.endswith(f"beag report '{run.path}'\n")


def test_a_damaged_moment_costs_only_its_own_picture(ant_run, tmp_path):
    run = RunFolder(shutil.copytree(ant_run.path, tmp_path / "run"))
    (run.path / "history" / "80.npz").write_bytes(b"cut short")
    first, *_, last = moments(History(run), set())
    assert "80.npz is damaged" in first.caption and "144 nodes" in last.caption


def test_curves_say_what_they_rest_on_and_leave_out_an_older_count_of_nodes(tmp_path):
    folder = bare_folder(tmp_path)
    folder.save_metrics(
        [row | {"episodes": count} for row, count in zip(ROWS, (3, 20), strict=True)]
    )
    folder.save_summary(folder.summary() | {"kept_steps": 100})
    page = " ".join(report_page([folder], tmp_path).decode().split())
    assert "tested on 3 to 20 episodes." in page and "as it was at 100 steps" in page
    assert "where a robot has been in training" not in page  # its summary has no control period


def test_resuming_a_finished_run_draws_nothing_again(ant_run):
    before = {path: path.stat().st_mtime_ns for path in ant_run.path.rglob("*")}
    train_run(ant_run, quiet=True)
    assert {path: path.stat().st_mtime_ns for path in ant_run.path.rglob("*")} == before
