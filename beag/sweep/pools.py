"""Where runs are trained. Each pool turns a prepared run folder into a finished one."""

import io
import logging
import os
import shutil
import tempfile
import threading
import zipfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from beag.sweep.source import digest, package_folders
from beag.sweep.worker import train_in_process
from beag_core.errors import BeagError, InputError


class Pool(Protocol):
    def submit(self, folder: Path) -> Future[None]:
        """Start a run when a core is free. The future raises if the run crashes."""

    def close(self) -> None:
        """Stop whatever still runs. May be called again."""


class LocalPool:
    def __init__(self, source: list[Path], workers: int) -> None:
        self._source, self._stop = source, threading.Event()
        self._threads = ThreadPoolExecutor(workers)

    def submit(self, folder: Path) -> Future[None]:
        return self._threads.submit(train_in_process, folder, self._source, self._stop)

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)


class RayPool:
    """Ray carries the source to the nodes, and each folder there and back as an archive."""

    def __init__(self, source: list[Path], address: str) -> None:
        if address == "local":  # Ray would start a cluster of its own
            raise InputError("--ray: give a running cluster's address, or leave it out")
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise InputError("--ray needs Ray: run pip install '.[ray]' in beag's folder") from None
        try:
            ray.init(
                address,
                runtime_env={"py_modules": [str(package) for package in source]},
                logging_level=logging.ERROR,
            )
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise InputError(f"--ray: cannot join a cluster at {address}: {error}") from None
        self._ray, self._source_hash = ray, digest(*source)
        # The sweep does the retrying, in the same way for both pools.
        self._remote = ray.remote(num_cpus=1, max_retries=0)(_train_archive)
        self._unpacker = ThreadPoolExecutor(1)

    def submit(self, folder: Path) -> Future[None]:
        outcome: Future[None] = Future()

        def bring_back(remote: Future[tuple[bytes, str | None]]) -> None:
            try:
                archive, problem = remote.result()
                unpack(archive, folder)
                if problem:
                    raise BeagError(problem)
                outcome.set_result(None)
            except (BeagError, OSError, self._ray.exceptions.RayError) as error:
                outcome.set_exception(BeagError(str(error).strip().splitlines()[-1]))

        remote = self._remote.remote(pack(folder), self._source_hash).future()
        remote.add_done_callback(lambda done: self._unpacker.submit(bring_back, done))
        return outcome

    def close(self) -> None:
        self._ray.shutdown()
        self._unpacker.shutdown()


def _train_archive(archive: bytes, source_hash: str) -> tuple[bytes, str | None]:
    """On a node: the folder after training, and the cause if the run crashed."""
    if digest(*package_folders()) != source_hash:
        return archive, "this node imported another beag than the sweep sent"
    with tempfile.TemporaryDirectory(prefix="beag-sweep-") as scratch:
        folder = Path(scratch) / "run"
        unpack(archive, folder)
        try:
            train_in_process(folder, package_folders())
        except BeagError as error:
            return pack(folder), str(error)
        return pack(folder), None


def pack(folder: Path) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()


def unpack(content: bytes, folder: Path) -> None:
    """Make `folder` hold the archive. If interrupted, it is as it was or absent, never partial."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        draft = Path(scratch) / "new"
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            archive.extractall(draft)
        if folder.exists():
            shutil.move(folder, Path(scratch) / "old")
        draft.rename(folder)
