"""A traced line's image, as the recogniser is given it."""

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_read.layout.pyramid import Pyramid
from heocr_read.layout.tracing import Trace

CROP_HEIGHT = 48  # The bundled model's own, so its lines are resampled only once.


def crop_line(page: Pyramid, trace: Trace) -> Pixels:
    """The line straightened, black on white, and evenly lit along its length."""
    strip = trace.strip()
    crop = strip.cut(*page.level(CROP_HEIGHT / (strip.above + strip.below)), CROP_HEIGHT)
    darkest, paper, lightest = _quantiles(crop, 0.005, 0.5, 0.995)
    crop = ~crop if lightest - paper > 2 * (paper - darkest) else crop
    peaks = cv2.dilate(crop[::3].max(axis=0, keepdims=True), np.ones((1, 9), np.uint8))
    light = np.maximum(cv2.blur(peaks, (CROP_HEIGHT // 2, 1)), 1)
    crop = cv2.divide(crop, cv2.repeat(light, CROP_HEIGHT, 1), scale=240)
    # The network takes its black from the dips along the middle row, as in Tesseract. If most of
    # those are the paper's grain it goes blind, so the paper is made pure white.
    ink, paper, grain = _quantiles(crop, 0.005, 0.65, 0.95)
    contrast = max(paper - ink, 8)
    white = paper - np.clip(2 * (grain - paper), 0.05 * contrast, 0.2 * contrast)
    levels = np.interp(np.arange(256), (paper - contrast, white), (0, 255))
    return cv2.LUT(crop, levels.round().astype(np.uint8))


def _quantiles(crop: Pixels, *shares: float) -> list[int]:
    counts = np.bincount(crop[::2, ::2].ravel()).cumsum()
    return counts.searchsorted(counts[-1] * np.array(shares)).tolist()
