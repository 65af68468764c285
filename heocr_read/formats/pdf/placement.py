"""Where the invisible words go, so that they lie on the print and viewers keep each line whole.

Coordinates here are pixels with y upwards, as in a PDF.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from heocr_read.document import Line, Page, Word
from heocr_read.layout.strip import ABOVE, BELOW

# The font size in letter heights. Poppler keeps more of a skewed line together as it grows, and
# mixes neighbouring lines once it passes their pitch, which is about this in closely set books.
_EM = 1.8
# Poppler starts a new block where the size changes by 5%, so lines this near their block's
# median size all take it.
_SAME_SIZE = 0.25
# In ems. Poppler ends a line where the baseline has strayed half an em from its first word's.
_MAX_DRIFT = 0.44
_MAX_NUDGE = 0.2  # How far a word may move to prevent that. It then still covers its letters.
_MIN_PITCH = 1.1  # PDFium starts a new line only after a step of one em.


class Slot(NamedTuple):
    """A word's place in its line's frame, in ems."""

    left: float
    right: float
    baseline: float
    word: Word


@dataclass(frozen=True)
class Frame:
    """A line's own coordinates, and its words in them from left to right."""

    line: Line
    origin: np.ndarray
    direction: (
        np.ndarray
    )  # The unit vector of the x axis, which is parallel to an edge of the page.
    em: float  # Pixels.
    slots: list[Slot]

    def runs_into(self, following: "Frame") -> bool:
        """Whether the next line is in another row, yet begins about level with this one's end."""
        left, right, start = self._place_of(following)
        # PDFium compares the last word's height, but on a turned page those of all the words.
        compared = self.slots if self.direction[1] else self.slots[-1:]
        is_near = any(abs(slot.baseline - start) < _MIN_PITCH for slot in compared)
        return is_near and left < self.slots[-1].right and right > self.slots[0].left

    def is_right_of(self, following: "Frame") -> bool:
        """Whether the next line is to the left in the same row, as a table's next cell is."""
        _, right, start = self._place_of(following)
        return right <= self.slots[0].left and abs(self.slots[-1].baseline - start) < _MIN_PITCH

    def _place_of(self, other: "Frame") -> tuple[float, float, float]:
        """The other line's left end, right end and first baseline, in this frame."""
        first, last = other.slots[0], other.slots[-1]
        ends = np.array([(first.left, first.baseline), (last.right, last.baseline)])
        on_page = other.origin + other.em * ends @ _axes(other.direction).T
        (left, start), (right, _) = (on_page - self.origin) @ _axes(self.direction) / self.em
        return left, right, start


def frames(page: Page) -> Iterator[Frame]:
    """The frame of each line that has words, in reading order."""
    for block in page.blocks:
        lines = [line for line in block.lines if line.words]
        heights = [_band_height(line) for line in lines]
        usual = median(heights or [0])
        for line, height in zip(lines, heights, strict=True):
            size = usual if abs(height - usual) < _SAME_SIZE * usual else height
            yield _frame(line, height, _EM * size / (ABOVE + BELOW), page.size[1])


def quarter_turns(page: Page) -> int:
    """How many quarter turns clockwise make the page upright, by most of its characters.

    Doubtful lines have no say, since a picture or a stain may be read either way up.
    """
    votes = Counter({0: 0})
    for line in page.lines:
        across, down = np.subtract(line.baseline[-1], line.baseline[0])
        turns = round(math.atan2(-down, across) / (math.pi / 2)) % 4
        votes[turns] += len(line.text) * (not line.doubtful)
    return votes.most_common(1)[0][0]


def _band_height(line: Line) -> float:
    length = cv2.arcLength(np.array(line.baseline, np.float32), closed=False)
    return max(cv2.contourArea(np.array(line.polygon, np.float32)) / max(length, 1), 1)


def _frame(line: Line, band_height: float, em: float, page_height: int) -> Frame:
    """Words are set level, each at its own height, because Poppler cuts slanted ones to pieces."""
    curve = np.array(line.baseline) * (1, -1) + (0, page_height)
    origin, chord = curve[0], curve[-1] - curve[0]
    along = chord / np.hypot(*chord) if chord.any() else np.array([1.0, 0])
    axes = _axes(along)
    boxes = np.array([word.box for word in line.words])
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 * (1, -1) + (0, page_height)
    distances = (centres - origin) @ along
    feet = np.column_stack([distances, np.interp(distances, *((curve - origin) @ axes).T)])

    # A word's box is upright round a slanted piece of the band, and so longer than the word.
    axis = abs(along).argmax()
    extents = boxes[:, 2 + axis] - boxes[:, axis] - band_height * abs(along[1 - axis])
    widths = np.maximum(extents / abs(along[axis]), 1) / em

    order = distances.argsort(kind="stable")
    level = np.eye(2)[axis] * np.sign(along[axis])
    middles = (centres[order] - origin) @ level / em
    baselines = (feet[order] @ axes.T @ _axes(level))[:, 1] / em
    nudged = _nudged(baselines)
    slots = [
        Slot(middle - widths[index] / 2, middle + widths[index] / 2, baseline, line.words[index])
        for index, middle, baseline in zip(order, middles.tolist(), nudged, strict=True)
    ]
    return Frame(line, origin, level, em, slots)


def _axes(direction: np.ndarray) -> np.ndarray:
    """The matrix whose columns are this direction and the one a quarter turn anticlockwise."""
    x, y = direction
    return np.array([[x, -y], [y, x]])


def _nudged(baselines: np.ndarray) -> list[float]:
    """The baselines, moved a little so that Poppler breaks the line as seldom as it can."""
    nudged: list[float] = []
    while len(rest := baselines[len(nudged) :]):
        pieces = (_within_drift(rest[:count]) for count in range(len(rest), 0, -1))
        nudged.extend(next(p for p in pieces if abs(p - rest[: len(p)]).max() <= _MAX_NUDGE))
    return nudged


def _within_drift(baselines: np.ndarray) -> np.ndarray:
    """The baselines within `_MAX_DRIFT` of the first, which moves half of the way to meet them."""
    excess = baselines - baselines.clip(baselines[0] - _MAX_DRIFT, baselines[0] + _MAX_DRIFT)
    first = baselines[0] + (excess.max() + excess.min()) / 2
    return np.append(first, baselines[1:].clip(first - _MAX_DRIFT, first + _MAX_DRIFT))
