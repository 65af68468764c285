"""The device, the arithmetic and the number of workers that training uses."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from threadpoolctl import threadpool_limits

from heocr_base.errors import ToolError
from heocr_base.parallel import cores
from heocr_tess.choices import Device
from heocr_tess.training.engines.pytorch.memory import keep_freed_memory

log = logging.getLogger(__name__)

_MAX_WORKERS = 4  # More would pass 2 GB, and leave each too few lines to be efficient.
# With any of these oneDNN has bfloat16 kernels: AVX-512, AVX2 with bfloat16 conversion, or Arm's.
_BFLOAT16_FEATURES = ("avx512_bw", "avx_ne_convert", "bf16")


@dataclass(frozen=True)
class Machine:
    """What a run trains on. `workers` is a number of processes."""

    device: torch.device
    precision: torch.dtype
    workers: int

    @property
    def start_method(self) -> str:
        """A fork starts at once and shares its memory, but CUDA and macOS do not survive one."""
        return "fork" if sys.platform == "linux" and self.device.type == "cpu" else "spawn"

    def __str__(self) -> str:
        cores = "one processor core" if self.workers == 1 else f"{self.workers} processor cores"
        return "the graphics card" if self.device.type == "cuda" else cores


@contextmanager
def use_machine(precision: str, device: Device = "cpu") -> Iterator[Machine]:
    """Yield the machine to train on, with numerical libraries held to one thread meanwhile.

    Raises ToolError if `device` is "cuda" and there is no GPU.
    """
    if device == "cuda" and not torch.cuda.is_available():
        raise ToolError(
            "PyTorch finds no CUDA GPU. Install a CUDA build of PyTorch, or use --device cpu."
        )
    threads_before = torch.get_num_threads()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            workers = min(cores(), _MAX_WORKERS)
            yield Machine(torch.device(device), _dtype(precision, device), workers)
    finally:
        torch.set_num_threads(threads_before)


def _dtype(precision: str, device: Device) -> torch.dtype:
    if precision == "auto":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        is_native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        return torch.bfloat16 if is_native else torch.float32
    if precision == "bfloat16" and device == "cpu" and not _has_bfloat16_kernels():
        log.warning("This processor has no bfloat16 arithmetic, so float32 is used.")
        return torch.float32
    return getattr(torch, precision)


def _has_bfloat16_kernels() -> bool:
    """Without oneDNN's kernels, PyTorch falls back on loops so slow that a run seems to hang."""
    features = torch.cpu.get_capabilities()
    return torch.backends.mkldnn.is_available() and any(map(features.get, _BFLOAT16_FEATURES))


def set_up_worker() -> None:
    """Tune a process. This cannot be undone, so it is only for one that does nothing but train."""
    torch.set_num_threads(1)  # The matrices are too small to split, so each core gets other lines.
    keep_freed_memory()
    torch.set_flush_denormal(True)  # Fading LSTM gradients would otherwise crawl.
