"""Ink that no line accounts for, found without the network so that its misses show."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from heocr_read.document import Box, Line
from heocr_read.layout.maps import levels
from heocr_read.layout.pyramid import Pyramid
from heocr_read.layout.strip import ABOVE, BELOW

_LETTER = 5  # The height in pixels to which letters are reduced.
_LEAST_INK = 0.8 * _LETTER**2  # About three letters' worth. Less is taken for dirt.
_FAINTEST = 0.4  # Of the page's contrast. Show-through is fainter.
_LINES_IF_NONE = 40  # A page with no lines is looked at as if it had room for this many.


def unread_areas(page: Pyramid, lines: Sequence[Line]) -> list[Box]:
    """Pictures, handwriting and lost print. Rules, dirt and the scan's borders are passed over."""
    polygons = [np.array(line.polygon, float) for line in lines]
    heights = [math.dist(polygon[0], polygon[-1]) / (ABOVE + BELOW) for polygon in polygons]
    size = float(np.median(heights)) if heights else math.sqrt(page.size) / _LINES_IF_NONE / 2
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
    solid = area > 0.7 * _LETTER * np.maximum(width, height)
    inside = (left > 0) & (top > 0) & (left + width < ink.shape[1]) & (top + height < len(ink))
    enough = np.bincount(labels[ink > 0], minlength=count) > _LEAST_INK
    chosen = solid & enough & (inside | (np.minimum(width, height) > 8 * _LETTER))
    corners = np.stack([left, top, left + width, top + height], axis=1)[chosen] / scale
    return [(a, b, c, d) for a, b, c, d in corners.astype(int).tolist()]
