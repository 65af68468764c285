"""Labelled lines as people have them: ours, tesstrain's folders, and ALTO or PAGE XML."""

import logging
import re
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from lxml import etree

from alignment.lines import cropping, store
from alignment.lines.records import LABEL_SUFFIX, RECORDS, Origin
from alignment.text_files import MAX_BYTES, read_text, refuse_visual_order
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_read import provenance
from heocr_read.formats import alto, page_xml
from heocr_read.formats.common import DrawnLine, DrawnPage
from heocr_read.pages import PageImage
from truth_order import normalise

log = logging.getLogger(__name__)

_READERS = {"alto": alto.read, "PcGts": page_xml.read}
_LINE_NUMBER = re.compile(r"[-_. ]*(?:line|l)?[-_]?\d+$")
_LINES_PER_STRETCH = 20
_MAX_DISTORTION = 0.02  # About one line of a page, by which a crop would then miss.


@dataclass(frozen=True, slots=True)
class Labelled:
    image: Path | None
    text: str
    source: Path  # The file that holds the text.
    book: str
    page: str
    origin: Origin | None = None  # Known only for the lines of a LINES folder.


def read_ground_truth(folder: Path, scratch: Path) -> list[Labelled]:
    """All the labelled lines under the folder. Those drawn in XML are cut out into `scratch`.

    OCR output that no person has checked is left out, with a warning.

    Raises:
        InputError: The folder has no other lines, or one of its files cannot be used.
    """
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Give one of lines, as `heocr-tess align` writes."
        )
    store.prepare_for_use(folder)
    found = files.files_under(folder, (LABEL_SUFFIX, ".xml", *images.SUFFIXES))
    pictures = {_stem(path): path for path in found if path.suffix.lower() in images.SUFFIXES}
    labels = [path for path in found if path.name.lower().endswith(LABEL_SUFFIX)]
    readings = set(provenance.unchecked_readings(labels, marked=False))
    lines = _pairs(folder, [label for label in labels if label not in readings], pictures)
    checked = {}
    for path in (path for path in found if path.suffix.lower() == ".xml"):
        if parsed := _parse(path):
            by_people = [line for line in parsed.lines if not line.machine_read]
            checked[path] = replace(parsed, lines=by_people)
            if any(line.machine_read and line.text for line in parsed.lines):
                readings.add(path)
    drawn = _drawn_pages(checked, pictures, {line.text for line in lines})
    for page in each(lambda page: _cut_out(*page, folder, scratch), drawn):
        lines += page
    provenance.leave_out(sorted(readings), others_remain=bool(lines))
    if not lines:
        raise InputError(
            f"{folder} holds no labelled lines. Give line images with {LABEL_SUFFIX} files, "
            "or page images with ALTO or PAGE XML. `heocr-tess align` makes lines from pages."
        )
    refuse_visual_order((line.text for line in lines[:2000]), folder)
    return lines


def _stem(image: Path) -> Path:
    return image.with_name(re.sub(r"\.(bin|nrm|raw)$", "", image.stem))


