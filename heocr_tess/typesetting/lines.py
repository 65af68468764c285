"""Worn lines, cut from their page as the line finder or Tesseract cuts them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import TypeVar

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_read.layout.strip import ABOVE, BELOW, SIDE
from heocr_tess.typesetting import clutter
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.compose import (
    BASELINE,
    CHARACTERS,
    HEIGHT,
    MARGIN,
    can_set,
    compose,
    natural_width,
)
from heocr_tess.typesetting.corpus import Corpus, Genre
from heocr_tess.typesetting.faces import LETTER_HEIGHT, typefaces
from heocr_tess.typesetting.random_text import lone_sign
from heocr_tess.typesetting.style import Script, Style
from heocr_tess.typesetting.wear import Wear, noise, simulate_scan
from truth_order import LETTERS, MAQAF, MARKS, strip_marks

Choice = TypeVar("Choice")

_TESSERACT_PADDING = 4
_MAX_WORDS_TRIED = 500
# Lines in a hundred of each genre and pointing: by how much there is to learn, not to read.
_TEXTS: dict[tuple[Genre, str], float] = {
    ("modern", "plain"): 23,
    ("modern", "partial"): 4,
    ("modern", "pointed"): 13,
    ("rabbinic", "plain"): 30,
    ("biblical", "accented"): 16,
    ("biblical", "pointed"): 2,
    ("yiddish", "partial"): 11,
    ("yiddish", "plain"): 1,
}
_SCRIPTS: dict[Genre, dict[Script, float]] = {
    "modern": {"book": 78, "modern": 20, "rashi": 2},
    "rabbinic": {"book": 27, "modern": 1, "rashi": 70, "vaybertaytsh": 2},
    "biblical": {"book": 98, "modern": 2},
    "yiddish": {"book": 78, "modern": 9, "rashi": 3, "vaybertaytsh": 10},
}
_INSERTIONS: dict[Genre, dict[str, float]] = {
    "modern": {"none": 60, "digits": 16, "latin": 16, "english": 8},
    "rabbinic": {"none": 97, "digits": 3},
    "biblical": {"none": 1},
    "yiddish": {"none": 90, "digits": 7, "latin": 3},
}


@dataclass(frozen=True)
class Typesetter:
    """Each choice left as None is drawn afresh for every line."""

    corpus: Corpus
    font_set: FontSet = FontSet.TRAIN
    pointing: str | None = None
    insertions: str | None = None
    modern: bool | None = None
    severity: float | None = None
    characters: str = CHARACTERS  # Other marks are left off, and other words passed over.
    genre: Genre | None = None
    fonts: tuple[Path, ...] = ()  # Folders of faces to use beside the installed ones.

    def line(self, seed: str, aspect: float | None = None) -> tuple[Pixels, str]:
        """An image about `aspect` times as wide as it is high, and its text in reading order."""
        rng = Random(seed)
        genre, pointing, insertions, style = self.draw_choices(rng)
        severity = rng.choice((0.1, 0.5, 0.8, 1, 1)) if self.severity is None else self.severity
        wear = Wear.random(rng, severity, _lowest_dpi(pointing, insertions, severity, rng))
        framing = _LineCrop.random(rng, severity, wear, pointed=pointing in ("pointed", "accented"))
        width = (aspect or random_aspect(rng)) * (framing.height + abs(framing.tilt))
        room = width / framing.stretch - 2 * framing.side
        if self.insertions is None and room < 14 * LETTER_HEIGHT and rng.random() < 0.15:
            words: Iterable[str] = [lone_sign(rng)]
        else:
            words = self.corpus.words(rng, genre, pointing, insertions)
        text = self._fit_words(words, style, rng, room) or self._fit_words("א", style, rng, room)
        ink = compose(text, style, rng)
        # A line wider than its batch pads all the others, and wide gaps can make it much wider.
        while " " in text and ink.shape[1] - 2 * MARGIN > 1.17 * room:
            text = text.rpartition(" ")[0]
            ink = compose(text, style, rng)
        ink = framing.crop(ink, rng, width)
        if not framing.fixed and rng.random() < 0.08 * severity:
            ink = clutter.with_page_edge(ink, rng)
        upright = max(1.8, style.face.stem + style.vertical_weight)
        finest = min(upright, style.dash_weight if "–" in text else 3 if pointing != "plain" else 5)
        return simulate_scan(ink, wear.limited_for_stroke(finest), rng), text

    def draw_choices(self, rng: Random) -> tuple[Genre, str, str, Style]:
        """Draws a genre, its pointing, what is mixed into it, and a style to set it in."""
        texts = {
            (genre, pointing): weight
            for (genre, pointing), weight in _TEXTS.items()
            if self.genre in (None, genre) and self.pointing in (None, pointing)
        }
        genre, pointing = _draw(texts or {(self.genre or "modern", str(self.pointing)): 1}, rng)
        scripts = {
            script: weight
            for script, weight in _SCRIPTS[genre].items()
            if self.modern in (None, script == "modern")
        }
        script = _draw(scripts, rng)
        hand_set = script != "modern" and rng.random() < {"rabbinic": 0.85, "biblical": 0.6}.get(
            genre, 0.08
        )
        style = Style.random(typefaces(self.font_set, self.fonts), rng, script, hand_set=hand_set)
        if genre == "yiddish" and rng.random() < 0.55:
            style = style.with_tucked_points(rng)
        if pointing in ("pointed", "accented"):
            style = replace(
                style,
                vertical_weight=max(style.vertical_weight, style.vertical_weight / 2),
                faded_share=0,
            )
        if pointing == "accented" and not style.points.accents:
            pointing = "pointed"
        return genre, pointing, self.insertions or _draw(_INSERTIONS[genre], rng), style

    def _fit_words(self, words: Iterable[str], style: Style, rng: Random, width: float) -> str:
        """As many of the words as fit the width, the last at times broken with a hyphen."""
        line: list[str] = []
        for word in islice(words, _MAX_WORDS_TRIED):
            word = word.translate(self._unwritable_marks)
            if word.strip(self.characters) or not can_set(word, style):
                continue
            word_width = natural_width(word, style)
            if line and 0.7 * word_width > width:
                break
            line.append(word)
            width -= word_width
        last, maqaf = line[-1] if line else "", MAQAF if MAQAF in self.characters else "-"
        if rng.random() < 0.06 and len(last) > 3 and not strip_marks(last).strip(LETTERS):
            cuts = [at for at in range(1, len(last)) if last[at] in LETTERS] or [len(last)]
            line[-1] = last[: rng.choice(cuts)] + rng.choice(("-", maqaf, maqaf))
        return " ".join(line)

    @cached_property
    def _unwritable_marks(self) -> dict[int, None]:
        return {ord(mark): None for mark in MARKS if mark not in self.characters}

    def textless_line(self, seed: str, aspect: float) -> tuple[Pixels, str]:
        """Clutter alone, in which there is nothing to read."""
        rng = Random(seed)
        height = round(rng.uniform(1, 3) * LETTER_HEIGHT)
        width = round(height * rng.uniform(0.7, max(1, 0.8 * aspect)))
        return simulate_scan(clutter.no_print((height, width), rng), Wear.random(rng, 1), rng), ""


def random_aspect(rng: Random) -> float:
    """Tesseract cuts rows into pieces at wide gaps, so some lines are a word or two."""
    return rng.uniform(1.5, 7) if rng.random() < 0.2 else rng.uniform(7, 24)


def _lowest_dpi(pointing: str, insertions: str, severity: float, rng: Random) -> float:
    """Marks and Latin letters need more pixels than Hebrew letters to be read at all."""
    if pointing != "plain" or insertions in ("latin", "english") or severity == 0:
        return 140
    return 60 if severity <= 0.5 and rng.random() < 0.4 else 100


def _draw(weights: dict[Choice, float], rng: Random) -> Choice:
    return rng.choices(list(weights), list(weights.values()))[0]


@dataclass(frozen=True)
class _LineCrop:
    """The crop, and how the type is bent within it. Lengths are in typeset pixels."""

    above: float
    below: float
    side: float
    tight: bool
    fixed: bool  # The margins do not give way to tall letters.
    tilt: float
    stretch: float
    severity: float
    pointed: bool

    @classmethod
    def random(cls, rng: Random, severity: float, wear: Wear, *, pointed: bool) -> "_LineCrop":
        stretch = float(np.exp(rng.gauss(0, 0.04 + 0.08 * severity)))
        if rng.random() < 0.55:  # As the line finder cuts, with its errors of size and place.
            size, shift = np.exp(rng.gauss(0.02 * pointed, 0.07)), rng.gauss(0, 0.05)
            above, below = (ABOVE - 0.5) * size - 0.5 + shift, (BELOW + 0.5) * size - 0.5 - shift
            side, tilt = rng.uniform(0.4, 1.8) * SIDE, rng.gauss(0, 0.08)
            lengths = above * LETTER_HEIGHT, below * LETTER_HEIGHT, side * LETTER_HEIGHT
            return cls(*lengths, False, True, tilt * LETTER_HEIGHT, stretch, severity, pointed)
        padding, tight = _TESSERACT_PADDING / wear.scale, rng.random() < 0.12
        loose = rng.uniform(0, 0.55) * LETTER_HEIGHT * (rng.random() < 0.15)
        if tight:
            padding = rng.uniform(0, 3)
        tilts = rng.random() < 0.35 * severity
        return cls(
            above=rng.uniform(0.2, 0.62) * LETTER_HEIGHT + padding + loose,
            below=rng.uniform(0.45 if pointed else 0.2, 0.62) * LETTER_HEIGHT + padding + loose,
            side=padding + 1 + 2 * loose,
            tight=tight,
            fixed=False,
            tilt=rng.gauss(0, rng.choice((0.3, 0.4, 0.8))) * LETTER_HEIGHT if tilts else 0,
            stretch=stretch,
            severity=severity,
            pointed=pointed,
        )

    @property
    def height(self) -> float:
        return self.above + LETTER_HEIGHT + self.below

    def crop(self, line: Pixels, rng: Random, width: float) -> Pixels:
        shortest = -0.3 if self.pointed else -0.5
        ascent, descent = (1 + self.severity * rng.uniform(shortest, 0.2) for _ in "ad")
        _, ink_top, _, ink_height = cv2.boundingRect(line)
        above = (BASELINE - LETTER_HEIGHT - ink_top) * ascent + 2
        below = (ink_top + ink_height - BASELINE) * descent + 2
        if self.fixed:
            above, below = (
                max(self.above, above - 0.2 * LETTER_HEIGHT),
                max(self.below, below - 0.2 * LETTER_HEIGHT),
            )
        elif self.tight:
            above, below = max(above, 2), max(below, 2)
        else:
            above, below = max(above, self.above), max(below, self.below)
        span = line.shape[1] - 2 * MARGIN + 2 * self.side
        tilt = self.tilt * min(1, span / (12 * LETTER_HEIGHT))
        # Rows from the letters' top, and where each is found in the clean line.
        rows = np.arange(
            -above - abs(tilt) / 2, LETTER_HEIGHT + below + abs(tilt) / 2, dtype=np.float32
        )
        waist = LETTER_HEIGHT * (0.5 + self.severity * rng.uniform(-0.08, 0.08))
        reach = 3 * LETTER_HEIGHT
        source_rows = np.interp(
            rows,
            (-reach * ascent, 0, waist, LETTER_HEIGHT, LETTER_HEIGHT + reach * descent),
            (-reach, 0, LETTER_HEIGHT / 2, LETTER_HEIGHT, LETTER_HEIGHT + reach),
        ).astype(np.float32)[:, None]
        fitted = width * len(rows) / (self.height + abs(self.tilt))
        columns = int(np.clip(fitted, 0.84 * span * self.stretch, 1.1 * span * self.stretch))
        along = np.linspace(0, 1, columns, dtype=np.float32)
        shape = len(rows), columns

        curl = along ** rng.choice((1, 1, 2, 5, 9))
        curl = (curl if rng.random() < 0.5 else curl[::-1]) - np.float32(0.5)
        wobble = self.severity * rng.uniform(0, 1.15)
        y: np.ndarray = cv2.scaleAdd(noise(shape, 9, rng), wobble * 0.8, source_rows + tilt * curl)
        y += BASELINE - LETTER_HEIGHT + HEIGHT / 2
        slant = rng.gauss(0, 0.02) if rng.random() < 0.95 else rng.uniform(-0.22, 0.22)
        if rng.random() < 0.08 * self.severity:  # Letters crowd together near a gutter.
            along = np.cumsum(1 + 1.2 * np.clip(np.abs(curl) * 2 - 0.7, 0, 1) / 0.3 * (curl > 0))
            along /= along[-1]
        x = (MARGIN - self.side + along * span + slant * (source_rows - LETTER_HEIGHT / 2)).astype(
            np.float32
        )
        x = cv2.scaleAdd(noise(shape, 7, rng), wobble, x)
        ink = cv2.remap(
            self._among_neighbours(line, max(above, below) + abs(tilt), rng), x, y, cv2.INTER_LINEAR
        )
        if rng.random() < 0.1 * self.severity:  # One end prints, or scans, paler.
            ink = (ink * (1 - rng.uniform(0.1, 0.35) * (curl + 0.5))).astype(np.uint8)
        return ink

    def _among_neighbours(self, line: Pixels, margin: float, rng: Random) -> Pixels:
        """The line between two others, under half of whose letters show within the margin."""
        sheet = np.zeros((2 * HEIGHT, line.shape[1]), np.uint8)
        top = HEIGHT // 2
        sheet[top : top + HEIGHT] = line
        if rng.random() < 0.06 * self.severity:
            clutter.underline(sheet, top + BASELINE, rng)
        if rng.random() < 0.03 * self.severity:
            clutter.scribble(sheet, rng, darkest=190)
        _, _, _, ink_height = cv2.boundingRect(line)
        pitch = round(
            max(
                rng.triangular(1.3, 2.6, 1.5) * LETTER_HEIGHT,
                min(ink_height, 2.4 * LETTER_HEIGHT) * (1 if self.pointed else 0.8),
                margin + 0.58 * LETTER_HEIGHT,
            )
        )
        for offset in (top - pitch, top + pitch):
            if rng.random() < 0.7 * self.severity + 0.1:
                neighbour = np.roll(line, rng.randrange(line.shape[1]), axis=1)[max(0, -offset) :]
                area = sheet[max(0, offset) :][: len(neighbour)]
                np.maximum(area, neighbour[: len(area)], out=area)
        return sheet
