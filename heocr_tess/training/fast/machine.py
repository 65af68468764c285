"""Getting the most from the processor or GPU at hand."""

import ctypes
import mmap
import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from heocr_base.parallel import cores

_MAX_WORKERS = 8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_ROOMY = 1_400_000_000  # Bytes.
_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # glibc's names for mallopt.


@dataclass(frozen=True)
class Machine:
    device: torch.device
    precision: torch.dtype
    workers: int
    pool: ThreadPoolExecutor
    feeders: ThreadPoolExecutor

    def tidy(self) -> None:
        """The memory that is kept fragments, so it is handed back when there is too much."""
        if _GLIBC:
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
            if resident > _ROOMY:
                _GLIBC.malloc_trim(0)

    def __str__(self) -> str:
        where = "the GPU" if self.device.type == "cuda" else f"{self.workers} cores"
        return f"{where} in {str(self.precision).removeprefix('torch.')}"


@contextmanager
def machine(precision: str) -> Iterator[Machine]:
    """One thread a core, each with its own lines: the matrices are too small to split."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if precision == "auto":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        precision = "bfloat16" if native else "float32"
    _keep_freed_memory()
    workers, threads_before = min(cores(), _MAX_WORKERS), torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            threadpool_limits(1),
            ThreadPoolExecutor(workers, initializer=_prepare_thread) as pool,
            ThreadPoolExecutor(1 + workers // 3) as feeders,
        ):
            yield Machine(device, getattr(torch, precision), workers, pool, feeders)
    finally:
        torch.set_num_threads(threads_before)


def _prepare_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Fading LSTM gradients would otherwise crawl.


def _keep_freed_memory() -> None:
    """Otherwise each step maps, faults in and unmaps its buffers, which halves the speed."""
    if _GLIBC:
        for option, value in ((_TRIM_THRESHOLD, 1 << 30), (_MMAP_MAX, 0), (_ARENA_MAX, 1)):
            _GLIBC.mallopt(option, value)
