"""The line finder's network: a page in, and maps of where its lines run out."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_base.tesseract import BUNDLED
from heocr_read import runtime
from heocr_read.layout.pyramid import Pyramid

MODEL = BUNDLED / "line_finder.onnx"
LETTER = 8.0  # The height of a letter, in pixels, at which the network works best.
BAND = 0.48  # The thickness of the band through a line, in letter heights.
STRIDE = 32  # The sides of its input are multiples of this.
_MARGIN = 12  # Pixels of paper put round the page, so that print at its edge looks like any other.
_FAINTEST = 30  # Grey levels. Less contrast than this is not stretched to full black.


class Channel(IntEnum):
    """The maps at half the input's resolution. The band alone has the full resolution."""

    SIZE = 0  # The logarithm of the letters' height over LETTER.
    COLUMN = 1  # Between two successive lines of one column.
    ROW = 2  # Along a line, and on to the next cell of its row.
    SIDEWAYS = 3  # Along a line that runs up or down the page.


@dataclass(frozen=True)
class Maps:
    """What the network saw. All but the size are log-odds."""

    band: np.ndarray
    channels: np.ndarray
    scale: np.ndarray  # The maps' pixels for each of the page's, across and down.

    def to_page(self, points: np.ndarray) -> np.ndarray:
        return (points - _MARGIN) / self.scale

    def band_at(self, points: np.ndarray) -> np.ndarray:
        """The band's values at these points of the page."""
        last = np.subtract(self.band.shape[::-1], 1)
        pixels = np.clip(points * self.scale + _MARGIN, 0, last).astype(int)
        return self.band[pixels[..., 1], pixels[..., 0]]

    def at(self, channel: Channel, points: np.ndarray) -> np.ndarray:
        """The channel's values at these points of the page."""
        last = np.subtract(self.channels.shape[:0:-1], 1)
        cells = np.clip((points * self.scale + _MARGIN) // 2, 0, last).astype(int)
        return self.channels[channel][cells[..., 1], cells[..., 0]]


def levels(page: Pixels) -> tuple[float, float]:
    """The grey of the page's paper, and how far from it the ink lies."""
    counts = cv2.calcHist([page], [0], None, [256], [0, 256]).ravel().cumsum()
    darkest, paper, lightest = counts.searchsorted(counts[-1] * np.array([0.001, 0.6, 0.999]))
    return float(paper), float(max(paper - darkest, lightest - paper, _FAINTEST))


def network_input(page: Pixels, paper: float, contrast: float) -> np.ndarray:
    """Paper at 0 and ink at about 2."""
    return (np.float32(paper) - page) * np.float32(2 / contrast)


def predict(page: Pyramid, scale: float) -> Maps:
    """Runs the network on the page at this scale."""
    small = page.scaled(scale)
    padding = [(_MARGIN, _MARGIN + -(side + 2 * _MARGIN) % STRIDE) for side in small.shape]
    pixels = np.pad(network_input(small, *levels(small)), padding)
    band, channels = _session().run(None, {"page": pixels[None, None]})
    return Maps(band[0, 0], channels[0], np.divide(small.shape, page.shape)[::-1])


@cache
def _session() -> runtime.Session:
    return runtime.session(MODEL.read_bytes())
