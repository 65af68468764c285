"""The words, lines and pages that reading, aligning, import and export all share.

Coordinates are pixels of `PageImage.grey`: after any EXIF rotation, and with square pixels.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from heocr_read.pages import PageImage

Point = tuple[int, int]
Box = tuple[int, int, int, int]  # Left, top, right, bottom.


class Character(NamedTuple):
    text: str
    confidence: float  # From 0 to 100.
    position: Point  # Where along the baseline the network read it, within about a letter.


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float  # From 0 to 100: the likelihood that the word is right.
    box: Box
    # A row of confidence, x and y for each character. Objects would treble a book's memory.
    details: np.ndarray | None = field(default=None, compare=False, repr=False)

    @property
    def characters(self) -> list[Character]:
        """Each character of `text`, for a word that `Reader` has recognised."""
        rows = [] if self.details is None else self.details.tolist()
        return [
            Character(text, confidence, (round(x), round(y)))
            for text, (confidence, x, y) in zip(self.text, rows, strict=False)
        ]


@dataclass(frozen=True)
class Line:
    polygon: list[Point]  # Encloses the line's letters and marks, however it is skewed or curled.
    baseline: list[Point]  # From the left end of the upright line to its right end.
    block: int
    words: list[Word]  # In reading order.
    right_to_left: bool = True
    doubtful: bool = False  # It may be misread, or not print at all.

    @property
    def box(self) -> Box:
        return bounding_box(self.polygon)

    @property
    def text(self) -> str:
        return text_of(self.words)

    @property
    def confidence(self) -> float:
        return mean_confidence(self.words)


@dataclass(frozen=True)
class Block:
    """Lines that are read one after another, such as a column."""

    lines: list[Line]

    @property
    def box(self) -> Box:
        return bounding_box(point for line in self.lines for point in line.polygon)

    @property
    def right_to_left(self) -> bool:
        return 2 * sum(line.right_to_left for line in self.lines) >= len(self.lines)


@dataclass(frozen=True)
class Page:
    image: PageImage
    size: tuple[int, int]  # Width and height.
    lines: list[Line]  # In reading order.
    damage: str | None = None  # Why the page could not be opened. It then has no size or lines.
    unread: list[Box] = field(
        default_factory=list
    )  # Ink in no line: pictures, notes or lost print.

    @property
    def damaged(self) -> bool:
        return self.damage is not None

    @property
    def blocks(self) -> list[Block]:
        return [Block(list(lines)) for _, lines in groupby(self.lines, lambda line: line.block)]

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)

    def resized(self, size: tuple[int, int]) -> "Page":
        """The same page in the coordinates of an image of this size."""
        factors = size[0] / self.size[0], size[1] / self.size[1]
        lines = [
            replace(
                line,
                polygon=scaled_points(line.polygon, factors),
                baseline=scaled_points(line.baseline, factors),
                words=[_scaled_word(word, factors) for word in line.words],
            )
            for line in self.lines
        ]
        unread = [scaled_box(box, factors) for box in self.unread]
        return replace(self, size=size, lines=lines, unread=unread)


def _scaled_word(word: Word, factors: tuple[float, float]) -> Word:
    details = None if word.details is None else word.details * (1, *factors)
    return replace(word, box=scaled_box(word.box, factors), details=details)


def scaled_points(points: Iterable[Point], factors: tuple[float, float]) -> list[Point]:
    return [(round(x * factors[0]), round(y * factors[1])) for x, y in points]


def scaled_box(box: Box, factors: tuple[float, float]) -> Box:
    return bounding_box(scaled_points(corners(box), factors))


def bounding_box(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def corners(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def text_of(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def mean_confidence(words: Sequence[Word]) -> float:
    """The words' confidence, weighted by their length."""
    length = sum(len(word.text) for word in words)
    return sum(word.confidence * len(word.text) for word in words) / max(length, 1)
