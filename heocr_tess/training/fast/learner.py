"""One step of learning, shared among the workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from torch import Tensor

from heocr_tess.training.fast.crew import crew
from heocr_tess.training.fast.feed import Example, Feed
from heocr_tess.training.fast.gradient import gradients
from heocr_tess.training.fast.machine import Machine, take_one_core
from heocr_tess.training.fast.memory import Heap, shared
from heocr_tess.training.fast.network import Network
from heocr_tess.training.fast.optimiser import Optimiser

_STEPS_AHEAD = 4
_SLACK = 600_000_000  # Bytes, among all the workers.


@contextmanager
def learning(
    network: Network, optimiser: Optimiser, feed: Feed, machine: Machine, first_step: int = 0
) -> Iterator[Callable[[int, float], None]]:
    """Gives `learn(step, rate)`, which moves the optimiser's weights."""
    tray = [shared(each.new_zeros(machine.workers, *each.shape)) for each in optimiser.weights]
    worker = partial(_Worker, network, optimiser, feed, tray, first_step)
    with crew(worker, machine.workers, machine.start_method) as order:

        def learn(step: int, rate: float) -> None:
            order("find_gradients", step)
            order("update", step, rate)

        yield learn


class _Worker:
    """It learns from its share of the lines, then updates its share of the weights."""

    def __init__(
        self,
        network: Network,
        optimiser: Optimiser,
        feed: Feed,
        tray: list[Tensor],
        step: int,
        rank: int,
    ) -> None:
        take_one_core()
        self._network, self._optimiser = network, optimiser
        self._tray, self._rank, self._workers = tray, rank, len(tray[0])
        self._heap = Heap(_SLACK // self._workers)
        self._share = feed.share(rank, self._workers)
        self._coming = feed.examples(step, rank, self._workers)
        self._ready: list[Example] = []

    def get_ahead(self) -> bool:
        if wanted := len(self._ready) < _STEPS_AHEAD * self._share:
            self._ready.append(next(self._coming))
        return wanted

    def find_gradients(self, step: int) -> None:
        while len(self._ready) < self._share:
            self.get_ahead()
        examples, self._ready = self._ready[: self._share], self._ready[self._share :]
        random = np.random.default_rng((step, self._rank))
        found = gradients(self._network, self._optimiser.weights, examples, random)
        for layer, gradient in zip(self._tray, found, strict=True):
            layer[self._rank] = gradient

    def update(self, step: int, rate: float) -> None:
        for layer, everyones in enumerate(self._tray):
            gates = slice((self._rank - layer) % self._workers, None, self._workers)
            if gates.start < everyones.shape[1]:
                self._optimiser.update(layer, gates, everyones[:, gates].sum(0), step, rate)
        self._heap.tidy()
