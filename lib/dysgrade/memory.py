"""Give freed memory back to the system.

glibc keeps whatever lies between live blocks. Batches of ever new sizes make that gigabytes.
"""

import ctypes
import platform

import psutil

SLACK_BYTES = 400 * 10**6  # more than a batch needs, since what is released must be fetched again

_after_release = 0


def release_memory() -> None:
    global _after_release
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    _after_release = psutil.Process().memory_info().rss


def release_if_grown() -> None:
    """For use between batches."""
    if psutil.Process().memory_info().rss > _after_release + SLACK_BYTES:
        release_memory()
