"""What the XML formats share."""

from collections.abc import Iterable
from dataclasses import dataclass

from lxml import etree

from heocr_read.document import Point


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


def points_text(points: Iterable[Point]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def parse_points(text: str) -> list[Point]:
    numbers = [round(float(number)) for number in text.replace(",", " ").split()]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def serialised(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)
