"""Which files hold a book's pages, in what order and under what names."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.ranges import select_pages
from heocr_read.pages import pdf, raster
from heocr_read.pages.in_memory import MemoryImage, Picture
from heocr_read.pages.page_image import PageImage

log = logging.getLogger(__name__)

SUFFIXES = (*images.SUFFIXES, ".pdf")
_UNREADABLE = (".heic", ".heif", ".avif", ".djvu")  # Pages all the same, so they keep their place.
# These mark folders that `align`, `export` or `read` wrote, whose images are not further pages.
LINE_RECORDS = "lines.jsonl"
EXPORT_MARK = ".heocr-tess-export"
# Characters. With a line's number and ending, a file name then stays within 255 bytes.
_MAX_NAME = 60


def find_pages(places: Iterable[Path | Picture], page_range: str | None = None) -> list[PageImage]:
    """Lists the pages in reading order, each with a name of its own that is safe in a file name.

    Args:
        places: Image files, PDFs, folders of them, or images in memory.
        page_range: Only these pages, as in "1-20,35".

    Raises:
        InputError: A path does not exist, a folder holds no pages, or the range names none.
    """
    pages, seen, stems, names = list[PageImage](), set[Path](), set[str](), set[str]()
    for place in places:
        if isinstance(place, Picture):
            image = MemoryImage.of(place, unused_name(f"image-{len(pages) + 1}", names))
            pages.append(replace(image, number=len(pages) + 1))
            continue
        for path in (path for path in _files_at(place) if path not in seen):
            seen.add(path)
            stem = unused_name(re.sub(r"[^\w-]+", "_", path.stem)[:_MAX_NAME], stems)
            frames = (pdf if pdf.is_pdf(path) else raster).frames(path)
            for number, frame in enumerate(frames, 1):
                name = unused_name(f"{stem}-{number:04}" if len(frames) > 1 else stem, names)
                pages.append(PageImage(name, path.absolute(), frame, len(pages) + 1))
    return select_pages(pages, page_range)


def unused_name(name: str, taken: set[str]) -> str:
    """The first of NAME, NAME+2, NAME+3 that is free, which is added to `taken` in folded case."""
    chosen, uses = name, 1
    while chosen.casefold() in taken:
        uses += 1
        chosen = f"{name}+{uses}"
    taken.add(chosen.casefold())
    return chosen


def _files_at(place: Path) -> list[Path]:
    """The file itself, or the files in a folder that hold its pages, in reading order."""
    if not place.exists():
        raise InputError(f"{place} does not exist. Give page images, a folder of them, or a PDF.")
    if not place.is_dir():
        return [place]
    found = _without_our_output(files.files_under(place, SUFFIXES + _UNREADABLE), place)
    if in_pages := [path for path in found if path.is_relative_to(place / "pages")]:
        if others := sorted(set(found) - set(in_pages)):
            log.warning("Only %s is read, and not files such as %s.", place / "pages", others[0])
        place, found = place / "pages", in_pages
    if not found:
        raise InputError(f"{place} holds no pages. Pages end in {', '.join(SUFFIXES)}.")
    found = sorted(_without_repeating_pdfs(found), key=lambda path: path.parent != place)
    if found[0].parent == place != found[-1].parent:
        log.info("Reading %s and then the folders in it, such as %s.", place, found[-1].parent)
    return found


def _without_our_output(found: list[Path], place: Path) -> list[Path]:
    """The files less those in folders that heocr-tess wrote."""
    ours = {
        home
        for home in {path.parent for path in found}
        if (home / LINE_RECORDS).exists() or (home != place and (home / EXPORT_MARK).exists())
    }
    return [path for path in found if path.parent not in ours]


def _without_repeating_pdfs(found: list[Path]) -> list[Path]:
    """The files less each PDF that has no more pages than there are page images beside it.

    Such a PDF is the same book again, or a stray, and reading it would add pages to the book.
    """
    pdfs = list(filter(pdf.is_pdf, found))
    scans = Counter(
        home for path in found if pdfs and not pdf.is_pdf(path) for home in path.parents
    )
    repeats = [
        path
        for path in pdfs
        if scans[path.parent] > 1 and scans[path.parent] >= len(pdf.frames(path))
    ]
    for path in repeats:
        log.warning("%s is passed over, since its folder holds page images.", path)
    return [path for path in found if path not in repeats]
