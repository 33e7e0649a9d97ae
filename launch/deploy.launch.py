"""Drive a real arm or base, or rehearse that. `--show-args` lists the arguments."""

from pathlib import Path
from runpy import run_path

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return run_path(str(Path(__file__).with_name("describe.py")))["describe"]("deploy")
