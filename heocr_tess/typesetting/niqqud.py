"""Drawing vowel points and accents by rule, since most old book faces have none in their fonts."""

from functools import lru_cache
from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import LETTER_HEIGHT, Glyph
from heocr_tess.typesetting.glyphs import emboldened, resized, stamp
from heocr_tess.typesetting.style import PointStyle
from truth_order import (
    ACCENTS,
    DAGESH,
    GRAPHEME_JOINER,
    HATAF_PATAH,
    HATAF_QAMATS,
    HATAF_SEGOL,
    HIRIQ,
    HOLAM,
    METEG,
    NIQQUD,
    PATAH,
    QAMATS,
    QUBUTS,
    RAFE,
    SEGOL,
    SHEVA,
    SHIN_DOT,
    SIN_DOT,
    TSERE,
)

DRAWN = NIQQUD + METEG + GRAPHEME_JOINER + ACCENTS

_REVIA = "\u0597"
_ACCENTS_BELOW = "\u0591\u0596\u059b\u05a2\u05a3\u05a4\u05a5\u05a6\u05a7\u05aa"
_BELOW_BEFORE = "\u059a\u05ad"  # Yetiv and dehi stand to the right of the word's first vowel.
_ABOVE_BEFORE = "\u059d\u05a0"  # Geresh muqdam and telisha gedola, over its right edge.
_ABOVE_AFTER = "\u0592\u0599\u05a9\u05ae"  # Segol, pashta, telisha qetana and zinor, on the left.
# The dots of each vowel, as offsets across and down, in units of the distance between dots.
_DOTS = {
    SHEVA: ((0, 0), (0, 1)),
    HIRIQ: ((0, 0),),
    TSERE: ((-0.55, 0), (0.55, 0)),
    SEGOL: ((-0.55, 0), (0.55, 0), (0, 0.9)),
    QUBUTS: ((-0.85, 0), (0, 0.6), (0.85, 1.2)),
}
_HATAF = {HATAF_SEGOL: SEGOL, HATAF_PATAH: PATAH, HATAF_QAMATS: QAMATS}
_NARROW = "ויזן"
_SUBPIXEL = 4  # The fractional bits of the coordinates that OpenCV draws with.
_UNDER = "".join([*_DOTS, *_HATAF, PATAH, QAMATS, METEG, _ACCENTS_BELOW])


def room_for(letter: str, marks: str) -> float:
    """Return the extra pixels that a narrow letter needs on its left for a dagesh."""
    return 0.18 * LETTER_HEIGHT if DAGESH in marks and letter in _NARROW else 0


