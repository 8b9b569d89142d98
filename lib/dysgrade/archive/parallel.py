"""The one place where work runs in parallel: on local processes or threads, or on Dask."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from dysgrade.archive.provenance import installation_digest
from dysgrade.errors import UserError
from dysgrade.progress import progress

CONNECTING_S = 10
WATCHING_S = 0.5
RESUMES = "The same command resumes the work."


@dataclass(frozen=True)
class Workers:
    count: int = 0  # 0: the SLURM allocation, or else the cores that this process may use
    scheduler: str = ""  # a Dask address

    def local_count(self) -> int:
        from joblib import cpu_count

        allocated = int(os.environ.get("SLURM_CPUS_PER_TASK", 0))
        return self.count or allocated or cpu_count(only_physical_cores=True)


def run_jobs[T](
    function: Callable[..., T],
    jobs: Sequence[tuple[Any, ...]],
    workers: Workers,
    title: str,
    threads: bool = False,
) -> list[T]:
    """`function(*job)` for each job, in order, showing progress and the time left.

    `threads` suits work that releases the GIL: one copy of a model then serves every core.
    """
    if not jobs:
        return []
    finished = (
        _on_dask(function, jobs, workers.scheduler)
        if workers.scheduler
        else _locally(function, jobs, workers.local_count(), threads)
    )
    results = dict(progress(finished, title, len(jobs), "jobs"))
    return [results[index] for index in range(len(jobs))]


def end_with(command: int) -> None:
    """End this process when the process `command` ends, which after SIGKILL tells nobody."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(command)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCHING_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered[T](index: int, function: Callable[..., T], job: tuple[Any, ...]) -> tuple[int, T]:
    return index, function(*job)


def _locally[T](
    function: Callable[..., T], jobs: Sequence[tuple[Any, ...]], count: int, threads: bool
) -> Iterator[tuple[int, T]]:
    from joblib import Parallel, delayed, parallel_config
    from joblib.externals.loky.process_executor import TerminatedWorkerError
    from threadpoolctl import threadpool_limits

    # One thread to a job keeps results bit-equal for any number of workers.
    backend = (
        parallel_config("threading")
        if threads
        else parallel_config(
            "loky", inner_max_num_threads=1, initializer=end_with, initargs=(os.getpid(),)
        )
    )
    try:
        with backend, threadpool_limits(1):
            yield from Parallel(count, return_as="generator_unordered", max_nbytes=None)(
                delayed(_numbered)(index, function, job) for index, job in enumerate(jobs)
            )
    except TerminatedWorkerError:
        raise UserError(
            f"A worker was killed, perhaps for lack of memory (try fewer --workers). {RESUMES}"
        ) from None


def _in_dask_worker[T](index: int, work: Callable[[], T], code: str) -> tuple[int, T]:
    from threadpoolctl import threadpool_limits

    if code != installation_digest():  # its values would be stored under the keys of the new code
        raise UserError(
            "A Dask worker runs other code or library versions than this command. Start the "
            "workers again, from this environment."
        )
    threadpool_limits(1)  # never restored, since a worker may be running other jobs
    return index, work()


def _on_dask[T](
    function: Callable[..., T], jobs: Sequence[tuple[Any, ...]], address: str
) -> Iterator[tuple[int, T]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise UserError("--scheduler needs Dask: pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECTING_S, set_as_default=False)
    except OSError, ValueError:
        raise UserError(f"No Dask scheduler answers at {address}.") from None
    with client:
        code = installation_digest()
        if not client.nthreads():
            print(f"  Waiting for a worker to join {address}", flush=True)
        with warnings.catch_warnings():
            # Data sent with its job outlives a worker, which scattered data would not.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = [
                client.submit(_in_dask_worker, index, partial(function, *job), code, pure=False)
                for index, job in enumerate(jobs)
            ]
        try:
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
        except KilledWorker:
            raise UserError(
                f"A job killed the Dask workers that ran it, perhaps for lack of memory. {RESUMES}"
            ) from None
        except CancelledError:
            raise UserError(f"The Dask scheduler at {address} was lost. {RESUMES}") from None
