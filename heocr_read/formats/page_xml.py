"""PAGE XML, 2019."""

import math
from datetime import UTC, datetime
from typing import BinaryIO

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Block, Page, Point, corners
from heocr_read.formats import common
from heocr_read.formats.common import DrawnLine, DrawnPage

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
SCHEMA = f"{NAMESPACE}/pagecontent.xsd"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE, "xsi": common.XSI})
_DIRECTIONS = {True: "right-to-left", False: "left-to-right"}


def write(page: Page, file: BinaryIO, image: str | None = None) -> None:
    """Names `image` as the page's image, or else the page's file."""
    width, height = map(str, page.size)
    name = common.xml_text(image or page.image.path.name)
    sheet = E.Page(imageFilename=name, imageWidth=width, imageHeight=height)
    sheet.extend(_region(block, f"r{n}", page.size) for n, block in enumerate(page.blocks, 1))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    metadata = E.Metadata(E.Creator("heocr-tess"), E.Created(now), E.LastChange(now))
    if page.damaged:
        metadata.append(E.Comments("The page's image is damaged, and was not read."))
    root = E.PcGts({common.SCHEMA_LOCATION: f"{NAMESPACE} {SCHEMA}"}, metadata, sheet)
    file.write(common.serialised(root))


def _region(block: Block, name: str, size: tuple[int, int]) -> etree._Element:
    def text(content: str) -> etree._Element:
        return E.TextEquiv(E.Unicode(common.xml_text(content)))

    def points(given: list[Point]) -> dict[str, str]:
        return {"points": common.points_text(given, size, ",")}

    lines = (
        E.TextLine(
            E.Coords(points(line.polygon)),
            E.Baseline(points(line.baseline)),
            text(line.text),
            id=f"{name}l{row}",
            readingDirection=_DIRECTIONS[line.right_to_left],
        )
        for row, line in enumerate(block.lines, 1)
    )
    return E.TextRegion(
        E.Coords(points(corners(block.box))),
        *lines,
        text("\n".join(line.text for line in block.lines)),  # dinglehopper reads only this.
        id=name,
        readingDirection=_DIRECTIONS[block.right_to_left],
    )


def read(root: etree._Element) -> DrawnPage:
    (page,) = root.findall("{*}Page")
    size = float(page.get("imageWidth", 0)), float(page.get("imageHeight", 0))
    lines = [
        DrawnLine(_points(line, "Coords"), _points(line, "Baseline"), _text(line), _rotation(line))
        for line in root.iter("{*}TextLine")
    ]
    return DrawnPage(page.get("imageFilename", ""), size, lines)


def _points(line: etree._Element, tag: str) -> list[Point]:
    if (element := line.find(f"{{*}}{tag}")) is None:
        return []
    # Versions before 2013 have an element for each point.
    older = (f"{point.attrib['x']},{point.attrib['y']}" for point in element.iter("{*}Point"))
    return common.parse_points(element.get("points") or " ".join(older))


def _text(element: etree._Element) -> str:
    """The main transcription, which has the lowest index; else that of its words or glyphs."""

    def rank(version: etree._Element) -> tuple[float, float]:
        return float(version.get("index", math.inf)), -float(version.get("conf", 0))

    main = min(element.findall("{*}TextEquiv"), key=rank, default=None)
    own = "" if main is None else main.findtext("{*}Unicode", "")
    if own.strip():
        return own
    words, glyphs = (list(map(_text, element.findall(tag))) for tag in ("{*}Word", "{*}Glyph"))
    # With a part untranscribed, the label would lack something that the image shows.
    return " ".join(words) + "".join(glyphs) if all(words + glyphs) else ""


def _rotation(line: etree._Element) -> float:
    """PAGE states the clockwise turn that would straighten a region, and then that of its text."""
    turns = (
        next(filter(None, (parent.get(key) for parent in line.iterancestors())), 0)
        for key in ("orientation", "readingOrientation")
    )
    return sum(map(float, turns))
