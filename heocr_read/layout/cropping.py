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
    counts = np.bincount(crop[::2, ::2].ravel()).cumsum()
    darkest, paper, lightest = counts.searchsorted(counts[-1] * np.array([0.005, 0.5, 0.995]))
    crop = ~crop if lightest - paper > 2 * (paper - darkest) else crop
    peaks = cv2.dilate(crop[::3].max(axis=0, keepdims=True), np.ones((1, 9), np.uint8))
    light = cv2.blur(peaks, (CROP_HEIGHT // 2, 1))
    return cv2.divide(
        crop, np.repeat(np.maximum(light, 1), CROP_HEIGHT, axis=0), scale=int(light.max())
    )
