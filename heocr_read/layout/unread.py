"""Ink that no line accounts for, found without the network so that its misses show."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from heocr_read.document import Box, Line
from heocr_read.layout.maps import levels
from heocr_read.layout.pyramid import Pyramid
from heocr_read.layout.strip import ABOVE, BELOW
from heocr_read.layout.tracing import Trace

_LETTER = 6  # The height in pixels to which letters are reduced.
_UNSURE = 0.55  # The certainty of an overlooked line: it stays only if it reads very clearly.
_FAINTEST = 0.35  # Of the page's contrast. Show-through is fainter.
_LINES_IF_NONE = 40  # A page with no lines is looked at as if it had room for this many.
# The least thickness of a cluster, and its least ink in square letters.
_UNREAD = 0.7, 0.8  # About three letters' worth.
_OVERLOOKED = 0.25, 0.15  # About a row of small asterisks.


def unread_areas(page: Pyramid, lines: Sequence[Line]) -> list[Box]:
    """Pictures, handwriting and lost print. Rules, dirt and the scan's borders are passed over."""
    polygons = [np.array(line.polygon, float) for line in lines]
    heights = [math.dist(polygon[0], polygon[-1]) / (ABOVE + BELOW) for polygon in polygons]
    size = float(np.median(heights)) if heights else math.sqrt(page.size) / _LINES_IF_NONE / 2
    return _ink_outside(page, polygons, size, *_UNREAD)


def overlooked(page: Pyramid, traces: Sequence[Trace]) -> list[Trace]:
    """Ink of a short line's shape that the network passed over, such as small asterisks."""
    if not traces:
        return []
    size = float(np.median([trace.size for trace in traces]))
    polygons = [trace.strip().outline(steps=len(trace.middle)) for trace in traces]
    return [
        Trace(np.array([(left, (top + bottom) / 2), (right, (top + bottom) / 2)]), size, _UNSURE)
        for left, top, right, bottom in _ink_outside(page, polygons, size, *_OVERLOOKED)
        if bottom - top < 1.8 * size and 1.5 * size < right - left < 12 * size
    ]


def _ink_outside(
    page: Pyramid, polygons: list[np.ndarray], size: float, thinnest: float, least: float
) -> list[Box]:
    """Clusters of ink at least `thinnest` letters thick, with `least` square letters of it."""
    scale = min(1, _LETTER / max(size, 1))
    small = page.scaled(scale)
    reach = np.ones((3 * _LETTER, 3 * _LETTER), np.uint8)
    darker = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, reach)
    ink = (darker > _FAINTEST * levels(small)[1]).view(np.uint8)
    for polygon in polygons:
        outline = [np.rint(polygon * scale).astype(np.int32)]
        cv2.polylines(cv2.fillPoly(ink, outline, (0,)), outline, True, (0,), 2)
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((_LETTER, 2 * _LETTER + 1), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    left, top, width, height, area = stats.T
    solid = area > thinnest * _LETTER * np.maximum(width, height)
    inside = (left > 0) & (top > 0) & (left + width < ink.shape[1]) & (top + height < len(ink))
    enough = np.bincount(labels[ink > 0], minlength=count) > least * _LETTER**2
    chosen = solid & enough & (inside | (np.minimum(width, height) > 8 * _LETTER))
    chosen[0] = False  # The paper.
    corners = np.stack([left, top, left + width, top + height], axis=1)[chosen] / scale
    return [(a, b, c, d) for a, b, c, d in corners.astype(int).tolist()]
