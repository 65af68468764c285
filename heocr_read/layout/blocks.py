"""Grouping lines into columns, and columns that are read across into tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from heocr_read.layout.maps import Channel, Maps
from heocr_read.layout.tracing import Trace

Rows = list[list[Trace]]  # A block: its rows from the top, and each row's cells from the left.

# In letter heights.
_FARTHEST_BELOW = 5.5  # A typewriter's double spacing is 4.
_WIDEST_SPACE = 2.5  # Two cells of a row that stand closer are parts of one line.
_KNOTS, _SAMPLES = 17, np.linspace(0.1, 0.9, 9)


def find_blocks(traces: Sequence[Trace], maps: Maps) -> list[Rows]:
    """Follows the network's column map down the page, and its row map across."""
    if not traces:
        return []
    lines = _Lines(traces)
    links = lines.column_links(maps)
    column = _groups(len(traces), links)
    neighbours = lines.row_neighbours(maps)
    block = _read_across(column, neighbours)
    row = _groups(len(traces), ((a, b) for a, b, _ in neighbours if block[a] == block[b]))
    members: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number in np.argsort(lines.left).tolist():
        members[block[number]][row[number]].append(number)
    return [
        [
            _mended([traces[n] for n in cells])
            for cells in lines.from_the_top(list(rows.values()), links)
        ]
        for rows in members.values()
    ]


def _read_across(column: list[int], neighbours: list[tuple[int, int, float]]) -> list[int]:
    """For each line its block: its column, joined to those with which it is read row by row.

    All the gaps between two blocks vote, so a doubtful gap or a stray word decides nothing.
    """
    block = np.array(column)
    left, right, scores = np.reshape(neighbours, (-1, 3)).T
    left, right = left.astype(int), right.astype(int)
    for pair in np.argsort(-scores)[: np.count_nonzero(scores > 0.5)]:
        one, other = block[left[pair]], block[right[pair]]
        if one != other:
            ends = block[left], block[right]
            between = ((ends[0] == one) & (ends[1] == other)) | (
                (ends[0] == other) & (ends[1] == one)
            )
            if scores[between].mean() > 0.5:
                block[block == other] = one
    return block.tolist()


def skew_of(traces: Sequence[Trace]) -> float:
    """The slope that the lines have in common."""
    rise, run = np.sum([trace.middle[-1] - trace.middle[0] for trace in traces], axis=0)[::-1]
    return float(rise / run)


