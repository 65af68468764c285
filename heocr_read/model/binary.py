"""Tesseract's little-endian serialisation."""

import struct
from typing import Any

import numpy as np


class Reader:
    """Raises ValueError for a count that runs past the data, before allocating anything."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self._data):
            raise ValueError("it is cut short")
        taken, self._data = self._data[:size], self._data[size:]
        return taken

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def count(self) -> int:
        return self.numbers("I")[0]

    def text(self) -> str:
        return str(self.take(self.count()), "utf-8")

    def array(self, kind: str, length: int) -> np.ndarray:
        return np.frombuffer(self.take(length * np.dtype(kind).itemsize), kind)


def pack(layout: str, *numbers: float) -> bytes:
    return struct.pack(f"<{layout}", *numbers)


def counted(content: bytes | str) -> bytes:
    data = content.encode() if isinstance(content, str) else content
    return pack("I", len(data)) + data
