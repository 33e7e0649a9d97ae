"""Launch arguments and parameter files: all that is wrong is refused before anything starts."""

import fcntl
import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from beag.launching import lineup as planning
from beag.launching.params_file import read_params_file
from beag.run import Run
from beag.run.preparing import plan_run
from beag_core.errors import InputError
from beag_planner import PlannerSettings
from beag_policy.settings import PolicySettings
from beag_ros import isolation

NODES = {"planner": PlannerSettings, "policy": PolicySettings}
CLEAN = "/**/planner:\n  ros__parameters:\n    interval: 4.0\n    min_spacing: 0.001\n"


@pytest.fixture
def lineup(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def make(name, *words):
            claim = stack.enter_context(socket.socket(socket.AF_UNIX))
            return planning.make_lineup(name, list(words), claim, os.getpid())

        yield make


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sim_trian", "Did you mean 'sim_train'"),
        ("sim_train taks:=ant_u", "Did you mean 'task'"),
        ("sim_train task:=ant_v", "unknown task 'ant_v'"),
        ("sim_train seed=1", "name:=value"),
        ("sim_train seed:=1 seed:=2", "twice"),
        ("sim_train seed:=one", "seed: Input should be a valid integer"),
        ("sim_train steps:=0", "steps"),
        ("sim_train set:=planner.intervall=1", "Did you mean 'interval'"),
        ("sim_train method:=dhrl", "use `beag train`"),
        ("sim_train namespace:=/", "a simulation needs one"),
        ("sim_train namespace:=my-robot", "not a ROS name"),
        ("sim_train use_sim_time:=true", "wall time"),
        ("sim_train params_file:=absent.yaml", "absent.yaml: No such file"),
        ("sim_train resume:=true", "give the run's folder"),
        ("sim_run", "give a run folder"),
        ("sim_run run:=.", "not a run folder|No such file"),
        ("planner low:=0,0 high:=0,5", "low must be below high"),
        ("planner low:=0,0,0", "low must be below high"),
        ("planner low:=a,b", "low.0"),
        ("planner interval:=0.001", "limit"),
        ("planner grid:=absent/grid.npz", "no folder"),
    ],
)
def test_bad_arguments_write_nothing(lineup, tmp_path, words, message):
    with pytest.raises(InputError, match=message):
        lineup(*words.split())
    assert not list(tmp_path.iterdir())


def test_a_run_is_never_overwritten(lineup, tiny_run):
    with pytest.raises(InputError, match="already exists"):
        lineup("sim_train", f"out:={tiny_run.path}")
    with tiny_run.locked(), pytest.raises(InputError, match="in use"):
        lineup("sim_train", f"out:={tiny_run.path}", "resume:=true")
    with pytest.raises(InputError, match="never overwritten"):
        lineup("planner", f"grid:={tiny_run.path}/grid.npz")
    with pytest.raises(InputError, match=r"interval was 2\.0 and is now 1\.0"):
        lineup("planner", f"run:={tiny_run.path}", "interval:=1", "namespace:=other")


def test_without_ros_it_says_what_to_install(lineup, monkeypatch):
    monkeypatch.setattr("beag_ros.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"pip install '\.\[ros\]'"):
        lineup("sim_train")


def test_a_chosen_namespace_holds_one_launch(lineup):
    assert lineup("planner", "namespace:=robot/").namespace == "/robot"
    with pytest.raises(InputError, match="another beag launch"):
        lineup("sim_train", "namespace:=/robot")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "  \r\n"),
        CLEAN.replace("4.0", "4").replace("0.001", "1e-3"),
        CLEAN.replace("4.0", "'4.0'") + "    use_sim_time: false\n",
        *(
            CLEAN.replace("/**/planner", node)
            for node in ("planner", "/beag_sim/planner", "/*/planner", "/**", "/beag_sim/*")
        ),
        "beag_sim:\n  planner:\n    ros__parameters: {interval: 4, min_spacing: 0.001}",
        CLEAN + "/**:\n  ros__parameters: {interval: 1}\npolicy:\n  ros__parameters:\n",
    ],
)
def test_ordinary_parameter_files_agree(lineup, tmp_path, monkeypatch, text):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my params.yaml").write_bytes(text.encode())
    lineup("sim_train", "params_file:=~/my params.yaml", "out:=~/my run")
    planner = Run(tmp_path / "my run").config.planner
    defaults = plan_run("ant_u", {})[1].planner
    assert planner == defaults.model_copy(update={"interval": 4, "min_spacing": 0.001}) != defaults


