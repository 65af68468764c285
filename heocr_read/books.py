"""Reading many pages, on all cores, with a result for every one."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from heocr_base import tesseract
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_read.document import Page
from heocr_read.pages import PageImage, find_pages
from heocr_read.reader import LayoutKind, Reader
from truth_order import Marks

log = logging.getLogger(__name__)

Result = TypeVar("Result")


def read_pages(
    pages: Path | str | Iterable[Path | str],
    *,
    model: Path | str = tesseract.DEFAULT_MODEL,
    page_range: str | None = None,
    layout: LayoutKind = "learned",
    literal: bool = False,
    texts: Iterable[str] = (),
    marks: Marks = "all",
) -> Iterator[Page]:
    """Yields every page in order. One that cannot be opened is `damaged`, and has no lines.

    Args:
        pages: Images, PDFs, multi-page TIFFs, folders of them, or a fetched book.
        page_range: Only these pages, as in "1-20,35".
        model, layout, literal, texts, marks: As for `Reader`.

    Raises:
        InputError: A path or the model is missing, or no page can be opened.
    """
    reader = Reader(model, layout=layout, literal=literal, texts=texts, marks=marks)
    return each_page(
        reader.read,
        find_pages(map(Path, [pages] if isinstance(pages, Path | str) else pages), page_range),
        lambda page, damage: Page(page, (0, 0), [], damage),
    )


def each_page(
    work: Callable[[PageImage], Result],
    pages: Sequence[PageImage],
    damaged: Callable[[PageImage, str], Result],
) -> Iterator[Result]:
    """One result for each page, in order. Raises InputError if no page can be opened.

    For a page that cannot be opened, the result is what `damaged` makes of it and the cause.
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
