"""A .traineddata file's network, run in this process by ONNX Runtime."""

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_base.parallel import chunks
from heocr_read import runtime
from heocr_read.model import Model
from heocr_read.model.line_input import network_input
from heocr_read.model.plan import Plan

_BATCH = 12
_AVX512_VNNI = 23  # OpenCV's number for it.
_ONNX_GATES = [1, 3, 2, 0]  # Input, output, forget and cell, among Tesseract's.
_COLUMNS_AT_ONCE = 512  # Bounds the memory that a very long line takes.


class Network:
    """Raises InputError for a model whose layers `Plan` does not support. Safe in threads."""

    def __init__(self, model: Model) -> None:
        self.model, self._plan = model, Plan.of(model.network)
        stem, *lstms, output = (step.layer for step in self._plan.steps)
        # Without VNNI, ONNX Runtime's 8-bit sums overflow; floats are then no slower anyway.
        int8 = model.is_int8 and cv2.checkHardwareSupport(_AVX512_VNNI)
        self._layers = [
            _stem(stem.weights[0], self._plan),
            *(_lstm(layer.weights, layer.kind == "SummLSTM", int8) for layer in lstms),
            _softmax(output.weights[0]),
        ]

    def probabilities(self, crops: Sequence[Pixels]) -> list[np.ndarray]:
        """For each line image, the probability of each code at each step, as [step, code]."""
        plan, found = self._plan, dict[int, np.ndarray]()
        by_width = sorted(range(len(crops)), key=lambda n: crops[n].shape[1] / len(crops[n]))
        for group in chunks(by_width, _BATCH):
            columns = [self._columns(crops[n]) for n in group]
            lengths = np.array([line.shape[1] for line in columns])
            grid = np.zeros((len(columns[0]), lengths.max(), len(group), columns[0].shape[3]), "f4")
            for place, line in enumerate(columns):
                grid[:, : lengths[place], place] = line[:, :, 0]
            outputs = plan.run_lines(self, self._layers[plan.column_steps :], grid, lengths)
            found |= {n: outputs[: lengths[place], place] for place, n in enumerate(group)}
        return [found[n] for n in range(len(crops))]

    def _columns(self, crop: Pixels) -> np.ndarray:
        plan, line = self._plan, network_input(crop, self.model.height)
        (margin_x, margin_y), stride = plan.margin, plan.pool[0]
        steps = max(1, line.shape[1] // stride)
        canvas = np.zeros((1, len(line) + 2 * margin_y, (steps + 1) * stride + 2 * margin_x), "f4")
        window = canvas[0, margin_y : margin_y + len(line), margin_x : margin_x + line.shape[1]]
        window[:] = line.clip(-1, 1) if self.model.is_int8 else line
        edges = np.linspace(0, steps, 2 + steps // _COLUMNS_AT_ONCE).astype(int) * stride
        pieces = (canvas[:, :, start : end + 2 * margin_x] for start, end in pairwise(edges))
        layers = self._layers[: plan.column_steps]
        return np.concatenate([plan.run_columns(self, layers, piece) for piece in pieces], axis=1)

    # The arithmetic that `Plan` asks for. Each layer's weights are held in its session.

    def stem(self, weights: runtime.Session, canvas: np.ndarray, plan: Plan) -> np.ndarray:
        return _run(weights, canvas[:, None])

    def lstm(self, weights: runtime.Session, sequence: np.ndarray, last_only: bool) -> np.ndarray:
        outputs = _run(weights, sequence)
        return outputs if last_only else outputs[:, 0]

    def output(self, weights: runtime.Session, sequence: np.ndarray) -> np.ndarray:
        return _run(weights, sequence)

    def reorder(self, rows: np.ndarray, order: np.ndarray) -> np.ndarray:
        return rows.take(order, axis=0)


def _run(session: runtime.Session, x: np.ndarray) -> np.ndarray:
    return session.run(None, {"x": np.ascontiguousarray(x)})[0]


def _stem(weights: np.ndarray, plan: Plan) -> runtime.Session:
    width, height = (2 * half + 1 for half in plan.margin)
    kernels, pool = weights[:, :-1].reshape(-1, 1, width, height).swapaxes(2, 3), plan.pool[::-1]
    nodes = [
        runtime.node("Conv", ["x", "kernels", "bias"], ["responses"]),
        runtime.node("MaxPool", ["responses"], ["pooled"], kernel_shape=pool, strides=pool),
        runtime.node("Transpose", ["pooled"], ["grid"], perm=[2, 3, 0, 1]),
        runtime.node("Tanh", ["grid"], ["y"]),
    ]
    return runtime.session(runtime.graph(nodes, kernels=kernels, bias=weights[:, -1]))


def _lstm(weights: np.ndarray, last_only: bool, int8: bool) -> runtime.Session:
    units, gates = weights.shape[1], np.concatenate(weights[_ONNX_GATES])
    inputs, outputs = gates.shape[1] - units - 1, ["", "y"] if last_only else ["y"]
    bias = np.append(gates[:, -1], np.zeros(len(gates)))[None]
    if not int8:
        node = runtime.node("LSTM", ["x", "w", "r", "bias"], outputs, hidden_size=units)
        matrices = {"w": gates[None, :, :inputs], "r": gates[None, :, inputs:-1]}
        return runtime.session(runtime.graph([node], bias=bias, **matrices))
    # With one scale a row, as the file stores them, the weights are whole numbers again.
    scale = np.maximum(np.abs(gates).max(axis=1), 1e-12) / 127
    whole = np.rint(gates / scale[:, None]).astype(np.int8).T[None]
    names = ["x", "w", "r", "bias", "", "", "", "", "scale", "w_zero", "scale", "r_zero"]
    node = runtime.node(
        "DynamicQuantizeLSTM", names, outputs, hidden_size=units, domain="com.microsoft"
    )
    matrices = {
        "w": whole[:, :inputs],
        "r": whole[:, inputs:-1],
        "w_zero": 0 * whole[:, 0],
        "r_zero": 0 * whole[:, 0],
    }
    return runtime.session(runtime.graph([node], bias=bias, scale=scale[None], **matrices))


def _softmax(weights: np.ndarray) -> runtime.Session:
    nodes = [
        runtime.node("MatMul", ["x", "matrix"], ["products"]),
        runtime.node("Add", ["products", "bias"], ["scores"]),
        runtime.node("Softmax", ["scores"], ["y"]),
    ]
    return runtime.session(runtime.graph(nodes, matrix=weights[:, :-1].T, bias=weights[:, -1]))
