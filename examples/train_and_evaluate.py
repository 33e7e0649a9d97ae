"""Train from Python, then evaluate the exported policy. The run goes into a new folder in runs/."""

from pathlib import Path

import beag

task = Path(__file__).with_name("own_environment.yaml")
run = beag.train(task, {"train": {"evaluation_steps": 10_000}}, seed=0, steps=10_000, quiet=True)
figures = beag.evaluate(run, episodes=20, seed=1)
print(f"success {figures['success']:.2f}, saved in {run.path}")
