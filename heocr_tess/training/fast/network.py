"""A model's network in PyTorch."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from heocr_tess.model import Model
from heocr_tess.model.plan import Plan, patch_kernel, patches

_TORCH_GATES = [1, 2, 0, 3]  # Input, forget, cell, output, among Tesseract's.
_CACHED_COLUMNS = 768  # The LSTM that runs down each column is fastest on about this many.


class Network:
    """Weights are kept apart, in the file's own layout, so that threads can share one network."""

    def __init__(self, model: Model, device: torch.device, precision: torch.dtype) -> None:
        self.model, self.device, self.precision = model, device, precision
        self.plan = Plan.of(model.network)
        self._spread = self._tensor(patch_kernel(self.plan))

    def weights(self) -> list[Tensor]:
        return [self._tensor(step.layer.weights).float() for step in self.plan.steps]

    def model_with(self, weights: Sequence[Tensor]) -> Model:
        """Only the change is added, so a weight that was not trained keeps all its 64 bits."""
        network = deepcopy(self.model.network)
        for step, before, now in zip(Plan.of(network).steps, self.weights(), weights, strict=True):
            step.layer.weights += (now.detach().double() - before.double()).cpu().numpy()
        return replace(self.model, network=network)

    def scores(self, weights: Sequence[Tensor], canvas: np.ndarray, lengths: np.ndarray) -> Tensor:
        rounded = [matrix.to(self.precision) for matrix in weights]
        return self.plan.run(self, rounded, canvas, lengths).float()

    def stem(self, weights: Tensor, canvas: np.ndarray, plan: Plan) -> Tensor:
        taps, bias = weights[0, :, :-1], weights[0, :, -1]
        kernels = (taps @ self._spread.to(self.precision)).flatten(0, 1)
        cells = patches(canvas, plan)
        rows, _, _, columns, lines = cells.shape
        pixels = self._tensor(cells.copy()).to(self.precision).view(rows, -1, columns * lines)
        pooled = _PooledProduct.apply(kernels, pixels, len(self._spread))
        return (pooled + bias[:, None]).tanh().mT.reshape(rows, columns, lines, -1)

    def lstm(self, weights: Tensor, sequence: Tensor, last_only: bool) -> Tensor:
        units, inputs = weights.shape[1], sequence.shape[2]
        gates = weights[_TORCH_GATES].flatten(0, 1)
        bias = gates[:, -1].contiguous()
        parts = [gates[:, :inputs].contiguous(), gates[:, inputs:-1].contiguous(), bias, bias * 0]
        outputs = []
        on_cpu = self.device.type == "cpu"
        for piece in sequence.split(_CACHED_COLUMNS, dim=1) if on_cpu else [sequence]:
            rest = piece.new_zeros(1, piece.shape[1], units)
            learning = torch.is_grad_enabled()
            every, last, _ = torch.lstm(
                piece.contiguous(), (rest, rest), parts, True, 1, 0.0, learning, False, False
            )
            outputs.append(last if last_only else every)
        return torch.cat(outputs, dim=1) if len(outputs) > 1 else outputs[0]

    def reorder(self, rows: Tensor, order: np.ndarray) -> Tensor:
        return rows.index_select(0, self._tensor(order))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


class _PooledProduct(torch.autograd.Function):
    """max(kernels @ pixels) over a cell's places: three times faster than conv2d and max_pool2d."""

    @staticmethod
    def forward(context: Any, kernels: Tensor, pixels: Tensor, places: int) -> Tensor:
        pooled, winners = [], []
        for row in pixels:  # A row at a time stays in the cache.
            responses = (kernels @ row).view(places, -1, row.shape[1])
            pooled.append(responses.amax(0))
            if context.needs_input_grad[0]:
                winners.append(responses.eq_(pooled[-1]))
        context.pixels, context.winners = pixels, winners
        return torch.stack(pooled)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        rows = zip(context.winners, gradients[0].contiguous(), context.pixels, strict=True)
        # Blank paper ties all its places, and they share the gradient.
        each = [won.mul_(slope / won.sum(0)).flatten(0, 1) @ row.T for won, slope, row in rows]
        return torch.stack(each).sum(0), None, None
