"""Facing pages and columns, from the right, found by the white gutters between them."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

_CELLS = 4  # To a letter's height.
_LEANS = (0, -0.012, 0.012, -0.028, 0.028)  # A spread's gutter is seldom square to its lines.
# A gutter's least width, with the lines that must flank it so that it is no chance river of spaces.
_GUTTERS = ((0.75, 12), (1.5, 6), (3, 3))
_MIN_COLUMN = 6  # Letter heights. Narrower runs are verse numbers, or a contents' page numbers.


@dataclass(frozen=True)
class Gutter:
    x: float  # Of its middle, where y is 0.
    lean: float
    top: float
    bottom: float
    lines: float
    width: float

    def x_at(self, y: np.ndarray) -> np.ndarray:
        return self.x + self.lean * y


def blocks(letters: np.ndarray, size: float) -> Iterator[np.ndarray]:
    """Groups of letters in reading order.

    A letter's row is x, y, width, height, whether it is part of a word, and how far left and right
    its line may reach; the last two are narrowed here.
    """
    solid = letters[letters[:, 4] > 0]
    found = [_best_gutter(solid, size, lean) for lean in _LEANS] if len(solid) > 30 else []
    gutter = max(filter(None, found), key=lambda each: each.lines, default=None)
    if not gutter:
        yield from [letters] if len(letters) else []
        return
    y = letters[:, 1]
    in_the_way = (y >= gutter.top) & (y <= gutter.bottom) & (letters[:, 4] == 0)
    in_the_way &= abs(letters[:, 0] - gutter.x_at(y)) < (letters[:, 2] + gutter.width) / 2
    in_the_way &= letters[:, 2] > 0.25 * size
    if gutter.width < 3 * size and in_the_way.sum() > 0.12 * gutter.lines:
        letters[in_the_way, 4] = 1  # Too many for dirt: they are short or spaced words.
        yield from blocks(letters, size)
        return
    beside = letters[(y >= gutter.top) & (y <= gutter.bottom)]
    on_right = beside[:, 0] > gutter.x_at(beside[:, 1])
    right, left = beside[on_right], beside[~on_right]
    right[:, 5], left[:, 6] = gutter.x_at(right[:, 1]), gutter.x_at(left[:, 1])
    for part in (letters[y < gutter.top], right, left, letters[y > gutter.bottom]):
        yield from blocks(part, size)


def _best_gutter(letters: np.ndarray, size: float, lean: float) -> Gutter | None:
    cell = size / _CELLS
    centres = np.stack([letters[:, 0] - lean * letters[:, 1], letters[:, 1]], axis=1)
    # A title's spaces are as wide as a gutter, so large letters take more room.
    extents = letters[:, 2:4] + np.outer(np.maximum(0, letters[:, 3] - 1.6 * size), (1, 0))
    origin = (centres - extents / 2).min(axis=0)
    low, high = (np.rint((centres + side * extents / 2 - origin) / cell) for side in (-1, 1))
    covered = _covered(low.astype(int), high.astype(int))
    before = covered.cumsum(axis=1)
    # Rows with a column's worth of print to the left of a cell, and to its right.
    enough = 0.6 * _MIN_COLUMN * _CELLS
    flanks = [(ink > enough).cumsum(axis=0) for ink in (before, before[:, -1:] - before)]
    rows = np.arange(len(covered))[:, None]
    best = None
    for width, least in _GUTTERS:
        blocked = cv2.dilate(covered, np.ones((1, round(width * _CELLS)), np.uint8)) > 0
        start = np.maximum.accumulate(np.where(blocked, rows, 0), axis=0)
        # For each cell, the lines that flank the clear run which ends there.
        flanked = np.minimum(*(n - np.take_along_axis(n, start, axis=0) for n in flanks))
        lines = flanked / (1.2 * _CELLS)
        if lines.max() < least or (best and lines.max() <= best.lines):
            continue
        end, first = np.unravel_index(lines.argmax(), lines.shape)
        spare = np.append(lines[end, first:] < lines.max(), True).argmax() - 1
        middle = first + spare // 2
        last = end + np.append(blocked[end:, middle], True).argmax()
        span = (
            _between_lines(covered, start[end, middle], 1),
            _between_lines(covered, int(last), -1),
        )
        top, bottom = origin[1] + cell * np.array(span)
        x = origin[0] + (middle + 0.5) * cell
        best = Gutter(x, lean, top, bottom, lines.max(), spare * cell + width * size)
    return best


def _covered(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    corners = np.zeros(high.max(axis=0)[::-1] + 1, np.int32)
    for xs, ys, sign in ((low, low, 1), (high, high, 1), (low, high, -1), (high, low, -1)):
        np.add.at(corners, (ys[:, 1], xs[:, 0]), sign)
    return (corners.cumsum(axis=0).cumsum(axis=1) > 0).astype(np.uint8)


def _between_lines(covered: np.ndarray, row: int, inward: int) -> float:
    """Where a gutter ends, moved clear of the line that ends it. The block's edge is no limit."""
    if not 0 < row < len(covered):
        return -inward * np.inf
    near = np.clip(row + inward * np.arange(_CELLS), 0, len(covered) - 1)
    return float(near[covered[near].sum(axis=1).argmin()] + 0.5)
