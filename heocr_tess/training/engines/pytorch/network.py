"""A model's network in PyTorch."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from heocr_read.model import Model
from heocr_read.model.plan import Plan

_TORCH_GATES = [1, 2, 0, 3]  # Input, forget, cell, output, among Tesseract's.
_COLUMNS_AT_ONCE = 512  # The layers that run down columns are fastest on about this many.


class Network:
    """The forward pass. Weights are passed in, so that workers can share one set of them."""

    def __init__(self, model: Model, device: torch.device, precision: torch.dtype) -> None:
        self.model, self.device, self.precision = model, device, precision
        self.plan, self.blank = Plan.of(model.network), model.alphabet.blank

    def weights(self) -> list[Tensor]:
        """Return the model's weights in float32, a tensor for each layer, in the file's layout."""
        return [torch.from_numpy(step.layer.weights).float() for step in self.plan.steps]

    def rounded(self, weights: Sequence[Tensor]) -> list[Tensor]:
        """Return the weights on the network's device and in its precision."""
        return [matrix.detach().to(self.device, self.precision) for matrix in weights]

    def model_with(self, weights: Sequence[Tensor]) -> Model:
        """Return the model with these weights."""
        network = deepcopy(self.model.network)
        for step, before, now in zip(Plan.of(network).steps, self.weights(), weights, strict=True):
            # Only the change is added, so a weight that was not trained keeps all its 64 bits.
            step.layer.weights += (now.double() - before.double()).numpy()
        return replace(self.model, network=network)

    @torch.no_grad()
    def scores(self, weights: Sequence[Tensor], canvas: np.ndarray, lengths: np.ndarray) -> Tensor:
        """Return the logits of a batch of lines, as [step, line, code]."""
        rounded, cut = self.rounded(weights), self.plan.column_steps
        columns = self.columns(rounded[:cut], canvas)
        return self.plan.run_lines(self, rounded[cut:], columns, lengths).float().cpu()

    def columns(self, weights: Sequence[Tensor], canvas: np.ndarray) -> Tensor:
        """Return the output of the layers that see each column of pixels apart from the rest."""
        fit = max(1, _COLUMNS_AT_ONCE * self.plan.pool[0] // canvas.shape[2])
        pieces = np.split(canvas, range(fit, len(canvas), fit) if self.device.type == "cpu" else 1)
        return torch.cat([self.plan.run_columns(self, weights, piece) for piece in pieces], dim=2)

    # The arithmetic that `Plan` asks for.

    def stem(self, weights: Tensor, canvas: np.ndarray, plan: Plan) -> Tensor:
        width, height = (2 * half + 1 for half in plan.margin)
        # With the one channel last in the kernels, the features come last in the result.
        kernels = weights[0, :, :-1].reshape(-1, width, height).mT.flatten()
        kernels = kernels.view(-1, height, width, 1).permute(0, 3, 1, 2)
        pixels = self._tensor(canvas).to(self.precision)[:, None]
        responses = functional.conv2d(pixels, kernels, weights[0, :, -1].contiguous())
        return functional.max_pool2d(responses, plan.pool[::-1]).tanh().permute(2, 3, 0, 1)

    def lstm(self, weights: Tensor, sequence: Tensor, last_only: bool) -> Tensor:
        units, inputs = weights.shape[1], sequence.shape[2]
        gates = weights[_TORCH_GATES].flatten(0, 1)
        bias = gates[:, -1].contiguous()
        parameters = {
            "weight_ih_l0": gates[:, :inputs].contiguous(),
            "weight_hh_l0": gates[:, inputs:-1].contiguous(),
            "bias_ih_l0": bias,
            "bias_hh_l0": bias * 0,  # Tesseract has one bias where PyTorch has two.
        }
        module = _lstm_module(inputs, units).train(torch.is_grad_enabled())
        every, (last, _) = torch.func.functional_call(module, parameters, sequence.contiguous())
        return last if last_only else every

    def output(self, weights: Tensor, sequence: Tensor) -> Tensor:
        return sequence @ weights[0, :, :-1].T + weights[0, :, -1]

    def reorder(self, rows: Tensor, order: np.ndarray) -> Tensor:
        return rows.index_select(0, self._tensor(order))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


@cache
def _lstm_module(inputs: int, units: int) -> torch.nn.LSTM:
    """Return an LSTM with no weights of its own, to be called with those of a layer."""
    return torch.nn.LSTM(inputs, units, device="meta")
