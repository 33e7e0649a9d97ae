"""Train a policy and a grid in simulation. `--show-args` lists the arguments."""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    describe = run_path(str(Path(__file__).with_name("describe.py")))["describe"]
    return describe("sim_train", hands_over=True)
