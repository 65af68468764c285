"""Worn lines, cropped as Tesseract crops them from a page."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting import clutter
from heocr_tess.typesetting.catalogue import Role
from heocr_tess.typesetting.compose import (
    BASELINE,
    CHARACTERS,
    HEIGHT,
    MARGIN,
    can_set,
    compose,
    natural_width,
)
from heocr_tess.typesetting.copytext import Copy
from heocr_tess.typesetting.faces import BODY, shelf
from heocr_tess.typesetting.style import Style
from heocr_tess.typesetting.wear import Wear, noise, scanned
from truth_order import LETTERS, MAQAF, strip_marks

_TESSERACT_PADDING = 4
_POINTING = {"plain": 58, "partial": 12, "pointed": 30}
_SALT = {"none": 72, "digits": 12, "latin": 16}


@dataclass(frozen=True)
class Typesetter:
    """Each choice left as None is drawn afresh for every line."""

    copy: Copy
    role: Role = Role.TRAIN
    pointing: str | None = None
    salt: str | None = None
    modern: bool | None = None
    severity: float | None = None
    characters: str = CHARACTERS  # Words that need any other are passed over.

    def line(self, seed: str, aspect: float | None = None) -> tuple[Pixels, str]:
        """An image about `aspect` times as wide as it is high, and its text in reading order."""
        chance = Random(seed)
        pointing = self.pointing or _draw(_POINTING, chance)
        salt = self.salt or _draw(_SALT, chance)
        modern = chance.random() < 0.17 if self.modern is None else self.modern
        severity = chance.choice((0.1, 0.5, 0.8, 1, 1)) if self.severity is None else self.severity
        style = Style.random(shelf(self.role), chance, modern=modern)
        small_detail = pointing != "plain" or salt == "latin" or severity == 0
        wear = Wear.random(chance, severity, lowest_dpi=160 if small_detail else 100)
        frame = _Frame.random(chance, severity, wear, pointed=pointing == "pointed")
        width = (aspect or random_aspect(chance)) * (frame.height + abs(frame.tilt))
        text = self._text(style, chance, pointing, salt, width / frame.stretch - 2 * frame.side)
        ink = frame.crop(compose(text, style, chance), chance, width)
        if chance.random() < 0.06 * severity:
            ink = clutter.with_page_edge(ink, chance)
        return scanned(ink, wear, chance), text

    def blank(self, seed: str, aspect: float) -> tuple[Pixels, str]:
        """Clutter alone, in which there is nothing to read."""
        chance = Random(seed)
        height = round(chance.uniform(1, 3) * BODY)
        width = round(height * chance.uniform(0.7, max(1, 0.8 * aspect)))
        return scanned(
            clutter.no_print((height, width), chance), Wear.random(chance, 1), chance
        ), ""

    def _text(self, style: Style, chance: Random, pointing: str, salt: str, width: float) -> str:
        words: list[str] = []
        for word in self.copy.words(chance, pointing, salt):
            if word.strip(self.characters) or not can_set(word, style):
                continue
            word_width = natural_width(word, style)
            if words and 0.7 * word_width > width:
                break
            words.append(word)
            width -= word_width
        last, maqaf = words[-1], MAQAF if MAQAF in self.characters else "-"
        if (
            chance.random() < 0.07
            and len(last) > 3
            and all(c in LETTERS for c in strip_marks(last))
        ):
            cuts = [at for at in range(1, len(last)) if last[at] in LETTERS] or [len(last)]
            words[-1] = last[: chance.choice(cuts)] + chance.choice(("-", maqaf, maqaf))
        return " ".join(words)


def random_aspect(chance: Random) -> float:
    """Tesseract cuts rows into pieces at wide gaps, so some lines are a word or two."""
    return chance.uniform(1.5, 7) if chance.random() < 0.2 else chance.uniform(7, 24)


def _draw(weights: dict[str, int], chance: Random) -> str:
    return chance.choices(list(weights), list(weights.values()))[0]


@dataclass(frozen=True)
class _Frame:
    """The crop, and how the type is bent within it. Lengths are in typeset pixels."""

    above: float
    below: float
    side: float
    tight: bool
    tilt: float
    stretch: float
    severity: float

    @classmethod
    def random(cls, chance: Random, severity: float, wear: Wear, *, pointed: bool) -> "_Frame":
        padding, tight = _TESSERACT_PADDING / wear.scale, chance.random() < 0.12
        loose = chance.uniform(0, 0.55) * BODY * (chance.random() < 0.15)
        if tight:
            padding = chance.uniform(0, 3)
        tilts = chance.random() < 0.35 * severity
        return cls(
            above=chance.uniform(0.2, 0.62) * BODY + padding + loose,
            below=chance.uniform(0.45 if pointed else 0.2, 0.62) * BODY + padding + loose,
            side=padding + 1 + 2 * loose,
            tight=tight,
            tilt=chance.gauss(0, chance.choice((0.3, 0.4, 0.8))) * BODY if tilts else 0,
            stretch=float(np.exp(chance.gauss(0, 0.04 + 0.08 * severity))),
            severity=severity,
        )

    @property
    def height(self) -> float:
        return self.above + BODY + self.below

    def crop(self, line: Pixels, chance: Random, width: float) -> Pixels:
        ascent, descent = (1 + self.severity * chance.uniform(-0.3, 0.2) for _ in "ad")
        _, ink_top, _, ink_height = cv2.boundingRect(line)
        above = (BASELINE - BODY - ink_top) * ascent + 2
        below = (ink_top + ink_height - BASELINE) * descent + 2
        if self.tight:
            above, below = max(above, 2), max(below, 2)
        else:
            above, below = max(above, self.above), max(below, self.below)
        span = line.shape[1] - 2 * MARGIN + 2 * self.side
        tilt = self.tilt * min(1, span / (12 * BODY))
        # Rows from the letters' top, and where each is found in the clean line.
        rows = np.arange(-above - abs(tilt) / 2, BODY + below + abs(tilt) / 2, dtype=np.float32)
        waist = BODY * (0.5 + self.severity * chance.uniform(-0.08, 0.08))
        reach = 3 * BODY
        source_rows = np.interp(
            rows,
            (-reach * ascent, 0, waist, BODY, BODY + reach * descent),
            (-reach, 0, BODY / 2, BODY, BODY + reach),
        ).astype(np.float32)[:, None]
        fitted = width * len(rows) / (self.height + abs(self.tilt))
        columns = int(np.clip(fitted, 0.84 * span * self.stretch, 1.1 * span * self.stretch))
        along = np.linspace(0, 1, columns, dtype=np.float32)
        shape = len(rows), columns

        curl = along ** chance.choice((1, 1, 2, 5, 9))
        curl = (curl if chance.random() < 0.5 else curl[::-1]) - np.float32(0.5)
        wobble = self.severity * chance.uniform(0, 1.25)
        y: np.ndarray = cv2.scaleAdd(
            noise(shape, 9, chance), wobble * 0.8, source_rows + tilt * curl
        )
        y += BASELINE - BODY + HEIGHT / 2
        slant = chance.gauss(0, 0.02) if chance.random() < 0.95 else chance.uniform(-0.22, 0.22)
        if chance.random() < 0.08 * self.severity:  # Letters crowd together near a gutter.
            along = np.cumsum(1 + 1.2 * np.clip(np.abs(curl) * 2 - 0.7, 0, 1) / 0.3 * (curl > 0))
            along /= along[-1]
        x = (MARGIN - self.side + along * span + slant * (source_rows - BODY / 2)).astype(
            np.float32
        )
        x = cv2.scaleAdd(noise(shape, 7, chance), wobble, x)
        ink = cv2.remap(self._among_neighbours(line, chance), x, y, cv2.INTER_LINEAR)
        if chance.random() < 0.1 * self.severity:  # One end prints, or scans, paler.
            ink = (ink * (1 - chance.uniform(0.1, 0.35) * (curl + 0.5))).astype(np.uint8)
        return ink

    def _among_neighbours(self, line: Pixels, chance: Random) -> Pixels:
        sheet = np.zeros((2 * HEIGHT, line.shape[1]), np.uint8)
        top = HEIGHT // 2
        sheet[top : top + HEIGHT] = line
        if chance.random() < 0.09 * self.severity:
            clutter.underline(sheet, top + BASELINE, chance)
        if chance.random() < 0.03 * self.severity:
            clutter.scribble(sheet, chance, darkest=190)
        _, _, _, ink_height = cv2.boundingRect(line)
        pitch = max(round(chance.uniform(1.65, 2.5) * BODY), min(ink_height, 2 * BODY))
        for offset in (top - pitch, top + pitch):
            if chance.random() < 0.7 * self.severity + 0.1:
                neighbour = np.roll(line, chance.randrange(line.shape[1]), axis=1)[
                    max(0, -offset) :
                ]
                area = sheet[max(0, offset) :][: len(neighbour)]
                np.maximum(area, neighbour[: len(area)], out=area)
        return sheet
