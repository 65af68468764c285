"""Crops of typeset pages, with the maps that the line finder should give for them.

The shares and loss weights here are judgements. `make bench BENCH=layout` measures their result.
"""

import math
from collections import deque
from random import Random

import cv2
import numpy as np

from heocr_read.layout import maps
from heocr_read.layout.maps import BAND, LETTER, Channel
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.pages import TypesetPage, typeset_page

_POOL = 250  # Pages from which crops are drawn.
_CROPS_A_PAGE = 10
_SUBPIXEL = 4  # Bits.
_LEGIBLE = (2.6, 26)  # Letter heights in pixels. Lines outside them are left to another scale.
# Paper just past a line's end is what keeps a narrow gutter open, so an error there counts more.
_GUTTER_WEIGHT, _GUTTER_REACH = 7, 8


class Examples:
    """An endless supply. Each example is the input, the band, the channels and their weights."""

    def __init__(self, typesetter: Typesetter, seed: str) -> None:
        self._typesetter, self._seed, self._rng = typesetter, seed, Random(seed)
        self._pool: deque[tuple[TypesetPage, tuple[float, float]]] = deque(maxlen=_POOL)
        self._drawn = 0

    def draw(self, height: int, width: int) -> tuple[np.ndarray, ...]:
        """Return an example of this size, from a page at a random scale and angle."""
        rng = self._rng
        if self._drawn % _CROPS_A_PAGE == 0 or len(self._pool) < _POOL // 5:
            page = typeset_page(
                self._typesetter, f"{self._seed} {self._drawn}", rng.uniform(10, 15)
            )
            self._pool.append((page, maps.levels(page.scan)))
        self._drawn += 1
        page, (paper, contrast) = rng.choice(self._pool)
        letter = LETTER * math.exp(
            rng.gauss(-0.04, 0.17) if rng.random() < 0.8 else rng.uniform(-1, 0.9)
        )
        turns = rng.choices(range(4), (87, 3, 7, 3))[0]
        angle = 90 * turns + rng.gauss(0, rng.choice((0.5, 0.5, 1.5, 5)))
        scale, centre = (
            letter / page.size,
            self._centre(page, np.array([width, height]) * page.size / letter),
        )
        small = cv2.resize(page.scan, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        turn: np.ndarray = cv2.getRotationMatrix2D((0, 0), angle, 1)
        turn[:, 2] = np.array([width, height]) / 2 - turn[:, :2] @ centre * scale
        crop = cv2.warpAffine(small, turn, (width, height), borderValue=(paper,))
        pixels = maps.network_input(
            crop, paper + rng.gauss(0, 0.02) * contrast, contrast * rng.uniform(0.8, 1.25)
        )
        negative = rng.random() < 0.025
        turn[:, :2] *= scale
        targets = _targets(page, turn, (height, width), scale, turns % 2 == 1)
        return (-pixels if negative else pixels)[None], *targets

    def _centre(self, page: TypesetPage, extent: np.ndarray) -> np.ndarray:
        """Choose a crop's centre, mostly near the end of a line, where the hard cases are."""
        rng, size = self._rng, np.array(page.scan.shape[::-1])
        centre = size * (rng.random(), rng.random())
        if page.lines and rng.random() < 0.7:
            heads = [n for n, line in enumerate(page.lines) if line.unordered]
            line = rng.choice(heads if heads and rng.random() < 0.45 else range(len(page.lines)))
            end = page.centrelines[line, rng.choice((0, -1))]
            centre = end + extent * (rng.uniform(-0.4, 0.4), rng.uniform(-0.4, 0.4))
        edge = np.minimum(0.43 * extent, size / 2)
        return np.clip(centre, edge, size - edge)


def _targets(
    page: TypesetPage,
    transform: np.ndarray,
    shape: tuple[int, int],
    scale: float,
    sideways: bool,
) -> tuple[np.ndarray, ...]:
    """Return the band map, its loss weights, the other channels and their loss weights."""
    half = shape[0] // 2, shape[1] // 2

    def placed(polygons: np.ndarray, reduction: int) -> np.ndarray:
        """Return them in the crop's fixed-point pixels, whose centres are at whole numbers."""
        points = (polygons @ transform[:, :2].T + transform[:, 2]) / reduction - 0.5
        return np.rint(points * (1 << _SUBPIXEL)).astype(np.int32)

    def bands(curves: np.ndarray, thickness: np.ndarray, reduction: int) -> np.ndarray:
        # OpenCV fills a polygon's outline too, which adds a pixel.
        reach = np.maximum(thickness - reduction / scale, 0)[:, None, None] * (0, 0.5)
        return placed(np.concatenate([curves - reach, curves[:, ::-1] + reach], axis=1), reduction)

    def fill(canvas: np.ndarray, polygon: np.ndarray, value: float) -> None:
        cv2.fillPoly(canvas, [polygon], (value,), shift=_SUBPIXEL)

    band, legible = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    channels, weights = np.zeros((2, len(Channel), *half), np.float32)
    sizes = np.array([line.size for line in page.lines])
    cores, bodies = (
        bands(page.centrelines, BAND * sizes, 1),
        bands(page.centrelines, 0.8 * sizes, 2),
    )
    in_view = ((cores.max(axis=1) > 0) & (cores.min(axis=1) >> _SUBPIXEL < shape[::-1])).all(axis=1)
    for number in np.flatnonzero(in_view):
        line, body = page.lines[number], bodies[number]
        if sideways:
            fill(channels[Channel.SIDEWAYS], body, 1)
            continue
        if _LEGIBLE[0] < line.size * scale < _LEGIBLE[1]:
            fill(band, cores[number], 1)
        elif _LEGIBLE[0] / 1.4 < line.size * scale < _LEGIBLE[1] * 1.4:
            fill(legible, 2 * body, 0)
        fill(channels[Channel.SIZE], body, math.log(line.size * scale / LETTER))
        fill(channels[Channel.ROW], body, 1)
        fill(weights[Channel.SIZE], body, 1)
    if not sideways:
        for polygon in placed(
            np.concatenate([page.column_links[:, 0], page.column_links[:, 1, ::-1]], axis=1), 2
        ):
            fill(channels[Channel.COLUMN], polygon, 1)
        for polygon in bands(page.row_links, 0.8 * np.array(page.row_link_sizes), 2):
            fill(channels[Channel.ROW], polygon, 1)
    on_lines = weights[Channel.SIZE]
    # The column map is read only between lines, and there a break is rare and matters most.
    between = cv2.morphologyEx(on_lines, cv2.MORPH_CLOSE, np.ones((15, 1), np.uint8)) - on_lines
    weights[Channel.COLUMN] = 0.2 + between * (3.5 - 2.7 * channels[Channel.COLUMN])
    along = cv2.morphologyEx(on_lines, cv2.MORPH_CLOSE, np.ones((1, 61), np.uint8)) - on_lines
    weights[Channel.ROW] = 0.6 + 3 * np.maximum(along, channels[Channel.ROW] - on_lines)
    weights[Channel.SIDEWAYS] = 0.3
    beside = cv2.dilate(band, np.ones((1, 2 * _GUTTER_REACH + 1), np.uint8))
    beside -= cv2.dilate(band, np.ones((3, 3), np.uint8)).clip(None, beside)
    ends = band * (1 - cv2.blur(band, (4 * _GUTTER_REACH + 1, 1))).clip(0.2, 0.7)
    gutters = cv2.morphologyEx(band, cv2.MORPH_CLOSE, np.ones((1, 3 * _GUTTER_REACH + 1), np.uint8))
    band_weights = legible * (0.7 + beside * (2 + _GUTTER_WEIGHT * gutters) + 4 * ends)
    return band[None], band_weights[None], channels, weights
