"""Reading many pages, on all cores, with a result for every one."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeVar, cast

from heocr_base import tesseract
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_read.document import Page
from heocr_read.pages import PageImage, Picture, find_pages
from heocr_read.reader import LayoutKind, Reader
from heocr_read.structure import with_structure
from truth_order import Marks

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Source = str | PathLike[str] | Picture


def read_pages(
    pages: Source | Iterable[Source],
    *,
    model: Path | str = tesseract.DEFAULT_MODEL,
    page_range: str | None = None,
    layout: LayoutKind = "learned",
    literal: bool = False,
    texts: Iterable[str] = (),
    marks: Marks = "all",
) -> Iterator[Page]:
    """Reads pages on all cores, and finds their paragraphs. Only a few are in memory at a time.

    Args:
        pages: One source of pages, or several. A source is the path of an image, a PDF, a
            multi-page TIFF, a folder of them or a fetched book; a Pillow image; or a NumPy array
            that is grey, RGB or RGBA.
        page_range: Only these pages, as in "1-20,35".
        model, layout, literal, texts, marks: As for `Reader`.

    Returns:
        Every page, in order. One that cannot be opened is `damaged`, and has no lines.

    Raises:
        InputError: A path or the model is missing, or no page can be opened.
    """
    is_many = isinstance(pages, Iterable) and not isinstance(pages, str | bytes | Picture)
    sources = cast(Iterable[object], pages) if is_many else [pages]
    images = find_pages(map(_path_or_picture, sources), page_range)
    reader = Reader(model, layout=layout, literal=literal, texts=texts, marks=marks)
    return with_structure(read_each(reader.read, images))


def _path_or_picture(source: object) -> Path | Picture:
    if isinstance(source, str | PathLike):
        return Path(source)
    if isinstance(source, Picture):
        return source
    raise InputError(
        f"A page cannot be read from {type(source).__name__}. "
        "Give a path, a Pillow image or a NumPy array."
    )


def read_each(read: Callable[[PageImage], Page], images: Sequence[PageImage]) -> Iterator[Page]:
    """What `read` makes of each image, in order, with a `damaged` page where it cannot open one."""
    return each_page(read, images, lambda image, damage: Page(image, (0, 0), [], damage))


def each_page(
    work: Callable[[PageImage], Result],
    pages: Sequence[PageImage],
    damaged: Callable[[PageImage, str], Result],
) -> Iterator[Result]:
    """Does the work for each page, on all cores, and yields the results in order.

    Args:
        work: Raises InputError for a page that it cannot open.
        damaged: Makes the result for such a page, from the page and the cause.

    Raises:
        InputError: No page can be opened.
    """

    def attempt(page: PageImage) -> Result | InputError:
        try:
            return work(page)
        except InputError as error:
            return error

    failures = 0
    for result, page in zip(each(attempt, pages, "Reading", "page"), pages, strict=True):
        if not isinstance(result, InputError):
            yield result
        elif (failures := failures + 1) == len(pages):
            raise result
        else:
            log.warning("Page %s is damaged: %s", page.name, result)
            yield damaged(page, str(result))
