"""Labelled lines as people have them: ours, tesstrain's folders, and ALTO or PAGE XML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from lxml import etree

from alignment.lines.records import LABEL_SUFFIX, RECORDS
from alignment.text_files import MAX_BYTES, read_text, refuse_visual_order
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_read.formats import alto, page_xml
from heocr_read.formats.common import DrawnPage
from truth_order import normalise

_READERS = {"alto": alto.read, "PcGts": page_xml.read}
_LINE_NUMBER = re.compile(r"[-_. ]*(?:line|l)?[-_]?\d+$")
_LINES_PER_STRETCH = 20


@dataclass(frozen=True)
class Labelled:
    image: Path | None
    text: str
    source: Path  # The file that holds the text.
    book: str
    page: str


def read_ground_truth(folder: Path, scratch: Path) -> list[Labelled]:
    """Lines drawn in XML are cut out into `scratch`."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Give one of lines, as `heocr-tess align` writes."
        )
    found = files.files_under(folder, (LABEL_SUFFIX, ".xml", *images.SUFFIXES))
    pictures = {_stem(path): path for path in found if path.suffix.lower() in images.SUFFIXES}
    lines = _pairs(folder, [path for path in found if path.name.endswith(LABEL_SUFFIX)], pictures)
    if not lines:
        # An export may describe each page twice, in ALTO and in PAGE.
        pages: dict[Path, list[Labelled]] = {}
        for path in (path for path in found if path.suffix.lower() == ".xml"):
            if drawn := list(_cut_out(path, folder, pictures, scratch)):
                pages.setdefault(Path(drawn[0].page), drawn)
        lines = [line for drawn in pages.values() for line in drawn]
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
    stems = [label.with_name(label.name.removesuffix(LABEL_SUFFIX)) for label in labels]
    aligned = {
        home: {row.get("id"): row.get("page") for row in files.read_records(home / RECORDS)}
        for home in {stem.parent for stem in stems}
    }
    pages = [
        aligned[stem.parent].get(stem.name) or _LINE_NUMBER.sub("", str(stem.relative_to(folder)))
        for stem in stems
    ]
    if not any(aligned.values()) and len(set(pages)) in (1, len(pages)):
        # Nothing tells the pages apart, so runs of neighbouring lines stand in for them.
        size = max(1, min(_LINES_PER_STRETCH, len(pages) // 5))
        pages = [f"lines from {n - n % size + 1}" for n in range(len(pages))]
    return [
        Labelled(pictures.get(stem), normalise(read_text(label)), label, str(book), page)
        for label, stem, page in zip(labels, stems, pages, strict=True)
        for book in [stem.parent if aligned[stem.parent] else folder]
    ]


def _cut_out(
    path: Path, folder: Path, pictures: dict[Path, Path], scratch: Path
) -> Iterator[Labelled]:
    page = _parse(path)
    if not page:
        return
    # Transkribus keeps its XML one folder below the images.
    names = Path(page.image.replace("\\", "/")).stem, path.stem
    places = (home / name for home in (path.parent, path.parent.parent) for name in names)
    image = next((pictures[place] for place in places if place in pictures), None)
    if not image:
        yield from (Labelled(None, line.text, path, str(folder), path.stem) for line in page.lines)
        return
    scan = images.read_grey(image)
    scale = scan.shape[1] / page.width if page.width else 1
    for number, line in enumerate(page.lines):
        outline = np.clip(
            np.reshape(line.outline, (-1, 2)) * scale, 0, np.subtract(scan.shape[::-1], 1)
        )
        if len(outline) > 2 and normalise(line.text):
            crop = scratch / f"{files.fingerprint(path.absolute())}-{number}.png"
            files.write(crop, images.png(_inside(scan, outline.astype(np.int32))))
            yield Labelled(
                crop, normalise(line.text), path, str(folder), str(image.relative_to(folder))
            )


def _parse(path: Path) -> DrawnPage | None:
    """None for XML of another kind, such as an export's METS file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES:,} bytes. Export a file per page."
        )
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False))
        reader = _READERS.get(etree.QName(root).localname)
        if len(root.findall(".//{*}Page")) > 1:
            raise ValueError("it has several pages")
        return reader(root) if reader else None
    except (etree.XMLSyntaxError, KeyError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is not usable ALTO or PAGE XML ({error}). Export it again."
        ) from error


def _inside(scan: np.ndarray, outline: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(outline)
    crop = scan[top : top + height, left : left + width]
    mask = cv2.fillPoly(np.zeros_like(crop), [outline - (left, top)], (1,))
    return np.where(mask, crop, np.uint8(np.percentile(crop, 75)))
