"""ALTO 4.2, the latest version that eScriptorium accepts. It cannot state a line's direction."""

from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import BinaryIO

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Box, Line, Page, Point, corners
from heocr_read.formats import common
from heocr_read.formats.common import DrawnLine, DrawnPage

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
SCHEMA = "http://www.loc.gov/standards/alto/v4/alto-4-2.xsd"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE, "xsi": common.XSI})
_DOUBTFUL = "doubtful"
_PLACE = ("HPOS", "VPOS", "WIDTH", "HEIGHT")


def write(pages: Iterable[Page], file: BinaryIO, image: str | None = None) -> None:
    """ALTO names one image: `image`, or else the first page's file."""
    pages, ids = iter(pages), (f"id{number}" for number in count(1))
    first = next(pages)
    name = E.fileName(common.xml_text(image or first.image.path.name))
    description = E.Description(E.MeasurementUnit("pixel"), E.sourceImageInformation(name))
    tags, layout = E.Tags(E.OtherTag(ID=_DOUBTFUL, LABEL=_DOUBTFUL)), E.Layout()
    E.alto({common.SCHEMA_LOCATION: f"{NAMESPACE} {SCHEMA}"}, description, tags, layout)
    numbered = enumerate(chain([first], pages), 1)
    common.write_streamed(layout, (_page(page, number, ids) for number, page in numbered), file)


def _page(page: Page, number: int, ids: Iterator[str]) -> etree._Element:
    element = E.Page(ID=next(ids), PHYSICAL_IMG_NR=str(number))
    if page.damaged:
        element.set("QUALITY", "Damaged")
        return element
    element.attrib.update({"WIDTH": str(page.size[0]), "HEIGHT": str(page.size[1])})
    element.append(space := E.PrintSpace(**_place((0, 0, *page.size))))
    for block in page.blocks:
        lines = (_line(line, page.size, ids) for line in block.lines)
        space.append(E.TextBlock(*lines, ID=next(ids), **_place(block.box)))
    return element


def _line(line: Line, size: tuple[int, int], ids: Iterator[str]) -> etree._Element:
    # eScriptorium reads no geometry from points with commas.
    shape = E.Shape(E.Polygon(POINTS=common.points_text(line.polygon, size, " ")))
    baseline = common.points_text(line.baseline, size, " ")
    element = E.TextLine(shape, ID=next(ids), BASELINE=baseline, **_place(line.box))
    if line.doubtful:
        element.set("TAGREFS", _DOUBTFUL)
    for position, word in enumerate(line.words):
        element.extend([E.SP()] * bool(position))
        text, confidence = common.xml_text(word.text), f"{word.confidence / 100:.2f}"
        element.append(E.String(CONTENT=text, WC=confidence, **_place(word.box)))
    return element


def _place(box: Box) -> dict[str, str]:
    left, top, right, bottom = box
    return dict(zip(_PLACE, map(str, (left, top, right - left, bottom - top)), strict=True))


def read(root: etree._Element) -> DrawnPage:
    page = next(root.iter("{*}Page"), root)
    size = float(page.get("WIDTH", 0)), float(page.get("HEIGHT", 0))
    unit = (root.findtext(".//{*}MeasurementUnit") or "pixel").strip()
    if unit != "pixel" and not size[0]:
        raise ValueError(f"it measures in {unit} and states no page width")
    lines = list(map(_drawn, root.iter("{*}TextLine")))
    return DrawnPage((root.findtext(".//{*}fileName") or "").strip(), size, lines)


def _drawn(line: etree._Element) -> DrawnLine:
    text = " ".join(string.get("CONTENT", "") for string in line.iter("{*}String"))
    # Before version 4.2 a baseline was one number, its height, which says nothing of its slope.
    baseline = line.get("BASELINE", "").strip()
    is_polyline = " " in baseline or baseline.count(",") > 1
    rotation = next(filter(None, (block.get("ROTATION") for block in line.iterancestors())), 0)
    return DrawnLine(
        _polygon(line),
        common.parse_points(baseline) if is_polyline else [],
        text + "-" * (line.find("{*}HYP") is not None),
        float(rotation),
    )


def _polygon(line: etree._Element) -> list[Point]:
    if (polygon := line.find("{*}Shape/{*}Polygon")) is not None:
        return common.parse_points(polygon.attrib["POINTS"])
    if not all(key in line.attrib for key in _PLACE):
        return []
    x, y, width, height = (round(float(line.attrib[key])) for key in _PLACE)
    return corners((x, y, x + width, y + height))
