"""Muon for the LSTMs and Adam for the rest, with a running average of the weights."""

from collections.abc import Sequence

import torch
from torch import Tensor

from heocr_tess.training.engines.pytorch.network import Network

# The rates and the decay are judgements, whose joint result the benchmarks `trainer` and
# `forgetting` measure.
_MOMENTUM, _ADAM_BETA2 = 0.9, 0.99
# Weight decay is this times the square of the rate, so a gentle run keeps what the base knows.
_DECAY = 1.5
# Learning rates, relative to that of the LSTMs that run along the line.
_STEM_RATE_FACTOR, _COLUMN_RATE_FACTOR, _OUTPUT_RATE_FACTOR = 0.2, 0.35, 0.6
_QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan et al.'s Newton-Schulz coefficients.


class Optimiser:
    """Each gate is updated on its own and in place, so that processes can share the work."""

    def __init__(self, network: Network) -> None:
        self.weights = weights = network.weights()
        self.averaged = [matrix.clone() for matrix in weights]
        # It runs on the processor, which need not have a GPU's bfloat16.
        self._precision = network.precision if network.device.type == "cpu" else torch.float32
        between = (_COLUMN_RATE_FACTOR if step.vertical else 1 for step in network.plan.steps[1:-1])
        self._rate_factors = [_STEM_RATE_FACTOR, *between, _OUTPUT_RATE_FACTOR]
        # Tesseract's layers differ tenfold in size of weights, so steps are relative to it.
        self._sizes = [float(matrix.std()) for matrix in weights]
        self._momenta = [torch.zeros_like(matrix) for matrix in weights]
        self._variances = [torch.zeros_like(matrix) for matrix in weights]

    def state(self) -> list[Tensor]:
        """Return every tensor that a step changes, for saving or for sharing among workers."""
        return [*self.weights, *self.averaged, *self._momenta, *self._variances]

    def restore(self, state: Sequence[Tensor]) -> None:
        """Copy in what `state` once returned."""
        for tensor, saved in zip(self.state(), state, strict=True):
            tensor.copy_(saved)

    @torch.no_grad()
    def update(self, layer: int, gates: slice, gradient: Tensor, step: int, rate: float) -> None:
        """Take one step on some gates of one layer. `step` counts from 0."""
        weights, rate = self.weights[layer][gates], rate * self._rate_factors[layer]
        # Every step counts alike, so that one freak batch cannot throw the weights.
        gradient = _unit(gradient.nan_to_num_(0, 0, 0))
        momentum = self._momenta[layer][gates].lerp_(gradient, 1 - _MOMENTUM)
        if len(self.weights[layer]) > 1:  # Only an LSTM has several gates.
            direction = self._orthogonalised(gradient.lerp(momentum, _MOMENTUM))
            scale = 0.2 * max(weights.shape[1:]) ** 0.5  # To the size of an Adam step.
        else:
            variance = self._variances[layer].lerp_(gradient.square(), 1 - _ADAM_BETA2)
            direction = momentum / (variance.sqrt() + 1e-9)
            scale = (1 - _ADAM_BETA2 ** (step + 1)) ** 0.5 / (1 - _MOMENTUM ** (step + 1))
        weights.mul_(1 - _DECAY * rate**2)
        weights.add_(direction, alpha=-rate * scale * self._sizes[layer])
        # The average looks back over about a twentieth of the steps so far.
        self.averaged[layer][gates].lerp_(weights, max(20 / (step + 20), 0.002))

    def _orthogonalised(self, gates: Tensor) -> Tensor:
        """Bring the singular values near 1, so that rare directions move as far as common ones."""
        x = _unit(gates).to(self._precision)
        linear, cubic, quintic = _QUINTIC
        for _ in range(4):
            gram = x @ x.mT
            polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
            x = torch.baddbmm(x, polynomial, x, beta=linear)
        return x.float()


def _unit(gates: Tensor) -> Tensor:
    return gates / (gates.norm(dim=(1, 2), keepdim=True) + 1e-12)
