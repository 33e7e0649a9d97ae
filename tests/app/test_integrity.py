"""A run's files are whole and belong together, in today's runs and in those of format 1."""

import re
import shlex
import shutil
import threading

import numpy as np
import onnx
import pytest
import trimesh
from typer.testing import CliRunner

from beag.cli import make_app
from beag.launching.live import find_run
from beag.nodes.planner import LivePlannerSettings, make_live_guide
from beag.run import Run, verified
from beag.run.autosave import Autosave
from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training.team import LocalTeam
from beag.training.train import train_run
from beag_core.errors import InputError
from beag_core.storage import load_state, save_state
from beag_policy.runtime import OnnxPolicy

CELL = """
robot: ur5e
world:
  boxes: [{center: [0.6, 0, 0.16], size: [0.6, 0.02, 0.38]}]
  meshes: [{file: post.stl, center: [-0.6, 0.4, 0.1]}]
goal_box: {low: [0.25, -0.48, 0.08], high: [0.65, 0.48, 0.62]}
"""
either_format = pytest.mark.parametrize("old", [False, True], ids=["today", "format 1"])


def beag(*words):
    result = CliRunner().invoke(make_app(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def copy_of(run, folder, old=False):
    shutil.copytree(run.path, folder)
    if old:
        (folder / "checksums.json").unlink()
        config = folder / "config.yaml"
        config.write_text(re.sub(r"format: \d+", "format: 1", config.read_text()))
    return folder


def open_to_move(folder):
    return find_run(folder).setup


def refused(folder, name, contents):
    """Each content in place of the file `name` is refused, and the file itself is not."""
    whole = (folder / name).read_bytes()
    for content in contents:
        (folder / name).write_bytes(content)
        with pytest.raises(InputError, match=re.escape(str(folder))):
            open_to_move(folder)
    (folder / name).write_bytes(whole)
    open_to_move(folder)


def with_flipped_bits(path, count):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(whole), size=count):
        yield whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :]


def follow_advice(folder):
    with pytest.raises(InputError, match="on purpose") as refusal:
        open_to_move(folder)
    beag(*shlex.split(str(refusal.value).partition("run: beag ")[2]))


@pytest.fixture(scope="module")
def other_run(tmp_path_factory, tiny):
    """The tiny run's task, with another seed."""
    asked = user_settings(None, tiny, steps=400, seed=1)
    train_run(run := prepare_run("ant_u", asked, tmp_path_factory.mktemp("other")), quiet=True)
    return run


@pytest.fixture(scope="module")
def arm_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    trimesh.creation.box((0.1, 0.1, 0.2)).export(folder / "post.stl")
    (folder / "cell.yaml").write_text(CELL)
    run = prepare_run(folder / "cell.yaml", {"train": {"robots": 1}}, folder / "run")
    LocalTeam(run).order("export", folder)
    run.keep(folder)
    return run


@either_format
def test_an_arms_cut_task_and_damaged_mesh_are_refused(arm_run, tmp_path, old):
    folder = copy_of(arm_run, tmp_path / "renamed run", old)
    task = (folder / "task.yaml").read_bytes()
    line_ends = [match.end() for match in re.finditer(b"\n", task)][:-1]
    cuts = sorted({*line_ends, *range(0, len(task) - 1, 5)})
    refused(folder, "task.yaml", (task[:length] for length in cuts))
    [mesh] = folder.glob("model/*.stl")
    refused(folder, f"model/{mesh.name}", with_flipped_bits(mesh, 5))


@either_format
def test_damaged_and_foreign_files_are_refused(tiny_run, other_run, tmp_path, old):
    folder = copy_of(tiny_run, tmp_path / "run", old)
    refused(folder, "policy.onnx", with_flipped_bits(folder / "policy.onnx", 25))
    for name in ("policy.onnx", "grid.npz", "config.yaml"):
        foreign = copy_of(other_run, tmp_path / name, old) / name
        refused(folder, name, [foreign.read_bytes()])
    spec, config = ((folder / name).read_bytes() for name in ("robot.json", "config.yaml"))
    refused(folder, "robot.json", [spec.replace(b'"goal_radius": 0', b'"goal_radius": 1')])
    refused(folder, "config.yaml", [config[: config.index(b"planner:")]])
    task = (folder / "task.yaml").read_bytes()
    refused(folder, "task.yaml", [task[: task.index(b"    #S")] + b"    #S..#\n    #...#\n"])


def test_without_a_checkpoint_an_old_runs_grid_is_known_by_its_history(
    tiny_run, other_run, tmp_path
):
    folder = copy_of(tiny_run, tmp_path / "run", old=True)
    shutil.rmtree(folder / "checkpoint")
    refused(folder, "grid.npz", [(other_run.path / "grid.npz").read_bytes()])


def test_evaluation_and_resuming_refuse_a_changed_task_too(tiny_run, tmp_path):
    task = copy_of(tiny_run, tmp_path / "run") / "task.yaml"
    task.write_text(task.read_text().partition("episode_steps")[0])
    with pytest.raises(InputError, match=r"task\.yaml is damaged"):
        Run(task.parent).evaluator()
    with pytest.raises(InputError, match=r"task\.yaml is damaged"):
        prepare_run(None, {}, task.parent, resume=True)


