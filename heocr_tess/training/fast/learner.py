"""One step of learning, shared among the workers."""

from concurrent.futures import Future

import numpy as np
import torch
from torch import Tensor

from heocr_tess.model.line_input import batch
from heocr_tess.training.fast.feed import Feed
from heocr_tess.training.fast.machine import Machine
from heocr_tess.training.fast.network import Network
from heocr_tess.training.fast.optimiser import Optimiser

Share = tuple[np.ndarray, np.ndarray, list[list[int]]]  # Pixels, lengths in steps, and labels.
_STEPS_AHEAD = 2


class Learner:
    def __init__(self, network: Network, feed: Feed, machine: Machine) -> None:
        self._network, self._feed, self._machine = network, feed, machine
        self._coming: dict[int, list[Future[Share]]] = {}
        self.optimiser = Optimiser(network.weights(), machine.precision)

    def learn(self, step: int, rate: float) -> None:
        pool, workers = self._machine.pool, range(self._machine.workers)
        # Later lines are prepared while a worker waits for the others.
        for soon in range(step, step + _STEPS_AHEAD + 1):
            if soon not in self._coming:
                self._coming[soon] = [
                    self._machine.feeders.submit(self._share, soon, n) for n in workers
                ]
        shares = pool.map(lambda share: self._gradients(*share.result()), self._coming.pop(step))
        layers = list(zip(*shares, strict=True))

        def update(layer: int) -> None:
            gradient = torch.stack(layers[layer]).sum(0).nan_to_num_(0, 0, 0)
            # Every step counts alike, so that one freak batch cannot throw the weights.
            self.optimiser.update(layer, gradient / (gradient.norm() + 1e-12), step, rate)

        list(pool.map(update, reversed(range(len(layers)))))
        self._machine.tidy()

    def _share(self, step: int, worker: int) -> Share:
        examples = self._feed.examples(step, slice(worker, None, self._machine.workers))
        lines, plan = [line for line, _ in examples], self._network.plan
        canvas = batch(lines, plan.margin, np.random.default_rng((step, worker)))
        return canvas, plan.lengths(lines), [label for _, label in examples]

    def _gradients(
        self, canvas: np.ndarray, lengths: np.ndarray, labels: list[list[int]]
    ) -> tuple[Tensor, ...]:
        network, codes = self._network, [code for label in labels for code in label]
        weights = [matrix.detach().requires_grad_() for matrix in self.optimiser.weights]
        loss = torch.nn.functional.ctc_loss(
            network.scores(weights, canvas, lengths).log_softmax(2),
            torch.tensor(codes, dtype=torch.long, device=network.device),
            torch.from_numpy(lengths),
            torch.tensor([len(label) for label in labels]),
            blank=network.model.alphabet.blank,
            reduction="sum",
            zero_infinity=True,  # Augmentation can squeeze a line below its label's length.
        )
        return torch.autograd.grad(loss, weights)
