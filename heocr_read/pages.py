"""The pages in what a user points to: images, folders, multi-page TIFFs, PDFs or a fetched book."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_base.ranges import within

log = logging.getLogger(__name__)

SUFFIXES = (*images.SUFFIXES, ".pdf")
_UNREADABLE = (".heic", ".heif", ".djvu")  # Pages all the same, so they are named when skipped.
PDFIUM = threading.RLock()  # PDFium is not thread-safe.
_PDF_DPI = 300
LINE_RECORDS = "lines.jsonl"  # Marks a folder of lines that the aligner wrote, which are no pages.


@dataclass(frozen=True)
class PageImage:
    name: str
    path: Path
    frame: int = 0

    def grey(self) -> Pixels:
        if self.path.suffix.lower() != ".pdf":
            return images.read_grey(self.path, self.frame)
        with _pdf(self.path) as document:
            page = document[self.frame]
            scale = _scan_scale(page) or _PDF_DPI / 72
            scale = min(scale, (images.MAX_PIXELS / (page.get_width() * page.get_height())) ** 0.5)
            return page.render(scale, grayscale=True).to_numpy().squeeze().copy()


def find_pages(places: Iterable[Path], page_range: str | None = None) -> list[PageImage]:
    """In reading order, each with a name of its own that is safe in a file name."""
    paths = list(dict.fromkeys(path for place in places for path in _files_at(place)))
    frames = [
        (path, frame, count) for path in paths for count in [_count(path)] for frame in range(count)
    ]
    names = _names(paths)
    pages = [
        PageImage(names[path] + f"-{frame + 1:04}" * (count > 1), path.absolute(), frame)
        for path, frame, count in frames
    ]
    return within(pages, page_range)


def _files_at(place: Path) -> list[Path]:
    if not place.exists():
        raise InputError(f"{place} does not exist. Give page images, a folder of them, or a PDF.")
    if not place.is_dir():
        return [place]
    folder = place / "pages" if (place / "pages").is_dir() else place
    kinds = SUFFIXES + _UNREADABLE
    found = files.files_under(folder, kinds, deep=False) or files.files_under(folder, kinds)
    aligned = {home for home in {path.parent for path in found} if (home / LINE_RECORDS).exists()}
    found = [path for path in found if path.parent not in aligned]
    # A PDF among page images is the same book again, or a stray.
    scans = [path for path in found if path.suffix.lower() != ".pdf"]
    if not found:
        raise InputError(f"{folder} holds no pages. Pages end in {', '.join(SUFFIXES)}.")
    if len(scans) > 1 and len(scans) < len(found):
        log.warning("%s holds page images, so its PDF files are passed over.", folder)
        return scans
    return found


def _count(path: Path) -> int:
    try:
        if path.suffix.lower() == ".pdf":
            with _pdf(path) as document:
                return len(document)
        if path.suffix.lower() in (".tif", ".tiff"):
            with images.opened(path) as image:
                return getattr(image, "n_frames", 1)
    except InputError:
        pass  # Reading the page will name it and the cause.
    return 1


def _names(paths: list[Path]) -> dict[Path, str]:
    """The first of its name keeps it, so that adding a volume renames no page."""
    names, uses = {}, Counter[str]()
    for path in paths:
        stem = re.sub(r"[^\w-]+", "_", path.stem)[:60]
        uses[stem.casefold()] += 1
        names[path] = stem + f"+{uses[stem.casefold()]}" * (uses[stem.casefold()] > 1)
    return names


@contextmanager
def _pdf(path: Path) -> Iterator[Any]:
    import pypdfium2

    with PDFIUM:
        try:
            document = pypdfium2.PdfDocument(path)
            try:
                yield document
            finally:
                document.close()
        except pypdfium2.PdfiumError as error:
            raise InputError(
                f"{path} is not a readable PDF ({error}). Save it again, without a password."
            ) from error


def _scan_scale(page: Any) -> float | None:
    """Pixels per point of the sharpest picture that fills the page, so a scan is not resampled."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    scales = []
    for picture in page.get_objects([FPDF_PAGEOBJ_IMAGE], max_depth=1):
        left, bottom, right, top = picture.get_bounds()
        area = (right - left) * (top - bottom)
        if area > 0.5 * page.get_width() * page.get_height():
            width, height = picture.get_px_size()
            scales.append((width * height / area) ** 0.5)
    # Real text over a coarse background picture needs a resolution of its own.
    coarse = scales and max(scales) < 2 and max(page.get_size()) * max(scales) < 1000
    return None if coarse else max(scales, default=None)
