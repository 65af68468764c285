"""A line's baseline or polygon, held compactly: a long book has millions of points."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from heocr_read.document import Point


class Points(Sequence[Point]):
    """Takes 8 bytes a point, where a list of pairs takes over 120."""

    __slots__ = ("_values",)

    def __init__(self, points: Iterable[Iterable[int]]) -> None:
        self._values = array("i", chain.from_iterable(points))

    def __iter__(self) -> Iterator[Point]:
        return zip(self._values[::2], self._values[1::2], strict=True)

    def __len__(self) -> int:
        return len(self._values) // 2

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(map(tuple, other))

    def __hash__(self) -> int:
        return hash(self._values.tobytes())
