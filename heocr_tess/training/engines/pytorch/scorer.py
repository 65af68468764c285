"""Reads the selection lines with PyTorch, without a dictionary, as lstmeval does."""

import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from heocr_base import files
from heocr_base.images import read_grey
from heocr_base.parallel import chunks
from heocr_read.model.line_input import batch, network_input
from heocr_read.recognition.decoding import best_path
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.engines.pytorch.machine import Machine, set_up_worker
from heocr_tess.training.engines.pytorch.memory import Heap
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.workers import WorkerPool, worker_pool
from heocr_tess.training.job import Sample
from truth_order import to_truth_order

Batch = Sequence[tuple[int, Sample]]  # Lines of like width, each with its place among all.
_BATCH = 16  # Lines, as many as a worker trains on at once on two cores.
_SLACK = 200_000_000  # Freed bytes that the workers may keep between them.


@contextmanager
def start_scorer(
    network: Network, samples: Sequence[Sample], machine: Machine, scratch: Path
) -> Iterator["Scorer"]:
    """Start the workers. The lines wait in `scratch`, so that memory does not grow with them."""
    widest_first = sorted(enumerate(samples), key=lambda numbered: -numbered[1].aspect)
    worker = partial(_Worker, network, chunks(widest_first, _BATCH), scratch, machine.workers)
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        with worker_pool(worker, machine.workers, machine.start_method) as pool:
            pool.run("prepare")
            yield Scorer(pool, [to_truth_order(sample.text) for sample in samples])
    finally:
        shutil.rmtree(scratch)


@dataclass(frozen=True)
class Scorer:
    """Reads one set of lines with any weights of one network."""

    pool: WorkerPool
    labels: Sequence[str]

    def score(self, weights: Sequence[Tensor]) -> Score:
        """Return the error rates of the network with these weights."""
        return Score.of(self.labels, self.readings(weights))

    def readings(self, weights: Sequence[Tensor]) -> list[str]:
        """Return what the network reads in each line, with the characters in label order."""
        # Sent as arrays, since PyTorch would move tensors into /dev/shm.
        shares = self.pool.run("read", [matrix.numpy() for matrix in weights])
        return [reading for _, reading in sorted(chain.from_iterable(shares))]


class _Worker:
    """Reads its share of the batches."""

    def __init__(
        self, network: Network, batches: Sequence[Batch], scratch: Path, workers: int, rank: int
    ) -> None:
        set_up_worker()
        self._network, self._heap = network, Heap(_SLACK // workers)
        own = range(rank, len(batches), workers)
        self._batches = {scratch / f"{number}.npz": batches[number] for number in own}

    def prefetch(self) -> bool:
        return False

    def prepare(self) -> None:
        height, plan = self._network.model.height, self._network.plan
        for path, samples in self._batches.items():
            lines = [network_input(read_grey(Path(sample.image)), height) for _, sample in samples]
            canvas = batch(lines, plan.margin).astype(np.float16)
            np.savez(packed := io.BytesIO(), canvas=canvas, lengths=plan.lengths(lines))
            files.write(path, packed.getvalue())

    def read(self, arrays: Sequence[np.ndarray]) -> list[tuple[int, str]]:
        weights, alphabet = list(map(torch.from_numpy, arrays)), self._network.model.alphabet
        readings = []
        for path, samples in self._batches.items():
            with np.load(path) as saved:
                canvas, lengths = saved["canvas"], saved["lengths"]
            scores = (
                self._network.scores(weights, canvas, lengths).softmax(2).numpy().swapaxes(0, 1)
            )
            for (number, _), line, length in zip(samples, scores, lengths, strict=True):
                codes = best_path(line[:length], alphabet.blank).codes
                readings.append((number, alphabet.decode(codes.tolist())))
            self._heap.trim()
        return readings
