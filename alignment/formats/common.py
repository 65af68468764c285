"""What the XML formats share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from lxml import etree

from alignment.ocr import Box
from alignment.recognise import TextLine

Point = tuple[int, int]


@dataclass(frozen=True)
class DrawnLine:
    """A transcribed line in someone's ALTO or PAGE file."""

    outline: list[Point]
    text: str


@dataclass(frozen=True)
class DrawnPage:
    image: str
    width: float  # In the unit of the outlines; 0 if not stated.
    lines: list[DrawnLine]


def blocks(lines: Sequence[TextLine]) -> Iterator[tuple[Box, list[TextLine]]]:
    for _, group in groupby(lines, lambda line: line.block):
        members = list(group)
        lefts, tops, rights, bottoms = zip(*(line.box for line in members), strict=True)
        yield (min(lefts), min(tops), max(rights), max(bottoms)), members


def corners(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def points_text(points: Iterable[Point]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def parse_points(text: str) -> list[Point]:
    numbers = [round(float(number)) for number in text.replace(",", " ").split()]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def serialised(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
