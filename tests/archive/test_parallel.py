import os
from pathlib import Path

import pytest
from distributed import LocalCluster

from dysgrade.archive.parallel import Workers, run_jobs

JOBS = [(2, n) for n in range(12)]


@pytest.mark.parametrize("threads", [False, True])
def test_results_keep_the_jobs_order(threads):
    assert run_jobs(pow, JOBS, Workers(2), "", threads) == [2**n for n in range(12)]


def test_the_allocation_sets_the_number_of_workers(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "7")
    assert (Workers().local_count(), Workers(3).local_count()) == (7, 3)


def test_dask_gives_the_same_results_when_a_worker_dies(tmp_path):
    def power(base, exponent, died=str(tmp_path / "died")):
        if exponent == 5 and not Path(died).exists():
            Path(died).touch()
            os._exit(1)
        return base**exponent

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        found = run_jobs(power, JOBS, Workers(scheduler=cluster.scheduler_address), "")
    assert found == [2**n for n in range(12)] and (tmp_path / "died").exists()
