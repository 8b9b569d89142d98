"""A whole study on a real Dask scheduler and two worker processes, on loopback."""

import subprocess
import sys
import time

from distributed import Client


def test_results_equal_the_local_ones_though_a_worker_is_killed(project, cluster):
    (address, workers), expected = cluster, project.contents()
    project.forget()
    command = [sys.executable, "-m", "dysgrade.cli", *project.arguments("--scheduler", address)]
    with Client(address) as client:
        client.wait_for_workers(2, timeout=60)
        run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        # Both have a shard of the encoder's in hand when one of them dies.
        while not (
            len(list(project.folder.glob("stores/shards/tracks/*.h5"))) == 10
            and all(len(jobs) > 1 for jobs in client.processing().values())
        ):
            assert run.poll() is None
            time.sleep(0.01)
        workers[0].kill()
        errors = run.communicate()[1]
        assert run.returncode == 0 and "Traceback" not in errors, errors
        assert len(client.nthreads()) == 1
    assert project.contents() == expected
