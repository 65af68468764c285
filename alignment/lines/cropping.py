"""The image of a line that someone drew on a page: upright, straight and without its neighbours."""

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_read.layout.strip import Strip

_POINTS_PER_EDGE = 8  # A straight edge can be furthest from a curled baseline between its corners.
_ELONGATED = 2.5  # Length over height from which a polygon shows the way that its line runs.
_LOPSIDED = 4 / 3  # Letters stand about twice as far above a baseline as they hang below it.
_PAPER = 75  # The percentile of a line's grey levels that is taken for paper.


def cut_out(scan: Pixels, polygon: np.ndarray, baseline: np.ndarray) -> Pixels | None:
    """The polygon's content, straightened along the baseline. None if it is off the page."""
    left, top = np.maximum(np.floor(polygon.min(axis=0)), 0).astype(int)
    right, bottom = np.maximum(np.ceil(polygon.max(axis=0)) + 1, 0).astype(int)
    window = scan[top:bottom, left:right]
    if min(window.shape) < 3:
        return None
    polygon, baseline = polygon - (left, top), baseline - (left, top)
    inside = cv2.fillPoly(np.zeros_like(window), [np.rint(polygon).astype(np.int32)], (1,))
    if not inside.any():
        return None
    paper = int(np.percentile(window[inside > 0], _PAPER))
    # A strip repeats the edge pixels where it leaves the window, so those are paper too.
    masked = np.pad(np.where(inside, window, np.uint8(paper)), 1, constant_values=paper)
    return _upright_strip(polygon + 1, baseline + 1).cut(masked)


def baseline_through(polygon: np.ndarray, rotation: float, characters: int) -> np.ndarray | None:
    """A baseline for a line that has none, in a region turned by `rotation` degrees anticlockwise.

    None for a line that lies across its region, which could be read from either end.
    """
    stated = np.array([np.cos(np.radians(rotation)), -np.sin(np.radians(rotation))])
    corners = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32)))
    sides = sorted(np.diff(corners[:3], axis=0), key=lambda side: np.hypot(*side))
    short, long = (float(np.hypot(*side)) for side in sides)
    along = stated
    if long > _ELONGATED * short:
        agreement = sides[1] @ stated / long
        if abs(agreement) > np.sqrt(0.5):
            along = sides[1] / long * np.sign(agreement)
        elif characters > 2:
            return None
    down = np.array([-along[1], along[0]])
    foot = polygon[np.argmax(polygon @ down)]
    return np.array([foot, foot + along])


def _upright_strip(polygon: np.ndarray, baseline: np.ndarray) -> Strip:
    """A baseline should start at the upright line's left end, but some follow the reading.

    The side that the letters are on tells which. One that runs to the right is trusted even with
    the letters under it, since Hebrew is often annotated along the letters' tops.
    """
    strip, (x, y) = _strip(polygon, baseline), baseline[-1] - baseline[0]
    if x > abs(y):
        return strip
    runs_left = -x > abs(y)
    is_reversed = strip.below > strip.above * (1 / _LOPSIDED if runs_left else _LOPSIDED)
    return _strip(polygon, baseline[::-1]) if is_reversed else strip


def _strip(polygon: np.ndarray, baseline: np.ndarray) -> Strip:
    """The band along the baseline that just holds the polygon."""
    down = Strip(baseline, 0, 0).down
    axes = np.array([[down[1], -down[0]], down])
    edge = np.linspace(polygon, np.roll(polygon, -1, axis=0), _POINTS_PER_EDGE).reshape(-1, 2)
    (along, depth), knots = axes @ edge.T, baseline @ axes.T
    knots = knots[np.argsort(knots[:, 0])].T
    depth -= np.interp(along, *knots)
    stops = np.unique(np.clip([along.min(), *knots[0], along.max()], along.min(), along.max()))
    curve = np.stack([stops, np.interp(stops, *knots)], axis=1) @ axes
    return Strip(curve, -depth.min(), depth.max())
