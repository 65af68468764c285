"""A page's lines measured as if it were upright, and parted into the leaves of a spread."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heocr_read.document import Line, Page, Role
from heocr_read.layout.strip import ABOVE, BELOW, SIDE

_SPREAD_SHAPE = 1.1  # The least width of two facing pages' image, for a height of 1.
_OFF_CENTRE = 0.12  # How far from its middle the spine may be, as a share of its width.


@dataclass(eq=False)
class Span:
    """A line's place on its upright leaf, in pixels, and its role once that is known."""

    line: Line
    angle: float  # By which the leaf is turned in its image, in radians.
    role: Role | None = None

    def __post_init__(self) -> None:
        self.text = self.line.text
        self.size = max(1, _letter_height(self.line))
        self._xs, self._ys = _upright(self.line.baseline, self.angle).T
        margin = min(SIDE * self.size, np.ptp(self._xs) / 3)
        self.left, self.right = float(self._xs.min() + margin), float(self._xs.max() - margin)
        self.y = float(self._ys.mean())

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @cached_property
    def words(self) -> list[tuple[float, float]]:
        """Each word's left and right edge, in reading order."""
        boxes = np.array([word.box for word in self.line.words], float).reshape(-1, 2, 2)
        middles = _upright(boxes.mean(axis=1), self.angle)[:, 0]
        is_sideways = abs(math.sin(self.angle)) > abs(math.cos(self.angle))
        halves = np.ptp(boxes[:, :, int(is_sideways)], axis=1) / 2
        return list(zip((middles - halves).tolist(), (middles + halves).tolist(), strict=True))

    def overlap(self, other: "Span") -> float:
        """The width that the two share; less than 0 by the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def drop(self, other: "Span") -> float:
        """How far the other's baseline lies below this one's, where they are nearest across."""
        x = (max(self.left, other.left) + min(self.right, other.right)) / 2
        return float(np.interp(x, other._xs, other._ys) - np.interp(x, self._xs, self._ys))


@dataclass(eq=False)
class Leaf:
    """One printed page. An image of a spread has two, and sideways print makes another."""

    spans: list[Span]  # In reading order.
    number: int  # Of its image in the book.

    def __post_init__(self) -> None:
        self.size = usual_size(self.spans)
        # Specks and marginal notes must not move the edges of the type area.
        widest = max(span.width for span in self.spans)
        wide = [span for span in self.spans if span.width >= 0.3 * widest]
        self.left, self.right = min(span.left for span in wide), max(span.right for span in wide)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def text_spans(self) -> list[Span]:
        """The lines that have no role yet."""
        return [span for span in self.spans if not span.role]

    @cached_property
    def pitch(self) -> float:
        """The usual distance between baselines, in letter heights."""
        pairs = zip(self.spans, self.spans[1:], strict=False)
        drops = [
            a.drop(b) / a.size for a, b in pairs if a.overlap(b) > 0 and are_alike(a.size, b.size)
        ]
        return least_usual([drop for drop in drops if drop > 1] or [2])

    def neighbour(self, span: Span, direction: int) -> Span | None:
        """The nearest line that is straight below this one (1), or straight above it (-1)."""
        others = (
            other
            for other in self.spans
            if direction * (other.y - span.y) > 0.6 * span.size and span.overlap(other) > 0
            if other.role is not Role.OTHER
        )
        return min(others, key=lambda other: direction * other.y, default=None)


def leaves_of(page: Page) -> list[Leaf]:
    """The page's leaves in reading order. Each of its lines is in one of them."""
    by_turn: dict[int, list[Line]] = defaultdict(list)
    for line in page.lines:
        by_turn[round(_angle([line]) / (math.pi / 2)) % 4].append(line)
    parts = [part for turn, lines in by_turn.items() for part in _sides(lines, turn, page.size)]
    return [
        Leaf([Span(line, angle) for line in lines], page.image.number)
        for lines, angle in zip(parts, map(_angle, parts), strict=True)
    ]


def usual_size(spans: Iterable[Span]) -> float:
    """The letter height that half of the letters reach."""
    ordered = sorted(spans, key=lambda span: span.size)
    letters = np.cumsum([span.width / span.size for span in ordered])
    return ordered[letters.searchsorted(letters[-1] / 2)].size


def are_alike(size: float, other: float) -> bool:
    """Whether two lines could be in one type. The line finder's sizes vary by a tenth or so."""
    return max(size, other) < 1.18 * min(size, other)


def least_usual(drops: Sequence[float]) -> float:
    """The lower quartile, since in dialogue most lines may have a paragraph's space above them."""
    return sorted(drops)[len(drops) // 4]


def _sides(lines: list[Line], turn: int, size: tuple[int, int]) -> list[list[Line]]:
    """The lines of each side of a spread, in the order in which the sides are begun."""
    width, height = size[::-1] if turn % 2 else size
    if width < _SPREAD_SHAPE * height:
        return [lines]
    angle = _angle(lines)
    spans, middle = [Span(line, angle) for line in lines], _upright([size], angle)[0, 0] / 2
    # Each side may lean its own way, and so reach a little past the spine.
    lefts, rights = np.array([(s.left + s.size, s.right - s.size) for s in spans]).T
    for offset in sorted(np.linspace(-_OFF_CENTRE, _OFF_CENTRE, 49), key=abs):
        spine = middle + offset * width
        is_left = lefts + rights < 2 * spine
        sides = [[lines[n] for n in np.flatnonzero(is_left == side)] for side in (True, False)]
        # A page's own number or heading may stand alone on one side of its middle.
        if ((rights < spine) | (lefts > spine)).all() and min(map(len, sides)) > 2:
            blocks = [{line.block for line in side} for side in sides]
            if sum(line.block in blocks[0] & blocks[1] for line in lines) <= 4:  # Else a table.
                return sides if is_left[0] else sides[::-1]
    return [lines]


def _letter_height(line: Line) -> float:
    if len(line.polygon) > 4:
        return math.dist(line.polygon[0], line.polygon[-1]) / (ABOVE + BELOW)
    # Tesseract's own layout gives boxes, and its lowest words are those with no tall letter.
    return least_usual([word.box[3] - word.box[1] for word in line.words])


def _angle(lines: Sequence[Line]) -> float:
    across, down = np.sum([np.subtract(line.baseline[-1], line.baseline[0]) for line in lines], 0)
    return math.atan2(down, across)


def _upright(points: Sequence[tuple[int, int]] | np.ndarray, angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.asarray(points, float) @ np.array([[cos, -sin], [sin, cos]])
