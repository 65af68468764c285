"""Typesetting a text as the worn pages of a book, each with its reference text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import cv2
import numpy as np

from heocr_base import files, images
from heocr_base.parallel import chunks, each
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.compose import HEIGHT, MARGIN, can_set, compose, natural_width
from heocr_tess.typesetting.faces import LETTER_HEIGHT, typefaces
from heocr_tess.typesetting.style import Style
from heocr_tess.typesetting.wear import Wear, simulate_scan
from truth_order import LETTERS, is_pointed, normalise

_BORDER = 3 * LETTER_HEIGHT


@dataclass(frozen=True)
class BookDesign:
    """The type, wear and page layout that all the pages of one book share."""

    style: Style
    wear: Wear
    line_width: int = 38 * LETTER_HEIGHT  # Typeset pixels.
    lines_per_page: int = 28
    columns: int = 1
    running_head: str = ""

    @classmethod
    def random(
        cls, seed: int, font_set: FontSet = FontSet.TEST, severity: float = 0.7
    ) -> "BookDesign":
        """Draw a design in book type, without the mixed faces and wide gaps of single lines."""
        rng = Random(f"book {seed}")
        style = replace(
            Style.random(typefaces(font_set), rng),
            spaced_share=0.01,
            space=0.45,
            substituted_letters="",
        )
        style = replace(style, second_face_share=0, wide_letters=0, wide_gaps=0)
        return cls(style, Wear.random(rng, severity, lowest_dpi=220))


def write_book(text: str, design: BookDesign, folder: Path) -> list[Path]:
    """Typeset `text` into `folder`, and return the paths of the page images.

    Each line of `text` is a paragraph. Beside each image, a .ref.txt file holds its lines as
    printed. A word that the design's faces cannot set is left out of both.
    """
    paragraphs = (normalise(paragraph).split() for paragraph in text.splitlines())
    lines = [line for words in paragraphs for line in _break_lines(words, design)]
    pages = chunks(lines, design.lines_per_page * design.columns)

    def write(number: int) -> Path:
        head = [f"{number + 1} {design.running_head}"] if design.running_head else []
        path = folder / f"page{number + 1}.png"
        files.write(path, images.png(_render_page(head, pages[number], design, Random(number))))
        printed = [*head, *(line for line, _ in pages[number])]
        files.write(path.with_suffix(".ref.txt"), "".join(f"{line}\n" for line in printed))
        return path

    return list(each(write, range(len(pages)), "Typesetting", "page"))


def _break_lines(words: list[str], design: BookDesign) -> Iterator[tuple[str, bool]]:
    """Yield a paragraph's lines, each with whether it is to be justified."""
    line: list[str] = []
    room = float(design.line_width)
    for word in filter(lambda word: can_set(word, design.style), words):
        if line and natural_width(word, design.style) > room:
            is_long = len(word) > 5 and all(letter in LETTERS for letter in word[:5])
            if is_long and natural_width(word[:3] + "-", design.style) < room:
                line, word = [*line, word[:3] + "-"], word[3:]
            yield " ".join(line), True
            line, room = [], design.line_width
        line.append(word)
        room -= natural_width(word, design.style)
    if line:
        yield " ".join(line), False


def _render_page(
    head: list[str], lines: Sequence[tuple[str, bool]], design: BookDesign, rng: Random
) -> np.ndarray:
    """Return the scan of one page, with the running head above its columns."""
    pitch = round(LETTER_HEIGHT * (2.3 if any(is_pointed(line) for line, _ in lines) else 1.9))
    column_width = design.line_width + 2 * LETTER_HEIGHT
    width = design.columns * column_width + 2 * _BORDER
    page = np.zeros((pitch * (design.lines_per_page + 2) + 2 * _BORDER, width), np.uint8)

    def stamp(ink: np.ndarray, row: int, right: int) -> None:
        top, ink = _BORDER // 2 + row * pitch, ink[:, -right:]
        area = page[top : top + HEIGHT, right - ink.shape[1] : right]
        np.maximum(area, ink, out=area)

    for line in head:
        ink = compose(line, design.style, rng)
        stamp(ink, 0, (width + ink.shape[1]) // 2)
    for number, (line, full) in enumerate(lines):
        column, row = divmod(number, design.lines_per_page)
        ink = compose(line, design.style, rng, design.line_width if full else None)
        stamp(ink, row + 2, width - _BORDER - column * column_width - LETTER_HEIGHT + MARGIN)
    skew = cv2.getRotationMatrix2D((width / 2, len(page) / 2), rng.gauss(0, 0.4), 1)
    return simulate_scan(cv2.warpAffine(page, skew, page.shape[::-1]), design.wear, rng)
