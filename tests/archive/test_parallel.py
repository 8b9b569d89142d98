import os
import threading
import time
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.errors import UserError

JOBS = [(2, n) for n in range(12)]


@pytest.mark.parametrize("threads", [False, True])
def test_results_keep_the_jobs_order(threads):
    assert run_jobs(pow, JOBS, Workers(2), "", threads) == [2**n for n in range(12)]


def test_the_allocation_sets_the_number_of_workers(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "7")
    assert (Workers().local_count(), Workers(3).local_count()) == (7, 3)


def test_a_killed_local_worker_is_a_clear_error():
    with pytest.raises(UserError, match="worker was killed"):
        run_jobs(os._exit, [(1,), (1,)], Workers(2), "")


@pytest.fixture
def cluster():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
    ):
        yield cluster


def test_dask_repeats_a_job_whose_worker_died_but_not_for_ever(cluster, tmp_path):
    def power(base, exponent, died=str(tmp_path / "died")):
        if exponent == 5 and not Path(died).exists():
            Path(died).touch()
            os._exit(1)
        return base**exponent

    workers = Workers(scheduler=cluster.scheduler_address)
    assert run_jobs(power, JOBS, workers, "") == [2**n for n in range(12)]
    assert (tmp_path / "died").exists()
    with pytest.raises(UserError, match="killed the Dask workers"):
        run_jobs(os._exit, [(1,)], workers, "")


def test_workers_that_run_older_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("dysgrade.archive.parallel.installation_digest", lambda: "after an edit")
    with pytest.raises(UserError, match="Start the workers again"):
        run_jobs(pow, JOBS, Workers(scheduler=cluster.scheduler_address), "")


def test_a_lost_scheduler_is_a_clear_error(cluster, monkeypatch):
    monkeypatch.setattr("dysgrade.archive.parallel.CONNECTING_S", 1)
    workers = Workers(scheduler=cluster.scheduler_address)

    def close_when_the_jobs_are_in():
        while len(cluster.scheduler.tasks) < 200:
            time.sleep(0.01)
        cluster.close()

    (closing := threading.Thread(target=close_when_the_jobs_are_in, daemon=True)).start()
    with pytest.raises(UserError, match="was lost"):
        run_jobs(time.sleep, [(0.2,)] * 200, workers, "")
    closing.join()
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        run_jobs(pow, JOBS, workers, "")
