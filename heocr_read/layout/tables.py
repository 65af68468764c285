"""Whether two columns are read across, by shapes too large for the network to take in."""

from typing import NamedTuple

import numpy as np

from heocr_read.layout.neighbours import Lines

# In letter heights.
NARROWEST_GAP = 2.6  # Between a table's cells.
_WIDEST_CELL, _WIDEST_HEMISTICH = 8, 16  # About two words, and about five.
_LONGEST_RIVER = 4  # Lines over which spaces may line up by chance.
_IN_STEP = 0.45  # The most by which two cells of one row differ in height.
_MOSTLY = 0.7  # The share of a column's lines that must be in step with the other's.
# Logarithms of the ratio of two sizes: about 16% apart, and about 40%.
_SAME_TYPE, _LIKE_TYPE = 0.15, 0.35
# Log-odds. The network's are cut off at 4, so the first two overrule it and the last only leans.
_CERTAIN, _LIKELY, _LEANING = 8, 5, 1.5


class _Column(NamedTuple):
    length: int  # In lines.
    width: float  # Of its average line, in letter heights.
    justified: bool
    left: float
    right: float
    top: float
    bottom: float


def table_odds(lines: Lines, column: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Log-odds to add to the network's, for each pair of neighbours. `column` is each line's."""
    shapes = {number: _shape(lines, column == number) for number in column[np.append(left, right)]}
    odds = np.zeros(len(left))
    for one, other in set(zip(column[left], column[right], strict=True)):
        pairs = (column[left] == one) & (column[right] == other)
        odds[pairs] = _odds(lines, shapes[one], shapes[other], left[pairs], right[pairs])
    return odds


def _shape(lines: Lines, own: np.ndarray) -> _Column:
    widths = np.sort(lines.right[own] - lines.left[own]) / np.median(lines.size[own])
    full = abs(widths - widths[len(widths) * 2 // 3]) < 0.7 + 0.03 * widths
    justified = len(widths) > 1 and full.mean() > 0.55 and widths.mean() > _WIDEST_CELL
    edges = (
        lines.left[own].min(),
        lines.right[own].max(),
        lines.level[own].min(),
        lines.level[own].max(),
    )
    return _Column(len(widths), widths.mean(), justified, *edges)


def _odds(lines: Lines, one: _Column, other: _Column, left: np.ndarray, right: np.ndarray) -> float:
    """The log-odds that these two columns are read across. `left` and `right` pair their lines."""
    size = np.maximum(lines.size[left], lines.size[right]).mean()
    gap = np.median(lines.left[right] - lines.right[left]) / size
    unlike = abs(np.log(lines.size[left] / lines.size[right]).mean())
    short, long = sorted((one, other))
    narrow, wide = sorted((one.width, other.width))
    in_step = (abs(lines.step(left, right)) < _IN_STEP).sum() > _MOSTLY * short.length
    is_inset = long.left - 2 * size < short.left and short.right < long.right + 2 * size
    if gap < NARROWEST_GAP and is_inset and long.length > 1:
        is_river = short.length <= _LONGEST_RIVER and in_step and unlike < _SAME_TYPE
        is_enclosed = long.top < short.top - size and short.bottom + size < long.bottom
        if short.length == 1 or (is_river and is_enclosed):  # As an opening word or a catchword is.
            return _CERTAIN
    if long.length == 1:
        return 0
    if in_step and unlike < _LIKE_TYPE and not (one.justified or other.justified):
        # A lone word beside a far column is more often a heading on the facing page than a cell.
        if narrow < _WIDEST_CELL and (short.length > 2 or wide < _WIDEST_CELL or gap < 6):
            return _LIKELY
        if wide < _WIDEST_HEMISTICH and one.length == other.length:
            return _LEANING
    # Titles and page numbers may stand beside leaders, which look justified.
    is_contents = in_step and narrow < _WIDEST_CELL and one.length == other.length > 2
    return _LIKELY if is_contents else -_LEANING
