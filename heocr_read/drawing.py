"""A page with its lines and their order drawn on it, for a person to check."""

import cv2
import numpy as np

from heocr_base import images
from heocr_read.document import Page, corners

_LONGEST_SIDE = 2000
# Blue, green and red. Blocks take turns, in colours that the colour-blind can tell from the others.
_BLOCKS, _DOUBTFUL, _UNREAD = ((178, 114, 0), (115, 158, 0)), (0, 159, 230), (60, 20, 220)


def drawn(page: Page) -> bytes:
    """A JPEG: lines numbered in reading order, doubtful ones orange, and unread areas red."""
    scan = page.image.grey()
    picture = cv2.cvtColor(images.scaled(scan, _LONGEST_SIDE / max(scan.shape)), cv2.COLOR_GRAY2BGR)
    page, tint = page.resized((picture.shape[1], len(picture))), picture.copy()
    colours = [_DOUBTFUL if line.doubtful else _BLOCKS[line.block % 2] for line in page.lines]
    for line, colour in zip(page.lines, colours, strict=True):
        cv2.fillPoly(tint, [np.array(line.polygon, np.int32)], colour)
    picture = cv2.addWeighted(picture, 0.82, tint, 0.18, 0)
    for number, (line, colour) in enumerate(zip(page.lines, colours, strict=True), 1):
        cv2.polylines(picture, [np.array(line.baseline, np.int32)], False, colour, 1, cv2.LINE_AA)
        x, y = line.baseline[-1 if line.right_to_left else 0]
        (width, height), _ = cv2.getTextSize(str(number), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
        x -= width * line.right_to_left
        cv2.rectangle(picture, (x - 1, y - height - 1), (x + width, y + 2), colour, -1)
        cv2.putText(picture, str(number), (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255))
    for box in page.unread:
        cv2.polylines(picture, [np.array(corners(box), np.int32)], True, _UNREAD, 3)
    return images.jpeg(picture, 85)
