"""The words, lines and pages that reading, aligning, import and export all share.

Coordinates are pixels of `PageImage.grey`: after any EXIF rotation, and with square pixels.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from heocr_read.pages import PageImage
from truth_order import MAQAF

Point = tuple[int, int]
Box = tuple[int, int, int, int]  # Left, top, right, bottom.


HYPHENS = "-" + MAQAF  # Printers break a word with either.


class Origin(StrEnum):
    """Where a line's text comes from."""

    TRANSCRIPTION = "transcription"
    PERSON = "person"  # Typed or confirmed by a person, who saw that line.
    MODEL = "model"  # Never ground truth, and so never a label in a LINES folder.


class Role(StrEnum):
    """What a paragraph is on its page. All but `verse` and `table` are PAGE XML's names."""

    PARAGRAPH = "paragraph"
    HEADING = "heading"
    VERSE = "verse"  # A stanza, or any other run of lines whose ends matter.
    TABLE = "table"
    FOOTNOTE = "footnote"
    MARGINALIA = "marginalia"
    HEADER = "header"  # A running head.
    FOOTER = "footer"
    PAGE_NUMBER = "page-number"
    CATCHWORD = "catch-word"
    OTHER = "other"  # Stray lines that read badly, such as show-through or handwriting.

    @property
    def is_furniture(self) -> bool:
        """Whether it belongs to the page and not to the work."""
        return self in (Role.HEADER, Role.FOOTER, Role.PAGE_NUMBER, Role.CATCHWORD)

    @property
    def is_note(self) -> bool:
        """Whether it stands apart from the running text."""
        return self in (Role.FOOTNOTE, Role.MARGINALIA, Role.OTHER)


class LineEnd(StrEnum):
    """How a line's last word meets the first word of its paragraph's next line."""

    SPACE = "space"
    HYPHEN = "hyphen"  # They are halves of one word, and the hyphen is no part of it.
    MAQAF = "maqaf"  # They are a compound, which keeps its maqaf or hyphen.

    def applied(self, text: str) -> str:
        """A line's text, ready for the next line's to be added to it."""
        if self is LineEnd.SPACE:
            return f"{text} "
        # The hyphen may have been misread, as other signs or as none.
        return regex.sub(r"[^\p{L}\p{M}]+$", "", text) if self is LineEnd.HYPHEN else text


@dataclass(frozen=True)
class Placement:
    """Where a line stands in the structure of its page."""

    paragraph: int  # Shared by the lines of one paragraph in one column.
    role: Role = Role.PARAGRAPH
    continued: bool = False  # The paragraph began in an earlier column or page.
    level: int = 0  # Of a heading, from 1 for the largest.
    position: int = 0  # In the order of the paragraphs, which puts each page's notes last.
    row: int = 0  # In its paragraph. A table's cells share a row, and so do a verse's halves.
    columns: tuple[int, ...] = ()  # In a table, the column of each word.
    end: LineEnd = LineEnd.SPACE


class Character(NamedTuple):
    """One letter, mark or sign of a recognised word."""

    text: str
    confidence: float  # From 0 to 100.
    position: Point  # Where along the baseline the network read it, within about a letter.


@dataclass(frozen=True)
class Word:
    """What stands between two spaces, with its punctuation, in reading order."""

    text: str
    confidence: float  # From 0 to 100: the likelihood that the word is right.
    box: Box
    # A row of confidence, x and y for each character. Objects would treble a book's memory.
    details: np.ndarray | None = field(default=None, compare=False, repr=False)

    @property
    def characters(self) -> list[Character]:
        """Each character of `text`, for a word that `Reader` has recognised."""
        rows = [] if self.details is None else self.details.tolist()
        return [
            Character(text, confidence, (round(x), round(y)))
            for text, (confidence, x, y) in zip(self.text, rows, strict=False)
        ]


@dataclass(frozen=True)
class Line:
    """One printed line of a column, or one cell of a table's row."""

    polygon: list[Point]  # Encloses the line's letters and marks, however it is skewed or curled.
    baseline: list[Point]  # From the left end of the upright line to its right end.
    block: int  # Shared by lines that are read one after another, such as a column's.
    words: list[Word]  # In reading order.
    right_to_left: bool = True
    doubtful: bool = False  # It may be misread, or not print at all.
    origin: Origin = Origin.MODEL
    placement: Placement | None = None  # None until the page's structure has been found.

    @property
    def box(self) -> Box:
        return bounding_box(self.polygon)

    @property
    def text(self) -> str:
        return text_of(self.words)

    @property
    def end(self) -> LineEnd:
        return self.placement.end if self.placement else LineEnd.SPACE

    @property
    def confidence(self) -> float:
        return mean_confidence(self.words)


