"""ALTO 4."""

from collections.abc import Iterable, Iterator
from itertools import count

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Box, Line, Page, corners
from heocr_read.formats import common
from heocr_read.formats.common import DrawnLine, DrawnPage

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})


def write(pages: Iterable[Page], image: str) -> bytes:
    ids = (f"id{number}" for number in count(1))
    layout = E.Layout()
    for number, page in enumerate(pages, 1):
        blocks = (
            E.TextBlock(
                *(_line(line, ids) for line in block.lines), ID=next(ids), **_place(block.box)
            )
            for block in page.blocks
        )
        space, (width, height) = E.PrintSpace(*blocks, **_place((0, 0, *page.size))), page.size
        layout.append(
            E.Page(
                space,
                ID=next(ids),
                PHYSICAL_IMG_NR=str(number),
                WIDTH=str(width),
                HEIGHT=str(height),
            )
        )
    description = E.Description(
        E.MeasurementUnit("pixel"), E.sourceImageInformation(E.fileName(image))
    )
    return common.serialised(E.alto(description, layout))


def _line(line: Line, ids: Iterator[str]) -> etree._Element:
    outline = E.Shape(E.Polygon(POINTS=common.points_text(corners(line.box))))
    baseline = common.points_text(line.baseline)
    element = E.TextLine(outline, ID=next(ids), BASELINE=baseline, **_place(line.box))
    for position, word in enumerate(line.words):
        element.extend([E.SP()] * bool(position))
        element.append(
            E.String(CONTENT=word.text, WC=f"{word.confidence / 100:.2f}", **_place(word.box))
        )
    return element


def _place(box: Box) -> dict[str, str]:
    left, top, right, bottom = box
    return {
        "HPOS": str(left),
        "VPOS": str(top),
        "WIDTH": str(right - left),
        "HEIGHT": str(bottom - top),
    }


def read(root: etree._Element) -> DrawnPage:
    lines = []
    for line in root.iter("{*}TextLine"):
        polygon = line.find("{*}Shape/{*}Polygon")
        if polygon is None:
            x, y, width, height = (round(float(line.attrib[key])) for key in _place((0, 0, 0, 0)))
            outline = corners((x, y, x + width, y + height))
        else:
            outline = common.parse_points(polygon.attrib["POINTS"])
        text = " ".join(string.get("CONTENT", "") for string in line.iter("{*}String"))
        lines.append(DrawnLine(outline, text + "-" * (line.find("{*}HYP") is not None)))
    widest = max((float(page.get("WIDTH", 0)) for page in root.iter("{*}Page")), default=0)
    return DrawnPage(root.findtext(".//{*}fileName") or "", widest, lines)
