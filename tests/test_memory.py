import platform

import numpy as np
import psutil
import pytest

from dysgrade import memory

MB = 10**6


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators need no help")
def test_memory_between_live_blocks_is_given_back_once_enough_has_gathered(monkeypatch):
    def resident():
        return psutil.Process().memory_info().rss

    memory.release_memory()
    before = resident()
    blocks = [np.ones(100_000, np.uint8) for _ in range(1000)]  # too small to be mapped apart
    del blocks[: len(blocks) - 1]
    memory.release_if_grown()
    kept = resident() - before
    monkeypatch.setattr(memory, "SLACK_BYTES", 0)
    memory.release_if_grown()
    assert kept < 120 * MB and resident() - before < 20 * MB
