"""A book's text broken into rows, before it is made up into pages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from random import Random
from typing import Literal

from benchmarks.books.design import Design
from benchmarks.books.texts import Texts
from heocr_read.document import LineEnd, Role
from heocr_tess.typesetting.compose import can_set, natural_width
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from truth_order import LETTERS, MAQAF, MARKS, strip_marks

_COMPOUND = re.compile(f"(?<=[{LETTERS}{MARKS}])[-{MAQAF}](?=[{LETTERS}])")
_LETTER = f"[{LETTERS}][{MARKS}]*"
_BREAKABLE = re.compile(f"(?<![{LETTERS}{MARKS}])(?:{_LETTER}){{4,}}")


@dataclass(frozen=True)
class Piece:
    """Text between two distances from the column's right edge, in the body's letter heights."""

    text: str
    start: float
    end: float
    align: Literal["start", "centre", "end", "justify"] = "start"


@dataclass(frozen=True)
class Row:
    pieces: Sequence[Piece]
    role: Role
    paragraph: int = 0
    size: float = 1
    height: float = 1  # In the body's lines, and so is the space above it.
    space: float = 0
    line_end: LineEnd = LineEnd.SPACE
    notes: Sequence["Row"] = ()
    kept_with: int = 0  # How many of the next rows must stand in the same column.


class Galley:
    """Yields the rows of chapters without end: headings, prose with notes, verse and tables."""

    def __init__(self, design: Design, texts: Texts, rng: Random) -> None:
        self._design, self._texts, self._rng = design, texts, rng
        self._paragraphs = texts.paragraphs(design.genre, rng)
        self._numbers, self._note_numbers = count(1), count(1)

    def __iter__(self) -> Iterator[Row]:
        design, rng = self._design, self._rng
        while True:
            yield self._heading()
            space = rng.uniform(0.5, 1)
            for _ in range(rng.randint(5, 25)):
                kind = rng.random()
                if kind < design.verse_share and self._texts.stanzas:
                    rows = self._stanza()
                elif kind > 1 - design.table_share:
                    rows = self._table()
                else:
                    rows = self._prose()
                if rows:
                    own = design.paragraph_space if rows[0].role is Role.PARAGRAPH else 0.8
                    yield from (replace(rows[0], space=max(space, own)), *rows[1:])
                    space = 0 if rows[0].role is Role.PARAGRAPH else 0.8

    def title(self, most: int = 4) -> str:
        words = [word for word in self._words() if word.isalpha()] or ["פרק"]
        start = self._rng.randrange(len(words))
        return " ".join(words[start : start + self._rng.randint(min(2, most), most)])

    def _words(self) -> list[str]:
        words = (_COMPOUND.sub(self._design.maqaf, word) for word in next(self._paragraphs))
        return [word for word in words if can_set(word, self._design.style)]

    def _width(self, text: str) -> float:
        return sum(natural_width(word, self._design.style) for word in text.split()) / LETTER_HEIGHT

    def _heading(self) -> Row:
        design, size = self._design, self._design.heading_size
        while size * self._width(text := self.title()) > 0.8 * design.measure:
            pass
        piece = Piece(text, 0, design.measure, "centre" if design.centred_headings else "start")
        return Row([piece], Role.HEADING, next(self._numbers), size, size, 1.2, kept_with=3)

    def _prose(self) -> list[Row]:
        design, words, mark = self._design, self._words(), ""
        places = [n for n, word in enumerate(words[:-1]) if word.isalpha()]
        if design.note_size and places and self._rng.random() < 0.25:
            mark = str(next(self._note_numbers))
            words[self._rng.choice(places)] += mark
        rows = self._broken(words, Role.PARAGRAPH, 1)
        for number, row in enumerate(rows):
            if mark and re.search(f"[{LETTERS}]{mark}( |$)", row.pieces[0].text):
                note = self._broken([mark, *self._words()], Role.FOOTNOTE, design.note_size)
                rows[number], mark = replace(row, notes=note), ""
        return rows

    def _broken(self, words: list[str], role: Role, size: float) -> list[Row]:
        """One paragraph's rows."""
        design, rows, number = self._design, list[Row](), next(self._numbers)
        words = words[::-1]
        window = size * self._width(words[-1]) if words else 0
        while words:
            start = design.indent * size if not rows else 0
            start += window * (design.centred_ends and len(rows) == 1)
            room, line = (design.measure - start) / size, [words.pop()]
            while words and self._width(" ".join([*line, words[-1]])) <= room:
                line.append(words.pop())
            end, room = LineEnd.SPACE, room - self._width(" ".join(line))
            if words and (halves := self._halves(words[-1], room)):
                first, words[-1], end = halves
                line.append(first)
            piece = Piece(" ".join(line), start, design.measure)
            if words and design.justified:
                piece = replace(piece, align="justify")
            elif not words and rows and design.centred_ends:
                piece = replace(piece, start=0, align="centre")
            rows.append(Row([piece], role, number, size, size, 0, end))
        return rows

    def _halves(self, word: str, room: float) -> tuple[str, str, LineEnd] | None:
        """The word broken so that its first half fits: at its maqaf, or between two letters."""
        design = self._design
        if compound := _COMPOUND.search(word):
            first = word[: compound.end()]
            fits = self._width(first) <= room
            return (first, word[compound.end() :], LineEnd.MAQAF) if fits else None
        core = _BREAKABLE.search(word)
        if not core or self._rng.random() >= design.hyphenation:
            return None
        places = [letter.end() + core.start() for letter in re.finditer(_LETTER, core[0])][1:-2]
        fitting = [n for n in places if self._width(word[:n] + design.hyphen) <= room]
        if not fitting:
            return None
        return word[: fitting[-1]] + design.hyphen, word[fitting[-1] :], LineEnd.HYPHEN

    def _stanza(self) -> list[Row]:
        design, rng, number = self._design, self._rng, next(self._numbers)
        pointed, inset = rng.random() < 0.7, design.measure * rng.choice((0, 0.1, 0.2))
        lines = [line if pointed else strip_marks(line) for line in rng.choice(self._texts.stanzas)]
        if not all(
            can_set(line, design.style) and inset + self._width(line) < design.measure
            for line in lines
        ):
            return []
        height = max(1, 2.2 * pointed / design.pitch)
        return [
            Row([Piece(line, inset, design.measure)], Role.VERSE, number, 1, height)
            for line in lines
        ]

    def _table(self) -> list[Row]:
        design, rng, number = self._design, self._rng, next(self._numbers)
        columns = rng.randint(2, max(2, int(design.measure // 11)))
        width, kinds = design.measure / columns, [True, *rng.choices((True, False), k=columns - 1)]

        def cell(column: int) -> Piece:
            text = self.title(1) if kinds[column] else str(rng.randint(10, 1999))
            fitting = text if self._width(text) < width - 3 else "סך"
            return Piece(fitting, column * width + 1, (column + 1) * width)

        length = rng.randint(3, 7)
        return [
            Row(list(map(cell, range(columns))), Role.TABLE, number, kept_with=rest)
            for rest in reversed(range(length))
        ]
