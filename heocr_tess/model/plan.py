"""What a tree of layers computes, as steps that NumPy or PyTorch can run on a batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from heocr_base.errors import InputError
from heocr_tess.model.layers import RECURRENT, WRAPPERS, Layer

Array = Any  # A NumPy array or a PyTorch tensor, laid out [y, x, line, feature].


class Arithmetic(Protocol):
    def stem(self, weights: Array, canvas: np.ndarray, plan: "Plan") -> Array:
        """Convolution, max-pooling and tanh."""

    def lstm(self, weights: Array, sequence: Array, last_only: bool) -> Array:
        """Along the first axis of [step, sequence, feature]."""

    def reorder(self, rows: Array, order: np.ndarray) -> Array:
        """rows[order]"""


@dataclass(frozen=True)
class Step:
    layer: Layer
    vertical: bool = False
    backwards: bool = False


@dataclass(frozen=True)
class Plan:
    margin: tuple[int, int]
    pool: tuple[int, int]
    steps: list[Step]  # Those with weights: the convolution, the LSTMs and the output.

    @classmethod
    def of(cls, network: Layer) -> "Plan":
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
        return np.array([line.shape[1] // self.pool[0] for line in lines])

    def run(
        self, arithmetic: Arithmetic, weights: Sequence[Array], canvas: np.ndarray, lengths: Array
    ) -> Array:
        """Scores before the softmax, as [step, line, code]."""
        grid = arithmetic.stem(weights[0], canvas, self)
        for step, matrix in zip(self.steps[1:-1], weights[1:-1], strict=True):
            grid = grid if step.vertical else grid.swapaxes(0, 1)
            length, across, lines, _ = grid.shape
            ends = np.full(across * lines, length) if step.vertical else np.tile(lengths, across)
            sequence = grid.reshape(length, across * lines, -1)
            summarises = step.layer.kind == "SummLSTM"
            if step.backwards:
                sequence = _reverse(arithmetic, sequence, ends)
            sequence = arithmetic.lstm(matrix, sequence, summarises)
            if step.backwards and not summarises:
                sequence = _reverse(arithmetic, sequence, ends)
            grid = sequence.reshape(len(sequence), across, lines, -1)
            grid = grid if step.vertical else grid.swapaxes(0, 1)
        output = weights[-1][0]
        return grid.squeeze(0) @ output[:, :-1].T + output[:, -1]


def _flatten(layer: Layer, vertical: bool = False, backwards: bool = False) -> Iterator[Step]:
    if layer.kind not in WRAPPERS - {"TTBReversed"}:
        yield Step(layer, vertical, backwards)
        return
    for child in layer.children:
        turns, mirrors = layer.kind == "XYTranspose", layer.kind == "RTLReversed"
        yield from _flatten(child, vertical ^ turns, backwards ^ mirrors)


def _reverse(arithmetic: Arithmetic, sequence: Array, ends: np.ndarray) -> Array:
    """Each sequence within its own length, so that padding stays behind it."""
    length, count, _ = sequence.shape
    steps = np.arange(length)[:, None]
    order = np.where(steps < ends, ends - 1 - steps, steps) * count + np.arange(count)
    rows = sequence.reshape(length * count, -1)
    return arithmetic.reorder(rows, order.ravel()).reshape(sequence.shape)


def patch_kernel(plan: Plan) -> np.ndarray:
    """For one matrix product to convolve a whole pooling cell: [place, kernel tap, patch pixel]."""
    (pool_x, pool_y), (size_x, size_y) = plan.pool, (2 * half + 1 for half in plan.margin)
    spread = np.zeros((pool_y, pool_x, size_x, size_y, pool_y + size_y - 1, pool_x + size_x - 1))
    for y, x, tap_x, tap_y in np.ndindex(spread.shape[:4]):
        spread[y, x, tap_x, tap_y, y + tap_y, x + tap_x] = 1
    return spread.reshape(pool_x * pool_y, size_x * size_y, -1).astype(np.float32)


def patches(canvas: np.ndarray, plan: Plan) -> np.ndarray:
    """What each pooling cell sees, as a view: [y, patch y, patch x, x, line]."""
    (pool_x, pool_y), (half_x, half_y) = plan.pool, plan.margin
    window = (pool_y + 2 * half_y, pool_x + 2 * half_x)
    lines_last = np.ascontiguousarray(canvas.transpose(1, 2, 0))
    views = np.lib.stride_tricks.sliding_window_view(lines_last, window, axis=(0, 1))
    return views[::pool_y, ::pool_x].transpose(0, 3, 4, 1, 2)


def best_path(scores: np.ndarray, blank: int) -> list[int]:
    """The likeliest code at each step, less repeats and blanks.

    As in Tesseract's search, a code that is second to the blank for several steps can still win.
    """
    rivals = scores - scores[:, blank, None]
    rivals[:, blank] = -np.inf
    codes, odds = rivals.argmax(axis=1), rivals.max(axis=1)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    peaks, together = (
        np.maximum.reduceat(odds, starts),
        np.add.reduceat(np.logaddexp(0, odds), starts),
    )
    wins = odds > 0
    wins[starts[(peaks <= 0) & (peaks + together > np.logaddexp(0, peaks))]] = True
    return codes[wins & (np.diff(np.where(wins, codes, -1), prepend=-1) != 0)].tolist()
