"""A data-parallel training step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from torch import Tensor

from heocr_tess.training.engines.pytorch.gradient import gradients
from heocr_tess.training.engines.pytorch.loader import Example, LineLoader
from heocr_tess.training.engines.pytorch.machine import Machine, set_up_worker
from heocr_tess.training.engines.pytorch.memory import Heap, shared
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.engines.pytorch.workers import worker_pool

_PREFETCHED_STEPS = 4  # Lines prepared ahead while a worker waits for the others.
_SLACK = 600_000_000  # Freed bytes that the workers may keep between them, within 2 GB in all.


@contextmanager
def start_learner(
    network: Network,
    optimiser: Optimiser,
    loader: LineLoader,
    machine: Machine,
    first_step: int = 0,
) -> Iterator[Callable[[int, float], None]]:
    """Start the workers and yield `learn(step, rate)`, which runs one optimiser step."""
    gradient_buffers = [each.new_zeros(machine.workers, *each.shape) for each in optimiser.weights]
    for tensor in (*optimiser.state(), *gradient_buffers):
        shared(tensor, machine.start_method)
    worker = partial(_Worker, network, optimiser, loader, gradient_buffers, first_step)
    with worker_pool(worker, machine.workers, machine.start_method) as pool:

        def learn(step: int, rate: float) -> None:
            pool.run("compute_gradients", step)
            pool.run("update", step, rate)

        yield learn


class _Worker:
    """Computes the gradients of its share of a batch, then updates its share of the weights."""

    def __init__(
        self,
        network: Network,
        optimiser: Optimiser,
        loader: LineLoader,
        gradient_buffers: list[Tensor],
        step: int,
        rank: int,
    ) -> None:
        set_up_worker()
        self._network, self._optimiser = network, optimiser
        self._buffers, self._rank, self._workers = gradient_buffers, rank, len(gradient_buffers[0])
        self._heap = Heap(_SLACK // self._workers)
        self._share = loader.share(rank, self._workers)
        self._examples = loader.examples(step, rank, self._workers)
        self._ready: list[Example] = []

    def prefetch(self) -> bool:
        if wanted := len(self._ready) < _PREFETCHED_STEPS * self._share:
            self._ready.append(next(self._examples))
        return wanted

    def compute_gradients(self, step: int) -> None:
        while len(self._ready) < self._share:
            self.prefetch()
        examples, self._ready = self._ready[: self._share], self._ready[self._share :]
        rng = np.random.default_rng((step, self._rank))
        found = gradients(self._network, self._optimiser.weights, examples, rng)
        for layer, gradient in zip(self._buffers, found, strict=True):
            layer[self._rank] = gradient

    def update(self, step: int, rate: float) -> None:
        for layer, buffer in enumerate(self._buffers):
            gates = slice((self._rank - layer) % self._workers, None, self._workers)
            if gates.start < buffer.shape[1]:
                self._optimiser.update(layer, gates, buffer[:, gates].sum(0), step, rate)
        self._heap.trim()
