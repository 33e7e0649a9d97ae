"""Give Stable-Baselines3's TD3+HER some CPU time on a task's Gymnasium environment.

python examples/compare_sb3.py TASK.yaml SECONDS [EPISODES]
"""

import sys
import time

import numpy as np
import torch
from stable_baselines3 import TD3, HerReplayBuffer
from stable_baselines3.common.noise import NormalActionNoise

from beag_sim.robots import load_robot
from beag_sim.robots.gym_robot import GymRobot
from beag_sim.robots.gym_robot.environment import success_flag

robot = load_robot(sys.argv[1])
assert isinstance(robot, GymRobot)
torch.set_num_threads(1)
silent = np.zeros(robot.spec.action_size)
# beag's network size, noise and discount, on the environment's own reward.
model = TD3(
    "MultiInputPolicy",
    robot.make_environment(),
    replay_buffer_class=HerReplayBuffer,
    buffer_size=200_000,
    learning_starts=max(1_000, robot.episode_steps),
    gamma=robot.defaults("fast")["policy"]["discount"],
    action_noise=NormalActionNoise(silent, silent + 0.2),
    policy_kwargs={"net_arch": [64, 64]},
    seed=0,
    device="cpu",
)
deadline = time.process_time() + float(sys.argv[2])
model.learn(10**9, callback=lambda *_: time.process_time() < deadline)

env, successes = robot.make_environment(), []
for episode in range(int(sys.argv[3]) if len(sys.argv) > 3 else 100):
    observation, info = env.reset(seed=1_000 + episode)
    terminated = truncated = False
    while not (terminated or truncated):
        action = model.predict(observation, deterministic=True)[0]
        observation, _, terminated, truncated, info = env.step(action)
    successes.append(bool(success_flag(info)))
print(f"success {np.mean(successes):.2f} after {model.num_timesteps:,} steps")
