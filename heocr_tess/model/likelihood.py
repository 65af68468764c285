"""How likely a model finds a given text for a line image. NumPy alone, so it needs no PyTorch."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from heocr_base import files, tesseract
from heocr_base.images import Pixels
from heocr_base.parallel import chunks
from heocr_tess.model.line_input import batch, network_input
from heocr_tess.model.plan import Plan, patch_kernel, patches
from heocr_tess.model.traineddata import Model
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
            scores = plan.run(_NumPy(), weights, batch(some, plan.margin), lengths)
            chances = np.exp(scores - scores.max(axis=2, keepdims=True))
            chances /= chances.sum(axis=2, keepdims=True)
            found |= {n: chances[: lengths[place], place] for place, n in enumerate(group)}
        return [found[n] for n in range(len(lines))]


def log_likelihoods(
    chances: np.ndarray, labels: Sequence[Sequence[int]], blank: int
) -> list[float]:
    """CTC's forward sum, for all the labels at once."""
    states = np.full((len(labels), 2 * max(map(len, labels), default=0) + 3), blank)
    for row, label in zip(states, labels, strict=True):
        row[3 : 3 + 2 * len(label) : 2] = label
    may_skip = (states[:, 2:] != states[:, :-2]).astype(float)
    reached, logs = np.zeros(states.shape), np.zeros(len(labels))
    reached[:, 2] = 1
    for step, emitted in enumerate((chances.astype(float) + 1e-20)[:, states[:, 2:]]):
        reached[:, 2:] = (reached[:, 2:] + reached[:, 1:-1] + reached[:, :-2] * may_skip) * emitted
        if step % 8 == 0:
            peak = reached.max(axis=1)
            reached /= peak[:, None]
            logs += np.log(peak)
    ends = [row[2 * len(label) + 1 :][:2].sum() for row, label in zip(reached, labels, strict=True)]
    return (logs + np.log(np.maximum(ends, 1e-300))).tolist()


class _NumPy:
    def stem(self, weights: np.ndarray, canvas: np.ndarray, plan: Plan) -> np.ndarray:
        kernels = weights[0, :, :-1] @ patch_kernel(plan)
        flat, cells = kernels.reshape(-1, kernels.shape[2]), patches(canvas, plan)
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
