"""The network as Tesseract stores it: a tree of layers, with weights in float or int8."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from heocr_read.model.binary import Reader, length_prefixed, pack

WRAPPERS = {"Series", "RTLReversed", "TTBReversed", "XYTranspose"}
PARALLEL = {"Parallel", "Replicated", "ParBidiLSTM", "DepParUDLSTM", "Par2dLSTM"}
RECURRENT = {"LSTM", "SummLSTM"}
DENSE = {"Logistic", "LinLogistic", "LinTanh", "Tanh", "Relu", "Linear", "Softmax", "SoftmaxNoCTC"}
_SHAPE_SIZES = {"Input": 5, "Convolve": 2, "Maxpool": 2, "Reconfig": 2}

# From Tesseract's NetworkFlags, the mode bits of its WeightMatrix, and its TrainingState.
_OWN_LEARNING_RATES = 64
_INT8, _ADAM, _FLOAT64 = 1, 4, 128
_IN_TRAINING, _TRAINING_PAUSED = 1, 2
_MAX_DEPTH = 20  # Real networks nest three or four deep; a damaged file could recurse for ever.


@dataclass
class Layer:
    """A layer with its weights, or a wrapper with its children. `kind` is Tesseract's name."""

    kind: str
    name: str
    flags: int
    backprop: int
    inputs: int
    outputs: int
    # Input: batch, height, width, depth, loss. Convolve: half sizes. Maxpool: x and y factors.
    shape: tuple[int, ...] = ()
    # [gate, unit, input]. An LSTM's gates are cell, input, forget and output, and its columns are
    # inputs, then its own outputs. The last column is the bias. A dense layer has one gate.
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 0, 0)))
    children: list["Layer"] = field(default_factory=list)
    learning_rates: tuple[float, ...] = ()

    def walk(self) -> Iterator["Layer"]:
        """Yields this layer and all within it, in the order in which they run."""
        yield self
        for child in self.children:
            yield from child.walk()


def read_layer(reader: Reader, depth: int = 0) -> Layer:
    """Reads a layer and its children. Raises ValueError if it is damaged or of an unknown kind."""
    if reader.numbers("b") != (0,) or depth > _MAX_DEPTH:
        raise ValueError("a layer's header is damaged")
    kind = reader.text()
    training, backprop, flags, inputs, outputs, _ = reader.numbers("bbiiii")
    layer = Layer(kind, reader.text(), flags, backprop, inputs, outputs)
    if kind in _SHAPE_SIZES:
        layer.shape = reader.numbers(f"{_SHAPE_SIZES[kind]}i")
    elif kind in WRAPPERS | PARALLEL:
        layer.children = [read_layer(reader, depth + 1) for _ in range(reader.count())]
        if flags & _OWN_LEARNING_RATES:
            layer.learning_rates = tuple(reader.array("<f4", reader.count()).tolist())
    elif kind in RECURRENT | DENSE:
        columns = reader.count() if kind in RECURRENT else inputs
        gates = 1 if kind in DENSE else 4 if columns == inputs + outputs else 5
        layer.weights = np.stack(
            [_read_matrix(reader, training == _IN_TRAINING) for _ in range(gates)]
        )
        if layer.weights.shape[1:] != (outputs, columns + 1):
            raise ValueError(f"the weights of layer {layer.name} do not fit it")
    else:
        raise ValueError(f"it has a layer of unknown type {kind[:40]!r}")
    return layer


def _read_matrix(reader: Reader, training: bool) -> np.ndarray:
    def matrix(kind: str) -> np.ndarray:
        rows, columns = reader.numbers("II")
        return reader.array(kind, 1 + rows * columns)[1:].reshape(rows, columns)

    (mode,) = reader.numbers("B")
    real = "<f8" if mode & _FLOAT64 else "<f4"
    with np.errstate(all="ignore"):
        if mode & _INT8:
            weights = matrix("i1")
            scales = reader.array(real, reader.count())  # Padded past the rows by some builds.
            weights = weights * scales[: len(weights), None]
        else:
            weights = matrix(real)
            for _ in range(training * (2 if mode & _ADAM else 1)):
                matrix(real)  # The optimiser's state.
        weights = weights.astype(np.float64)
    if not (np.abs(weights) < 1e9).all():
        raise ValueError("a weight is out of range")
    return weights


def layer_bytes(layer: Layer, *, int8: bool) -> bytes:
    """Serialises a layer and its children, with weights as doubles or quantised to int8."""
    size = sum(part.weights.size for part in layer.walk())
    header = pack(
        "bbiiii", _TRAINING_PAUSED, layer.backprop, layer.flags, layer.inputs, layer.outputs, size
    )
    parts = [b"\0", length_prefixed(layer.kind), header, length_prefixed(layer.name)]
    parts.append(pack(f"{len(layer.shape)}i", *layer.shape))
    if layer.kind in WRAPPERS | PARALLEL:
        parts.append(pack("I", len(layer.children)))
        parts += [layer_bytes(child, int8=int8) for child in layer.children]
        if layer.flags & _OWN_LEARNING_RATES:
            rates = layer.learning_rates
            parts.append(pack(f"I{len(rates)}f", len(rates), *rates))
    if layer.kind in RECURRENT:
        parts.append(pack("i", layer.weights.shape[2] - 1))
    return b"".join(parts + [_matrix_bytes(gate, int8) for gate in layer.weights])


def _matrix_bytes(weights: np.ndarray, int8: bool) -> bytes:
    header = pack("BII", _FLOAT64 | _ADAM | int8, *weights.shape)
    exact = weights.astype("<f8")
    if not int8:
        return header + pack("d", 0) + exact.tobytes()
    scales = np.abs(exact).max(axis=1) / 127
    rounded = np.rint(exact / np.where(scales, scales, 1)[:, None]).astype("i1")
    return header + b"\0" + rounded.tobytes() + pack("I", len(scales)) + scales.tobytes()