@dataclass(frozen=True)
class Block:
    """Lines that are read one after another, such as a column."""

    lines: list[Line]

    @property
    def box(self) -> Box:
        return bounding_box(point for line in self.lines for point in line.polygon)

    @property
    def right_to_left(self) -> bool:
        return 2 * sum(line.right_to_left for line in self.lines) >= len(self.lines)


@dataclass(frozen=True)
class Paragraph(Block):
    """A paragraph, heading, stanza, table or note, or as much of it as stands in one column."""

    role: Role = Role.PARAGRAPH
    continued: bool = False  # It goes on from the last one of its kind, maybe on the page before.
    level: int = 0  # Of a heading, from 1 for the largest.

    @property
    def rows(self) -> list[list[Line]]:
        """The lines, grouped by the printed row that they stand in."""
        rows = groupby(self.lines, lambda line: line.placement.row if line.placement else id(line))
        return [list(row) for _, row in rows]

    @property
    def text(self) -> str:
        """The text with broken words joined. Verse and tables keep a line for each row."""
        if self.role in (Role.VERSE, Role.TABLE):
            return "\n".join(map(running_text, self.rows))
        return running_text(self.lines)

    @property
    def cells(self) -> list[list[str]]:
        """For a table, the text of each cell, row by row and from the first column read."""
        placed = [
            [
                (column, word)
                for line in row
                if line.placement
                for column, word in zip(line.placement.columns, line.words, strict=False)
            ]
            for row in self.rows
        ]
        width = 1 + max((column for row in placed for column, _ in row), default=-1)
        return [
            [text_of([word for own, word in row if own == column]) for column in range(width)]
            for row in placed
        ]


@dataclass(frozen=True)
class Page:
    """One image and what was read in it. The image may show two facing pages."""

    image: PageImage
    size: tuple[int, int]  # Width and height.
    lines: list[Line]  # In reading order.
    damage: str | None = None  # Why the page could not be opened. It then has no size or lines.
    unread: list[Box] = field(default_factory=list)  # Ink in no line, such as a picture.

    @property
    def damaged(self) -> bool:
        return self.damage is not None

    @property
    def blocks(self) -> list[Block]:
        return [Block(list(lines)) for _, lines in groupby(self.lines, lambda line: line.block)]

    @property
    def paragraphs(self) -> list[Paragraph]:
        """Every line, each in one paragraph. With no structure found, each block is a paragraph."""
        placed = [(line.placement, line) for line in self.lines if line.placement]
        if len(placed) < len(self.lines):
            return [Paragraph(block.lines) for block in self.blocks]
        placed.sort(key=lambda pair: pair[0].position)
        paragraphs = []
        for _, members in groupby(placed, lambda pair: pair[0].paragraph):
            (first, *_), lines = zip(*members, strict=True)
            paragraphs.append(Paragraph(list(lines), first.role, first.continued, first.level))
        return paragraphs

    @property
    def printed_number(self) -> str:
        """The page number as it was read, or both of a spread. Empty if none was found."""
        numbers = (each for each in self.paragraphs if each.role is Role.PAGE_NUMBER)
        return ", ".join(number.text for number in numbers)

    @property
    def is_ground_truth(self) -> bool:
        """Whether it has lines, and none of them is a model's reading."""
        return bool(self.lines) and all(line.origin is not Origin.MODEL for line in self.lines)

    @property
    def text(self) -> str:
        """A line of text for each printed line."""
        return "".join(f"{line.text}\n" for line in self.lines)

    def resized(self, size: tuple[int, int]) -> "Page":
        """The same page in the coordinates of an image of this size."""
        factors = size[0] / self.size[0], size[1] / self.size[1]
        lines = [
            replace(
                line,
                polygon=scaled_points(line.polygon, factors),
                baseline=scaled_points(line.baseline, factors),
                words=[_scaled_word(word, factors) for word in line.words],
            )
            for line in self.lines
        ]
        unread = [scaled_box(box, factors) for box in self.unread]
        return replace(self, size=size, lines=lines, unread=unread)


def _scaled_word(word: Word, factors: tuple[float, float]) -> Word:
    details = None if word.details is None else word.details * (1, *factors)
    return replace(word, box=scaled_box(word.box, factors), details=details)


def scaled_points(points: Iterable[Point], factors: tuple[float, float]) -> list[Point]:
    return [(round(x * factors[0]), round(y * factors[1])) for x, y in points]


def scaled_box(box: Box, factors: tuple[float, float]) -> Box:
    return bounding_box(scaled_points(corners(box), factors))


def bounding_box(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def corners(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def text_of(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def running_text(lines: Sequence[Line]) -> str:
    """Successive lines of a paragraph as one, with broken words joined."""
    return "".join(line.end.applied(line.text) for line in lines[:-1]) + lines[-1].text


def mean_confidence(words: Sequence[Word]) -> float:
    """The words' confidence, weighted by their length."""
    length = sum(len(word.text) for word in words)
    return sum(word.confidence * len(word.text) for word in words) / max(length, 1)
