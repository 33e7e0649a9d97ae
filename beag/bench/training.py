"""Training rates on `ant_u`. A rate is steady: no start-up, warm-up or evaluation."""

import time
from pathlib import Path

import numpy as np

from beag.bench.process import Timing, time_command
from beag.run import Run
from beag.run.config import user_settings
from beag.run.preparing import plan_run, prepare_run
from beag.training.team import LocalTeam
from beag_core.yaml_io import dump_yaml
from beag_policy.settings import PolicySettings
from beag_sim.robots import load_robot
from beag_sim.simulation import Simulation

TASK = "ant_u"
PUBLISHED_UPDATES = 305_000  # 425,000 steps to 80%, less the 120,000 random ones
_STEPS = 20_000
_ONE_EPISODE_EVALUATIONS = {"train": {"evaluation_episodes": 1, "final_episodes": 1}}


def physics_rate(steps: int = 6_000) -> float:
    """Steps per second of one body under random torques, on one core."""
    robot, rng = load_robot(TASK), np.random.default_rng(0)
    body = Simulation(robot, 1).bodies[0]
    torques = rng.uniform(-1, 1, (steps, robot.spec.action_size)) * robot.spec.action_scale
    started = time.perf_counter()
    for step, torque in enumerate(torques):
        if step % 100 == 0:  # often enough that it is mostly upright, as in training
            body.reset(rng, "task")
        body.step(torque)
    return steps / (time.perf_counter() - started)


def train_rate(out: Path, over_ros: bool) -> tuple[float, Timing]:
    config = out.with_suffix(".yaml")
    config.write_text(dump_yaml(_ONE_EPISODE_EVALUATIONS))
    if over_ros:
        arguments = ["launch", "sim_train", f"out:={out}", f"steps:={_STEPS}", f"config:={config}"]
    else:
        arguments = ["train", f"--out={out}", f"--steps={_STEPS}", f"--config={config}"]
    timing = time_command(*arguments)
    first, *_, last = Run(out).metrics()
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]), timing


def seconds_to_80(out: Path, seed: int) -> float:
    settings = ["train.stop_rate=0.8", "train.stop_streak=1", "train.final_episodes=1"]
    time_command("train", f"--out={out}", f"--seed={seed}", *(f"--set={s}" for s in settings))
    return float(Run(out).summary()["seconds_to_80"] or np.inf)


def paper_rate(out: Path, threads: int) -> float:
    settings = ["train.random_steps=800", f"policy.threads={threads}"]
    team = LocalTeam(prepare_run(TASK, user_settings(None, settings, preset="paper"), out))
    team.advance(102)
    started = time.perf_counter()
    team.advance(112)
    return 80 / (time.perf_counter() - started)


def learner_settings(preset: str) -> PolicySettings:
    return plan_run(TASK, {"preset": preset})[1].policy


def peer_rate(settings: PolicySettings, threads: int, steps: int) -> float:
    """Stable-Baselines3's TD3+HER with the same environment, robot count, networks, batch and
    update ratio."""
    import torch
    from stable_baselines3 import TD3, HerReplayBuffer
    from stable_baselines3.common.noise import NormalActionNoise
    from stable_baselines3.common.vec_env import DummyVecEnv

    from beag_sim.envs import GoalEnv

    torch.set_num_threads(threads)
    robot, config = plan_run(TASK, {})
    robots, actions = config.train.robots, robot.spec.action_size
    warm_up = robots * robot.episode_steps  # its HER needs a whole episode from each
    model = TD3(
        "MultiInputPolicy",
        DummyVecEnv([lambda: GoalEnv(TASK)] * robots),
        buffer_size=100_000,
        learning_starts=warm_up,
        batch_size=settings.batch_size,
        train_freq=1,
        gradient_steps=round(robots * settings.updates_per_step),
        action_noise=NormalActionNoise(np.zeros(actions), np.full(actions, 0.2)),
        replay_buffer_class=HerReplayBuffer,
        policy_kwargs={"net_arch": settings.hidden},
        device="cpu",
        seed=0,
    )
    model.learn(warm_up + 2 * robots)
    started = time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    return steps / (time.perf_counter() - started)
