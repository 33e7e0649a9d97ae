import json

import numpy as np
import onnx
import onnxruntime
import pytest
from scipy.spatial.transform import Rotation

from beag_core.errors import BeagError, InputError
from beag_core.schedule import Schedule
from beag_core.tick import Tick
from beag_policy import export
from beag_policy.learner import Learner
from beag_policy.runtime import OnnxPolicy
from beag_policy.settings import PolicySettings
from beag_sim.robots import load_robot


@pytest.fixture(scope="module")
def ant():
    return load_robot("ant_u")


def make_learner(ant, **changes):
    settings = PolicySettings(exploration_noise=0, random_share=0, **changes)
    learner = Learner(ant.spec, settings, Schedule(robots=16, random_steps=0), seed=0)
    learner.td3.actor.parameters *= 3
    learner.td3.average_actor *= 3
    return learner


@pytest.fixture(scope="module")
def learner(ant):
    return make_learner(ant)


@pytest.fixture(scope="module")
def states(ant):
    """Observations of an ant thrashing about, and waypoints round it."""
    body, rng, observations = ant.make_body(), np.random.default_rng(0), []
    body.reset(rng, "task")
    for _ in range(16):
        body.step(rng.uniform(-30, 30, 8))
        observations.append(body.read().observation)
    return np.array(observations), rng.normal(0, 2, (16, 2))


def test_features_match_scipys_rotations(learner, states):
    observation = states[0]
    body = learner.features.body(observation)
    rotation = Rotation.from_quat(observation[:, [4, 5, 6, 3]])
    assert body[:, 1:4] == pytest.approx(
        3 * (rotation.inv().apply([0, 0, 1]) - [0, 0, 1]), abs=1e-5
    )
    heading = Rotation.from_quat(observation[:, [4, 5, 6, 3]] * [0, 0, 1, 1])
    assert body[:, 4:7] == pytest.approx(0.7 * heading.inv().apply(observation[:, 15:18]), abs=1e-5)


def test_the_policy_ignores_where_the_ant_is_and_which_way_it_faces(learner, states):
    observation, waypoint = states
    policy, turn = OnnxPolicy(learner.export()), Rotation.from_rotvec([0, 0, 2.1])
    moved = observation.copy()
    moved[:, :3] = turn.apply(observation[:, :3]) + np.array([7, -3, 0])
    moved[:, [4, 5, 6, 3]] = (turn * Rotation.from_quat(observation[:, [4, 5, 6, 3]])).as_quat()
    moved[:, 15:18] = turn.apply(observation[:, 15:18])
    moved_waypoint = turn.apply(np.pad(waypoint, ((0, 0), (0, 1))))[:, :2] + (7, -3)
    assert policy(moved, moved_waypoint) == pytest.approx(policy(observation, waypoint), abs=2e-3)


@pytest.mark.parametrize("number", range(1, 8))
def test_the_declared_symmetries_are_symmetries_of_the_physics(ant, learner, number):
    """Two ants, sent in mirrored directions from a symmetric pose, walk mirrored paths."""
    policy, turn = (
        OnnxPolicy(learner.export()),
        np.array(ant.spec.features.symmetries[number].direction),
    )
    ends = []
    for waypoint in (np.array([3.0, 1.0]), turn @ [3.0, 1.0]):
        body = ant.make_body()
        body.data.qpos[2], body.data.qpos[8::2] = 0.55, (0.8, -0.8, -0.8, 0.8)
        for _ in range(6):
            body.step(policy(body.read().observation[None], waypoint[None])[0])
        ends.append(body.data.qpos[:2])
    assert np.linalg.norm(ends[0]) > 0.02
    assert ends[1] == pytest.approx(turn @ ends[0], abs=2e-3)


@pytest.mark.parametrize("features", ["declared", "raw"])
def test_training_export_and_numpy_choose_the_same_action(ant, states, features):
    learner = make_learner(ant, features=features)
    observation, waypoint = states
    learner.export()
    for vector in (learner.td3.actor.parameters, learner.td3.average_actor):
        vector *= -0.9  # a second export must carry the new weights
    seen, view = learner.features.aim(learner.features.body(observation), waypoint)
    action = learner.features.from_view(learner.td3.act(seen), view)
    np.testing.assert_array_equal(learner.features.to_view(action, view), learner.td3.act(seen))
    expected = learner.features.actuate(observation, action)
    session = onnxruntime.InferenceSession(learner.export())
    inputs = {"observation": observation.astype("f"), "waypoint": waypoint.astype("f")}
    assert session.run(["action"], inputs)[0] == pytest.approx(expected, abs=3e-4)
    tick = Tick.of(observation[:, :2], waypoint, observation=observation)
    assert learner.act(tick, waypoint) == pytest.approx(expected, abs=3e-4)


def test_the_file_is_self_contained_and_described(learner):
    model = onnx.load_from_string(learner.export())
    onnx.checker.check_model(model, full_check=True)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    assert (model.ir_version, model.opset_import[0].version) == (8, 17)
    assert [value.name for value in model.graph.input] == ["observation", "waypoint"]
    assert (metadata["robot"], metadata["control_period"]) == ("ant", "0.1")
    assert json.loads(metadata["joint_order"])[:3] == ["hip_4", "ankle_4", "hip_1"]
    assert json.loads(metadata["action_scale"]) == [30] * 8
    assert sum(json.loads(metadata["observation_layout"]).values()) == 29


def test_export_fails_when_the_runtime_disagrees(learner, monkeypatch):
    monkeypatch.setattr(
        export, "OnnxPolicy", lambda content: lambda *x: OnnxPolicy(content)(*x) + 1e-3
    )
    with pytest.raises(BeagError, match="differs from numpy"):
        learner.export()


def test_weights_that_are_not_finite_stop_training_and_are_never_exported(ant, states):
    learner = make_learner(ant)
    tick = Tick.of(states[0][:, :2], states[1], observation=states[0])
    learner.td3.critics.parameters[-1] = np.nan
    with pytest.raises(BeagError, match="diverged"):
        for _ in range(3):
            learner.act(tick, states[1])
            learner.update()
    learner.td3.average_actor[-1] = np.nan
    with pytest.raises(BeagError, match="export failed"):
        learner.export()


def test_damaged_foreign_and_newer_policies_are_refused_by_name(learner):
    content = learner.export()
    model = onnx.load_from_string(content)
    onnx.helper.set_model_props(model, {"kind": "beag.policy", "format": "99"})
    newer = model.SerializeToString()
    onnx.helper.set_model_props(model, {})
    cases = {
        b"": "damaged",
        content[:999]: "damaged",
        newer: "format 99",
        model.SerializeToString(): "not a beag",
    }
    for bad, message in cases.items():
        with pytest.raises(InputError, match=f"mine.onnx.*{message}"):
            OnnxPolicy(bad, "mine.onnx")
