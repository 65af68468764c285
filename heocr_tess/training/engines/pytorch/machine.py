"""Getting the most from the processor or GPU at hand."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from threadpoolctl import threadpool_limits

from heocr_base.parallel import cores
from heocr_tess.training.engines.pytorch.memory import keep_freed_memory

log = logging.getLogger(__name__)

_MAX_WORKERS = 4  # More would pass 2 GB, and leave each too few lines to be efficient.


@dataclass(frozen=True)
class Machine:
    device: torch.device
    precision: torch.dtype
    workers: int

    @property
    def start_method(self) -> str:
        """A fork starts at once and shares its memory, but CUDA and macOS do not survive one."""
        return "fork" if sys.platform == "linux" and self.device.type == "cpu" else "spawn"

    def __str__(self) -> str:
        where = "the GPU" if self.device.type == "cuda" else f"{self.workers} cores"
        return f"{where} in {str(self.precision).removeprefix('torch.')}"


@contextmanager
def machine(precision: str) -> Iterator[Machine]:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if precision == "auto":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        precision = "bfloat16" if native else "float32"
    elif precision == "bfloat16" and device.type == "cpu" and not _has_bfloat16_kernels():
        log.warning("This processor has no bfloat16 arithmetic, so float32 is used.")
        precision = "float32"
    threads_before = torch.get_num_threads()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            yield Machine(device, getattr(torch, precision), min(cores(), _MAX_WORKERS))
    finally:
        torch.set_num_threads(threads_before)


def _has_bfloat16_kernels() -> bool:
    """Without oneDNN's, PyTorch falls back on loops so slow that a run seems to hang."""
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def take_one_core() -> None:
    """Each core gets its own lines, since the matrices are too small to split."""
    torch.set_num_threads(1)
    keep_freed_memory()
    torch.set_flush_denormal(True)  # Fading LSTM gradients would otherwise crawl.
