"""Typesetting single worn lines, with their labels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random
from typing import TypeVar

from heocr_base.images import Pixels
from heocr_tess.typesetting import clutter
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.compose import (
    CHARACTERS,
    MARGIN,
    can_set,
    compose,
    natural_width,
)
from heocr_tess.typesetting.corpus import Corpus, Genre
from heocr_tess.typesetting.faces import LETTER_HEIGHT, typefaces
from heocr_tess.typesetting.framing import Framing
from heocr_tess.typesetting.random_text import lone_sign
from heocr_tess.typesetting.style import Script, Style
from heocr_tess.typesetting.wear import Wear, simulate_scan
from truth_order import LETTERS, MAQAF, MARKS, strip_marks

Choice = TypeVar("Choice")

_MAX_WORDS_TRIED = 500  # Ends the search when the style can set none of the corpus's words.
# The percentage of lines of each genre and pointing. Hard kinds get more than their share in print.
_TEXT_WEIGHTS: dict[tuple[Genre, str], float] = {
    ("modern", "plain"): 23,
    ("modern", "partial"): 4,
    ("modern", "pointed"): 13,
    ("rabbinic", "plain"): 30,
    ("biblical", "accented"): 16,
    ("biblical", "pointed"): 2,
    ("yiddish", "partial"): 11,
    ("yiddish", "plain"): 1,
}
_SCRIPT_WEIGHTS: dict[Genre, dict[Script, float]] = {
    "modern": {"book": 78, "modern": 20, "rashi": 2},
    "rabbinic": {"book": 27, "modern": 1, "rashi": 70, "vaybertaytsh": 2},
    "biblical": {"book": 98, "modern": 2},
    "yiddish": {"book": 78, "modern": 9, "rashi": 3, "vaybertaytsh": 10},
}
_INSERTION_WEIGHTS: dict[Genre, dict[str, float]] = {
    "modern": {"none": 60, "digits": 16, "latin": 16, "english": 8},
    "rabbinic": {"none": 97, "digits": 3},
    "biblical": {"none": 1},
    "yiddish": {"none": 90, "digits": 7, "latin": 3},
}


@dataclass(frozen=True)
class Typesetter:
    """Makes random lines from a corpus. A setting left as None is drawn afresh for each line.

    Attributes:
        corpus: The text to take words from.
        font_set: The typefaces to use.
        pointing: plain, partial, pointed or accented.
        insertions: What to mix into the text: none, digits, latin or english.
        modern: True for modern type only, and False for old type only.
        severity: The wear, from 0 for a clean print to 1.
        characters: What a label may hold. Other marks are removed, and other words skipped.
        genre: modern, rabbinic, biblical or yiddish.
        fonts: Folders of faces to use beside the installed ones.
    """

    corpus: Corpus
    font_set: FontSet = FontSet.TRAIN
    pointing: str | None = None
    insertions: str | None = None
    modern: bool | None = None
    severity: float | None = None
    characters: str = CHARACTERS
    genre: Genre | None = None
    fonts: tuple[Path, ...] = ()

    def line(self, seed: str, aspect: float | None = None) -> tuple[Pixels, str]:
        """Return a line's image and its text in reading order. A seed always gives the same line.

        The image is about `aspect` times as wide as it is high.
        """
        rng = Random(seed)
        genre, pointing, insertions, style = self.draw_choices(rng)
        severity = rng.choice((0.1, 0.5, 0.8, 1, 1)) if self.severity is None else self.severity
        wear = Wear.random(rng, severity, _lowest_dpi(pointing, insertions, severity, rng))
        framing = Framing.random(rng, severity, wear, pointed=pointing in ("pointed", "accented"))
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
        """Draw a genre, its pointing, its insertions and a style to set it in."""
        texts = {
            (genre, pointing): weight
            for (genre, pointing), weight in _TEXT_WEIGHTS.items()
            if self.genre in (None, genre) and self.pointing in (None, pointing)
        }
        genre, pointing = _weighted_choice(
            texts or {(self.genre or "modern", str(self.pointing)): 1}, rng
        )
        scripts = {
            script: weight
            for script, weight in _SCRIPT_WEIGHTS[genre].items()
            if self.modern in (None, script == "modern")
        }
        script = _weighted_choice(scripts, rng)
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
        return (
            genre,
            pointing,
            self.insertions or _weighted_choice(_INSERTION_WEIGHTS[genre], rng),
            style,
        )

    def _fit_words(self, words: Iterable[str], style: Style, rng: Random, width: float) -> str:
        """Join as many words as fit the width, now and then hyphenating the last."""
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
        """Return an image of clutter alone, and its empty label."""
        rng = Random(seed)
        height = round(rng.uniform(1, 3) * LETTER_HEIGHT)
        width = round(height * rng.uniform(0.7, max(1, 0.8 * aspect)))
        return simulate_scan(clutter.no_print((height, width), rng), Wear.random(rng, 1), rng), ""


def random_aspect(rng: Random) -> float:
    """Draw a line's width over its height. Some are short, as Tesseract cuts rows at wide gaps."""
    return rng.uniform(1.5, 7) if rng.random() < 0.2 else rng.uniform(7, 24)


def _lowest_dpi(pointing: str, insertions: str, severity: float, rng: Random) -> float:
    """Choose the lowest resolution. Marks and Latin need more pixels than Hebrew letters."""
    if pointing != "plain" or insertions in ("latin", "english") or severity == 0:
        return 140
    return 60 if severity <= 0.5 and rng.random() < 0.4 else 100


def _weighted_choice(weights: dict[Choice, float], rng: Random) -> Choice:
    return rng.choices(list(weights), list(weights.values()))[0]
