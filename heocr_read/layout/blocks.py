"""Grouping lines into columns, and columns that are read across into tables."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from heocr_read.layout.maps import Channel, Maps
from heocr_read.layout.mending import mended
from heocr_read.layout.neighbours import Lines, groups
from heocr_read.layout.tables import NARROWEST_GAP, table_odds
from heocr_read.layout.tracing import Trace

Rows = list[list[Trace]]  # A block: its rows from the top, and each row's cells from the left.

# In letter heights.
_FARTHEST_BELOW = 5.5  # A typewriter's double spacing is 4.
_NEAREST_BELOW = 0.6  # A line that is less far down stands in the same row.
_NEXT_LINE = 1.6  # Times the drop to the nearest line. Any further down, one has been skipped.
_OTHER_TYPE = 1.4  # The ratio of sizes from which two neighbours are not parts of one line.
_SUREST_VOTE = 4  # Log-odds. The network's opinion of one gap counts for no more than this.
_SAMPLES = np.linspace(0.1, 0.9, 9)  # Where the column map is read, along two lines' shared width.


def find_blocks(traces: Sequence[Trace], maps: Maps) -> list[Rows]:
    """Follows the network's column map down the page, and its row map across."""
    if not traces:
        return []
    traces = mended(traces, maps)
    lines = Lines(traces)
    links = _column_links(lines, maps)
    column = groups(len(traces), links)
    neighbours = lines.row_neighbours(maps)
    block = _read_across(lines, column, neighbours)
    row = groups(len(traces), ((a, b) for a, b, _ in neighbours if block[a] == block[b]))
    members: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number in np.argsort(lines.left).tolist():
        members[block[number]][row[number]].append(number)
    return [
        [
            _closed_up([traces[n] for n in cells])
            for cells in _from_the_top(lines, list(rows.values()), links)
        ]
        for rows in members.values()
    ]


def _closed_up(cells: list[Trace]) -> list[Trace]:
    """Makes one line of a row's cells that stand close, such as an item and its number."""
    row = cells[:1]
    for cell in cells[1:]:
        small, large = sorted((cell.size, row[-1].size))
        if large < _OTHER_TYPE * small and cell.left - row[-1].right < NARROWEST_GAP * small:
            row[-1] = row[-1].joined(cell)
        else:
            row.append(cell)
    return row


def _read_across(
    lines: Lines, column: list[int], neighbours: list[tuple[int, int, float]]
) -> list[int]:
    """For each line its block: its column, joined to those with which it is read row by row.

    All the gaps between two blocks vote, so a doubtful gap or a stray word decides nothing.
    """
    block = np.array(column)
    left, right, scores = np.reshape(neighbours, (-1, 3)).T
    left, right = left.astype(int), right.astype(int)
    scores = scores.clip(-_SUREST_VOTE, _SUREST_VOTE) + table_odds(lines, block, left, right)
    for pair in np.argsort(-scores)[: np.count_nonzero(scores > 0)]:
        one, other = block[left[pair]], block[right[pair]]
        if one != other:
            ends = block[left], block[right]
            between = ((ends[0] == one) & (ends[1] == other)) | (
                (ends[0] == other) & (ends[1] == one)
            )
            if scores[between].mean() > 0:
                block[block == other] = one
    return block.tolist()


def _column_links(lines: Lines, maps: Maps) -> list[tuple[int, int]]:
    """Each line paired with the one that continues its column, if any."""
    upper, lower = lines.near(_FARTHEST_BELOW)
    start, end = (
        np.maximum(lines.left[upper], lines.left[lower]),
        np.minimum(lines.right[upper], lines.right[lower]),
    )
    size = np.minimum(lines.size[upper], lines.size[lower])
    drop = (lines.y_at(lower, (start + end) / 2) - lines.y_at(upper, (start + end) / 2)) / size
    under = (end > start) & (drop > _NEAREST_BELOW) & (drop < _FARTHEST_BELOW)
    upper, lower, start, end, drop = (part[under] for part in (upper, lower, start, end, drop))
    x = start[:, None] + (end - start)[:, None] * _SAMPLES
    y = (lines.y_at(upper[:, None], x) + lines.y_at(lower[:, None], x)) / 2
    scores = (1 + np.tanh(maps.at(Channel.COLUMN, np.stack([x, y], axis=-1)) / 2).mean(axis=1)) / 2
    nearest = np.full((2, len(lines.left)), np.inf)
    np.minimum.at(nearest[0], upper, drop)
    np.minimum.at(nearest[1], lower, drop)
    adjacent = drop < _NEXT_LINE * np.minimum(nearest[0, upper], nearest[1, lower])
    # Of two rivals the surer wins, and in a near tie the one that shares more of the line.
    shared = (end - start) / (lines.right - lines.left)[[upper, lower]].max(axis=0)
    below: dict[int, int] = {}
    above: dict[int, int] = {}
    for pair in np.argsort(-scores - 0.2 * shared).tolist():
        top, bottom = int(upper[pair]), int(lower[pair])
        if scores[pair] > 0.5 and adjacent[pair] and top not in below and bottom not in above:
            below[top], above[bottom] = bottom, top
    # A paragraph's short last line may share no width with the indented line after it.
    for pair in np.argsort(drop).tolist():
        last, bottom = below.get(int(upper[pair]), -1), int(lower[pair])
        if last >= 0 and last not in below and bottom not in above:
            step = lines.level[last] - lines.level[upper[pair]]
            apart = (
                lines.left[last] > lines.right[bottom] - lines.size[last]
                or lines.right[last] < lines.left[bottom] + lines.size[last]
            )
            if apart and 0.6 * step < lines.level[bottom] - lines.level[last] < 1.4 * step:
                below[last], above[bottom] = bottom, last
    return list(below.items())


def _from_the_top(
    lines: Lines, rows: list[list[int]], links: list[tuple[int, int]]
) -> list[list[int]]:
    """A block's rows in order: along its links if it is one column, and otherwise by height."""
    members = {cells[0] for cells in rows}
    below = {upper: lower for upper, lower in links if upper in members}
    heads = members - set(below.values())
    if all(len(cells) == 1 for cells in rows) and len(heads) == 1:
        chain = list(heads)
        while chain[-1] in below:
            chain.append(below[chain[-1]])
        return [[line] for line in chain]
    return sorted(rows, key=lambda cells: lines.level[cells].min())