def _pairs(folder: Path, labels: list[Path], pictures: dict[Path, Path]) -> list[Labelled]:
    """Reads the .gt.txt files, and gives each its image, its page and its origin."""
    aligned, lines = cache(_aligned_lines), []
    for label in labels:
        home, stem = label.parent, label.with_name(label.name[: -len(LABEL_SUFFIX)])
        text, records = normalise(read_text(label)), aligned(home)
        page, transcribed = records.get(stem.name, (None, None))
        # In a LINES folder, any label but the aligner's own is a person's.
        origin = Origin.TRANSCRIPTION if text == transcribed else Origin.PERSON if page else None
        page = sys.intern(page or _LINE_NUMBER.sub("", str(stem.relative_to(folder))))
        book = sys.intern(str(home if records else folder))
        lines.append(Labelled(pictures.get(stem), text, label, book, page, origin))
    has_pages = any(line.origin for line in lines)
    if not has_pages and len({line.page for line in lines}) in (1, len(lines)):
        # Nothing tells the pages apart, so runs of neighbouring lines stand in for them.
        size = max(1, min(_LINES_PER_STRETCH, len(lines) // 5))
        for n, line in enumerate(lines):
            lines[n] = replace(line, page=sys.intern(f"lines from {n - n % size + 1}"))
    return lines


def _aligned_lines(folder: Path) -> dict[str, tuple[str | None, str | None]]:
    """By id, each line's page and the label that it has from the transcription, if any."""
    return {
        row.get("id", ""): (
            row.get("page"),
            normalise(row.get("text", ""))
            if row.get("kept") and not row.get("corrected")
            else None,
        )
        for row in files.read_records(folder / RECORDS)
    }


def _drawn_pages(
    parsed: dict[Path, DrawnPage], pictures: dict[Path, Path], known: set[str]
) -> list[tuple[Path, DrawnPage, Path | None]]:
    """Each XML file with its page and its image, less pages whose every line is `known`."""
    pages: dict[Path, tuple[Path, DrawnPage, Path | None]] = {}
    for path, page in parsed.items():
        if {normalise(line.text) for line in page.lines} - known - {""}:
            image = _image_of(path, page, pictures)
            # An export may describe each page twice, in ALTO and in PAGE.
            pages.setdefault(image or path, (path, page, image))
    return list(pages.values())


def _image_of(path: Path, page: DrawnPage, pictures: dict[Path, Path]) -> Path | None:
    """The image that the XML names, or else one with that name's or the XML's own stem."""
    named = Path(page.image.replace("\\", "/"))
    homes = path.parent, path.parent.parent  # Transkribus and OCR-D keep XML one folder down.
    for exact in (home / name for name in (named, named.name) for home in homes):
        if exact.suffix.lower() in images.SUFFIXES and _stem(exact) in pictures and exact.is_file():
            return exact
    places = (home / stem for home in homes for stem in (named.stem, path.stem))
    return next((pictures[place] for place in places if place in pictures), None)


def _cut_out(
    path: Path, page: DrawnPage, image: Path | None, folder: Path, scratch: Path
) -> list[Labelled]:
    drawn = [(line, text) for line in page.lines if (text := normalise(line.text))]
    if not image:
        return [Labelled(None, text, path, str(folder), path.stem) for _, text in drawn]
    source = PageImage(image.stem, image)
    scan = source.grey()
    width, height = source.unstretched_size() or scan.shape[::-1]
    zoom = width / page.size[0] if page.size[0] else 1  # The image may be a smaller copy.
    scale = zoom * np.divide(scan.shape[::-1], (width, height))
    if page.size[1] and abs(zoom * page.size[1] / height - 1) > _MAX_DISTORTION:
        raise InputError(
            f"{path} describes a page of {page.size[0]:g} by {page.size[1]:g}, but {image} is "
            f"{width} by {height} pixels. Give the image that the lines were drawn on."
        )
    lines = []
    for number, (line, text) in enumerate(drawn):
        if (pixels := _line_image(scan, line, scale)) is None:
            log.warning(
                "Leaving out the line %r of %s: it needs a polygon on the page and, "
                "if it is turned, a baseline.",
                text,
                path,
            )
            continue
        crop = scratch / f"{files.fingerprint(path.absolute())}-{number}.png"
        files.write(crop, images.png(pixels))
        lines.append(Labelled(crop, text, path, str(folder), str(image.relative_to(folder))))
    return lines


def _line_image(scan: np.ndarray, line: DrawnLine, scale: np.ndarray) -> np.ndarray | None:
    if len(set(line.polygon)) < 3:
        return None
    polygon = scale * line.polygon
    if line.baseline[:1] != line.baseline[-1:]:
        return cropping.cut_out(scan, polygon, scale * line.baseline)
    baseline = cropping.baseline_through(polygon, line.rotation, len(line.text))
    return None if baseline is None else cropping.cut_out(scan, polygon, baseline)


def _parse(path: Path) -> DrawnPage | None:
    """None for XML of another kind, such as an export's METS file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES:,} bytes. Export a file per page."
        )
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False))
        reader = _READERS.get(etree.QName(root).localname)
        page = reader(root) if reader else None
        has_labels = page and not all(line.machine_read for line in page.lines)
        if has_labels and len(root.findall(".//{*}Page")) > 1:
            raise ValueError("it has several pages")
        return page
    except (etree.XMLSyntaxError, KeyError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is not usable ALTO or PAGE XML ({error}). Export it again."
        ) from error
