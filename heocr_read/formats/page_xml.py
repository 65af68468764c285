"""PAGE XML, 2019."""

from datetime import UTC, datetime

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Box, Page, corners
from heocr_read.formats import common
from heocr_read.formats.common import DrawnLine, DrawnPage

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})


def write(page: Page, image: str) -> bytes:
    def outline(box: Box) -> etree._Element:
        return E.Coords(points=common.points_text(corners(box)))

    width, height = map(str, page.size)
    sheet = E.Page(imageFilename=image, imageWidth=width, imageHeight=height)
    for number, block in enumerate(page.blocks, 1):
        region = E.TextRegion(outline(block.box), id=f"r{number}", readingDirection="right-to-left")
        for row, line in enumerate(block.lines, 1):
            baseline = E.Baseline(points=common.points_text(line.baseline))
            text = E.TextEquiv(E.Unicode(line.text))
            region.append(E.TextLine(outline(line.box), baseline, text, id=f"r{number}l{row}"))
        sheet.append(region)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    metadata = E.Metadata(E.Creator("heocr-tess"), E.Created(now), E.LastChange(now))
    return common.serialised(E.PcGts(metadata, sheet))


def read(root: etree._Element) -> DrawnPage:
    lines = [
        DrawnLine(
            common.parse_points(outline.attrib["points"]),
            line.findtext("{*}TextEquiv/{*}Unicode") or "",
        )
        for line in root.iter("{*}TextLine")
        for outline in line.findall("{*}Coords")
    ]
    (page,) = root.findall("{*}Page")
    return DrawnPage(page.get("imageFilename", ""), float(page.get("imageWidth", 0)), lines)
