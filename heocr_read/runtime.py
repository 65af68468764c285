"""ONNX Runtime, which runs the line finder and the recogniser, and small graphs to give it.

The graphs are serialised here, by the field numbers of onnx.proto, because importing the `onnx`
package takes half a second: as long as reading a page.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession

_FLOAT, _INT8 = 1, 3  # TensorProto.DataType
_INT, _INTS = 2, 7  # AttributeProto.AttributeType
_IR_VERSION, _OPERATOR_SETS = 8, {"": 17, "com.microsoft": 1}


def session(model: bytes) -> Session:
    """A network that works in its caller's thread, since callers spread pages over the cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every size of page and line.
    options.log_severity_level = 3
    return Session(model, options, providers=["CPUExecutionProvider"])


def node(
    operator: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    domain: str = "",
    **attributes: int | Sequence[int],
) -> bytes:
    """A NodeProto whose attributes are whole numbers, or lists of them."""
    described = [
        _field(1, name)
        + (
            _field(3, value) + _field(20, _INT)
            if isinstance(value, int)
            else _field(8, *value) + _field(20, _INTS)
        )
        for name, value in attributes.items()
    ]
    return (
        _field(1, *inputs)
        + _field(2, *outputs)
        + _field(4, operator)
        + _field(5, *described)
        + _field(7, domain)
    )


def graph(nodes: Sequence[bytes], **weights: np.ndarray) -> bytes:
    """A ModelProto from the float input x to the output y. Weights are int8, or else floats."""
    tensors = [
        _field(1, *array.shape)
        + _field(2, _INT8 if is_int8 else _FLOAT)
        + _field(8, name)
        + _field(9, array.astype("i1" if is_int8 else "<f4").tobytes())
        for name, array in weights.items()
        for is_int8 in [array.dtype == np.int8]
    ]
    x, y = (_field(1, name) + _field(2, _field(1, _field(1, _FLOAT))) for name in "xy")
    body = (
        _field(1, *nodes) + _field(2, "layer") + _field(5, *tensors) + _field(11, x) + _field(12, y)
    )
    sets = [_field(1, domain) + _field(2, version) for domain, version in _OPERATOR_SETS.items()]
    return _field(1, _IR_VERSION) + _field(7, body) + _field(8, *sets)


def _field(number: int, *values: int | str | bytes) -> bytes:
    """A protocol buffer's field, repeated for each value."""
    parts: list[bytes] = []
    for value in values:
        if isinstance(value, int):
            parts += _varint(number << 3), _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += _varint(number << 3 | 2), _varint(len(data)), data
    return b"".join(parts)


def _varint(number: int) -> bytes:
    rest, low = divmod(number, 128)
    return bytes([low | 128]) + _varint(rest) if rest else bytes([low])
