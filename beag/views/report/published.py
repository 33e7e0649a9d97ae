"""The paper's learning curves, read by eye from its ICML 2024 version: allow 5% on steps.

All are for training towards the fixed evaluation goal, with the random phase counted.
"""

from typing import NamedTuple

from beag.run.folder import RunFolder
from beag.run.run import TASK
from beag_robots.task import load_task
from beag_sim.task import built_in_tasks


class Published(NamedTuple):
    steps_to_50: int
    steps_to_80: int | None  # None: it never got there
    best: float
    caveat: str = ""


PUBLISHED = {
    "ant_u": Published(265_000, 425_000, 0.88),
    "ant_pi": Published(1_100_000, 2_000_000, 0.89),
    "ant_complex": Published(2_800_000, None, 0.76, "the paper draws one of the four goals"),
    "ant_bottleneck": Published(780_000, None, 0.57),
    "ant_s": Published(1_000_000, 1_600_000, 0.91),
    "ant_u_easy": Published(145_000, 165_000, 0.98),
    "ant_u_moderate": Published(195_000, 280_000, 0.92),
    "reacher3d_wall": Published(160_000, 290_000, 0.88, "the paper pictures another scene"),
}


def published_task(folder: RunFolder) -> str | None:
    """The key in `PUBLISHED` for a run of that very task, unchanged, towards its fixed goal."""
    settings = folder.settings()
    name, own = str(settings.get("task")), folder.path / TASK
    if name not in PUBLISHED or not own.exists() or settings["sim"]["goals"] != "task":
        return None
    return name if load_task(own) == load_task(built_in_tasks()[name]) else None
