"""Give freed memory back to the system."""

import ctypes
import platform


def release_memory() -> None:
    """glibc keeps whatever lies between live blocks, which after an encoder's pass is gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
