"""Rows made up into pages with their furniture, and then bent, worn and scanned."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from random import Random

import numpy as np

from benchmarks.books.design import Design
from benchmarks.books.galley import Galley, Piece, Row
from benchmarks.books.texts import Texts
from heocr_base import images
from heocr_base.images import Pixels
from heocr_read.document import LineEnd, Role
from heocr_tess.typesetting.compose import BASELINE, MARGIN, compose
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.glyphs import stamp
from heocr_tess.typesetting.pages import scanning
from heocr_tess.typesetting.wear import simulate_scan

_BORDER = 5  # Letter heights of paper round the print.
_UNITS, _TENS = " אבגדהוזחט", " יכלמנסעפצ"


@dataclass(frozen=True)
class PrintedLine:
    text: str
    role: Role
    paragraph: int  # Counted through the book. 0 for furniture.
    end: LineEnd
    middle: tuple[float, float]  # On the scan.


@dataclass(frozen=True)
class Scan:
    pixels: Pixels
    lines: list[PrintedLine]  # In reading order within the text, and within the notes.


Placed = tuple[Row, float, float]  # With its column's distance from the right, and its baseline.


def typeset_book(design: Design, texts: Texts, scans: int, seed: int) -> Iterator[Scan]:
    """The first scans of a book. The same arguments give the same pixels."""
    rng = Random(f"pages {seed}")
    galley = Galley(design, texts, rng)
    pages = _made_up(design, galley, rng)
    for _ in range(scans):
        yield _scanned(list(islice(pages, 1 + design.spread)), design, rng)


def _width(design: Design) -> float:
    return design.columns * (design.measure + design.gutter) - design.gutter


def _made_up(design: Design, galley: Galley, rng: Random) -> Iterator[list[Placed]]:
    rows, notes = iter(galley), deque[Row]()
    waiting, titles = next(rows), [galley.title(), galley.title()]
    for number in range(2 * rng.randint(1, 40), 1000):
        placed: list[Placed] = []
        for column in range(design.columns):
            right, used = column * (design.measure + design.gutter), 0.0
            while True:
                step = waiting.height + waiting.space * bool(used)
                kept = min(design.rows / 3, sum(note.height for note in (*notes, *waiting.notes)))
                needed = step + kept + bool(kept) + waiting.kept_with
                if used + needed > design.rows:
                    break
                used += step
                placed.append((waiting, right, used))
                notes += waiting.notes
                waiting = next(rows)
            room = int((design.rows - used - 0.7) / (design.note_size or 1))
            here = [notes.popleft() for _ in range(min(room, len(notes)))]
            foot = design.rows - sum(note.height for note in here[1:])
            placed += [(note, right, foot + n * note.height) for n, note in enumerate(here)]
        yield placed + _furniture(design, number, titles[number % 2], waiting, placed)


def _furniture(
    design: Design, number: int, title: str, following: Row, placed: list[Placed]
) -> list[Placed]:
    width, furniture = _width(design), list[Placed]()
    if design.running_heads:
        furniture.append((Row([Piece(title, 0, width, "centre")], Role.HEADER, size=0.9), 0, -0.7))
    hebrew = (_TENS[number // 10 % 10] + _UNITS[number % 10]).strip() or "ק"
    outer = Piece(hebrew if design.hebrew_numbers else str(number), 0, width)
    piece = replace(outer, align="end") if number % 2 else outer
    if design.numbers == "centre":
        piece = replace(piece, text=f"– {piece.text} –", align="centre")
    height = -0.7 if design.numbers == "top" else design.rows + 2.2
    furniture.append((Row([piece], Role.PAGE_NUMBER), 0, height))
    if design.catchwords:
        word = Piece(following.pieces[0].text.split()[0], 0, width, "end")
        furniture.append((Row([word], Role.CATCHWORD), 0, max(y for _, _, y in placed) + 1))
    return furniture


def _scanned(pages: list[list[Placed]], design: Design, rng: Random) -> Scan:
    page_width = (_width(design) + 2 * _BORDER) * LETTER_HEIGHT
    height = ((design.rows + 4) * design.pitch + 2 * _BORDER) * LETTER_HEIGHT
    ink, lines = np.zeros((round(height), round(len(pages) * page_width)), np.uint8), []
    for leaf, placed in enumerate(pages):
        above = Role.PARAGRAPH
        for row, column, level in placed:
            right = ink.shape[1] - leaf * page_width - (_BORDER + column) * LETTER_HEIGHT
            baseline = (_BORDER + (level + 1.5) * design.pitch) * LETTER_HEIGHT
            if design.note_rule and row.role is Role.FOOTNOTE and above is not Role.FOOTNOTE:
                y = round(baseline - 1.6 * LETTER_HEIGHT)
                ink[y : y + 2, round(right - 8 * LETTER_HEIGHT) : round(right)] = 255
            above = row.role
            for piece in row.pieces:
                x = _set(ink, piece, row.size, (right, baseline), design, rng)
                middle = x, baseline - row.size * LETTER_HEIGHT / 2
                lines.append(PrintedLine(piece.text, row.role, row.paragraph, row.line_end, middle))
    spine = ink.shape[1] * (0.5 if design.spread else rng.choice((0, 1)))
    warp = scanning.random_warp(ink.shape, LETTER_HEIGHT, spine, rng)
    middles = scanning.warp_points(np.array([line.middle for line in lines]), warp)
    return Scan(
        simulate_scan(scanning.warp_image(ink, warp), design.wear, rng),
        [
            replace(line, middle=(x, y))
            for line, (x, y) in zip(lines, (middles * design.wear.scale).tolist(), strict=True)
        ],
    )


def _set(
    ink: Pixels, piece: Piece, size: float, origin: tuple[float, float], design: Design, rng: Random
) -> float:
    """Prints the piece from its column's right edge and baseline, and returns its middle's x."""
    room = (piece.end - piece.start) * LETTER_HEIGHT
    justified = round(room / size) if piece.align == "justify" and " " in piece.text else None
    line = images.scaled(compose(piece.text, design.style, rng, justified), size)
    width = line.shape[1] - 2 * MARGIN * size
    slack = (room - width) * {"centre": 0.5, "end": 1}.get(piece.align, 0)
    left = origin[0] - piece.start * LETTER_HEIGHT - slack - width
    stamp(ink, line, round(left - MARGIN * size), round(origin[1] - BASELINE * size))
    return left + width / 2
