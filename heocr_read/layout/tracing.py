"""From the network's band to a curve through each line."""

from dataclasses import dataclass

import cv2
import numpy as np

from heocr_read.layout.maps import BAND, LETTER, Channel, Maps
from heocr_read.layout.strip import ABOVE, BELOW, SIDE, Strip

_KNOT_SPACING = 3  # Letter heights: close enough for the curl at a spine.
_EDGE = -0.4  # Log-odds. A little under even, so that a doubtful space does not part a line.
_THINNEST, _SHORTEST = 0.45, 0.2  # Of the band's due thickness, and of a letter's height.


@dataclass(frozen=True, eq=False)
class Trace:
    """A line as the network found it, in the page's pixels."""

    middle: np.ndarray  # Rows of x and y, from the left.
    size: float  # The height of its letters.
    certainty: float  # From 0 to 1.

    @property
    def left(self) -> float:
        return self.middle[0, 0]

    @property
    def right(self) -> float:
        return self.middle[-1, 0]

    @property
    def width(self) -> float:
        return self.right - self.left

    def y_at(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, *self.middle.T)

    def joined(self, other: "Trace") -> "Trace":
        """One line from this and the part to its right."""
        shares = np.array([self.width, other.width]) / (self.width + other.width)
        middle = np.vstack([self.middle[:-1], other.middle[1:]])
        size, certainty = (shares @ [(t.size, t.certainty) for t in (self, other)]).tolist()
        return Trace(middle[middle[:, 0].argsort()], size, certainty)

    def strip(self) -> Strip:
        chord = self.middle[-1] - self.middle[0]
        along = chord / np.hypot(*chord) * self.size
        baseline = self.middle + 0.5 * np.array([-along[1], along[0]])
        baseline[0] -= SIDE * along
        baseline[-1] += SIDE * along
        return Strip(baseline, ABOVE * self.size, BELOW * self.size)


def trace_lines(maps: Maps) -> list[Trace]:
    """Each connected part of the band that is thick and long enough to be a line."""
    mask = (maps.band > _EDGE).view(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    if count == 1:
        return []
    y, x = np.divmod(np.flatnonzero(mask), mask.shape[1])
    part, weight = labels[y, x] - 1, 1 / (1 + np.exp(-maps.band[y, x]))
    left, _, width, _, area = stats[1:].T
    mass = np.bincount(part, weight)
    log_size = np.bincount(part, weight * maps.channels[Channel.SIZE][y // 2, x // 2]) / mass
    size = LETTER * np.exp(log_size)
    knot_counts = np.maximum(1, np.rint(width / (_KNOT_SPACING * size))).astype(int)
    firsts = knot_counts.cumsum() - knot_counts
    knot = firsts[part] + (x - left[part]) * knot_counts[part] // width[part]
    sums = [np.bincount(knot, weight * values) for values in (x + 0.5, y + 0.5, 1)]
    knots = np.stack(sums[:2], axis=1) / np.maximum(sums[2], 1e-9)[:, None]
    is_line = (area > _THINNEST * BAND * size * width) & (width > _SHORTEST * size)
    return [
        Trace(
            maps.to_page(_curve(knots[firsts[n] :][: knot_counts[n]], left[n], left[n] + width[n])),
            float(size[n] / maps.scale[1]),
            float(mass[n] / area[n]),
        )
        for n in np.flatnonzero(is_line)
    ]


def _curve(knots: np.ndarray, left: float, right: float) -> np.ndarray:
    """The knots smoothed, and carried on straight to both ends."""
    x, y = knots.T.copy()
    if len(x) == 1:
        return np.array([(left, y[0]), (right, y[0])])
    y[1:-1] = (y[:-2] + 2 * y[1:-1] + y[2:]) / 4
    first = y[0] + (left - x[0]) * (y[1] - y[0]) / (x[1] - x[0])
    last = y[-1] + (right - x[-1]) * (y[-1] - y[-2]) / (x[-1] - x[-2])
    return np.array([(left, first), *zip(x, y, strict=True), (right, last)])
