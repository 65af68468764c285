"""ALTO 4.2, the latest version that eScriptorium accepts. It cannot state a line's direction."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from tempfile import TemporaryFile
from typing import BinaryIO

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import (
    Box,
    Line,
    LineEnd,
    Origin,
    Page,
    Paragraph,
    Point,
    Role,
    corners,
    running_text,
)
from heocr_read.formats import common
from heocr_read.formats.common import DrawnLine, DrawnPage
from heocr_read.pages import PageImage

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
SCHEMA = "http://www.loc.gov/standards/alto/v4/alto-4-2.xsd"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE, "xsi": common.XSI})
_DOUBTFUL = "doubtful"
_PLACE = ("HPOS", "VPOS", "WIDTH", "HEIGHT")
# Other programs' names prove nothing: editors such as Jochre's keep them in corrected files.
_OCR_PROGRAMS = (common.SOFTWARE, "tesseract")
_CORRECTED = ("true", "1")  # Values of CS, ALTO's "correction status".


def write(pages: Iterable[Page], file: BinaryIO, image: str | None = None) -> None:
    """Writes the pages as one document, with a TextBlock for each paragraph.

    Args:
        pages: Only one is held in memory at a time.
        image: The name to give for the image, in place of the pages' own.
    """
    ids, images, tags = (f"id{number}" for number in count(1)), {}, set[str]()
    machine_read = False

    def elements() -> Iterator[etree._Element]:
        nonlocal machine_read
        for page in pages:
            element = _page(page, ids)
            images[element.attrib["ID"]] = page.image
            tags.update(each.attrib["TAGREFS"] for each in element.iterfind(".//*[@TAGREFS]"))
            machine_read |= not page.is_ground_truth
            yield element

    root = E.alto({common.SCHEMA_LOCATION: f"{NAMESPACE} {SCHEMA}"}, layout := E.Layout())
    with TemporaryFile() as spool:  # The head lists the pages, so it is made last.
        spool.writelines(common.as_children(layout, elements()))
        spool.seek(0)
        description = E.Description(E.MeasurementUnit("pixel"), _sources(images, image))
        description.extend([_ocr_step()] * machine_read)
        root[:0] = description, E.Tags(*map(_tag, sorted(tags)))
        common.write_streamed(layout, spool, file)


def _sources(images: dict[str, PageImage], given: str | None) -> etree._Element:
    """ALTO has one fileName, so several pages' images are listed by the pages' IDs."""
    first, *others = images.values()
    if given or not others:
        return E.sourceImageInformation(E.fileName(common.xml_text(given or first.file_name)))
    in_one_file = all(other.path == first.path for other in others)
    return E.sourceImageInformation(
        *[E.fileName(common.xml_text(first.path.name))] * in_one_file,
        *(
            E.fileIdentifier(common.xml_text(image.file_name), fileIdentifierLocation=page)
            for page, image in images.items()
        ),
    )


def _ocr_step() -> etree._Element:
    return E.Processing(
        E.processingCategory("contentGeneration"),
        E.processingStepDescription(common.MACHINE_READ),
        E.processingSoftware(E.softwareName(common.SOFTWARE)),
        ID="ocr",
    )


def _tag(name: str) -> etree._Element:
    is_of_a_line = name == _DOUBTFUL or name.startswith("origin-")
    return (E.OtherTag if is_of_a_line else E.StructureTag)(ID=name, LABEL=name)


def _page(page: Page, ids: Iterator[str]) -> etree._Element:
    element = E.Page(ID=next(ids), PHYSICAL_IMG_NR=str(page.image.number))
    if page.damaged:
        element.set("QUALITY", "Damaged")
        return element
    if page.printed_number:
        element.set("PRINTED_IMG_NR", common.xml_text(page.printed_number))
    element.attrib.update({"WIDTH": str(page.size[0]), "HEIGHT": str(page.size[1])})
    blocks = (_block(paragraph, page.size, ids) for paragraph in page.paragraphs)
    element.append(E.PrintSpace(*blocks, **_place((0, 0, *page.size))))
    return element


def _block(paragraph: Paragraph, size: tuple[int, int], ids: Iterator[str]) -> etree._Element:
    lines = [_line(line, size, ids) for line in paragraph.lines]
    for pair, (upper, lower) in zip(pairwise(paragraph.lines), pairwise(lines), strict=True):
        if pair[0].end is LineEnd.HYPHEN:
            whole = running_text(pair).split(" ")[-len(pair[1].words)]
            halves = upper.findall("{*}String")[-1], lower.findall("{*}String")[0]
            for part, half in enumerate(halves, 1):
                half.set("SUBS_TYPE", f"HypPart{part}")
                half.set("SUBS_CONTENT", common.xml_text(whole))
    block = E.TextBlock(*lines, ID=next(ids), **_place(paragraph.box))
    if paragraph.lines[0].placement:
        # One tag says both things, since programs that show types take a block to have one.
        block.set("TAGREFS", paragraph.role + "-continued" * paragraph.continued)
    if paragraph.role is Role.TABLE:
        return E.ComposedBlock(block, ID=next(ids), TYPE="table", **_place(paragraph.box))
    return block


def _line(line: Line, size: tuple[int, int], ids: Iterator[str]) -> etree._Element:
    # eScriptorium reads no geometry from points with commas.
    shape = E.Shape(E.Polygon(POINTS=common.points_text(line.polygon, size, " ")))
    baseline = common.points_text(line.baseline, size, " ")
    element = E.TextLine(shape, ID=next(ids), BASELINE=baseline, **_place(line.box))
    if line.origin is not Origin.TRANSCRIPTION:
        element.set("CS", "true" if line.origin is Origin.PERSON else "false")
    if line.origin is not Origin.MODEL:
        element.set("TAGREFS", f"origin-{line.origin}")
    elif line.doubtful:
        element.set("TAGREFS", _DOUBTFUL)
    for position, word in enumerate(line.words):
        element.extend([E.SP()] * bool(position))
        element.append(E.String(CONTENT=common.xml_text(word.text), **_place(word.box)))
        if line.origin is Origin.MODEL:
            element[-1].set("WC", f"{word.confidence / 100:.2f}")
    return element


def _place(box: Box) -> dict[str, str]:
    left, top, right, bottom = box
    return dict(zip(_PLACE, map(str, (left, top, right - left, bottom - top)), strict=True))


def read(root: etree._Element) -> DrawnPage:
    """The lines of any version of ALTO. Raises ValueError or KeyError for unusable geometry."""
    page = next(root.iter("{*}Page"), root)
    size = float(page.get("WIDTH", 0)), float(page.get("HEIGHT", 0))
    unit = (root.findtext(".//{*}MeasurementUnit") or "pixel").strip()
    if unit != "pixel" and not size[0]:
        raise ValueError(f"it measures in {unit} and states no page width")
    is_ocr = _names_an_ocr_program(root) or _is_read_by_first_release(root, page)
    lines = [_drawn(line, is_ocr) for line in root.iter("{*}TextLine")]
    return DrawnPage((root.findtext(".//{*}fileName") or "").strip(), size, lines)


def _names_an_ocr_program(root: etree._Element) -> bool:
    names = (name.text or "" for name in root.iterfind("{*}Description//{*}softwareName"))
    return any(name.strip().lower().startswith(_OCR_PROGRAMS) for name in names)


def _is_read_by_first_release(root: etree._Element, page: etree._Element) -> bool:
    """Release 0.1.0 named no program. Its exports differ in having one sure String to a line."""
    elements = [page, *root.iter("{*}TextBlock", "{*}TextLine")]
    strings = list(root.iter("{*}String"))
    return (
        all(re.fullmatch(r"id\d+", element.get("ID", "")) for element in elements)
        and all("WC" in string.attrib and "ID" not in string.attrib for string in strings)
        and (root.find(".//{*}SP") is not None or any(s.get("WC") != "1.00" for s in strings))
    )


def _is_corrected(line: etree._Element) -> bool:
    """By the status of the line or else of its block, or by that of all its words."""
    stated = next(filter(None, (each.get("CS") for each in (line, *line.iterancestors()))), None)
    words = [string.get("CS") in _CORRECTED for string in line.iter("{*}String")]
    return stated in _CORRECTED or (bool(words) and all(words))


def _drawn(line: etree._Element, is_ocr: bool) -> DrawnLine:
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
        is_ocr and not _is_corrected(line),
    )


def _polygon(line: etree._Element) -> list[Point]:
    if (polygon := line.find("{*}Shape/{*}Polygon")) is not None:
        return common.parse_points(polygon.attrib["POINTS"])
    if not all(key in line.attrib for key in _PLACE):
        return []
    x, y, width, height = (round(float(line.attrib[key])) for key in _PLACE)
    return corners((x, y, x + width, y + height))
