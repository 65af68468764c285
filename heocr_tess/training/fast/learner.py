"""One step of learning, shared among the workers."""

import numpy as np
import torch
from torch import Tensor

from heocr_tess.model.line_input import batch
from heocr_tess.training.fast.feed import Feed
from heocr_tess.training.fast.machine import Machine
from heocr_tess.training.fast.network import Network
from heocr_tess.training.fast.optimiser import Optimiser


class Learner:
    def __init__(self, network: Network, feed: Feed, machine: Machine) -> None:
        self._network, self._feed, self._machine = network, feed, machine
        self.optimiser = Optimiser(network.weights(), machine.precision)

    def learn(self, step: int, rate: float) -> None:
        pool, workers = self._machine.pool, self._machine.workers
        shares = pool.map(lambda worker: self._gradients(step, worker), range(workers))
        layers = list(zip(*shares, strict=True))

        def update(layer: int) -> None:
            gradient = torch.stack(layers[layer]).sum(0).nan_to_num_(0, 0, 0)
            # Every step counts alike, so that one freak batch cannot throw the weights.
            self.optimiser.update(layer, gradient / (gradient.norm() + 1e-12), step, rate)

        list(pool.map(update, reversed(range(len(layers)))))

    def _gradients(self, step: int, worker: int) -> tuple[Tensor, ...]:
        examples = self._feed.examples(step, slice(worker, None, self._machine.workers))
        lines, labels = zip(*examples, strict=True)
        network = self._network
        canvas = batch(lines, network.plan.margin, np.random.default_rng((step, worker)))
        lengths = network.plan.lengths(lines)
        weights = [matrix.detach().requires_grad_() for matrix in self.optimiser.weights]
        loss = torch.nn.functional.ctc_loss(
            network.scores(weights, canvas, lengths).log_softmax(2),
            torch.tensor(
                [code for label in labels for code in label],
                dtype=torch.long,
                device=network.device,
            ),
            torch.from_numpy(lengths),
            torch.tensor([len(label) for label in labels]),
            blank=network.model.alphabet.blank,
            reduction="sum",
            zero_infinity=True,  # Augmentation can squeeze a line below its label's length.
        )
        return torch.autograd.grad(loss, weights)
