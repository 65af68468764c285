"""What the XML formats share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import BinaryIO

from lxml import etree

from heocr_read.document import Point

XSI = "http://www.w3.org/2001/XMLSchema-instance"
SCHEMA_LOCATION = f"{{{XSI}}}schemaLocation"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class DrawnLine:
    """A transcribed line in someone's ALTO or PAGE file."""

    polygon: list[Point]  # Empty if the file has none, and so is the baseline.
    baseline: list[Point]
    text: str
    rotation: float = 0  # Degrees anticlockwise, as stated for its region or page.


@dataclass(frozen=True)
class DrawnPage:
    image: str
    size: tuple[float, float]  # In the unit of the points; 0 if not stated.
    lines: list[DrawnLine]


def xml_text(text: str) -> str:
    """The text without the characters that XML cannot hold."""
    return _NOT_XML.sub("", text)


def points_text(points: Iterable[Point], size: tuple[int, int], separator: str) -> str:
    """The points, kept on the page: kraken refuses a line that touches the far edges."""
    inside = ((min(max(x, 0), size[0] - 1), min(max(y, 0), size[1] - 1)) for x, y in points)
    distinct = [f"{x}{separator}{y}" for (x, y), _ in groupby(inside)]
    return " ".join(distinct * 2 if len(distinct) == 1 else distinct)  # PAGE wants at least two.


def parse_points(text: str) -> list[Point]:
    """Points parted by commas, spaces or brackets, all of which ALTO allows."""
    numbers = [round(float(number)) for number in re.sub("[,()]", " ", text).split()]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def serialised(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def write_streamed(
    parent: etree._Element, children: Iterable[etree._Element], file: BinaryIO
) -> None:
    """Writes the document that the empty `parent` is in, holding one child at a time in memory."""
    root = parent.getroottree().getroot()
    parent.append(mark := etree.Comment("children"))
    head, tail = re.split(rb" *<!--children-->\n", serialised(root))
    parent.remove(mark)
    file.write(head)
    for child in children:
        parent.append(child)
        file.write(serialised(root)[len(head) : -len(tail)])
        parent.remove(child)
    file.write(tail)
