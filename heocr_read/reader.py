"""Reading a page: finding its lines, recognising them and putting them in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np

from heocr_base import files, tesseract
from heocr_base.images import Pixels
from heocr_read.document import Line, Page, Point, bounding_box, corners
from heocr_read.layout import maps
from heocr_read.layout.blocks import Rows
from heocr_read.layout.cropping import crop_line
from heocr_read.layout.finder import Layout, find_layout
from heocr_read.layout.order import paragraph_directions, reading_order
from heocr_read.layout.pyramid import Pyramid
from heocr_read.layout.strip import Strip
from heocr_read.layout.tracing import Trace
from heocr_read.layout.unread import unread_areas
from heocr_read.pages import MemoryImage, PageImage, Picture
from heocr_read.recognition import language_model, program
from heocr_read.recognition.recogniser import Recogniser, Recognition
from heocr_read.recognition.words import words_of
from truth_order import Marks, direction, with_marks

LayoutKind = Literal["learned", "tesseract"]

# A threshold here whose comment names no measurement is a rule of thumb.
_SURE = 0.87  # Of the longest lines' characters. Below it, the page is tried upside down.
_LINES_TRIED = 4
_LEAST_TRIED = 8  # Characters, or about two words. Fewer may read as well either way up.
# The finder's certainty times the recogniser's. On typeset pages, print of a word or less is over
# the first nine times in ten, and dirt or show-through under the second about as often.
_DOUBTFUL, _NOT_PRINT = 0.7, 0.5
_SURELY_PRINT = 0.85  # The finder's certainty that dirt on typeset pages hardly ever reaches.
_PROBABLY_PRINT = 0.6  # The same for a line of more than a few characters, which dirt seldom gives.
_FEW_CHARACTERS = 4
_LEAST_CONFIDENCE = 50  # Of Tesseract's own, under which its line is doubtful.
_TESSERACT_PADDING = 4  # Pixels round the box of a line that Tesseract found.


@dataclass(frozen=True, eq=False)
class ReadLine:
    """A line with the image that was recognised, and what the recogniser made of it."""

    line: Line
    crop: Pixels
    recognition: Recognition | None  # None where Tesseract's own layout has read the line.


class _Found(NamedTuple):
    lines: list[ReadLine]
    crumbs: list[Line]  # Read as a few characters, but more likely dirt or show-through.


class Reader:
    """Reads pages with one model. It may be used from several threads.

    Args:
        model: A .traineddata file, or the name of a bundled or installed model.
        layout: "learned" for the bundled line finder, or "tesseract" for Tesseract's own layout
            and reading of the untouched page.
        literal: Read by the image alone, with no language model or dictionary.
        texts: Text like the book's, to add to the language model.
        marks: Keep "all" marks, only the "vowels" and dots, or "none".

    Raises:
        InputError: The model is missing or damaged.
    """

    def __init__(
        self,
        model: Path | str = tesseract.DEFAULT_MODEL,
        *,
        layout: LayoutKind = "learned",
        literal: bool = False,
        texts: Iterable[str] = (),
        marks: Marks = "all",
    ) -> None:
        language = None if literal else language_model.bundled()
        added = [texts] if isinstance(texts, str) else list(texts)
        if language and added:
            language = language.with_texts(added)
        self.recogniser = Recogniser(tesseract.find_model(model), language)
        self.layout, self._marks = layout, marks
        self._options = files.fingerprint(layout, literal, added, marks)

    @cached_property
    def fingerprint(self) -> str:
        """Differs between readers that may read a page differently."""
        models = self.recogniser.path, maps.MODEL, language_model.FILE
        return files.fingerprint(version("heocr-tess"), *map(files.sha256, models), self._options)

    def read(self, image: PageImage | Picture) -> Page:
        """Finds and reads one page's lines, and puts them in reading order.

        Paragraphs depend on the neighbouring pages, so they are left to `with_structure`.

        Args:
            image: One of the pages that `find_pages` lists, a Pillow image or a NumPy array.

        Raises:
            InputError: The image cannot be opened.
        """
        image = image if isinstance(image, PageImage) else MemoryImage.of(image)
        scan = image.grey()
        page = Pyramid(scan)
        found, crumbs = self._lines(page)
        lines = [each.line for each in found]
        unread = [crumb.box for crumb in crumbs] + unread_areas(page, lines + crumbs)
        return Page(image, (scan.shape[1], len(scan)), lines, unread=unread)

    def read_lines(self, scan: Pixels) -> list[ReadLine]:
        """The lines of a grey image in reading order, each with its crop."""
        return self._lines(Pyramid(scan)).lines

    def _lines(self, page: Pyramid) -> _Found:
        if self.layout == "tesseract":
            readings = program.read_page(page.image, self.recogniser.path)
            return _Found([self._as_tesseract_cut_it(page.image, each) for each in readings], [])
        layout = find_layout(page)
        if not layout.sideways:
            return self._either_way_up(page, 0, layout)
        main, other = self._either_way_up(page, 0, layout), self._either_way_up(page, 1)
        if layout.sideways > 0.5:
            main, other = other, main
        # A caption or a table may be turned on its page, and follows the rest.
        first = 1 + max((found.line.block for found in main.lines), default=-1)
        turned = [
            replace(found, line=replace(found.line, block=first + found.line.block))
            for found in other.lines
            if not found.line.doubtful and not _crosses(found.line, main.lines)
        ]
        return _Found(main.lines + turned, main.crumbs)

    def _either_way_up(self, page: Pyramid, turns: int, layout: Layout | None = None) -> _Found:
        """The lines that are level after these quarter turns. Only reading tells up from down."""
        found = self._level_lines(page, turns, layout)
        longest = sorted(found.lines, key=lambda each: -each.crop.shape[1])[:_LINES_TRIED]
        upright = _certainty([each.recognition for each in longest if each.recognition])
        if longest and upright < _SURE:
            crops = [each.crop[::-1, ::-1] for each in longest]
            turned = self.recogniser.recognise(crops, literal=True)
            has_words = sum(len(line.label) for line in turned) > _LEAST_TRIED
            if has_words and 1 - _certainty(turned) < 0.5 * (1 - upright):
                return self._level_lines(page, turns + 2)
        return found

    def _level_lines(self, page: Pyramid, turns: int, layout: Layout | None = None) -> _Found:
        turned = Pyramid(np.ascontiguousarray(np.rot90(page.image, turns))) if turns else page
        blocks = (layout or find_layout(turned)).blocks
        crops = {cell: crop_line(turned, cell) for rows in blocks for row in rows for cell in row}
        read = dict(zip(crops, self.recogniser.recognise(list(crops.values())), strict=True))

        def line(cell: Trace, block: int = 0, right_to_left: bool = True) -> Line:
            strip = cell.strip().turned_back(turns, page.shape)
            return _within(
                self._line(cell, strip, crops[cell], read[cell], block, right_to_left), page.shape
            )

        printed = {cell for cell in crops if _is_print(cell, read[cell])}
        crumbs = [line(cell) for cell in crops if cell not in printed and read[cell].label.strip()]
        blocks = _with_only(printed, blocks)
        directions = [
            [sum(direction(read[cell].label) for cell in row) for row in rows] for rows in blocks
        ]
        lines = []
        for number, block in enumerate(reading_order(blocks, list(map(sum, directions)))):
            by_paragraph = paragraph_directions(blocks[block], directions[block])
            for row, right_to_left in zip(blocks[block], by_paragraph, strict=True):
                for cell in row[:: -1 if right_to_left else 1]:
                    lines.append(
                        ReadLine(line(cell, number, right_to_left), crops[cell], read[cell])
                    )
        return _Found([found for found in lines if found.line.words], crumbs)

    def _line(
        self,
        trace: Trace,
        strip: Strip,
        crop: Pixels,
        read: Recognition,
        block: int,
        right_to_left: bool,
    ) -> Line:
        words = words_of(read, crop, strip, right_to_left=right_to_left, marks=self._marks)
        steps = 2 + len(strip.baseline) // 2
        baseline = _rounded(strip.points(np.linspace(0, 1, steps)))
        doubtful = trace.certainty * read.certainty < _DOUBTFUL
        return Line(
            _rounded(strip.outline(steps=steps)), baseline, block, words, right_to_left, doubtful
        )

    def _as_tesseract_cut_it(self, scan: Pixels, reading: program.Reading) -> ReadLine:
        left, top, right, bottom = reading.box
        rows = slice(max(0, top - _TESSERACT_PADDING), bottom + _TESSERACT_PADDING)
        columns = slice(max(0, left - _TESSERACT_PADDING), right + _TESSERACT_PADDING)
        base = bottom - (bottom - top) // 4
        words = [replace(word, text=with_marks(word.text, self._marks)) for word in reading.words]
        line = Line(corners(reading.box), [(left, base), (right, base)], reading.block, words)
        line = replace(
            line,
            right_to_left=direction(line.text) >= 0,
            doubtful=line.confidence < _LEAST_CONFIDENCE,
        )
        return ReadLine(line, scan[rows, columns], None)


def _is_print(trace: Trace, read: Recognition) -> bool:
    """False for a crumb that both networks doubt. However badly a real line reads, it stays."""
    is_short = len(read.label.strip()) <= _FEW_CHARACTERS
    is_crumb = trace.certainty < (_SURELY_PRINT if is_short else _PROBABLY_PRINT)
    return bool(read.label.strip()) and not (
        is_crumb and trace.certainty * read.certainty < _NOT_PRINT
    )


def _with_only(cells: set[Trace], blocks: list[Rows]) -> list[Rows]:
    kept = ([[cell for cell in row if cell in cells] for row in rows] for rows in blocks)
    return [list(filter(None, rows)) for rows in kept if any(rows)]


def _certainty(lines: Sequence[Recognition]) -> float:
    return float(np.mean([line.certainty for line in lines])) if lines else 0.0


def _crosses(line: Line, others: Sequence[ReadLine]) -> bool:
    middle = np.mean(line.polygon, axis=0)
    outlines = (np.array(other.line.polygon, np.float32) for other in others)
    return any(cv2.pointPolygonTest(outline, middle, False) > 0 for outline in outlines)


def _rounded(points: np.ndarray) -> list[Point]:
    return [(x, y) for x, y in np.rint(points).astype(int).tolist()]


def _within(line: Line, shape: tuple[int, ...]) -> Line:
    """The line with no point beyond the page, which the XML formats forbid."""
    (height, width), (left, top, right, bottom) = shape, line.box
    if left > 0 and top > 0 and right < width and bottom < height:
        return line

    def clipped(points: list[Point]) -> list[Point]:
        return _rounded(np.clip(points, 0, (width, height)))

    words = [replace(word, box=bounding_box(clipped(corners(word.box)))) for word in line.words]
    return replace(
        line, polygon=clipped(line.polygon), baseline=clipped(line.baseline), words=words
    )
