"""What a tree of layers computes, as steps that ONNX Runtime or PyTorch can run on a batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from heocr_base.errors import InputError
from heocr_read.model.layers import RECURRENT, WRAPPERS, Layer

Array = Any  # A NumPy array or a PyTorch tensor, laid out [y, x, line, feature].


class Backend(Protocol):
    """The operations that ONNX Runtime and PyTorch each provide."""

    def stem(self, weights: Array, images: np.ndarray, plan: "Plan") -> Array:
        """Runs the convolution, max-pooling and tanh on a batch of images."""

    def lstm(self, weights: Array, sequence: Array, last_only: bool) -> Array:
        """Runs an LSTM over the first axis of [step, sequence, feature]."""

    def output(self, weights: Array, sequence: Array) -> Array:
        """The last layer: scores for training, and probabilities for reading."""

    def reorder(self, rows: Array, order: np.ndarray) -> Array:
        """Returns `rows[order]`."""


@dataclass(frozen=True)
class Step:
    """A layer, and the axis and direction in which it runs."""

    layer: Layer
    vertical: bool = False
    backwards: bool = False


@dataclass(frozen=True)
class Plan:
    """A supported network as a flat list: convolution, pooling, LSTMs and softmax."""

    margin: tuple[int, int]
    pool: tuple[int, int]
    steps: list[Step]  # Those with weights: the convolution, the LSTMs and the output.

    @classmethod
    def of(cls, network: Layer) -> "Plan":
        """Flattens the network. Raises InputError if it has any other architecture."""
        steps = list(_flatten(network))
        kinds = [step.layer.kind for step in steps]
        if "Maxpool" not in kinds:
            steps.insert(3, Step(Layer("Maxpool", "", 0, 0, 0, 0, shape=(1, 1))))
        expected = [{"Input"}, {"Convolve"}, {"Tanh"}, {"Maxpool"}]
        expected += [*[RECURRENT] * (len(steps) - 5), {"Softmax"}]
        for step, kinds_here in zip(steps, expected, strict=False):
            layer = step.layer
            colour = layer.kind == "Input" and layer.outputs != 1
            turned = layer.kind not in RECURRENT and (step.vertical or step.backwards)
            squashes_x = layer.kind == "SummLSTM" and not step.vertical
            two_dimensional = len(layer.weights) == 5
            if layer.kind not in kinds_here or colour or turned or squashes_x or two_dimensional:
                raise InputError(
                    f"The model's {layer.kind} layer ({layer.name}) is not supported by the torch "
                    "engine. Train it with --engine lstmtraining."
                )
        (half_x, half_y), (pool_x, pool_y) = steps[1].layer.shape, steps[3].layer.shape
        return cls((half_x, half_y), (pool_x, pool_y), [steps[2], *steps[4:]])

    def lengths(self, lines: Sequence[np.ndarray]) -> np.ndarray:
        """The number of output steps of each line."""
        return np.array([line.shape[1] // self.pool[0] for line in lines])

    @property
    def column_steps(self) -> int:
        """How many of the first steps treat each pooled column on its own."""
        return next(n for n, step in enumerate(self.steps) if n and not step.vertical)

    def column_images(
        self, images: np.ndarray, columns: np.ndarray, lines: np.ndarray
    ) -> np.ndarray:
        """A batch in which each of these columns of these lines is an image of its own."""
        width = self.pool[0] + 2 * self.margin[0]
        windows = np.lib.stride_tricks.sliding_window_view(images, width, axis=2)
        return windows[lines, :, columns * self.pool[0]]

    def run_columns(self, backend: Backend, weights: Sequence[Array], images: np.ndarray) -> Array:
        """Runs the first `column_steps` steps on a batch of images."""
        grid = backend.stem(weights[0], images, self)
        for step, matrix in zip(self.steps[1 : self.column_steps], weights[1:], strict=True):
            grid = _run_lstm(backend, step, matrix, grid, np.full(len(images), len(grid)))
        return grid

    def run_lines(
        self, backend: Backend, weights: Sequence[Array], grid: Array, lengths: np.ndarray
    ) -> Array:
        """Runs the remaining steps, and returns the output layer's result as [step, line, code]."""
        for step, matrix in zip(self.steps[self.column_steps : -1], weights[:-1], strict=True):
            ends = np.full_like(lengths, len(grid)) if step.vertical else lengths
            grid = _run_lstm(backend, step, matrix, grid, ends)
        return backend.output(weights[-1], grid.squeeze(0))


def _run_lstm(backend: Backend, step: Step, weights: Array, grid: Array, ends: np.ndarray) -> Array:
    grid = grid if step.vertical else grid.swapaxes(0, 1)
    length, across, lines, _ = grid.shape
    sequence, summarises = grid.reshape(length, across * lines, -1), step.layer.kind == "SummLSTM"
    if step.backwards:
        sequence = _reverse(backend, sequence, np.tile(ends, across))
    sequence = backend.lstm(weights, sequence, summarises)
    if step.backwards and not summarises:
        sequence = _reverse(backend, sequence, np.tile(ends, across))
    grid = sequence.reshape(len(sequence), across, lines, -1)
    return grid if step.vertical else grid.swapaxes(0, 1)


def _flatten(layer: Layer, vertical: bool = False, backwards: bool = False) -> Iterator[Step]:
    if layer.kind not in WRAPPERS - {"TTBReversed"}:
        yield Step(layer, vertical, backwards)
        return
    for child in layer.children:
        turns, mirrors = layer.kind == "XYTranspose", layer.kind == "RTLReversed"
        yield from _flatten(child, vertical ^ turns, backwards ^ mirrors)


def _reverse(backend: Backend, sequence: Array, ends: np.ndarray) -> Array:
    """Reverses each sequence within its own length, so that its padding stays at the end."""
    length, count, _ = sequence.shape
    steps = np.arange(length)[:, None]
    order = np.where(steps < ends, ends - 1 - steps, steps) * count + np.arange(count)
    rows = sequence.reshape(length * count, -1)
    return backend.reorder(rows, order.ravel()).reshape(sequence.shape)