def test_comments_and_line_ends_are_no_change(arm_run, tmp_path):
    folder = copy_of(arm_run, tmp_path / "run")
    (folder / "task.yaml").write_text("# cell 4\n" + (folder / "task.yaml").read_text())
    for name in ("task.yaml", "config.yaml", "robot.json", "model/arm.urdf", "checksums.json"):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert open_to_move(folder).spec == arm_run.spec


def test_the_refusal_says_how_to_keep_a_change_made_on_purpose(tiny_run, tmp_path):
    folder = copy_of(tiny_run, tmp_path / "my run")
    task = folder / "task.yaml"
    task.write_text(task.read_text().replace("episode_steps: 30", "episode_steps: 45"))
    follow_advice(folder)
    assert open_to_move(folder).episode_steps == 45
    (folder / "checksums.json").unlink()
    follow_advice(folder)
    open_to_move(folder)
    task.write_text("name: ant_u\nrobot: reacher3d\n")
    with pytest.raises(InputError, match="trained for another robot"):
        beag("accept", folder, task)


def test_accepting_one_file_does_not_excuse_another(tiny_run, other_run, tmp_path):
    folder = copy_of(tiny_run, tmp_path / "run", old=True)
    shutil.copy(other_run.path / "grid.npz", folder)
    with pytest.raises(InputError, match=r"grid\.npz is damaged"):
        beag("accept", folder, "task.yaml")


@either_format
def test_the_exported_actor_may_replace_the_kept_one(tiny, tmp_path, old):
    run, stop = (
        prepare_run("ant_u", user_settings(None, tiny, steps=800), tmp_path / "a"),
        threading.Event(),
    )

    class StoppedAfterAnEvaluation(LocalTeam):
        def advance(self, tick):
            if tick > 50:
                stop.set()
            return super().advance(tick)

    train_run(run, lambda: StoppedAfterAnEvaluation(run), quiet=True, stop=stop)
    folder = copy_of(run, tmp_path / "b", old)
    refused(folder, "policy.onnx", with_flipped_bits(folder / "policy.onnx", 10))
    [evaluated] = folder.glob("checkpoint/*/policy.onnx")
    shutil.copy(evaluated, folder)
    open_to_move(folder)
    beag("export", folder)
    assert (folder / "policy_latest.onnx").read_bytes() != evaluated.read_bytes()
    (folder / "policy_latest.onnx").replace(folder / "policy.onnx")
    open_to_move(folder)
    assert (folder / "checksums.json").exists()
    assert train_run(prepare_run(None, {}, folder, resume=True), quiet=True)["finished"]
    open_to_move(folder)


@either_format
@pytest.mark.parametrize("writes", [0, 1])
def test_a_kill_between_two_writes_leaves_a_run_that_opens(
    tiny_run, other_run, tmp_path, monkeypatch, old, writes
):
    folder, write, left = copy_of(tiny_run, tmp_path / "run", old), verified.write_bytes, [writes]

    def write_until_killed(path, content):
        if not left[0]:
            raise SystemExit
        left[0] -= 1
        write(path, content)

    monkeypatch.setattr(verified, "write_bytes", write_until_killed)
    with pytest.raises(SystemExit):
        Run(folder).keep(other_run.path)
    source = other_run if writes else tiny_run
    assert (folder / "policy.onnx").read_bytes() == (source.path / "policy.onnx").read_bytes()
    open_to_move(folder)


@either_format
def test_an_adapted_grid_goes_only_with_the_run_that_it_grew_from(
    tiny_run, other_run, tmp_path, old
):
    own, other = (Run(copy_of(run, tmp_path / run.path.name, old)) for run in (tiny_run, other_run))
    file = tmp_path / "adapted.npz"
    settings = LivePlannerSettings(**LivePlannerSettings.defaults(own) | {"grid": file})
    shaped = {"low", "high", "frame", "graph", "interval", "offset", "random_nodes", "diagonals"}
    origin = {} if old else {"run": other.checksums.identity()}
    shape = {"shape": settings.model_dump(include=shaped)}
    save_state(file, "grid", other.load_guide().state() | shape | origin)
    make_live_guide(settings, other)
    with pytest.raises(InputError, match=r"adapted\.npz is damaged, edited or from another run"):
        make_live_guide(settings, own)
    own.accept([file])
    make_live_guide(settings, own)


def test_a_failed_autosave_is_reported_and_tried_again(tmp_path):
    resource = pytest.importorskip("resource")
    file, said, state = tmp_path / "grid.npz", [], {"attempts": np.zeros(1000)}
    autosave = Autosave(lambda: save_state(file, "grid", state) or file, said.append)
    autosave()
    state["attempts"] += 1
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))  # a disk with no more room
    try:
        autosave()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"cannot write {file}" in said[0] and list(tmp_path.iterdir()) == [file]
    assert load_state(file, "grid")["attempts"].sum() == 0
    autosave()
    assert load_state(file, "grid")["attempts"].sum() == 1000 and "again" in said[1]


def test_an_onnx_file_that_is_too_new_names_the_versions(tiny_run):
    model = onnx.load(tiny_run.path / "policy.onnx")
    model.opset_import[0].version = 98
    with pytest.raises(InputError, match=r"opset 98, but ONNX Runtime [\d.]+ reads up to \d+; up"):
        OnnxPolicy(model.SerializeToString())
    model.ir_version = 99
    with pytest.raises(InputError, match=r"IR version 99, but ONNX Runtime [\d.]+ reads up to \d+"):
        OnnxPolicy(model.SerializeToString())
