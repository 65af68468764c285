"""What the XML formats share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import BinaryIO

from lxml import etree

from heocr_read.document import Point

SOFTWARE = "heocr-tess"
MACHINE_READ = "Read by OCR, and not checked by a person"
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
    machine_read: bool = False  # The file shows that OCR read it, and not that anyone checked it.


@dataclass(frozen=True)
class DrawnPage:
    """The page of someone's ALTO or PAGE file."""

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


def write_streamed(parent: etree._Element, children: Iterable[bytes], file: BinaryIO) -> None:
    """Writes the document that the empty `parent` is in, with `children` inside that element."""
    head, tail = _halves(parent)
    file.write(head)
    file.writelines(children)
    file.write(tail)


def as_children(parent: etree._Element, children: Iterable[etree._Element]) -> Iterator[bytes]:
    """Each element as it would be written inside the empty `parent`, one at a time."""
    head, tail = _halves(parent)
    for child in children:
        parent.append(child)
        whole = serialised(parent.getroottree().getroot())
        parent.remove(child)
        yield whole[len(head) : -len(tail)]


def _halves(parent: etree._Element) -> list[bytes]:
    """The document before and after the content of the empty `parent`."""
    parent.append(mark := etree.Comment("children"))
    halves = re.split(rb" *<!--children-->\n", serialised(parent.getroottree().getroot()))
    parent.remove(mark)
    return halves
