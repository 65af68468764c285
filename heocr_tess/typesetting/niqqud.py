"""Vowel points, drawn and placed by rule: the old book faces have none in their fonts."""

from functools import lru_cache
from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import BODY, Glyph
from heocr_tess.typesetting.style import Points

SHEVA, HATAF_SEGOL, HATAF_PATAH, HATAF_QAMATS, HIRIQ, TSERE, SEGOL, PATAH, QAMATS, HOLAM = map(
    chr, range(0x05B0, 0x05BA)
)
QUBUTS, DAGESH, METEG, RAFE, SHIN_DOT, SIN_DOT = "\u05bb\u05bc\u05bd\u05bf\u05c1\u05c2"
VOWELS = SHEVA + HATAF_SEGOL + HATAF_PATAH + HATAF_QAMATS + HIRIQ + TSERE + SEGOL
VOWELS += PATAH + QAMATS + HOLAM + QUBUTS
DRAWN = VOWELS + DAGESH + METEG + RAFE + SHIN_DOT + SIN_DOT

_DOTS = {
    SHEVA: ((0, 0), (0, 1)),
    HIRIQ: ((0, 0),),
    TSERE: ((-0.55, 0), (0.55, 0)),
    SEGOL: ((-0.55, 0), (0.55, 0), (0, 0.9)),
    QUBUTS: ((-0.85, 0), (0, 0.6), (0.85, 1.2)),
}
_HATAF = {HATAF_SEGOL: SEGOL, HATAF_PATAH: PATAH, HATAF_QAMATS: QAMATS}
_NARROW = "ויזן"
_SUBPIXEL = 4


def room_for(letter: str, marks: str) -> float:
    """Extra width on the letter's left."""
    return 0.18 * BODY if DAGESH in marks and letter in _NARROW else 0


class Pointer:
    def __init__(self, canvas: Pixels, baseline: int, points: Points, chance: Random) -> None:
        self._canvas, self._baseline, self._points, self._chance = canvas, baseline, points, chance
        self._radius = points.radius * BODY

    def point(self, letter: str, marks: str, glyph: Glyph, left: float) -> None:
        width, top = glyph.ink.shape[1], self._baseline - BODY
        above = top - self._radius - 0.6 * self._points.drop * BODY
        for mark in marks:
            slip = self._chance.gauss(0, self._points.unsteady * BODY)
            lift = self._chance.gauss(0, 0.3 * self._points.unsteady * BODY)
            if mark == DAGESH and letter in _NARROW:
                inset = 0.2 * width if letter != "י" else 0
                self._dot(left + inset - 1.3 * self._radius, top + 0.45 * BODY + lift)
            elif mark == DAGESH:
                x, y = _counter(glyph.ink.tobytes(), width, glyph.rise)
                self._dot(left + x + slip / 4, top + y + lift)
            elif mark == HOLAM:
                across = {"ו": 0.45 * width, "ל": -0.14 * BODY}.get(letter, -0.05 * BODY)
                self._dot(left + across + slip / 2, above + lift)
            elif mark in (SHIN_DOT, SIN_DOT):
                across = width * (0.88 if mark == SHIN_DOT else 0.15)
                self._dot(left + across + slip / 2, above + lift)
            elif mark == RAFE:
                self._vowel(PATAH, left + width / 2 + slip, above)
            else:
                self._below(letter, mark, METEG in marks, left + slip, width, lift)

    def _below(
        self, letter: str, mark: str, has_meteg: bool, left: float, width: int, lift: float
    ) -> None:
        y = self._baseline + self._points.drop * BODY + self._radius + lift
        centre = {"ד": 0.72, "ר": 0.78, "ק": 0.66, "ו": 0.62, "ע": 0.62}.get(letter, 0.5)
        if letter in "ךן":
            y, centre = self._baseline - 0.35 * BODY, 0.35 if letter == "ך" else -0.5
        x = left + centre * width
        if mark == METEG:
            self._stroke(x - 0.27 * BODY, y, x - 0.27 * BODY, y + 0.27 * BODY)
        else:
            self._vowel(mark, x + 0.08 * BODY * has_meteg, y)

    def _vowel(self, mark: str, x: float, y: float, narrow: float = 1.0) -> None:
        pitch, half = 2 * self._radius + 0.065 * BODY, narrow * self._points.bar * BODY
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
def _counter(ink: bytes, width: int, rise: int) -> tuple[float, float]:
    """The most open spot near the middle of a letter, from its left and from the letters' top."""
    paper = (np.frombuffer(ink, np.uint8).reshape(-1, width) < 128).astype(np.uint8)
    clearance = np.minimum(cv2.distanceTransform(paper, cv2.DIST_L2, 3), 0.17 * BODY)
    rows, columns = np.indices(paper.shape)
    astray = np.hypot(rows - (rise - 0.52 * BODY), columns - 0.47 * width)
    row, column = np.unravel_index(np.argmax(clearance - 0.35 * astray), paper.shape)
    return float(column), float(row + BODY - rise)
