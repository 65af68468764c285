"""Reads the selection lines in-process, without a dictionary, as lstmeval does."""

import io
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from torch import Tensor

from heocr_base import files
from heocr_base.images import read_grey
from heocr_base.parallel import chunks
from heocr_read.model.line_input import batch, network_input
from heocr_read.model.plan import best_path
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.engines.pytorch.machine import Machine, take_one_core
from heocr_tess.training.engines.pytorch.memory import Heap
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.job import Sample
from truth_order import to_truth_order

_BATCH = 16
_SLACK = 200_000_000  # Bytes.


@contextmanager
def scoring(
    network: Network, samples: Sequence[Sample], machine: Machine, scratch: Path
) -> Iterator["Scorer"]:
    """The lines are prepared once and wait in `scratch`, so memory does not grow with them."""
    scratch.mkdir(parents=True, exist_ok=True)
    pool = ThreadPoolExecutor(machine.workers, initializer=take_one_core)
    try:
        yield Scorer(network, samples, pool, scratch)
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(scratch)


class Scorer:
    def __init__(
        self, network: Network, samples: Sequence[Sample], pool: Executor, scratch: Path
    ) -> None:
        self._network, self._pool, self._scratch = network, pool, scratch
        self._heap = Heap(_SLACK)
        self._order = np.argsort([-sample.aspect for sample in samples], kind="stable")
        self._labels = [to_truth_order(sample.text) for sample in samples]
        groups = chunks([samples[position] for position in self._order], _BATCH)
        self._lengths = list(self._pool.map(self._prepare, range(len(groups)), groups))

    def score(self, weights: Sequence[Tensor]) -> Score:
        return Score.of(self._labels, self.readings(weights))

    def readings(self, weights: Sequence[Tensor]) -> list[str]:
        """In label order."""
        groups = self._pool.map(lambda n: self._read(n, weights), range(len(self._lengths)))
        by_width = [reading for group in groups for reading in group]
        return [by_width[position] for position in self._order.argsort()]

    def _prepare(self, number: int, group: Sequence[Sample]) -> np.ndarray:
        height, plan = self._network.model.height, self._network.plan
        lines = [network_input(read_grey(Path(sample.image)), height) for sample in group]
        np.save(packed := io.BytesIO(), batch(lines, plan.margin).astype(np.float16))
        files.write(self._scratch / f"{number}.npy", packed.getvalue())
        return plan.lengths(lines)

    def _read(self, number: int, weights: Sequence[Tensor]) -> list[str]:
        canvas, lengths = np.load(self._scratch / f"{number}.npy"), self._lengths[number]
        scores = self._network.scores(weights, canvas, lengths)
        self._heap.tidy()
        alphabet, lines = self._network.model.alphabet, scores.numpy().swapaxes(0, 1)
        paths = (
            best_path(line[:n], alphabet.blank) for line, n in zip(lines, lengths, strict=True)
        )
        return [alphabet.decode(path) for path in paths]
