"""Keeps freed memory for the next step, within bounds."""

import ctypes
import mmap
import os
import platform
from pathlib import Path

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # glibc's names for mallopt.
# oneDNN and PyTorch would each keep a thousand compiled kernels, a dozen for each width of line.
_KERNELS_KEPT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "32"}


class Heap:
    """Without it each step maps, faults in and unmaps its buffers, which halves the speed."""

    def __init__(self, slack: int) -> None:
        for variable, count in _KERNELS_KEPT.items():
            os.environ.setdefault(variable, count)
        self._slack, self._limit = slack, 0
        if _GLIBC:
            for option, value in ((_TRIM_THRESHOLD, 1 << 30), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
                _GLIBC.mallopt(option, value)

    def tidy(self) -> None:
        """What is kept fragments, so it is handed back once it has grown by `slack` bytes."""
        if _GLIBC and _resident() > self._limit:
            _GLIBC.malloc_trim(0)
            self._limit = _resident() + self._slack


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
