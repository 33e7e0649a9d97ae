"""Running a sweep: check every run, reuse the finished ones, train the rest, write the results."""

import filecmp
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing
from pathlib import Path
from typing import Any

from beag.run.checksums import CHECKSUMS
from beag.run.config import differences
from beag.run.folder import RunFolder
from beag.sweep import kinds
from beag.sweep.file import Trial, load_sweep
from beag.sweep.pools import LocalPool, Pool, RayPool, pack, unpack
from beag.sweep.report import write_sweep_report
from beag.sweep.results import Result, describe, write_table
from beag.sweep.source import copy_source, digest
from beag.views.verdict import success_rate
from beag_core.cores import allowed_cores
from beag_core.errors import BeagError, InputError, under
from beag_core.paths import user_path
from beag_core.storage import load_json, make_folder, save_json, writing

ATTEMPTS = 2
_MANIFEST = "sweep.json"


def run_sweep(
    file: Path,
    out: Path,
    workers: int | None = None,
    ray_address: str | None = None,
    say: Callable[[str], None] = print,
) -> list[Result]:
    """A result per run. The table and report are written even if the sweep is interrupted."""
    file, out = user_path(file), user_path(out).absolute()
    sweep = load_sweep(file)
    trials = sweep.trials()
    _refuse_foreign(out)
    with (
        writing(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="beag-sweep-") as temporary,
    ):
        scratch = Path(temporary)
        drafts = prepare_drafts(trials, file, scratch / "drafts")
        source = copy_source(scratch / "source")
        source_hash = digest(*source)
        results = [
            Result(trial, RunFolder(out / "runs" / _name(trial, draft, source_hash)))
            for trial, draft in zip(trials, drafts, strict=True)
        ]
        pool: Pool = (
            RayPool(source, ray_address)
            if ray_address
            else LocalPool(source, workers or allowed_cores())
        )
        with closing(pool), writing(out), RunFolder(make_folder(out)).locked():
            manifest = {"source": source_hash, "sweep": sweep.model_dump(mode="json")}
            save_json(out / _MANIFEST, "sweep", manifest)
            make_folder(out / "runs")
            for result, draft in zip(results, drafts, strict=True):
                _install(draft, result.run.path)
            try:
                _train(results, pool, say)
            finally:
                pool.close()  # first, so that nothing starts or ends while the results are read
                write_table(results, out)
                write_sweep_report(sweep, results, file.stem, out)
    return results


def _refuse_foreign(out: Path) -> None:
    if (out / _MANIFEST).exists():
        load_json(out / _MANIFEST, "sweep")
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and holds no sweep; choose a new or empty folder")


def prepare_drafts(trials: list[Trial], file: Path, scratch: Path) -> list[Path]:
    """A run folder for each trial. Making them all first is what checks the whole file."""
    drafts = []
    first_of_task: dict[str, dict[str, Any]] = {}
    for number, trial in enumerate(trials):
        drafts.append(scratch / str(number))
        with under(f"{file}: {describe(trial)}"):
            schedule = kinds.prepare(trial, file.parent, drafts[-1])
        first = first_of_task.setdefault(trial.task, schedule)
        if changes := differences(first, schedule):
            raise InputError(
                f"{file}: {describe(trial)}: {changes[0]}, but the runs of a task must share one "
                "budget and evaluation schedule; give it one value under set"
            )
    return drafts


def _name(trial: Trial, draft: Path, source_hash: str) -> str:
    """Holds a hash of the settings, the task's files and the source. So a run is found again only
    if all of those match, and one that no longer matches is left as it is."""
    stem = re.sub(r"\W+", "_", Path(trial.task).stem)[:60]
    return f"{stem}_{trial.method}_seed{trial.seed}_{digest(draft)[:10]}_{source_hash[:10]}"


def _install(draft: Path, folder: Path) -> None:
    """A folder that is there already must still hold what the draft does, any code included."""
    if not folder.exists():
        unpack(pack(draft), folder)
    for path in filter(Path.is_file, draft.rglob("*")):
        kept = folder / path.relative_to(draft)
        if path.name == CHECKSUMS:  # training adds its own files to the list
            continue
        if not kept.is_file() or not filecmp.cmp(path, kept, shallow=False):
            raise InputError(f"{kept} has been changed; remove {folder} to train that run afresh")


def _train(results: list[Result], pool: Pool, say: Callable[[str], None]) -> None:
    # Trials that resolve to the same settings share a folder, and so a run.
    waiting = {result.run.path: result for result in results if not result.finished}
    reused = sum(result.finished for result in results)
    say(f"{len(results)} runs: {reused} reused, {len(waiting)} to train")
    started = time.monotonic()
    running = {pool.submit(folder): folder for folder in waiting}
    crashes: Counter[Path] = Counter()
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            folder = running.pop(future)
            result = waiting[folder]
            try:
                future.result()
                outcome = f"success {success_rate(result.run.summary())}"
            except (BeagError, OSError) as error:
                crashes[folder] += 1
                if crashes[folder] < ATTEMPTS:
                    say(f"{describe(result.trial)}: crashed ({error}); trying again")
                    running[pool.submit(folder)] = folder
                    continue
                outcome = f"failed: {error}"
                for sharer in results:
                    if sharer.run.path == folder:
                        sharer.error = str(error)
            ended = len(waiting) - len(running)
            say(f"[{ended}/{len(waiting)}] {describe(result.trial)}: {outcome}")
    if trained := sum(result.finished for result in waiting.values()):
        seconds = time.monotonic() - started
        say(f"{trained} trained in {seconds:,.0f} s: {3600 * trained / seconds:,.0f} runs per hour")
