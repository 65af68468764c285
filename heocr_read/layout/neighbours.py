"""Which lines stand beside or over which."""

from collections.abc import Iterable, Sequence

import numpy as np

from heocr_read.layout.maps import Channel, Maps
from heocr_read.layout.tracing import Trace

_KNOTS = 17
_NEIGHBOURHOOD = 14  # Letter heights: a few lines up and down, and half a narrow page across.


def skew_of(traces: Sequence[Trace]) -> float:
    """The slope that the lines have in common."""
    rise, run = np.sum([trace.middle[-1] - trace.middle[0] for trace in traces], axis=0)[::-1]
    return float(rise / run)


class Lines:
    """The traces as arrays, so that all pairs are compared at once."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.left, self.right, self.size = np.array([(t.left, t.right, t.size) for t in traces]).T
        self._ys = np.array([t.y_at(np.linspace(t.left, t.right, _KNOTS)) for t in traces])
        self.skew = skew_of(traces)
        # Facing pages lean apart, and a short line shows no slope, so each takes its neighbours'.
        centres = ((self.left + self.right) / 2 + 1j * self._ys.mean(axis=1)).astype(np.complex64)
        nearness = 1 / (
            1 + (abs(centres - centres[:, None]) / _NEIGHBOURHOOD / np.median(self.size)) ** 4
        )
        widths = self.right - self.left
        self._slopes = (
            nearness @ (widths * (self._ys[:, -1] - self._ys[:, 0])) / (nearness @ widths**2)
        )
        self.level = self._ys.mean(axis=1) - self.skew * (self.left + self.right) / 2

    def y_at(self, lines: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Of each line at its x; beyond its ends, carried on at its neighbourhood's slope."""
        left, right = self.left[lines], self.right[lines]
        inside = np.clip(x, left, right)
        knot, share = np.divmod((inside - left) / (right - left) * (_KNOTS - 1.001), 1)
        before, after = (self._ys[lines, knot.astype(int) + step] for step in (0, 1))
        return before + share * (after - before) + self._slopes[lines] * (x - inside)

    def row_neighbours(self, maps: Maps) -> list[tuple[int, int, float]]:
        """Lines that stand side by side, with the log-odds that they are read across."""
        left, right = self.near(2)
        size, gap = (
            np.maximum(self.size[left], self.size[right]),
            self.left[right] - self.right[left],
        )
        step = abs(self.step(left, right)) * size
        level = (
            (gap > -size) & (self.left[right] > self.left[left]) & (step < 0.7 * size + 0.012 * gap)
        )
        left, right, gap, size, step = (part[level] for part in (left, right, gap, size, step))
        scores = maps.at(Channel.ROW, self.across(left, right)).mean(axis=1)
        pairs: list[tuple[int, int, float]] = []
        lefts, rights = set(), set()
        # An initial that stands beside two lines belongs to the upper one.
        for pair in np.argsort(
            gap + 0.5 * (self.level[left] + self.level[right]) - size * np.tanh(scores / 2) / 2
        ).tolist():
            if left[pair] not in lefts and right[pair] not in rights:
                pairs.append((int(left[pair]), int(right[pair]), scores[pair]))
                lefts.add(left[pair])
                rights.add(right[pair])
        return pairs

    def across(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Points across the middle half of the gap in each pair of neighbours."""
        shares = np.linspace(0.25, 0.75, 9)
        start, end = self.right[left], self.left[right]
        x = np.outer(start, 1 - shares) + np.outer(end, shares)
        y = np.outer(self.y_at(left, start), 1 - shares) + np.outer(self.y_at(right, end), shares)
        return np.stack([x, y], axis=-1)

    def step(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """By how many letters each right line lies lower than its left neighbour, midway."""
        between = (self.left[right] + self.right[left]) / 2
        size = np.maximum(self.size[left], self.size[right])
        return (self.y_at(right, between) - self.y_at(left, between)) / size

    def near(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """All ordered pairs of lines that come within `reach` letters of each other's height."""
        heights = self._ys - self.skew * np.linspace(self.left, self.right, _KNOTS, axis=1)
        top, bottom = heights.min(axis=1), heights.max(axis=1) + reach * self.size
        near = (top[:, None] < bottom) & (bottom[:, None] > top)
        np.fill_diagonal(near, False)
        one, other = np.nonzero(near)
        return one, other


def groups(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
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
