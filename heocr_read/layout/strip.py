"""A line's place on its page, and its image cut out straight."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from heocr_base.images import Pixels

# The band round a line, in letter heights from its baseline and its ends. It holds the accents.
ABOVE, BELOW, SIDE = 1.66, 0.72, 0.35
_MAX_WIDTH = 30_000  # Pixels: OpenCV and Tesseract count in 16 bits.


@dataclass(frozen=True, eq=False)
class Strip:
    """A band of even height along a baseline, which may be turned and curled."""

    baseline: np.ndarray  # Rows of x and y, from the left end of the upright line.
    above: float  # Pixels from the baseline to the band's top.
    below: float

    @cached_property
    def _distances(self) -> np.ndarray:
        return np.append(0, np.hypot(*np.diff(self.baseline, axis=0).T).cumsum())

    @property
    def length(self) -> float:
        return float(self._distances[-1])

    @cached_property
    def down(self) -> np.ndarray:
        """The unit vector from the letters' heads to their feet. Curl leaves it unchanged."""
        x, y = self.baseline[-1] - self.baseline[0]
        return np.array([-y, x]) / max(np.hypot(x, y), 1e-9)

    def points(self, shares: np.ndarray, depth: float = 0) -> np.ndarray:
        """The points `depth` pixels under the baseline, at these shares of its length."""
        along = shares * self.length
        curve = [np.interp(along, self._distances, values) for values in self.baseline.T]
        return np.stack(curve, axis=1) + depth * self.down

    def outline(self, start: float = 0, end: float = 1, steps: int = 2) -> np.ndarray:
        """The polygon round the band, between two shares of its length."""
        shares = np.linspace(start, end, steps)
        return np.vstack([self.points(shares, -self.above), self.points(shares[::-1], self.below)])

    def turned_back(self, turns: int, shape: tuple[int, ...]) -> "Strip":
        """The strip on a page of this shape, from its place after `np.rot90(page, turns)`."""
        (height, width), (x, y) = shape, self.baseline.T
        back = [(x, y), (width - y, x), (width - x, height - y), (y, height - x)][turns % 4]
        return Strip(np.stack(back, axis=1), self.above, self.below)

    def cut(self, page: Pixels, scale: float = 1, height: int | None = None) -> Pixels:
        """The band, upright and straight, `height` pixels high or else as large as on `page`.

        `page` is the page's image at this scale.
        """
        height = height or int(np.clip(round((self.above + self.below) * scale), 2, _MAX_WIDTH))
        width = int(np.clip(round(self.length * height / (self.above + self.below)), 2, _MAX_WIDTH))
        top = self.points((np.arange(width) + 0.5) / width, -self.above) * scale - 0.5
        depths = (np.arange(height) + 0.5) * (self.above + self.below) * scale / height
        corners = np.vstack([top, top + depths[-1] * self.down])
        # OpenCV refuses a source of 32,767 pixels a side, so it is given only what it needs.
        low = np.clip(corners.min(axis=0).astype(int) - 2, 0, np.subtract(page.shape[::-1], 1))
        high = np.clip(corners.max(axis=0).astype(int) + 4, low + 1, low + _MAX_WIDTH)
        x, y = (
            np.add.outer(depths * step, start, dtype=np.float32)
            for step, start in zip(self.down, (top - low).T, strict=True)
        )
        window = page[low[1] : high[1], low[0] : high[0]]
        return cv2.remap(window, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
