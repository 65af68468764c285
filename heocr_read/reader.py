"""A page's lines: where they are, what they look like and what Tesseract reads in them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from heocr_base import tesseract
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_base.parallel import each
from heocr_read.document import Box, Line, Page, corners, mean_confidence
from heocr_read.layout import Strip, find_strips, prepared
from heocr_read.pages import PageImage, find_pages
from heocr_read.recognition import program
from heocr_read.recognition.program import Reading

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_TESSERACT_PADDING = 4
_SURE = 85  # A page read with less confidence is tried upside down.
_NOT_PRINT = 50


def read_pages(
    pages: Iterable[Path | str],
    *,
    model: Path | str = tesseract.DEFAULT_MODEL,
    page_range: str | None = None,
) -> Iterator[Page]:
    """Yields every page in order. One that cannot be opened is `damaged`, and has no lines."""
    found = tesseract.find_model(model)
    return each_page(
        lambda page: read_page(page, found),
        find_pages(map(Path, pages), page_range),
        lambda page, damage: Page(page, (0, 0), [], damage),
    )


def read_page(page: PageImage, model: Path) -> Page:
    scan = page.grey()
    lines = (line for line, _ in recognise(scan, model, literal=False))
    return Page(page, (scan.shape[1], scan.shape[0]), list(filter(_is_print, lines)))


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


def recognise(
    scan: Pixels, model: Path, *, prepare: bool = True, literal: bool = True
) -> list[tuple[Line, Pixels]]:
    """Each line with its crop. A literal reading uses no dictionary."""
    if not prepare:
        return [_as_tesseract_cut_it(scan, reading) for reading in program.read_page(scan, model)]
    sheet = prepared(scan)
    strips = find_strips(sheet)
    readings = program.read_lines([strip.crop for strip in strips], model, literal=literal)
    if _upside_down(strips, readings, model):
        strips = find_strips(prepared(scan, sheet.quarter_turns + 2))
        readings = program.read_lines([strip.crop for strip in strips], model, literal=literal)
    pairs = zip(strips, readings, strict=True)
    return [
        (_located(strip, reading, scan), strip.crop) for strip, reading in pairs if reading.words
    ]


def _upside_down(strips: list[Strip], readings: list[Reading], model: Path) -> bool:
    longest = sorted(range(len(strips)), key=lambda n: -strips[n].crop.shape[1])[:4]
    upright = mean_confidence([word for n in longest for word in readings[n].words])
    if upright >= _SURE:
        return False
    turned = program.read_lines([strips[n].crop[::-1, ::-1] for n in longest], model, literal=True)
    return mean_confidence([word for reading in turned for word in reading.words]) > upright + 10


def _located(strip: Strip, reading: Reading, scan: Pixels) -> Line:
    def box(left: int, right: int) -> Box:
        columns = np.linspace(left, right, 8).astype(int)
        points = np.vstack([strip.points(columns, -0.9), strip.points(columns, 0.95)])
        (x0, y0), (x1, y1) = on_scan(points.min(axis=0)), on_scan(points.max(axis=0))
        return x0, y0, x1, y1

    def on_scan(points: np.ndarray) -> list:
        return np.clip(np.rint(points), 0, scan.shape[::-1]).astype(int).tolist()

    width = strip.crop.shape[1]
    baseline = on_scan(strip.points(np.linspace(0, width, 5).astype(int), 0.5))
    words = [replace(word, box=box(word.box[0], word.box[2])) for word in reading.words]
    columns = np.linspace(0, width, 5).astype(int)
    outline = np.vstack([strip.points(columns, -1.12), strip.points(columns, 1.18)[::-1]])
    return Line(
        [(x, y) for x, y in on_scan(outline)], [(x, y) for x, y in baseline], strip.block, words
    )


def _as_tesseract_cut_it(scan: Pixels, reading: Reading) -> tuple[Line, Pixels]:
    left, top, right, bottom = reading.box
    rows = slice(max(0, top - _TESSERACT_PADDING), bottom + _TESSERACT_PADDING)
    columns = slice(max(0, left - _TESSERACT_PADDING), right + _TESSERACT_PADDING)
    base = bottom - (bottom - top) // 4
    line = Line(corners(reading.box), [(left, base), (right, base)], reading.block, reading.words)
    return line, scan[rows, columns]


def _is_print(line: Line) -> bool:
    """Handwriting, ornaments and dirt read as a few doubtful characters."""
    letters = sum(map(str.isalnum, line.text))
    return letters > 0 and line.confidence > (_NOT_PRINT if letters > 3 else 80) - min(letters, 25)
