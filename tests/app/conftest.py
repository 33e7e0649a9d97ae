import pytest

from beag.run.config import user_settings
from beag.run.preparing import prepare_run
from beag.training.train import train_run

TINY = [
    "task.episode_steps=30",
    "train.random_steps=200",
    "train.evaluation_steps=400",
    "train.evaluation_episodes=2",
    "train.final_episodes=2",
    "planner.grace_waypoints=0",
    "planner.stall_steps=3",
    "policy.batch_size=32",
]


@pytest.fixture(scope="session")
def tiny():
    """Settings for a run that takes a second and exercises every part."""
    return TINY


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    run = prepare_run(
        "ant_u", user_settings(None, TINY, steps=1001), tmp_path_factory.mktemp("tiny")
    )
    train_run(run, quiet=True)
    return run
