"""Transforming glyphs, so that a few fonts give many shapes of each letter."""

import math
from functools import lru_cache
from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import LETTER_HEIGHT, Glyph

VARIANTS = 24  # Distorted shapes of each letter in each face. Few enough to be cached.


def stamp(canvas: Pixels, ink: Pixels, left: int, top: int) -> None:
    """Add the ink to the canvas at this position, clipped to the canvas."""
    ink = ink[max(0, -top) :, max(0, -left) :]
    area = canvas[max(0, top) :, max(0, left) :][: ink.shape[0], : ink.shape[1]]
    np.maximum(area, ink[: area.shape[0], : area.shape[1]], out=area)


@lru_cache(20_000)
def resized(glyph: Glyph, across: float, down: float, lift: float = 0) -> Glyph:
    """Scale a glyph about its origin, and raise it by `lift` letter heights."""
    height, width = glyph.ink.shape
    size = max(1, round(width * across)), max(1, round(height * down))
    ink = cv2.resize(glyph.ink, size, interpolation=cv2.INTER_AREA)
    rise = round(glyph.rise * down + lift * LETTER_HEIGHT)
    return Glyph(ink, round(glyph.left * across), rise, glyph.advance * across)


@lru_cache(4096)
def emboldened(glyph: Glyph, pixels: float) -> Glyph:
    """Thicken all of a glyph's strokes by `pixels`."""
    ink = thickened(thickened(np.pad(glyph.ink, 1), pixels, across=True), pixels, across=False)
    return Glyph(ink, glyph.left - 1, glyph.rise + 1, glyph.advance)


def widened(glyph: Glyph, extra: int) -> Glyph:
    """Stretch a letter's middle by `extra` pixels, leaving its vertical strokes as they are."""
    width = glyph.ink.shape[1]
    knots = np.array([0, 0.35, 0.6, 1]) * (width - 1)
    columns = np.interp(np.arange(width + extra), knots + np.array([0, 0, extra, extra]), knots)
    ink = glyph.ink[:, columns.round().astype(int)]
    return Glyph(ink, glyph.left, glyph.rise, glyph.advance + extra)


@lru_cache(40_000)
def distorted(glyph: Glyph, variant: int) -> Glyph:
    """Return a variant of a letter: a little wider or narrower, and bent by about 1.5 pixels."""
    rng = np.random.default_rng((variant, *glyph.ink.shape))
    glyph = resized(glyph, float(np.exp(rng.normal(0, 0.09))), 1)
    ink = np.pad(glyph.ink, 3)
    rows, columns = np.indices(ink.shape, np.float32)
    bends = (rng.normal(0, spread, (3, 3)).astype(np.float32) for spread in (1.3, 1))
    x, y = (cv2.resize(bend, ink.shape[::-1], interpolation=cv2.INTER_CUBIC) for bend in bends)
    ink = cv2.remap(ink, columns + x - x.mean(), rows + y - y.mean(), cv2.INTER_LINEAR)
    left, top, width, height = cv2.boundingRect(ink)
    ink = ink[top : top + height, left : left + width]
    return Glyph(ink, glyph.left + left - 3, glyph.rise - top + 3, glyph.advance)


@lru_cache(4096)
def bent_lamed(lamed: Glyph, share: float) -> Glyph:
    """Lower a lamed's ascender to `share` of its height, and lean it to the right."""
    height, width = lamed.ink.shape
    ascender = lamed.rise - LETTER_HEIGHT
    if ascender < 4:
        return lamed
    lowered = round(ascender * share)
    rows = np.interp(
        np.arange(height - ascender + lowered),
        (0, lowered, height),
        (0, ascender, height + ascender - lowered),
    )
    lean = np.clip(1 - rows / ascender, 0, 1) * (1 - share) * 0.3 * LETTER_HEIGHT
    y, x = np.broadcast_arrays(rows[:, None], np.arange(width) - lean[:, None])
    ink = cv2.remap(lamed.ink, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    return Glyph(ink, lamed.left, LETTER_HEIGHT + lowered, lamed.advance)


def faded(ink: Pixels, rng: Random) -> Pixels:
    """Fade one side of a letter, as when the type stood low there."""
    angle, (height, width) = rng.uniform(0, 2 * math.pi), ink.shape
    slope = np.add.outer(
        np.linspace(-1, 1, height) * math.sin(angle), np.linspace(-1, 1, width) * math.cos(angle)
    )
    return (ink * np.clip(1 - rng.uniform(0.5, 1.2) * (slope - 0.25), 0.2, 1)).astype(np.uint8)


@lru_cache(1024)
def rule(length: int, thickness: int, rise: int, double: bool = False) -> Glyph:
    """Return a dash, maqaf or paseq as a solid bar, or as two slanted strokes if `double`."""
    ink = np.full((thickness, length), 255, np.uint8)
    if double:
        ink = np.zeros((14, length), np.uint8)
        for top in (1, 8):
            cv2.line(ink, (0, top + 4), (length, top), 255, 2, cv2.LINE_AA)
    return Glyph(ink, 2, rise, length + 4)


def thickened(canvas: Pixels, pixels: float, *, across: bool) -> Pixels:
    """Thicken the vertical strokes if `across`, or else the horizontal ones.

    A negative `pixels` thins them. Old Hebrew type has thin verticals under heavy horizontals.
    """
    if abs(pixels) < 0.2:
        return canvas
    reach = int(np.ceil(abs(pixels)))
    kernel = np.ones((1, reach + 1) if across else (reach + 1, 1), np.uint8)
    changed = (cv2.dilate if pixels > 0 else cv2.erode)(canvas, kernel)
    share = abs(pixels) / reach
    return cv2.addWeighted(changed, share, canvas, 1 - share, 0)
