"""Data augmentation: a line as another scan of it might look.

The probabilities and ranges are judgements of what leaves a label true; none is fitted to data.
"""

from random import Random

import cv2
import numpy as np

from heocr_base import images
from heocr_base.images import Pixels
from heocr_tess.typesetting.wear import noise


def shrunk(line: Pixels, height: int) -> Pixels:
    """Scale a large line down, dropping detail that a network of this height cannot see."""
    return images.scaled(line, 1.5 * height / len(line)) if len(line) > 2 * height else line


def augmented(line: Pixels, aspect: float, rng: Random) -> Pixels:
    """Return a mildly distorted copy of a line, stretched towards the batch's `aspect` ratio."""
    if rng.random() < 0.15:
        return line
    height = len(line)
    line = _recropped(line, _paper(line), aspect, rng)
    if rng.random() < 0.25:
        _add_sliver(line, rng)
    if rng.random() < 0.4:
        changed = rng.choice((cv2.erode, cv2.dilate))(line, np.ones((2, 2), np.uint8))
        share = rng.uniform(0.2, 1) * min(1, height / 60)
        line = cv2.addWeighted(changed, share, line, 1 - share, 0)
    if rng.random() < 0.3:
        line = cv2.GaussianBlur(line, (5, 5), rng.uniform(0.005, 0.02) * height + 0.1)
    if rng.random() < 0.3:
        grain = noise(line.shape, rng.choice((0, 1, 2)), rng)
        line = cv2.addWeighted(line, 1, grain, rng.uniform(1, 9), 0, dtype=cv2.CV_8U)
    return line


def degraded(line: Pixels, rng: Random) -> Pixels:
    """Return a copy of a line that is harder to read: faint in patches, blotted or warped.

    A model learns little from a label that it wrote itself, unless it must find the same text in
    a worse image. This is the noise of Xie et al.'s "noisy student".
    """
    paper, ink = _paper(line), int(line.min())
    pixels: np.ndarray = line.astype(np.float32)
    kind = rng.choices(("faint", "blotted", "warped", "as it is"), (4, 3, 3, 1))[0]
    if kind == "faint":
        faded = np.clip(2 * (noise(line.shape, 2, rng) - rng.uniform(0.7, 1.6)), 0, 1)
        pixels += faded * (paper - pixels)
    elif kind == "blotted":
        light = (cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.6, 1.3)) - ink) / (paper - ink + 1)
        light += noise(line.shape, 1, rng) * rng.uniform(0.02, 0.09)
        pixels = ink + (paper - ink) * np.clip(4 * (light - rng.uniform(0.42, 0.68)) + 0.5, 0, 1)
    elif kind == "warped":
        reach = rng.uniform(0.4, 0.9)
        y, x = (
            axis + reach * noise(line.shape, 4, rng) for axis in np.indices(line.shape, np.float32)
        )
        pixels = cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return pixels.clip(0, 255).astype(np.uint8)


def _paper(line: Pixels) -> int:
    greys = np.sort(line[::3, ::5].ravel(), kind="stable")
    return int(greys[4 * len(greys) // 5])  # Most of a line is paper.


def _recropped(line: Pixels, paper: int, aspect: float, rng: Random) -> Pixels:
    """Give a line other margins, and skew, slant and stretch it a little."""
    height, width = line.shape
    top, bottom = (height * rng.triangular(-0.05, 0.14, 0) for _ in "tb")
    side = height * rng.uniform(0, 0.12)
    skew = rng.gauss(0, 0.04) * height
    new_height, slant = round(height + top + bottom + abs(skew)), rng.gauss(0, 0.02)
    stretch = min(max(rng.uniform(0.92, 1) * aspect * new_height / width, 0.92), 1.12)
    matrix = [
        [stretch, slant, side - slant * height / 2],
        [skew / width, 1, top + (abs(skew) - skew) / 2],
    ]
    size = round(width * stretch + 2 * side), new_height
    return cv2.warpAffine(line, np.array(matrix), size, borderValue=(paper,))


def _add_sliver(line: Pixels, rng: Random) -> None:
    """Draw the edge of a neighbouring line above or below, with ink copied from this one."""
    height = len(line)
    depth = max(1, round(height * rng.uniform(0.04, 0.13)))
    above = rng.random() < 0.5
    source = round(height * 0.72) if above else max(0, round(height * 0.3) - depth)
    sliver = np.roll(line[source : source + depth], rng.randrange(line.shape[1]), axis=1)
    edge = line[: len(sliver)] if above else line[height - len(sliver) :]
    np.minimum(edge, sliver, out=edge)
