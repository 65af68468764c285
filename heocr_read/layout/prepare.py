"""A scan made even, upright and of a standard size, with its letters picked out."""

from dataclasses import dataclass

import cv2
import numpy as np

from heocr_base import images
from heocr_base.images import Pixels

Blots = tuple[np.ndarray, np.ndarray]  # Each pixel's blot, and each blot's box and area.

_USABLE_SIZES, _BEST_SIZE = (20, 36), 28  # A letter's height in pixels.
_MAX_WORKING_PIXELS = 60_000_000
_FAINT = 215
_MIN_CONTRAST = 0.15  # Below this a page is blank, or shows only its verso.


@dataclass(frozen=True)
class Sheet:
    grey: Pixels  # Black print on white.
    ink: Pixels  # The print alone: no pictures, rules, borders or dust.
    letters: np.ndarray  # Rows of centre x, centre y, width and height, with the skew taken out.
    size: float  # Of the usual letter.
    to_grey: np.ndarray  # From the letters' coordinates, as a 3 by 3 matrix.
    to_scan: np.ndarray
    quarter_turns: int


def prepared(scan: Pixels, quarter_turns: int = 0) -> Sheet:
    """Sideways print is turned level. Only reading can tell whether it is then upside down."""
    upright = np.ascontiguousarray(np.rot90(~scan if _is_negative(scan) else scan, quarter_turns))
    size = _letter_size(upright)
    factor = 1.0 if _USABLE_SIZES[0] <= size <= _USABLE_SIZES[1] else _BEST_SIZE / size
    factor = min(factor, (_MAX_WORKING_PIXELS / scan.size) ** 0.5)
    size *= factor
    grey, threshold = _flattened(images.scaled(upright, factor), size)
    if not quarter_turns and _runs_downward(grey < threshold, size):
        return prepared(scan, 1)
    ink, letters = _print_on(_whole_letters(grey, threshold, size), size)
    angle = _skew(letters, size)
    cos, sin = np.cos(angle), np.sin(angle)
    to_grey = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    letters[:, :2] = letters[:, :2] @ to_grey[:2, :2]
    height, width = scan.shape
    unturn = [
        [[1, 0, 0], [0, 1, 0]],
        [[0, -1, width], [1, 0, 0]],
        [[-1, 0, width], [0, -1, height]],
        [[0, 1, 0], [-1, 0, height]],
    ][quarter_turns % 4]
    to_scan = np.vstack([unturn, [0, 0, 1]]) @ np.diag([1 / factor, 1 / factor, 1]) @ to_grey
    return Sheet(grey, ink, letters, size, to_grey, to_scan, quarter_turns)


def _is_negative(scan: Pixels) -> bool:
    """As microfilm often is: what stands out from its surroundings is lighter than they are."""
    small = images.scaled(scan, min(1, 800 / max(scan.shape)))
    around = cv2.medianBlur(small, 31)
    lighter, darker = (cv2.norm(cv2.subtract(*pair)) for pair in ((small, around), (around, small)))
    return lighter > 1.5 * darker


def _letter_size(scan: Pixels) -> float:
    step = max(1, round(max(scan.shape) / 2400))
    small = images.scaled(scan, 1 / step)
    window = max(small.shape) // 60 * 2 + 15
    ink = cv2.adaptiveThreshold(
        small, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, window, 22
    )
    _, _, width, height, area = cv2.connectedComponentsWithStats(ink)[2][1:].T
    likely = (height >= 5) & (height < max(small.shape) / 12) & (width < 5 * height)
    likely &= (area > 0.2 * width * height) & (height < 6 * width)
    if not likely.any():
        return _BEST_SIZE
    # The height that most ink has, among heights that are common: neither dust nor a picture.
    counts = np.convolve(np.bincount(height[likely]), [1, 2, 1])[1:-1]
    weights = counts * np.arange(len(counts)) ** 2.0 * np.minimum(counts / 60, 1)
    return float(step * weights.argmax())


def _flattened(scan: Pixels, size: float) -> tuple[Pixels, float]:
    """Divided by its own background, which takes shadows, stains and dark borders with it."""
    coarse = images.scaled(scan, 5 / size)
    background = cv2.blur(cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((13, 13))), (3, 3))
    # Deep shadow is lifted but not stretched, or its grain would turn to ink.
    lift = cv2.subtract(np.full_like(background, 0.75 * np.percentile(background, 75)), background)
    lift, background = (cv2.resize(layer, scan.shape[::-1]) for layer in (lift, background + lift))
    even = cv2.divide(cv2.add(scan, lift), background, scale=235)
    sample = np.ascontiguousarray(even[::2, ::2])
    threshold, _ = cv2.threshold(np.minimum(sample, 235), 0, 255, cv2.THRESH_OTSU)
    paper, dark = float(np.median(sample[::2, ::2])), sample[sample <= threshold]
    black = float(np.percentile(dark, 15)) if dark.size else paper
    if paper - black <= _MIN_CONTRAST * paper:
        return np.full_like(scan, 255), 0
    white = paper - 0.08 * (paper - black)
    levels = np.clip((np.arange(256) - black) * 255 / (white - black), 0, 255).astype(np.uint8)
    return cv2.LUT(even, levels), float(np.clip(levels[int(threshold)], 110, 165))