def test_arguments_outrank_the_parameter_file_and_that_the_config(lineup, tmp_path):
    (tmp_path / "config.yaml").write_text("train: {steps: 1, robots: 1, stop_streak: 1}")
    (tmp_path / "params.yaml").write_text("supervisor: {ros__parameters: {steps: 2, robots: 2}}")
    lineup("sim_train", "config:=config.yaml", "params_file:=params.yaml", "steps:=3", "out:=run")
    train = Run(tmp_path / "run").config.train
    assert (train.stop_streak, train.robots, train.steps) == (1, 2, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("planner", "planer"), r"Did you mean '/\*\*/planner'"),
        (CLEAN.replace("**", "elsewhere"), "unknown node '/elsewhere/planner'"),
        (CLEAN.replace("interval", "intreval"), "Did you mean 'interval'"),
        (CLEAN.replace("/planner", "").replace("interval", "intreval"), "Did you mean 'interval'"),
        (CLEAN.replace("__", "_"), "ros__parameters"),
        (CLEAN.replace("4.0", "-4"), "planner: interval: Input should be greater than 0"),
        (CLEAN + "    interval: 1\n", "duplicate key 'interval'"),
        (CLEAN + "planner: {ros__parameters: {interval: 1}}", "duplicate key 'interval'"),
        (CLEAN + "    use_sim_time: perhaps\n", "true or false"),
        ("ros__parameters: {interval: 1}", "under a node's name"),
        ("interval: 1", "ros__parameters"),
        ("planer: {}", "ros__parameters"),
    ],
)
def test_wrong_parameter_files_are_refused(lineup, tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"params\.yaml.*{message}"):
        lineup("sim_train", "params_file:=params.yaml")
    assert not (tmp_path / "runs").exists()


KEYS = st.sampled_from(
    ["/**", "planner", "*", "**/**/**/**", "ros__parameters", "interval", "interval.a", "(", "", 1]
)


def mappings(values):
    return st.dictionaries(KEYS, values | KEYS | st.none(), max_size=2)


@settings(max_examples=100)
@given(mappings(mappings(mappings(mappings(st.just([1]))))))
def test_any_parameter_file_is_read_or_refused(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(yaml.dump(content, sort_keys=False))
    with suppress(InputError):
        assert set(read_params_file(path, "/a/b", NODES)) <= set(NODES)


@pytest.mark.parametrize(
    ("environment", "simulated", "local_only", "kept_local"),
    [
        ({}, True, None, True),
        ({}, True, False, False),
        ({}, False, None, False),
        ({}, False, True, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, True, None, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_DISTRO": "jazzy"}, True, None, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF", "ROS_DISTRO": "jazzy"}, True, None, False),
    ],
)
def test_simulations_stay_on_this_host(monkeypatch, environment, simulated, local_only, kept_local):
    monkeypatch.setattr(os, "environ", environment)
    changes = isolation.discovery_environment(simulated, local_only)
    assert changes.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == ("LOCALHOST" if kept_local else None)
    assert Path(changes.get("FASTRTPS_DEFAULT_PROFILES_FILE", "")).is_file() == kept_local


@pytest.mark.parametrize("name", ["FASTRTPS", "FASTDDS"])
def test_a_users_own_fast_dds_profile_is_kept(monkeypatch, name):
    monkeypatch.setattr(os, "environ", {f"{name}_DEFAULT_PROFILES_FILE": "mine.xml"})
    assert list(isolation.discovery_environment(True, None)) == ["ROS_AUTOMATIC_DISCOVERY_RANGE"]


def test_only_dead_shared_memory_is_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, "_SHARED_MEMORY", tmp_path)
    dead = ["fastrtps_port7411", "fastrtps_port7411_el", "sem.fastrtps_port7411_mutex"]
    live = ["fastrtps_0123456789abcdef", "fastrtps_0123456789abcdef_el", "fastfood_el"]
    for name in dead + live:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    with (tmp_path / live[1]).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        isolation.sweep_shared_memory()
    assert {path.name for path in tmp_path.iterdir()} == set(live)
