"""PAGE XML, 2019."""

import math
from datetime import UTC, datetime
from typing import BinaryIO

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Line, Origin, Page, Paragraph, Point, Role, corners
from heocr_read.formats import common
from heocr_read.formats.common import DrawnLine, DrawnPage

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
SCHEMA = f"{NAMESPACE}/pagecontent.xsd"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE, "xsi": common.XSI})
_DIRECTIONS = {True: "right-to-left", False: "left-to-right"}
_RECOGNITION = "recognition/text-recognition"  # OCR-D's name for the processing step.
# By PAGE's convention a person's text has the lowest index, so a model's leaves 0 free for it.
_PERSONS_INDEX, _MODELS_INDEX = "0", "1"
_CHECKED_IN_TRANSKRIBUS = ("DONE", "FINAL", "GT")


def write(page: Page, file: BinaryIO, image: str | None = None) -> None:
    """Writes one page, which is all that a PAGE file holds, with a region for each paragraph.

    Args:
        image: The name to give for the image, in place of the page's own.
    """
    width, height = map(str, page.size)
    name = common.xml_text(image or page.image.file_name)
    sheet = E.Page(imageFilename=name, imageWidth=width, imageHeight=height)
    sheet.extend(_region(each, f"r{n}", page.size) for n, each in enumerate(page.paragraphs, 1))
    order = [
        E.RegionRefIndexed(index=str(index), regionRef=region.attrib["id"])
        for index, region in enumerate(sheet.iter("{*}TextRegion"))
    ]
    if order:
        sheet.insert(0, E.ReadingOrder(E.OrderedGroup(*order, id="order")))
    root = E.PcGts({common.SCHEMA_LOCATION: f"{NAMESPACE} {SCHEMA}"}, _metadata(page), sheet)
    file.write(common.serialised(root))


def _metadata(page: Page) -> etree._Element:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    metadata = E.Metadata(E.Creator(common.SOFTWARE), E.Created(now), E.LastChange(now))
    if not page.is_ground_truth:
        damaged = "The page's image is damaged, and was not read"
        metadata.append(E.Comments(f"{damaged if page.damaged else common.MACHINE_READ}."))
        step = E.MetadataItem(type="processingStep", name=_RECOGNITION, value=common.SOFTWARE)
        metadata.append(step)
    metadata.append(E.MetadataItem(type="other", name="page", value=str(page.image.number)))
    return metadata


def _region(paragraph: Paragraph, name: str, size: tuple[int, int]) -> etree._Element:
    if paragraph.role is Role.TABLE:
        return _table(paragraph, name, size)
    region = _text_region(paragraph, name, size)
    if paragraph.lines[0].placement:
        kind = Role.PARAGRAPH if paragraph.role is Role.VERSE else paragraph.role
        region.set("type", kind + "-continued" * (kind is Role.FOOTNOTE and paragraph.continued))
        # Transkribus and eScriptorium take a region's type from here.
        region.set("custom", f"structure {{type:{paragraph.role};}}")
    if paragraph.continued:
        region.set("continuation", "true")
    return region


def _table(table: Paragraph, name: str, size: tuple[int, int]) -> etree._Element:
    """A region for each line, which spans columns where leaders join its cells."""
    shape = {"rows": str(len(table.rows)), "columns": str(len(table.cells[0]))}
    region = E.TableRegion(E.Coords(_outline(corners(table.box), size)), shape, id=name)
    for number, line in enumerate(table.lines, 1):
        assert line.placement
        first, last = min(line.placement.columns), max(line.placement.columns)
        place = {"rowIndex": line.placement.row, "columnIndex": first, "colSpan": last - first + 1}
        role = E.TableCellRole({key: str(value) for key, value in place.items()})
        region.append(cell := _text_region(Paragraph([line]), f"{name}c{number}", size))
        cell.insert(1, E.Roles(role))
    return region


def _text_region(paragraph: Paragraph, name: str, size: tuple[int, int]) -> etree._Element:
    return E.TextRegion(
        E.Coords(_outline(corners(paragraph.box), size)),
        *(_line(line, f"{name}l{row}", size) for row, line in enumerate(paragraph.lines, 1)),
        _text_equiv("\n".join(line.text for line in paragraph.lines)),  # dinglehopper reads this.
        id=name,
        readingDirection=_DIRECTIONS[paragraph.right_to_left],
    )


def _line(line: Line, name: str, size: tuple[int, int]) -> etree._Element:
    element = E.TextLine(
        E.Coords(_outline(line.polygon, size)),
        E.Baseline(_outline(line.baseline, size)),
        id=name,
        readingDirection=_DIRECTIONS[line.right_to_left],
    )
    if line.origin is Origin.MODEL:
        for number, word in enumerate(line.words, 1):
            box = E.Coords(_outline(corners(word.box), size))
            reading = _text_equiv(word.text, word.confidence)
            element.append(E.Word(box, reading, id=f"{name}w{number}"))
        element.append(_text_equiv(line.text, line.confidence))
    else:
        element.append(_text_equiv(line.text))
    element[-1].set("comments", f"origin: {line.origin}")
    if line.doubtful:
        element.set("comments", "doubtful")
    return element


def _text_equiv(text: str, confidence: float | None = None) -> etree._Element:
    read = {} if confidence is None else {"index": _MODELS_INDEX, "conf": f"{confidence / 100:.2f}"}
    return E.TextEquiv(E.Unicode(common.xml_text(text)), read)


def _outline(points: list[Point], size: tuple[int, int]) -> dict[str, str]:
    return {"points": common.points_text(points, size, ",")}


def read(root: etree._Element) -> DrawnPage:
    """The lines of any version of PAGE. Raises ValueError or KeyError for unusable geometry."""
    (page,) = root.findall("{*}Page")
    size = float(page.get("imageWidth", 0)), float(page.get("imageHeight", 0))
    is_ocr = _is_unchecked_ocr(root)
    lines = [
        DrawnLine(
            _points(line, "Coords"),
            _points(line, "Baseline"),
            _text(line),
            _rotation(line),
            is_ocr and not _is_corrected(line),
        )
        for line in root.iter("{*}TextLine")
    ]
    return DrawnPage(page.get("imageFilename", ""), size, lines)


def _is_unchecked_ocr(root: etree._Element) -> bool:
    steps = (item.get("name") for item in root.iterfind("{*}Metadata/{*}MetadataItem"))
    statuses = (each.get("status") for each in root.iterfind("{*}Metadata/{*}TranskribusMetadata"))
    return _RECOGNITION in steps and not any(each in _CHECKED_IN_TRANSKRIBUS for each in statuses)


def _is_corrected(line: etree._Element) -> bool:
    versions = line.iterfind(f"{{*}}TextEquiv[@index='{_PERSONS_INDEX}']")
    return any(version.findtext("{*}Unicode", "").strip() for version in versions)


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