def _whole_letters(grey: Pixels, threshold: float, size: float) -> Blots:
    """Worn type loses its hairlines. Fainter ink, then small gaps, may join it up again."""
    dark = grey < threshold
    best, most = None, 0.0
    for level, gap in ((threshold, 0), (_FAINT, 0), (_FAINT, 0.25), (_FAINT, 0.45)):
        ink: Pixels = (grey < level).view(np.uint8)
        ink = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((int(gap * size) | 1, 1)))
        count, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
        firm = np.bincount(labels[dark], minlength=count)
        stats[firm == 0, 4] = 0  # Faint ink on its own is the verso's.
        height = stats[:, 3] / size
        whole = firm[(height > 0.8) & (height < 1.7)].sum() / max(1, firm[height < 3].sum())
        if best is None or whole > most + 0.1:
            best, most = (labels, stats), whole
        if most > 0.7:
            break
    assert best
    return best


def _runs_downward(dark: Pixels, size: float) -> bool:
    """Letters stand closer along a line than from one line to the next."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(dark[::2, ::2].astype(np.uint8))
    extent = 2 * stats[:, 2:4].max(axis=1)
    letters = ((extent > 0.6 * size) & (extent < 4 * size)).astype(np.uint8)[labels]
    reach = round(0.2 * size) + 1
    along, down = (
        cv2.connectedComponents(cv2.dilate(letters, np.ones(shape, np.uint8)))[0]
        for shape in ((1, reach), (reach, 1))
    )
    return along > 1.15 * down + 3


def _print_on(blots: Blots, size: float) -> tuple[Pixels, np.ndarray]:
    """The ink that may be print, and the letters in it."""
    labels, stats = blots
    left, top, width, height, area = stats.T
    x, y = left + width / 2, top + height / 2
    upright_rule = (height > 2.2 * size) & (width < height / 4)
    level_rule = (width > 4 * size) & (height < 0.55 * size)
    display = _display_type(stats, size)
    keep = (display | (height < 6 * size) & ~upright_rule) & ~level_rule & (area > 0.008 * size**2)
    keep &= (left > 0) & (left + width < labels.shape[1]) | (height < 2 * size)
    keep[0] = False
    is_picture = (np.minimum(width, height) > 6 * size) & (area > 0.2 * width * height) & ~display
    for picture in np.flatnonzero(is_picture[1:]) + 1:
        beside = abs(x - x[picture]) > width[picture] / 2
        keep &= beside | (abs(y - y[picture]) > height[picture] / 2)
    # A pen's stroke is no letter, though it may have caught some.
    stroke = (height > 2.2 * size) & (area < 0.12 * width * height)
    stroke |= (width > 4 * size) & (area < 0.25 * size * width)
    is_letter = keep & ~stroke & (height > 0.55 * size) & (area > 0.06 * size**2)
    return keep.astype(np.uint8)[labels], np.stack([x, y, width, height], axis=1)[is_letter]


def _display_type(stats: np.ndarray, size: float) -> np.ndarray:
    """Large blots that stand in a row with their like: a title's letters, not pictures or rules."""
    tall = np.flatnonzero((stats[:, 3] > 2.2 * size) & (stats[:, 3] < 20 * size))[:2000]
    left, top, width, height, area = stats[tall].T
    solid = (width > height / 4) & (width < 2 * height) & (area > 0.2 * width * height)
    alike = abs(np.log(height / height[:, None])) < 0.55
    level = abs(top - top[:, None]) < 0.5 * height
    near = abs(left - left[:, None]) < 3.5 * height
    display = np.zeros(len(stats), bool)
    display[tall] = (solid & alike & level & near).sum(axis=1) >= 2
    return display


def _skew(letters: np.ndarray, size: float) -> float:
    """The angle at which the letters' centres fall into the sharpest rows."""
    if len(letters) < 12:
        return 0.0
    x, y = letters[:, 0], letters[:, 1]
    strips = (x // (20 * size)).astype(int)  # Facing pages need not share their baselines.

    def sharpness(angle: float) -> float:
        rows = (y * np.cos(angle) - x * np.sin(angle)) / (0.25 * size)
        rows = (rows - rows.min()).astype(int)
        counts = np.bincount(strips * (rows.max() + 3) + rows)
        return float(np.square(np.convolve(counts, [1, 2, 1])).sum())

    return float(max(sorted(np.radians(np.arange(-12, 12.1, 0.25)), key=abs), key=sharpness))
