"""Joining the parts of lines that the band left apart at a wide space.

The network is trained to keep gutters open at any cost, so it also opens some spaces.
"""

from collections.abc import Sequence

import numpy as np

from heocr_read.layout.maps import Maps
from heocr_read.layout.neighbours import Lines, groups
from heocr_read.layout.tracing import Trace

# In letter heights.
_WIDEST_SPACE = 4.5  # In a justified line.
_LONGEST_GUTTER = 14  # Looked at, above and below a gap.
# A logistic regression from `gap_features` to a gap's being a space. It was fitted on typeset pages
# in the `select` faces, and `make bench BENCH=layout` prints it for a new network.
SPACE_ODDS = (1.06, 0.35, 0.21, -0.47, 0.31, -3.83)


def mended(traces: Sequence[Trace], maps: Maps) -> list[Trace]:
    lines = Lines(traces)
    pairs, features = gap_features(lines, maps)
    line = groups(len(traces), pairs[features @ SPACE_ODDS > 0].tolist())
    parts: dict[int, Trace] = {}
    for number in np.argsort(lines.left).tolist():
        known = parts.get(line[number])
        parts[line[number]] = known.joined(traces[number]) if known else traces[number]
    return list(parts.values())


def gap_features(lines: Lines, maps: Maps) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of neighbours that could be one line, and the evidence on the gap in each.

    That is: 1; the band and the row map, averaged over the gaps above and below that line up with
    it; the logarithm of the number of rows that flank it; whether lines cross it right above and
    below those rows; and the difference of the two sizes.
    """
    left, right, row = np.reshape(lines.row_neighbours(maps), (-1, 3)).T
    left, right = left.astype(int), right.astype(int)
    unlike = abs(np.log(lines.size[left] / lines.size[right]))
    near = lines.left[right] - lines.right[left] < _WIDEST_SPACE * lines.size[left]
    left, right, row, unlike = (part[near & (unlike < 0.6)] for part in (left, right, row, unlike))
    band, features = maps.band_at(lines.across(left, right)).mean(axis=1), []
    for number, (one, other) in enumerate(zip(left, right, strict=True)):
        ending, starting, enclosed = _flanking(lines, one, other)
        lined_up, rows = ending[left] & starting[right], max(ending.sum(), starting.sum())
        evidence = band[lined_up].mean(), row[lined_up].mean(), np.log(rows)
        features.append((1, *evidence, enclosed, unlike[number]))
    return np.stack([left, right], axis=1), np.reshape(features, (-1, len(SPACE_ODDS)))


def _flanking(lines: Lines, left: int, right: int) -> tuple[np.ndarray, np.ndarray, bool]:
    """Which lines end and which start at a gap, as far up and down as no line crosses it.

    The last result says that the very next lines cross it at both ends, as in a paragraph.
    """
    start, end, size = lines.right[left], lines.left[right], lines.size[left]
    middle, reach = (start + end) / 2, _LONGEST_GUTTER * size
    drop = lines.y_at(np.arange(len(lines.left)), np.array(middle))
    drop -= drop[left]
    lean = -lines.skew * drop  # A gutter is square to the lines.
    lefts, rights = lines.left - lean, lines.right - lean
    crossing = (lefts < middle - size) & (rights > middle + size) & (abs(drop) > size / 2)
    top = drop[crossing & (drop < 0)].max(initial=-reach)
    bottom = drop[crossing & (drop > 0)].min(initial=reach)
    beside = (drop > top) & (drop < bottom)
    ending, starting = beside & (abs(rights - start) < size), beside & (abs(lefts - end) < size)
    ending[left] = starting[right] = True
    steps = np.diff(np.sort([top, *drop[ending], bottom]))
    is_closed = -reach < top and bottom < reach
    return ending, starting, bool(is_closed and steps.max() < 1.25 * np.median(steps))