class MarkRenderer:
    """Draws the marks of one line onto its canvas."""

    def __init__(self, canvas: Pixels, baseline: int, points: PointStyle, rng: Random) -> None:
        self._canvas, self._baseline, self._points, self._rng = canvas, baseline, points, rng
        self._radius = points.radius * LETTER_HEIGHT
        self._under = (
            baseline + points.drop * LETTER_HEIGHT + self._radius
        )  # The row of a vowel's top dots.

    def point(self, letter: str, marks: str, glyph: Glyph, left: float) -> None:
        """Draw the marks of one letter, whose ink begins at column `left`."""
        width, top = glyph.ink.shape[1], self._baseline - LETTER_HEIGHT
        above = top - self._radius - 0.6 * max(0.06, self._points.drop) * LETTER_HEIGHT
        marks, joiner, second_vowel = marks.partition(GRAPHEME_JOINER)
        if joiner:
            self._vowel(second_vowel[0], left - 0.05 * LETTER_HEIGHT, self._under)
        self._below(letter, [mark for mark in marks if mark in _UNDER], left, width)
        for mark in marks:
            slip = self._rng.gauss(0, self._points.jitter * LETTER_HEIGHT)
            lift = self._rng.gauss(0, 0.3 * self._points.jitter * LETTER_HEIGHT)
            if mark == DAGESH and letter in _NARROW:
                inset = 0.2 * width if letter != "י" else 0
                self._dot(left + inset - 1.3 * self._radius, top + 0.45 * LETTER_HEIGHT + lift)
            elif mark == DAGESH:
                x, y = _dagesh_position(glyph.ink.tobytes(), width, glyph.rise)
                self._dot(left + x + slip / 4, top + y + lift)
            elif mark == HOLAM:
                across = {"ו": 0.45 * width, "ל": -0.14 * LETTER_HEIGHT}.get(
                    letter, -0.05 * LETTER_HEIGHT
                )
                self._dot(left + across + slip / 2, above + lift)
            elif mark in (SHIN_DOT, SIN_DOT):
                across = width * (0.88 if mark == SHIN_DOT else 0.15)
                self._dot(left + across + slip / 2, above + lift)
            elif mark == RAFE:
                self._vowel(PATAH, left + width / 2 + slip, above)
            elif mark in _BELOW_BEFORE:
                self._accent(
                    mark,
                    left + width + self._rng.uniform(-0.06, 0.14) * LETTER_HEIGHT,
                    self._under + lift,
                )
            elif mark not in _UNDER:
                self._accent_above(letter, mark, marks, left + slip, width)

    def _below(self, letter: str, marks: list[str], left: float, width: int) -> None:
        """Draw the marks side by side from the right: the vowel, then the meteg or accent."""
        if not marks:
            return
        centre = {"ד": 0.72, "ר": 0.78, "ק": 0.66, "ו": 0.62, "ע": 0.62}.get(letter, 0.5)
        widths = [self._width_of(mark) for mark in marks]
        slip, lift = (
            self._rng.gauss(0, part * self._points.jitter * LETTER_HEIGHT) for part in (1, 0.3)
        )
        if letter in "ךן":
            centre = 0.35 if letter == "ך" else -0.5
            if marks[0] in NIQQUD:
                self._vowel(
                    marks.pop(0), left + centre * width, self._baseline - 0.35 * LETTER_HEIGHT
                )
                widths.pop(0)
        right, y = left + centre * width + slip + sum(widths) / 2, self._under + lift
        if len(marks) > 1:  # Some printers leave the vowel where it would stand alone.
            right -= self._rng.uniform(0, 0.5) * sum(widths[1:])
        for mark, mark_width in zip(marks, widths, strict=True):
            x, right = right - mark_width / 2, right - mark_width
            if mark == METEG:
                self._stroke(x, y, x, y + 0.27 * LETTER_HEIGHT)
            elif mark in ACCENTS:
                self._accent(mark, x, y)
            else:
                self._vowel(mark, x, y)

    def _width_of(self, mark: str) -> float:
        if mark in ACCENTS:
            return self._accent_ink(mark).shape[1] + 0.06 * LETTER_HEIGHT
        if mark in (SHEVA, HIRIQ, METEG):
            return 2 * self._radius + 0.09 * LETTER_HEIGHT
        return (2 * self._points.bar + 0.06 + 0.2 * (mark in _HATAF)) * LETTER_HEIGHT

    def _accent_above(self, letter: str, accent: str, marks: str, left: float, width: int) -> None:
        across = 0.62 if letter == "ל" or HOLAM in marks else 0.5
        if accent in _ABOVE_BEFORE + _ABOVE_AFTER:
            across = (
                self._rng.uniform(0.8, 1.12)
                if accent in _ABOVE_BEFORE
                else -0.08 - 0.2 * (HOLAM in marks)
            )
        elif any(other in ACCENTS and other not in _UNDER + accent for other in marks):
            across = 0.3
        ink = self._accent_ink(accent)
        gap = (
            0.04 + 0.4 * self._points.drop + 0.12 * (HOLAM in marks and letter == "ו")
        ) * LETTER_HEIGHT
        top = self._baseline - LETTER_HEIGHT - gap - len(ink)
        stamp(self._canvas, ink, round(left + across * width - ink.shape[1] / 2), round(top))

    def _accent(self, accent: str, x: float, y: float) -> None:
        ink = self._accent_ink(accent)
        stamp(self._canvas, ink, round(x - ink.shape[1] / 2), round(y - self._radius))

    def _accent_ink(self, accent: str) -> Pixels:
        points = self._points
        glyph = points.accents and points.accents.glyph(accent)
        assert glyph
        # Old type has a revia much larger than any other dot.
        size = points.accent_size * (1 + points.accent_weight / 3 * (accent == _REVIA))
        size = round(min(size, 0.55 * LETTER_HEIGHT / len(glyph.ink)), 1)
        return emboldened(resized(glyph, size, size), round(points.accent_weight, 1)).ink

    def _vowel(self, mark: str, x: float, y: float, narrow: float = 1.0) -> None:
        pitch, half = (
            2 * self._radius + 0.065 * LETTER_HEIGHT,
            narrow * self._points.bar * LETTER_HEIGHT,
        )
        if mark in _HATAF:
            self._vowel(SHEVA, x + 0.7 * half + 0.5 * pitch, y)
            self._vowel(_HATAF[mark], x - 0.55 * pitch, y, narrow=0.75)
        elif mark in _DOTS:
            for across, down in _DOTS[mark]:
                self._dot(x + across * pitch, y + down * pitch)
        else:
            self._stroke(x - half, y, x + half, y)
            if mark == QAMATS:
                self._stroke(x, y, x, y + 0.9 * pitch)
                if self._points.diamond or self._points.bar > 0.24:
                    self._dot(x, y + 0.85 * pitch)

    def _dot(self, x: float, y: float) -> None:
        if self._points.diamond:
            reach = 1.15 * self._radius
            self._fill((x - reach, y), (x, y - reach), (x + reach, y), (x, y + reach))
            return
        unit = 1 << _SUBPIXEL
        centre, radius = (round(x * unit), round(y * unit)), round((self._radius - 0.4) * unit)
        cv2.circle(self._canvas, centre, radius, 255, -1, cv2.LINE_AA, _SUBPIXEL)

    def _stroke(self, left: float, top: float, right: float, bottom: float) -> None:
        across, down = (0.4 * self._radius, 0.0) if left == right else (0.0, 0.55 * self._radius)
        left, top, right, bottom = left - across, top - down, right + across, bottom + down
        self._fill((left, top), (right, top), (right, bottom), (left, bottom))

    def _fill(self, *corners: tuple[float, float]) -> None:
        outline = (np.array(corners) * (1 << _SUBPIXEL)).astype(np.int32)
        cv2.fillConvexPoly(self._canvas, outline, 255, cv2.LINE_AA, _SUBPIXEL)


@lru_cache(4096)
def _dagesh_position(ink: bytes, width: int, rise: int) -> tuple[float, float]:
    """Return the most open spot near a letter's middle, from its left and the letters' top."""
    paper = (np.frombuffer(ink, np.uint8).reshape(-1, width) < 128).astype(np.uint8)
    clearance = np.minimum(cv2.distanceTransform(paper, cv2.DIST_L2, 3), 0.17 * LETTER_HEIGHT)
    rows, columns = np.indices(paper.shape)
    off_centre = np.hypot(rows - (rise - 0.52 * LETTER_HEIGHT), columns - 0.47 * width)
    row, column = np.unravel_index(np.argmax(clearance - 0.35 * off_centre), paper.shape)
    return float(column), float(row + LETTER_HEIGHT - rise)