class _Lines:
    """The traces as arrays, so that all pairs are compared at once."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.left, self.right, self.size = np.array([(t.left, t.right, t.size) for t in traces]).T
        self._ys = np.array([t.y_at(np.linspace(t.left, t.right, _KNOTS)) for t in traces])
        self._skew = skew_of(traces)
        self._level = self._ys.mean(axis=1) - self._skew * (self.left + self.right) / 2

    def y_at(self, lines: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Of each line at its x; beyond its ends, carried on at the page's slope."""
        left, right = self.left[lines], self.right[lines]
        inside = np.clip(x, left, right)
        knot, share = np.divmod((inside - left) / (right - left) * (_KNOTS - 1.001), 1)
        before, after = (self._ys[lines, knot.astype(int) + step] for step in (0, 1))
        return before + share * (after - before) + self._skew * (x - inside)

    def column_links(self, maps: Maps) -> list[tuple[int, int]]:
        """Each line paired with the one that continues its column, if any."""
        upper, lower = self._near(_FARTHEST_BELOW)
        start, end = (
            np.maximum(self.left[upper], self.left[lower]),
            np.minimum(self.right[upper], self.right[lower]),
        )
        size = np.minimum(self.size[upper], self.size[lower])
        drop = (self.y_at(lower, (start + end) / 2) - self.y_at(upper, (start + end) / 2)) / size
        under = (end > start) & (drop > 0.6) & (drop < _FARTHEST_BELOW)
        upper, lower, start, end, drop = (part[under] for part in (upper, lower, start, end, drop))
        x = start[:, None] + (end - start)[:, None] * _SAMPLES
        y = (self.y_at(upper[:, None], x) + self.y_at(lower[:, None], x)) / 2
        scores = _probability(maps, Channel.COLUMN, x, y).mean(axis=1)
        nearest = np.full((2, len(self.left)), np.inf)
        np.minimum.at(nearest[0], upper, drop)
        np.minimum.at(nearest[1], lower, drop)
        adjacent = drop < 1.6 * np.minimum(nearest[0, upper], nearest[1, lower])
        # Of two rivals the surer wins, and in a near tie the one that shares more of the line.
        shared = (end - start) / (self.right - self.left)[[upper, lower]].max(axis=0)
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
                step = self._level[last] - self._level[upper[pair]]
                apart = (
                    self.left[last] > self.right[bottom] - self.size[last]
                    or self.right[last] < self.left[bottom] + self.size[last]
                )
                if apart and 0.6 * step < self._level[bottom] - self._level[last] < 1.4 * step:
                    below[last], above[bottom] = bottom, last
        return list(below.items())

    def row_neighbours(self, maps: Maps) -> list[tuple[int, int, float]]:
        """Lines that stand side by side, with the likelihood that they are read across."""
        left, right = self._near(2)
        size, gap = (
            np.maximum(self.size[left], self.size[right]),
            self.left[right] - self.right[left],
        )
        between = (self.left[right] + self.right[left]) / 2
        step = abs(self.y_at(right, between) - self.y_at(left, between))
        level = (
            (gap > -size) & (self.left[right] > self.left[left]) & (step < 0.7 * size + 0.012 * gap)
        )
        left, right, gap, size, step = (part[level] for part in (left, right, gap, size, step))
        shares = np.linspace(0.25, 0.75, 9)
        x = self.right[left][:, None] + gap[:, None] * shares
        ends = self.y_at(left, self.right[left]), self.y_at(right, self.left[right])
        y = np.outer(ends[0], 1 - shares) + np.outer(ends[1], shares)
        scores = _probability(maps, Channel.ROW, x, y).mean(axis=1)
        pairs: list[tuple[int, int, float]] = []
        lefts, rights = set(), set()
        # An initial that stands beside two lines belongs to the upper one.
        for pair in np.argsort(
            gap + 0.5 * (self._level[left] + self._level[right]) - size * scores
        ).tolist():
            if left[pair] not in lefts and right[pair] not in rights:
                pairs.append((int(left[pair]), int(right[pair]), scores[pair]))
                lefts.add(left[pair])
                rights.add(right[pair])
        return pairs

    def from_the_top(self, rows: list[list[int]], links: list[tuple[int, int]]) -> list[list[int]]:
        """A block's rows in order: along its links if it is one column, and otherwise by height."""
        members = {cells[0] for cells in rows}
        below = {upper: lower for upper, lower in links if upper in members}
        heads = members - set(below.values())
        if all(len(cells) == 1 for cells in rows) and len(heads) == 1:
            chain = list(heads)
            while chain[-1] in below:
                chain.append(below[chain[-1]])
            return [[line] for line in chain]
        return sorted(rows, key=lambda cells: self._level[cells].min())

    def _near(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """All ordered pairs of lines that come within `reach` letters of each other's height."""
        heights = self._ys - self._skew * np.linspace(self.left, self.right, _KNOTS, axis=1)
        top, bottom = heights.min(axis=1), heights.max(axis=1) + reach * self.size
        near = (top[:, None] < bottom) & (bottom[:, None] > top)
        np.fill_diagonal(near, False)
        one, other = np.nonzero(near)
        return one, other


def _probability(maps: Maps, channel: Channel, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(maps.at(channel, np.stack([x, y], axis=-1)) / 2)) / 2


def _groups(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, a number that it shares with all those joined to it by pairs."""
    parents = list(range(count))

    def root(item: int) -> int:
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for one, other in pairs:
        parents[root(one)] = root(other)
    return list(map(root, range(count)))


def _mended(cells: list[Trace]) -> list[Trace]:
    """Joins the parts of a line that the network broke at a wide space."""
    row = cells[:1]
    for cell in cells[1:]:
        last = row[-1]
        alike = 0.72 < cell.size / last.size < 1.4
        if alike and cell.left - last.right < _WIDEST_SPACE * min(cell.size, last.size):
            row[-1] = last.joined(cell)
        else:
            row.append(cell)
    return row
