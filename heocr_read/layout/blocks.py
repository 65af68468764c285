"""Grouping lines into columns, and columns that are read across into tables."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from heocr_read.layout.maps import Channel, Maps
from heocr_read.layout.mending import mended
from heocr_read.layout.neighbours import Lines, groups
from heocr_read.layout.tracing import Trace

Rows = list[list[Trace]]  # A block: its rows from the top, and each row's cells from the left.

# In letter heights.
_FARTHEST_BELOW = 5.5  # A typewriter's double spacing is 4.
_WIDEST_CELL, _WIDEST_HEMISTICH = 8, 16  # About two words, and about five.
_NARROWEST_GAP = 2.6  # Between a table's cells.
_SAMPLES = np.linspace(0.1, 0.9, 9)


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
        if large < 1.4 * small and cell.left - row[-1].right < _NARROWEST_GAP * small:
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
    scores = scores.clip(-4, 4) + _table_odds(lines, block, left, right)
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


def _table_odds(
    lines: Lines, column: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Log-odds to add for each pair of neighbours, since the network cannot see across a wide gap.

    Columns of short, ragged lines that share their rows are a table, contents or verse in halves.
    """
    count, letters = np.bincount(column), (lines.right - lines.left) / lines.size
    width, justified, extent = (
        np.zeros(len(count)),
        np.zeros(len(count), bool),
        np.zeros((len(count), 2)),
    )
    for number in np.unique(column[np.append(left, right)]):
        own = column == number
        spans = np.sort(lines.right[own] - lines.left[own]) / np.median(lines.size[own])
        width[number], extent[number] = (
            letters[own].mean(),
            (lines.left[own].min(), lines.right[own].max()),
        )
        full = abs(spans - spans[len(spans) * 2 // 3]) < 0.7 + 0.03 * spans
        justified[number] = len(spans) > 1 and full.mean() > 0.55 and width[number] > _WIDEST_CELL
    one, other = column[left], column[right]
    _, pairing = np.unique(one * len(count) + other, return_inverse=True)
    fewer, more = np.sort([count[one], count[other]], axis=0)
    narrower, wider = np.sort([width[one], width[other]], axis=0)
    gap = (lines.left[right] - lines.right[left]) / np.maximum(lines.size[left], lines.size[right])
    in_step = np.bincount(pairing, abs(lines.step(left, right)) < 0.45)[pairing] > 0.7 * fewer
    alike = abs(np.log(lines.size[left] / lines.size[right])) < 0.35
    tabular = in_step & alike & ~justified[one] & ~justified[other]
    # A lone word beside a far column is more often a heading on the facing page than a cell.
    is_table = (
        tabular & (narrower < _WIDEST_CELL) & ((fewer > 2) | (wider < _WIDEST_CELL) | (gap < 6))
    )
    are_halves = tabular & (wider < _WIDEST_HEMISTICH) & (fewer == more)
    # An opening word or a catchword stands within the width of the column that it belongs to.
    is_inset = (count[other] == 1) & (lines.right[right] < extent[one, 1] + 2 * lines.size[right])
    is_inset |= (count[one] == 1) & (lines.left[left] > extent[other, 0] - 2 * lines.size[left])
    odds = np.select([is_inset & (gap < _NARROWEST_GAP), is_table, are_halves], [8, 5, 1.5], -1.5)
    return odds * ((more > 1) | (gap < _NARROWEST_GAP))


def _column_links(lines: Lines, maps: Maps) -> list[tuple[int, int]]:
    """Each line paired with the one that continues its column, if any."""
    upper, lower = lines.near(_FARTHEST_BELOW)
    start, end = (
        np.maximum(lines.left[upper], lines.left[lower]),
        np.minimum(lines.right[upper], lines.right[lower]),
    )
    size = np.minimum(lines.size[upper], lines.size[lower])
    drop = (lines.y_at(lower, (start + end) / 2) - lines.y_at(upper, (start + end) / 2)) / size
    under = (end > start) & (drop > 0.6) & (drop < _FARTHEST_BELOW)
    upper, lower, start, end, drop = (part[under] for part in (upper, lower, start, end, drop))
    x = start[:, None] + (end - start)[:, None] * _SAMPLES
    y = (lines.y_at(upper[:, None], x) + lines.y_at(lower[:, None], x)) / 2
    scores = (1 + np.tanh(maps.at(Channel.COLUMN, np.stack([x, y], axis=-1)) / 2).mean(axis=1)) / 2
    nearest = np.full((2, len(lines.left)), np.inf)
    np.minimum.at(nearest[0], upper, drop)
    np.minimum.at(nearest[1], lower, drop)
    adjacent = drop < 1.6 * np.minimum(nearest[0, upper], nearest[1, lower])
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
