"""The order of a page's blocks, by recursive XY cuts, and the direction of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from heocr_read.layout.blocks import Rows
from heocr_read.layout.neighbours import skew_of

_OVERHANG = 0.07  # Of a block's width: by so much a leaning column may reach past its gutter.
_NARROW = 0.3  # Of its neighbour's width. Less is a margin's note or number, and no column.
_SHORT_ROW = 0.7  # Of the block's usual width. A shorter row is taken to end its paragraph.
_DECISIVE_LETTERS = 8  # By so many, about two words, one script must lead in a paragraph.
_PAGE_NUMBER = 3  # The width of three digits.
_ONE_ROW, _FEW_ROWS = 1.5, 3  # The heights under which a block has one row, and one or two.
_SAME_START = 2.5  # Blocks whose tops are this close, about a line, begin together.


@dataclass(frozen=True)
class _Box:
    """A block with the page's skew taken out."""

    number: int
    left: float
    right: float
    top: float
    bottom: float
    opening: float  # The middle of its first row, across the page.
    size: float
    direction: int


def reading_order(blocks: Sequence[Rows], directions: Sequence[int]) -> list[int]:
    """The blocks' numbers in the order in which they are read.

    `directions` has, for each block, how many more of its letters are Hebrew than Latin.
    """
    if not blocks:
        return []
    skew = skew_of([cell for rows in blocks for row in rows for cell in row])
    boxes = [_box(number, rows, skew, directions[number]) for number, rows in enumerate(blocks)]
    ordered, pending = [], [boxes]
    while pending:
        group = pending.pop()
        if len(group) == 1:
            ordered.append(group[0].number)
        else:
            pending += reversed(_cut(group))
    return ordered


def paragraph_directions(rows: Rows, directions: Sequence[int]) -> list[bool]:
    """Whether each row is in a right-to-left paragraph. A short row ends a paragraph."""
    widths = np.array([row[-1].right - row[0].left for row in rows])
    paragraph = np.append(0, np.cumsum(widths < _SHORT_ROW * np.median(widths))[:-1])
    totals = np.bincount(paragraph, directions)
    # A few letters say little, and then the block decides.
    return (
        np.where(abs(totals) > _DECISIVE_LETTERS, totals, totals + sum(directions))[paragraph] >= 0
    ).tolist()


def _box(number: int, rows: Rows, skew: float, direction: int) -> _Box:
    cells = [cell for row in rows for cell in row]
    ends = np.array([cell.middle[[0, -1]] for cell in cells])
    x, y = ends[..., 0] + skew * ends[..., 1], (ends[..., 1] - skew * ends[..., 0]).mean(axis=1)
    size, inset = float(np.median([cell.size for cell in cells])), _OVERHANG * np.ptp(x)
    top, bottom = y.min() - 0.4 * size, y.max() + 0.4 * size
    opening = x[: len(rows[0])].mean()
    return _Box(number, x.min() + inset, x.max() - inset, top, bottom, opening, size, direction)


def _cut(boxes: list[_Box]) -> list[list[_Box]]:
    """Parts the boxes into two or more groups, in order."""
    sign = 1 if sum(box.direction for box in boxes) >= 0 else -1
    from_the_top = _parted(boxes, [(box.top, box.bottom) for box in boxes])
    head, *rest = from_the_top
    if rest and _is_running_head(head, boxes):
        return [head, [box for band in rest for box in band]]
    if len(columns := _columns(boxes)) > 1:
        return columns[::-sign]
    bands: list[list[_Box]] = []
    for band in from_the_top:
        # Gaps that happen to line up in two columns must not part the columns.
        if bands and _continues(bands[-1], band):
            bands[-1] += band
        else:
            bands.append(band)
    if len(bands) > 1:
        return bands
    sides = _parted(boxes, [(box.left, box.right) for box in boxes])
    if len(sides) > 1:
        widest = max(sides, key=_width)
        if max(box.bottom - box.top - _FEW_ROWS * box.size for box in widest) < 0:
            return sides[::-sign]  # They are the parts of one row.
        return [widest, *(side for side in sides[::-sign] if side is not widest)]
    # Commentaries wrap round each other, so no straight cut parts them. The first to begin leads.
    highest = min(box.top + _SAME_START * box.size for box in boxes)
    rivals = [box for box in boxes if box.top <= highest]
    first = max(rivals, key=lambda box: sign * box.opening)
    first = min(
        (box for box in rivals if box is first or _is_above(box, first)), key=lambda box: box.top
    )
    return [[first], [box for box in boxes if box is not first]]


def _is_running_head(band: list[_Box], boxes: list[_Box]) -> bool:
    """Whether the band is one row with a page number, over a single page and not a spread."""
    is_upright = _width(boxes) < max(box.bottom for box in boxes) - min(box.top for box in boxes)
    is_row = all(box.bottom - box.top < _ONE_ROW * box.size for box in band)
    return (
        is_upright
        and is_row
        and any(box.right - box.left < _PAGE_NUMBER * box.size for box in band)
    )


def _is_above(one: _Box, other: _Box) -> bool:
    return one.bottom < other.top + other.size and one.left < other.right and other.left < one.right


def _continues(above: list[_Box], band: list[_Box]) -> bool:
    """Whether the band goes on with the columns above it, or begins those that it is part of."""
    return len(_columns(above + band)) > 1 and (
        len(_columns(above)) > 1
        or (len(above) == 1 and above[0].bottom - above[0].top > _FEW_ROWS * above[0].size)
    )


def _columns(boxes: list[_Box]) -> list[list[_Box]]:
    """Groups that stand side by side, from the left. A margin joins the nearer column."""
    groups = _parted(boxes, [(box.left, box.right) for box in boxes])
    while len(groups) > 1:
        gaps = [
            min(b.left for b in right) - max(b.right for b in left)
            for left, right in pairwise(groups)
        ]
        joins = [n for n, pair in enumerate(pairwise(groups)) if not _are_columns(*pair)]
        if not joins:
            break
        join = min(joins, key=gaps.__getitem__)
        groups[join : join + 2] = [groups[join] + groups[join + 1]]
    return groups


def _are_columns(left: list[_Box], right: list[_Box]) -> bool:
    tops, bottoms = zip(
        *((min(b.top for b in side), max(b.bottom for b in side)) for side in (left, right)),
        strict=True,
    )
    narrow, wide = sorted(map(_width, (left, right)))
    return max(tops) < min(bottoms) and narrow > _NARROW * wide


def _width(boxes: list[_Box]) -> float:
    return max(box.right for box in boxes) - min(box.left for box in boxes)


def _parted(boxes: list[_Box], spans: list[tuple[float, float]]) -> list[list[_Box]]:
    """The boxes in groups, parted wherever no span covers the axis."""
    groups: list[list[_Box]] = []
    reach = -np.inf
    for (start, end), box in sorted(zip(spans, boxes, strict=True), key=lambda pair: pair[0]):
        if start > reach:
            groups.append([])
        groups[-1].append(box)
        reach = max(reach, end)
    return groups
