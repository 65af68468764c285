"""How likely a model finds a given text for a line image. NumPy alone, so it needs no PyTorch."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from heocr_base import files, tesseract
from heocr_base.images import Pixels
from heocr_base.parallel import chunks
from heocr_read.model.ctc import log_likelihoods
from heocr_read.model.line_input import batch, network_input
from heocr_read.model.plan import Plan
from heocr_read.model.traineddata import Model
from truth_order import MAQAF, to_truth_order

_BATCH = 16
_CACHED_SEQUENCES = 256


class LabelScorer:
    """The scorer that `alignment.align_book` takes. Give both the same model."""

    def __init__(self, model: str | Path = tesseract.DEFAULT_MODEL) -> None:
        self._path = tesseract.find_model(model)
        self._checksum = files.sha256(self._path)

    def __repr__(self) -> str:
        return f"LabelScorer({self._checksum})"

    @cached_property
    def _network(self) -> tuple[Model, Plan, list[np.ndarray]]:
        threadpool_limits(1, "blas")  # Callers spread whole pages over the cores.
        model = Model.load(self._path)
        plan = Plan.of(model.network)
        return model, plan, [step.layer.weights.astype(np.float32) for step in plan.steps]

    def __call__(
        self, crops: Sequence[Pixels], texts: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        alphabet = self._network[0].alphabet
        dashes = [alphabet.codes[dash][0] for dash in ("-", "–", MAQAF) if dash in alphabet.codes]
        answers = []
        for chances, asked in zip(self.probabilities(crops), texts, strict=True):
            chances[:, dashes[:1]] = chances[:, dashes].sum(axis=1, keepdims=True)
            known = [text for text in asked if not alphabet.missing(text)]
            labels = [alphabet.encode(to_truth_order(text)) for text in known]
            found = dict(zip(known, log_likelihoods(chances, labels, alphabet.blank), strict=True))
            answers.append([found.get(text, -np.inf) for text in asked])
        return answers

    def probabilities(self, crops: Sequence[Pixels]) -> list[np.ndarray]:
        """[step, code] for each crop."""
        model, plan, weights = self._network
        lines = [network_input(crop, model.height) for crop in crops]
        found: dict[int, np.ndarray] = {}
        for group in chunks(sorted(range(len(lines)), key=lambda n: lines[n].shape[1]), _BATCH):
            some = [lines[n].clip(-1, 1) if model.is_int8 else lines[n] for n in group]
            lengths = plan.lengths(some)
            columns = plan.down(_NumPy(), weights[: plan.column_steps], batch(some, plan.margin))
            scores = plan.along(_NumPy(), weights[plan.column_steps :], columns, lengths)
            chances = np.exp(scores - scores.max(axis=2, keepdims=True))
            chances /= chances.sum(axis=2, keepdims=True)
            found |= {n: chances[: lengths[place], place] for place, n in enumerate(group)}
        return [found[n] for n in range(len(lines))]


class _NumPy:
    def stem(self, weights: np.ndarray, canvas: np.ndarray, plan: Plan) -> np.ndarray:
        kernels = weights[0, :, :-1] @ _patch_kernel(plan)
        flat, cells = kernels.reshape(-1, kernels.shape[2]), _patches(canvas, plan)
        responses = (flat @ row.reshape(flat.shape[1], -1) for row in cells)
        pooled = np.stack([row.reshape(*kernels.shape[:2], -1).max(axis=0).T for row in responses])
        return np.tanh(pooled + weights[0, :, -1]).reshape(len(cells), *cells.shape[3:], -1)

    def lstm(self, weights: np.ndarray, sequence: np.ndarray, last_only: bool) -> np.ndarray:
        length, count, inputs = sequence.shape
        if count > _CACHED_SEQUENCES:
            pieces = np.array_split(sequence, -(-count // _CACHED_SEQUENCES), axis=1)
            return np.hstack([self.lstm(weights, piece, last_only) for piece in pieces])
        # sigmoid(x) is (tanh(x / 2) + 1) / 2, so one tanh serves all four gates.
        halved = weights * np.array([1, 0.5, 0.5, 0.5], np.float32)[:, None, None]
        matrix, units = halved.reshape(-1, weights.shape[2]), weights.shape[1]
        fed = np.zeros((length + 1, matrix.shape[1], count), np.float32)
        fed[:-1, :inputs], fed[:, -1] = sequence.swapaxes(1, 2), 1
        cell = np.zeros((units, count), np.float32)
        for step in range(length):
            gates = np.tanh(matrix @ fed[step]).reshape(4, units, count)
            gates[1:] += 1
            cell *= gates[2]
            cell += gates[0] * gates[1]
            cell *= 0.5
            np.multiply(np.tanh(cell), gates[3] * 0.5, out=fed[step + 1, inputs:-1])
        return fed[length if last_only else 1 :, inputs:-1].swapaxes(1, 2)

    def reorder(self, rows: np.ndarray, order: np.ndarray) -> np.ndarray:
        return rows[order]


def _patch_kernel(plan: Plan) -> np.ndarray:
    """For one matrix product to convolve a whole pooling cell: [place, kernel tap, patch pixel]."""
    (pool_x, pool_y), (size_x, size_y) = plan.pool, (2 * half + 1 for half in plan.margin)
    spread = np.zeros((pool_y, pool_x, size_x, size_y, pool_y + size_y - 1, pool_x + size_x - 1))
    for y, x, tap_x, tap_y in np.ndindex(spread.shape[:4]):
        spread[y, x, tap_x, tap_y, y + tap_y, x + tap_x] = 1
    return spread.reshape(pool_x * pool_y, size_x * size_y, -1).astype(np.float32)


def _patches(canvas: np.ndarray, plan: Plan) -> np.ndarray:
    """What each pooling cell sees, as a view: [y, patch y, patch x, x, line]."""
    (pool_x, pool_y), (half_x, half_y) = plan.pool, plan.margin
    window = (pool_y + 2 * half_y, pool_x + 2 * half_x)
    lines_last = np.ascontiguousarray(canvas.transpose(1, 2, 0))
    views = np.lib.stride_tricks.sliding_window_view(lines_last, window, axis=(0, 1))
    return views[::pool_y, ::pool_x].transpose(0, 3, 4, 1, 2)
