import numpy as np
import pytest

from beag.run import Run
from beag.run.preparing import plan_run, prepare_run
from beag.training.team import LocalTeam
from beag_core.tick import Tick
from beag_core.yaml_io import dump_yaml
from tests.sim.legged.conftest import FLOOR, dog_urdf

BASELINES = ("dhrl", "pig", "higl", "hiro", "her")


@pytest.mark.parametrize("task", ["ant_u", "reacher3d_wall"])
def test_every_method_has_the_same_learner_and_schedule(task):
    configs = [plan_run(task, {"method": name})[1] for name in ("beag", *BASELINES)]
    assert len({one.model_dump_json(include={"policy", "train", "sim"}) for one in configs}) == 1


def test_one_setting_of_a_baseline_leaves_its_other_defaults():
    asked = {"method": "dhrl", "method_settings": {"high": {"discount": 0.5}}}
    high = plan_run("ant_complex", asked)[1].method_settings["high"]
    assert (high["discount"], high["interval"], high["reach_radii"]) == (0.5, 80, None)


@pytest.mark.parametrize("method", BASELINES)
def test_an_exported_run_evaluates_without_a_learner(tmp_path, method):
    asked = {"method": method, "train": {"random_steps": 80}, "task": {"episode_steps": 20}}
    if method not in ("her", "hiro"):
        graph = {"nodes": 10, "candidates": 30, "start_steps": 0, "rebuild_steps": 160}
        asked["method_settings"] = {"graph": graph}
    team = LocalTeam(prepare_run("reacher3d_wall", asked, tmp_path / "run"))
    team.advance(35)
    team.order("export", tmp_path)
    Run(tmp_path / "run").keep(tmp_path)

    evaluator = Run(tmp_path / "run").evaluator()
    assert len(evaluator.episodes(2)) == 2
    now = team.simulation.tick
    tick = Tick.of(now.position, now.goal, observation=now.observation)
    waypoint = evaluator.guide.frozen().step(tick).waypoint
    assert np.array_equal(waypoint, team.guide.frozen().step(tick).waypoint)
    assert method != "her" or np.array_equal(waypoint, now.goal)


@pytest.mark.parametrize("method", ["dhrl", "pig", "higl", "hiro"])
def test_a_baseline_learns_on_a_quadruped_whose_actor_chooses_strides(tmp_path, method):
    (tmp_path / "dog.urdf").write_text(dog_urdf())
    task = {"robot": {"kind": "legged", "urdf": "dog.urdf"}} | FLOOR
    (tmp_path / "dog.yaml").write_text(dump_yaml(task))
    graph = {"nodes": 10, "candidates": 30, "start_steps": 0, "rebuild_steps": 160}
    own = {"hiro": {}, "pig": {"graph": graph}}.get(
        method, {"graph": graph, "high": {"interval": 5}}
    )
    asked = {"method": method, "method_settings": own, "train": {"random_steps": 80}}
    team = LocalTeam(prepare_run(tmp_path / "dog.yaml", asked, tmp_path / "run"))
    stats = team.advance(60)
    assert stats["updates"] > 0 and (method == "hiro" or stats["landmarks"] > 0)
    assert method != "pig" or team.learner.td3.extra_actor_loss
