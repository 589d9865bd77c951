"""Undoing a setting of Dask's that makes array work several times slower."""

import ctypes
import os
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_DYNAMIC_THRESHOLD = 32 << 20


@cache
def reuse_freed_memory() -> None:
    """Give glibc the thresholds that it would reach by itself.

    Dask's nanny sets MALLOC_TRIM_THRESHOLD_, which stops glibc from adjusting them (mallopt(3)).
    Every temporary array over 128 kB is then mapped, zeroed and unmapped by the kernel.
    """
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_DYNAMIC_THRESHOLD)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_DYNAMIC_THRESHOLD)
