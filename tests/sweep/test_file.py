from pathlib import Path

import pytest

from beag.sweep.file import load_sweep
from beag.sweep.runner import prepare_drafts, run_sweep
from beag_core.errors import BeagError, InputError

SHIPPED = sorted((Path(__file__).parents[2] / "sweeps").glob("*.yaml"))
START = "tasks: [reacher3d]\nseeds: [0]\n"


def test_every_combination_is_one_trial(tmp_path):
    (file := tmp_path / "sweep.yaml").write_bytes(
        b"\xef\xbb\xbftasks: [ant_u, ant_pi]\r\nseeds: [3, 4]  \r\n"
        b"steps: {ant_u: 1e3, ant_pi: 2000}\r\n"
        b"set: {planner.interval: 4, policy: {discount: 0.9}}\r\n"
        b"variants: {plain: {}, fine: {planner.interval: 1}}\r\n"
        b"vary: {policy.actor_rate: [1e-3, 1e-4]}\r\n"
    )
    trials = load_sweep(file).trials()
    assert len({(one.task, one.seed, *one.varied.values()) for one in trials}) == len(trials) == 16
    assert [one.seed for one in trials] == [3] * 8 + [4] * 8
    assert {(one.task, one.steps) for one in trials} == {("ant_u", 1000), ("ant_pi", 2000)}
    assert trials[-1].varied == {"variant": "fine", "policy.actor_rate": 0.0001}
    assert trials[-1].settings == {
        "planner": {"interval": 1},
        "policy": {"discount": 0.9, "actor_rate": 0.0001},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "tasks: Field required"),
        (START + "method: [beag]", "Did you mean 'methods'"),
        (START + "methods: [beag, dhlr]", "Did you mean 'dhrl'"),
        ("tasks: [reacher3d, ant_v]\nseeds: [0]", "unknown task 'ant_v'"),
        ("tasks: [missing.yaml]\nseeds: [0]", "missing.yaml: No such file"),
        ("tasks: ['escape_room:a']\nseeds: [0]", "agent: Input should be"),
        ("tasks: [reacher3d]\nseeds: [1, 1]", "seeds: an entry is repeated"),
        ("tasks: [reacher3d]\nseeds: []", "seeds: List should have at least 1"),
        (START + "steps: 0", "steps.*greater than 0"),
        (START + "steps: {ant_u: 5}", "one for each of reacher3d"),
        (START + "vary: {planner.timeout_step: [5]}", "Did you mean 'timeout_steps'"),
        (START + "vary: {planner.timeout_steps: [5, -1]}", "greater than 0"),
        (START + "vary: {planner.timeout_steps: [5, 5.0]}", "a value is repeated"),
        (START + "vary: {planner.timeout_steps: 5}", "valid list"),
        (START + "vary: {seed: [1]}", "own 'seeds' key"),
        (START + "set: {train: {steps: 5}}", "own 'steps' key"),
        (START + "set: {train: {robots: 2}}\nvary: {train.robots: [1]}", "keep one"),
        (START + "set: {train: {robots: 2}, train.robots: 1}", "keep one"),
        (START + "set: {train: {1: 2}}", "unknown key '1'"),
        (START + "set: {train: 3}\nsteps: 5", "train: Input should be"),
        (START + "set: {task.goals: 3}", "goals: Input should be"),
        (START + "vary: {train.evaluation_steps: [10, 20]}", "must share one budget"),
        (START + "vary: {train.max_steps: [10, 20]}", "must share one budget"),
        (START + "methods: [pig]\nset: {method_settings.skiping: 1}", "Did you mean 'skipping'"),
        (START + f"vary: {{a: {list(range(50))}, b: {list(range(50))}}}", "limit of 2,000"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(tmp_path, text, message):
    (file := tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=message) as refusal:
        run_sweep(file, tmp_path / "out")
    assert str(file) in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_groups_may_be_left_empty(tmp_path):
    (file := tmp_path / "sweep.yaml").write_text(START + "set:\nvary:\nvariants:\n  ours:\n")
    [trial] = load_sweep(file).trials()
    assert (trial.varied, trial.settings) == ({"variant": "ours"}, {})


@pytest.mark.parametrize("step", ["copy_source", "unpack"])
def test_a_full_disk_is_one_message(tmp_path, monkeypatch, step):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(f"beag.sweep.runner.{step}", fail)
    (file := tmp_path / "sweep.yaml").write_text(START)
    with pytest.raises(BeagError, match=r"cannot write .*: No space"):
        run_sweep(file, tmp_path / "out")


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (file := tmp_path / "results.csv").write_text(START)
    with pytest.raises(InputError, match="holds no sweep"):
        run_sweep(file, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [START]


@pytest.mark.parametrize("file", SHIPPED, ids=lambda path: path.stem)
def test_the_shipped_sweeps_are_valid_and_their_variants_differ(tmp_path, file):
    sweep = load_sweep(file)
    trials = [trial for trial in sweep.trials() if trial.seed == sweep.seeds[0]]
    drafts = prepare_drafts(trials, file, tmp_path)
    assert len({(draft / "config.yaml").read_text() for draft in drafts}) == len(trials)
