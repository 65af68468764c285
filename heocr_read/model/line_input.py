"""A line image as Tesseract hands it to the network."""

from collections.abc import Sequence

import cv2
import numpy as np

from heocr_base.images import Pixels

_WIDTH_STEP = 24  # PyTorch compiles an LSTM for each new width, so few widths are used.


def scaled_width(size: tuple[int, ...], height: int) -> int:
    """The width of an image of this shape at `height`, rounded as in Tesseract."""
    return max(1, int(np.float32(height / size[0]) * size[1] + 0.5))


def network_input(line: Pixels, height: int) -> np.ndarray:
    """The line scaled to the network's height, with ink at -1 and paper at 1.

    As in Tesseract, black and white are quartiles of the middle row's local minima and maxima.
    """
    line = _scale(line, height)
    row = line[height // 2].astype(np.int16)
    fall, rise = np.sign(row[1:-1] - row[:-2]), np.sign(row[2:] - row[1:-1])
    black = _quantile(row[1:-1][fall < rise], 0.25, default=0)
    white = _quantile(row[1:-1][fall > rise], 0.75, default=255)
    contrast = (white - black) / 2 if white > black else 1.0
    return (line.astype(np.float32) - np.float32(black)) / np.float32(contrast) - 1


def _quantile(values: np.ndarray, share: float, default: int) -> float:
    """A quantile as Tesseract computes it, which takes each grey level for an even interval."""
    counts = np.bincount(values if len(values) else [default])
    totals = counts.cumsum()
    target = max(1.0, share * totals[-1])
    level = int(totals.searchsorted(target))
    return float(level + 1 - (totals[level] - target) / counts[level])


def _scale(line: Pixels, height: int) -> Pixels:
    """Scales as Leptonica's pixScale does. The limits and the sharpening are that function's."""
    factor = height / line.shape[0]
    if factor == 1:
        return line
    size = scaled_width(line.shape, height), height
    # It works from pixel corners, in sixteenths of a pixel rounded down.
    x, y = (
        np.floor(np.float32(16 * old / new) * np.arange(new + 1, dtype=np.float32)) / 16
        for old, new in zip(line.shape[::-1], size, strict=True)
    )
    if factor < 0.7:
        line = _area_mapped(line, x, y)
        return _sharpen(line, 1, 0.2) if factor > 0.2 else line
    columns, rows = np.meshgrid(x[:-1], y[:-1])
    line = cv2.remap(line, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return _sharpen(line, 2, 0.4) if factor < 1.4 else line


def _area_mapped(line: Pixels, x: np.ndarray, y: np.ndarray) -> Pixels:
    """Means between the edges x and y, rounded down. The last row and column are single pixels."""
    if len(line) % (len(y) - 1) == 0 and len(line) // (len(y) - 1) in (2, 4, 8):
        return cv2.resize(line, (len(x) - 1, len(y) - 1), interpolation=cv2.INTER_AREA)
    columns, rows = np.meshgrid(x, y)
    totals = cv2.integral(line, sdepth=cv2.CV_64F)
    totals = cv2.remap(totals, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    sums = np.diff(np.diff(totals, axis=0), axis=1)
    means = ((sums + 0.5) / np.outer(np.diff(y), np.diff(x))).clip(0, 255).astype(np.uint8)
    lefts, tops = x[:-1].astype(int), y[:-1].astype(int)
    means[-1], means[:, -1] = line[tops[-1], lefts], line[tops, lefts[-1]]
    return means


def _sharpen(line: Pixels, reach: int, amount: float) -> Pixels:
    """Applies an unsharp mask, in place."""
    blurred = cv2.blur(line, (2 * reach + 1, 2 * reach + 1))
    inner = np.s_[reach:-reach, reach:-reach]
    line[inner] = cv2.addWeighted(line, 1 + amount, blurred, -amount, 0)[inner]
    return line


def batch(
    lines: Sequence[np.ndarray], margin: tuple[int, int], random: np.random.Generator | None = None
) -> np.ndarray:
    """Stacks lines as [line, y, x], padded to one width, with a margin (x, y) round each.

    With `random` the margin holds uniform noise, as in Tesseract, and otherwise zeros.
    """
    x, y = margin
    height, widest = lines[0].shape[0], max(line.shape[1] for line in lines)
    widest += -widest % _WIDTH_STEP
    images = np.zeros((len(lines), height + 2 * y, widest + 2 * x), np.float32)
    for image, line in zip(images, lines, strict=True):
        end = x + line.shape[1]
        image[y : y + height, x:end] = line
        if random:
            for edge in (image[:y], image[y + height :], image[:, :x], image[:, end : end + x]):
                edge[:] = random.uniform(-1, 1, edge.shape)
    return images
