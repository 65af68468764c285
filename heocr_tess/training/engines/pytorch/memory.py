"""Memory that is shared among the workers, or kept for the next step within bounds."""

import ctypes
import mmap
import os
import platform
from pathlib import Path

import torch
from torch import Tensor

from heocr_base.errors import ToolError

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # glibc's names for mallopt.
# oneDNN and PyTorch would each keep a thousand compiled kernels, a dozen for each width of line.
_KERNELS_KEPT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "32"}


def shared(tensor: Tensor, start_method: str) -> Tensor:
    """Move a tensor, in place, into memory that workers started in this way will share."""
    if start_method == "fork":
        # PyTorch's own shared memory is in /dev/shm, of which Docker gives only 64 MB.
        memory = torch.frombuffer(mmap.mmap(-1, tensor.nbytes), dtype=tensor.dtype)
        tensor.data = memory.view(tensor.shape).copy_(tensor)
        return tensor
    try:
        return tensor.share_memory_()
    except RuntimeError as error:
        raise ToolError(
            f"There is too little shared memory for this network ({error}). "
            "Use --device cpu, or enlarge /dev/shm: in Docker, with --shm-size=1g."
        ) from None


def keep_freed_memory() -> None:
    """Stop glibc from unmapping each step's buffers, which would halve the speed."""
    for variable, count in _KERNELS_KEPT.items():
        os.environ.setdefault(variable, count)
    if _GLIBC:
        for option, value in ((_TRIM_THRESHOLD, 1 << 30), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            _GLIBC.mallopt(option, value)


class Heap:
    """Limits how much freed memory a worker holds on to, after `keep_freed_memory`."""

    def __init__(self, slack: int) -> None:
        self._slack, self._limit = slack, 0

    def trim(self) -> None:
        """Hand freed memory back once the process has grown by `slack` bytes, as it fragments."""
        if _GLIBC and _resident() > self._limit:
            _GLIBC.malloc_trim(0)
            self._limit = _resident() + self._slack


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
