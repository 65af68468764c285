"""The canvas on which a page's lines are set, and the record of where each one is."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from heocr_base import images
from heocr_base.images import Pixels
from heocr_tess.typesetting.compose import BASELINE, MARGIN, can_set, compose
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.glyphs import stamp
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.wear import Wear, simulate_print

Align = Literal["start", "centre", "end", "justify"]
_WORDS_COMPOSED = 44  # For each font. Later words repeat them, which is ten times quicker.


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left


class Word(NamedTuple):
    text: str
    ink: Pixels
    middle: float  # The row of the ink that lies on the middle of the line.

    @property
    def width(self) -> int:
        return self.ink.shape[1]


@dataclass
class TypesetLine:
    """A line's text and position on the sheet, in pixels, and its links to other lines."""

    text: str
    left: float
    right: float
    middle: float
    size: float  # The height of a letter.
    line_above: "TypesetLine | None" = None  # The line above it in the same column.
    previous_cell: "TypesetLine | None" = None  # The cell before it in the same row.
    unordered: bool = False  # It opens a note or commentary, which has no one place in the order.


class Font:
    """One face in one size, and a supply of words set in it."""

    def __init__(self, typesetter: Typesetter, size: float, rng: Random, *, mirrored: bool) -> None:
        genre, pointing, insertions, style = typesetter.draw_choices(rng)
        self.size, self._rng, self._mirrored = size, rng, mirrored
        self._style = replace(style, wide_gaps=0, second_face_share=style.second_face_share / 10)
        self._wear = Wear.random(rng, rng.choice((0.2, 0.8, 1))).limited_for_stroke(3)
        stretch = typesetter.corpus.words(rng, genre, pointing, insertions)
        self._texts = (word for word in stretch if can_set(word, self._style))
        self._words: list[Word] = []
        pointed = pointing in ("pointed", "accented")
        tightest = 1.9 if pointed else 1.3 if genre == "rabbinic" else 1.5
        self.pitch = size * rng.triangular(tightest, tightest + 1.3, tightest + 0.15)
        self.space = size * (max(0.2, style.space) + style.spaced_share * style.letter_spacing)

    def word(self) -> Word:
        if len(self._words) < _WORDS_COMPOSED:
            self._words.append(self.set(next(self._texts)))
            return self._words[-1]
        return self._rng.choice(self._words)

    def words(self, width: float, space: float | None = None) -> list[Word]:
        """Return as many words as fit the width, and at least one."""
        words, misses = [self.word()], 0
        width -= words[0].width
        while misses < 3:
            word = self.word()
            if word.width + (space or self.space) > width:
                misses += 1
            else:
                words.append(word)
                width -= word.width + (space or self.space)
        return words

    def set(self, text: str, scale: float = 1, drop: float = 0) -> Word:
        """Render text at `scale` times the size, with its middle `drop` letter heights lower."""
        text = text if can_set(text, self._style) else "1"
        clean = compose(text, self._style, self._rng)
        inked = np.flatnonzero(clean.any(axis=0))
        clean = clean[:, inked[0] : inked[-1] + 1] if len(inked) else clean[:, :MARGIN]
        factor = scale * self.size / LETTER_HEIGHT
        ink = (255 * images.scaled(simulate_print(clean, self._wear, self._rng), factor)).clip(
            0, 255
        )
        middle = (BASELINE - LETTER_HEIGHT / 2) * len(ink) / len(clean) - drop * self.size
        return Word(text, ink.astype(np.uint8)[:, :: -1 if self._mirrored else 1], middle)

    def resized(self, size: float) -> "Font":
        other = copy(self)
        other.size, other._words = size, []
        other.pitch, other.space = (x * size / self.size for x in (self.pitch, self.space))
        return other


@dataclass
class Sheet:
    """A page being typeset.

    An English page is set in mirrored words and then flipped, so layouts need only one direction.
    """

    ink: Pixels
    typesetter: Typesetter
    size: float  # Of the body type, in pixels.
    rng: Random
    mirrored: bool = False
    lines: list[TypesetLine] = field(default_factory=list)  # In reading order.

    def __post_init__(self) -> None:
        self.body = self.font(1)

    def font(self, scale: float) -> Font:
        """Draw another font, at `scale` times the body's size."""
        return Font(self.typesetter, scale * self.size, self.rng, mirrored=self.mirrored)

    def pointed_font(self) -> Font:
        typesetter = replace(self.typesetter, pointing="pointed")
        return Font(typesetter, self.size, self.rng, mirrored=self.mirrored)

    def happens(self, share: float) -> bool:
        """Return True with the probability `share`."""
        return self.rng.random() < share

    def line(
        self,
        font: Font,
        words: Sequence[Word],
        span: tuple[float, float],
        middle: float,
        align: Align = "start",
        *,
        line_above: TypesetLine | None = None,
        previous_cell: TypesetLine | None = None,
    ) -> TypesetLine:
        """Set the words between the two edges of `span`, and record the line."""
        gaps = np.full(len(words) - 1, font.space)
        slack = span[1] - span[0] - sum(word.width for word in words) - gaps.sum()
        if align == "justify" and len(gaps) and slack / len(gaps) < 3.5 * font.size:
            # A compositor puts more of the slack after a stop.
            shares = [self.rng.uniform(0.6, 1.4) * (1 + (w.text[-1] in ".:·")) for w in words[:-1]]
            gaps, slack = gaps + slack * np.divide(shares, sum(shares)), 0
        right = x = span[1] - slack * {"centre": 0.5, "end": 1}.get(align, 0)
        for word, gap in zip(words, [0, *gaps], strict=True):
            x -= gap + word.width
            stamp(self.ink, word.ink, round(x), round(middle - word.middle))
        text = " ".join(word.text for word in words)
        self.lines.append(TypesetLine(text, x, right, middle, font.size, line_above, previous_cell))
        return self.lines[-1]
