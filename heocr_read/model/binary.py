"""Tesseract's little-endian serialisation."""

import struct
from typing import Any

import numpy as np


class Reader:
    """Reads values in order from a component's bytes.

    Each method raises ValueError if it would run past the end, before it allocates anything.
    """

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self._data):
            raise ValueError("it is cut short")
        taken, self._data = self._data[:size], self._data[size:]
        return taken

    def numbers(self, layout: str) -> tuple[Any, ...]:
        """The next values, by a `struct` format."""
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def count(self) -> int:
        """The next unsigned 32-bit integer."""
        return self.numbers("I")[0]

    def text(self) -> str:
        """The next string, which its length precedes."""
        return str(self.take(self.count()), "utf-8")

    def array(self, kind: str, length: int) -> np.ndarray:
        """The next `length` values of this NumPy type."""
        return np.frombuffer(self.take(length * np.dtype(kind).itemsize), kind)


def pack(layout: str, *numbers: float) -> bytes:
    """The numbers in little-endian order, by a `struct` format."""
    return struct.pack(f"<{layout}", *numbers)


def length_prefixed(content: bytes | str) -> bytes:
    """The bytes or UTF-8 text, preceded by their length."""
    data = content.encode() if isinstance(content, str) else content
    return pack("I", len(data)) + data
