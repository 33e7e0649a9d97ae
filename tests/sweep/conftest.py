import csv
from types import SimpleNamespace

import pytest

from beag.sweep.runner import run_sweep

TINY = """
tasks: [short.yaml]
seeds: [0, 1]
steps: 240
set:
  train: {random_steps: 80, evaluation_episodes: 2, coverage_episodes: 3, final_episodes: 2}
"""


def _rows(out):
    with (out / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def rows():
    return _rows


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Two real runs, trained by local worker processes."""
    folder = tmp_path_factory.mktemp("a sweep")
    (folder / "short.yaml").write_text("robot: reacher3d\nepisode_steps: 20\n")
    (folder / "tiny.yaml").write_text(TINY)
    run_sweep(folder / "tiny.yaml", folder / "out", workers=2)
    return SimpleNamespace(file=folder / "tiny.yaml", out=folder / "out")
