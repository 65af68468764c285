"""Measurements of the ink in a line's image, which are independent of the recogniser."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_read.layout.cropping import CROP_HEIGHT
from heocr_read.recognition.words import ink_gaps

# All sizes are in pixels of a crop that is CROP_HEIGHT high, in which a letter is about 20 high.
PATCH_WIDTH = 48
_UNDER_THE_LETTERS = slice(37, 44)  # The rows of the vowels. The baseline is at about row 33.
_VOWEL_REACH = 7  # To either side of where its letter was read.
_MAX_LAG = 7  # The network gives a character at its middle, or up to this far after its right edge.
_MARGIN = 7  # Of paper at a cut end, as the line finder leaves at a line's own ends.
_NARROWEST_SPACE = 3  # A narrower gap is taken to lie between the letters of one word.
_INK = 0.35 * 255  # The darkness from which a pixel under a letter counts as a vowel's.
_MAX_SECOND_GAP = 0.7  # The most that the next widest gap between two words may be of the widest.


class Ink:
    """A crop's darkness. Positions are in the crop's own pixels."""

    def __init__(self, crop: Pixels) -> None:
        self._scale = CROP_HEIGHT / len(crop)
        width = max(1, round(crop.shape[1] * self._scale))
        self._crop = cv2.resize(crop, (width, CROP_HEIGHT), interpolation=cv2.INTER_AREA)

    @cached_property
    def _darkness(self) -> np.ndarray:
        """From 0 to 255, with PATCH_WIDTH columns of paper at either end."""
        levels = np.sort(self._crop[::3, ::3], axis=None)
        ink, paper = float(levels[len(levels) // 50]), float(levels[len(levels) * 2 // 3])
        table = np.clip(255 * (paper - np.arange(256)) / max(paper - ink, 1), 0, 255)
        darkness = cv2.LUT(self._crop, table.astype(np.uint8))
        return cv2.copyMakeBorder(darkness, 0, 0, PATCH_WIDTH, PATCH_WIDTH, cv2.BORDER_CONSTANT)

    @cached_property
    def _gaps(self) -> tuple[np.ndarray, np.ndarray]:
        return ink_gaps(self._crop)

    def patch(self, position: int) -> np.ndarray:
        """The character that was read here, and its surroundings, from 0 for paper to 1."""
        left = round(position * self._scale) + PATCH_WIDTH // 2
        return self._darkness[:, left : left + PATCH_WIDTH] / np.float32(255)

    def share_inked_below(self, positions: Sequence[int]) -> float:
        """The share of the letters at these positions that have ink where a vowel would be."""
        under = self._darkness[_UNDER_THE_LETTERS].max(axis=0, keepdims=True)
        near = cv2.dilate(under, np.ones((1, 2 * _VOWEL_REACH + 1), np.uint8))[0]
        columns = np.rint(np.multiply(positions, self._scale)).astype(int) + PATCH_WIDTH
        return float(np.mean(near[columns] > _INK))

    def cuts_between(self, left: int, right: int) -> tuple[int, int] | None:
        """Where the word on the left ends and the word on the right starts, with their margins.

        `left` and `right` are the positions of the characters on either side of a space. None if
        no gap between them is clearly the space.
        """
        starts, ends = self._gaps
        low, high = left * self._scale - _MAX_LAG, right * self._scale
        widths = np.where((ends > low + _MAX_LAG / 2) & (starts < high), ends - starts, 0)
        runner_up, widest = np.sort(np.append(widths, [0, 0]))[-2:]
        if widest < _NARROWEST_SPACE or runner_up > _MAX_SECOND_GAP * widest:
            return None
        gap = widths.argmax()
        # Marks and the tops of lameds reach into the gap, so only its longest clear part is cut.
        columns = self._darkness[:, PATCH_WIDTH + starts[gap] : PATCH_WIDTH + ends[gap]].sum(axis=0)
        is_clear = columns <= columns.min() + 255
        runs = np.flatnonzero(np.diff(is_clear, prepend=False, append=False)).reshape(-1, 2)
        first, last = runs[np.diff(runs).argmax()] + starts[gap]
        margin = min(_MARGIN, (last - first + 1) * 2 // 3)
        return round((first + margin) / self._scale), round((last - margin) / self._scale)
