"""Pages in PDF files."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.images import Pixels

PDFIUM = threading.RLock()  # PDFium is not thread-safe.
# Scales are in pixels per point. A page that is no scan is drawn at the usual 300 dpi for OCR.
_TEXT_SCALE = 300 / 72
# Layered (MRC) scans keep their background at 100 to 150 dpi, so a sharper image needs no mask.
_SHARP_SCALE = 200 / 72
# An image under 144 dpi and 1,000 pixels a side is too coarse to hold a page of print.
_COARSE_SCALE, _COARSE_SIDE = 2, 1000


def is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def frames(path: Path) -> list[int]:
    """The numbers of the pages, from 0. A file that cannot be opened counts as one page."""
    try:
        with opened(path) as document:
            return list(range(len(document)))
    except InputError:
        return [0]  # Reading the page will name it and the cause.


def grey(path: Path, frame: int) -> Pixels:
    """Draws a page at the resolution of its scan, so that the scan is not resampled.

    Raises InputError if the file or the page is damaged.
    """
    with opened(path) as document:
        page = document[frame]
        width, height = page.get_size()
        if not width * height:
            raise InputError(
                f"Page {frame + 1} of {path} is cropped to nothing. Reset its crop box."
            )
        scans = _page_images(page)
        scale = _scan_scale(scans, path)
        if scale < _COARSE_SCALE and max(width, height) * scale < _COARSE_SIDE:
            scale = _TEXT_SCALE
        scale = min(scale, (images.MAX_PIXELS / (width * height)) ** 0.5)
        # pypdfium2 rounds the size up, and one pixel too many would blur the whole scan.
        pixels = page.render(scale * (1 - 1e-5), grayscale=True).to_numpy().copy()
        if pixels.min() == pixels.max():
            for image in scans:
                image.get_bitmap()  # Raises for a damaged image, which is drawn as blank.
        return pixels.reshape(pixels.shape[:2])


def size_in_points(path: Path, frame: int) -> tuple[float, float]:
    """The page's width and height as it is shown: cropped and rotated."""
    with opened(path) as document:
        return document.get_page_size(frame)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Opens a PDFium document and holds `PDFIUM`. Its errors are raised as InputError."""
    import pypdfium2

    try:
        with PDFIUM, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
            yield document
    except (pypdfium2.PdfiumError, OSError) as error:
        raise InputError(
            f"{path} is not a readable PDF ({error}). Save it again, without a password."
        ) from error


def _page_images(page: Any) -> list[Any]:
    """The images that cover more than half of the page."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    scans = page.get_objects([FPDF_PAGEOBJ_IMAGE], max_depth=1)
    return [each for each in scans if _area(each) > 0.5 * page.get_width() * page.get_height()]


def _area(image: Any) -> float:
    left, bottom, right, top = image.get_bounds()
    return (right - left) * (top - bottom)


def _scan_scale(scans: list[Any], path: Path) -> float:
    """Pixels per point of the sharpest layer, or 0. A layered scan has its letters in a mask."""

    def sharpest(masks: dict[tuple[int, int], int]) -> float:
        scales = [0.0]
        for image in scans:
            width, height = image.get_px_size()
            pixels = max(width * height, masks.get((width, height), 0))
            scales.append((pixels / _area(image)) ** 0.5)
        return max(scales)

    if len(scans) > 1 or 0 < sharpest({}) < _SHARP_SCALE:
        return sharpest(_mask_pixels(path, files.stamp([path])))
    return sharpest({})


@lru_cache(4)
def _mask_pixels(path: Path, stamp: str) -> dict[tuple[int, int], int]:
    """The number of pixels in each image's mask, by the image's size. PDFium does not tell it."""
    import pikepdf

    masks: dict[tuple[int, int], int] = {}
    try:
        with path.open("rb") as file, pikepdf.open(file) as document:
            streams = (each for each in document.objects if isinstance(each, pikepdf.Stream))
            for image in (each for each in streams if each.get("/Subtype") == "/Image"):
                mask = image.get("/SMask", image.get("/Mask"))
                if isinstance(mask, pikepdf.Stream):
                    size = int(image.Width), int(image.Height)
                    masks[size] = max(masks.get(size, 0), int(mask.Width) * int(mask.Height))
    except (pikepdf.PdfError, pikepdf.PasswordError, AttributeError, TypeError):
        pass  # PDFium has opened the file, so its images can still be read.
    return masks
