import numpy as np
import pytest
import torch

from beag_core.errors import InputError
from beag_core.storage import save_state
from beag_studies.escape_room import cells
from beag_studies.escape_room.agents import Agent, Trainer
from beag_studies.escape_room.core import EscapeRooms
from beag_studies.escape_room.encoder import encode, encode_for_meta
from beag_studies.escape_room.graph import load_graph
from beag_studies.escape_room.meta import DepthFirstGoals
from beag_studies.escape_room.ppo import Ppo, Sequences
from beag_studies.escape_room.run import WEIGHTS, plan_escape_room, prepare_escape_room
from beag_studies.escape_room.settings import EscapeRoomSettings
from beag_studies.escape_room.training import Training, one_thread


@pytest.fixture(autouse=True)
def _one_thread():
    with one_thread():
        yield


def test_advantages_stop_at_an_end_and_bootstrap_at_a_time_limit():
    batch = Sequences.blank(3, 2, 1)
    batch.values[:] = [[1, 1], [2, 2], [4, 4], [8, 8]]
    batch.rewards[1, 0], batch.ends[1, 0] = 5, True
    batch.valid[:] = [[True, True], [True, True], [True, False]]
    # With lambda 1, an advantage is the discounted return less the value.
    returns = [[0.9 * 5, 0.81 * 4], [5, 0.9 * 4], [0.9 * 8, 4]]
    np.testing.assert_allclose(batch.advantages(0.9, 1.0), returns - batch.values[:-1], atol=1e-5)


def test_the_fixed_meta_controller_walks_depth_first_through_dead_ends():
    graph, rng = load_graph("f"), np.random.default_rng(0)
    rooms = EscapeRooms(graph, 40, rng)
    meta = DepthFirstGoals(rooms, rng)
    meta.begin(np.arange(rooms.count))
    paths = [""] * rooms.count
    for _ in range(6):
        for episode in np.flatnonzero(meta.goals != cells.EXIT):
            goal = meta.goals[episode]
            room = rooms.colours[episode].tolist().index(goal & cells.COLOUR_BITS) + 1
            paths[episode] += f"{'K' if goal < cells.LOCKED else 'D'}{room} "
        meta.advance(meta.goals.copy())
    assert set(paths) == {"K2 D2 K3 D3 ", "K1 D1 K2 D2 K3 D3 "}
    assert np.all(meta.goals == cells.EXIT)


def test_after_a_wrong_key_the_goal_is_its_door():
    rng = np.random.default_rng(0)
    rooms = EscapeRooms(load_graph("b"), 1, rng)
    meta = DepthFirstGoals(rooms, rng)
    meta.begin([0])
    (wrong,) = set(rooms.colours[0]) - {meta.goals[0] - cells.KEY}
    assert meta.advance(np.array([cells.KEY + wrong], np.uint8))[0]
    assert meta.goals[0] == cells.LOCKED + wrong


def test_encoders_treat_all_colours_alike():
    rng = np.random.default_rng(0)
    rooms = EscapeRooms(load_graph("e"), 200, rng)
    for _ in range(100):
        rooms.step(rng.integers(5, size=rooms.count))
    views, goals = rooms.observe(), cells.GOAL_CODES[cells.LOCKED + rooms.colours[:, 0]]
    recoloured = views.copy()
    recoloured[..., 1] = (views[..., 1] + 1) % 6
    next_goals = cells.GOAL_CODES[cells.LOCKED + (rooms.colours[:, 0] + 1) % 6]
    np.testing.assert_array_equal(encode(views, goals), encode(recoloured, next_goals))
    assert np.any(encode(views, goals) != encode(views, next_goals))

    (features, menu), holding = encode_for_meta(views), rooms.held != cells.NOTHING
    np.testing.assert_array_equal(features, encode_for_meta(recoloured)[0])
    assert holding.any()
    np.testing.assert_array_equal(menu[holding, 6], rooms.held[holding] - cells.KEY + cells.LOCKED)


@pytest.mark.parametrize(
    ("agent", "sees_goals", "paid_for_keys"),
    [
        ("ppo", False, "none"),
        ("ppo-bonus", False, "all"),
        ("ppo-sketch", True, "none"),
        ("hippo", True, "some"),
    ],
)
def test_each_agent_gets_its_published_input_and_reward(agent, sees_goals, paid_for_keys):
    rng = np.random.default_rng(0)
    settings = EscapeRoomSettings(agent=agent, rollout=12, environments=256)
    trainer = Trainer(Agent(settings, rng), load_graph("e"), rng)
    trainer.advance()
    paid, keys = trainer.batch.rewards.sum(), np.count_nonzero(trainer.rooms.held)
    assert keys > 10
    assert ("none" if paid == 0 else "all" if paid >= keys else "some") == paid_for_keys
    assert trainer.meta.goals.any() == sees_goals


def test_an_update_replays_the_rollout_with_the_memory_that_it_began_with(monkeypatch):
    def check(learner, batch, memory):
        log_chances, _, _ = learner.network(torch.tensor(batch.features), torch.tensor(memory))
        replayed = np.take_along_axis(log_chances.detach().numpy(), batch.actions[..., None], 2)
        np.testing.assert_allclose(replayed[batch.valid, 0], batch.log_chances[batch.valid], 1e-5)
        checked.append(batch.features.shape[-1])

    checked, rng = [], np.random.default_rng(0)
    monkeypatch.setattr(Ppo, "update", check)
    settings = EscapeRoomSettings(environments=8)
    trainer = Trainer(Agent(settings, rng), load_graph("a"), rng)
    trainer.rooms.steps[:4] = 960
    for _ in range(5):
        trainer.advance()
    assert len(checked) == 5
    assert trainer.steps == 8 * 80 - 4 * 8


def test_hippo_learns_a_graph_on_which_chance_fails():
    settings = EscapeRoomSettings(steps=80_000, evaluate_every=10**6, final_episodes=100)
    with one_thread():
        training = Training(load_graph("c"), settings)
        while not training.done:
            training.advance()
        assert training.finish()["success"] >= 0.8


def test_a_stored_hippo_learned_run_is_evaluated_but_no_new_one_is_trained(tmp_path):
    settings = EscapeRoomSettings(agent="hippo-learned")
    run = prepare_escape_room(load_graph("a"), settings, tmp_path / "run")
    save_state(run.path / WEIGHTS, "agent", Agent(settings, np.random.default_rng(0)).state())
    assert 0 < run.evaluate(20, seed=0)["success"] < 0.6  # chance gets 0.24
    with pytest.raises(InputError, match="no longer trained"):
        plan_escape_room("a", agent="hippo-learned")
