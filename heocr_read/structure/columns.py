"""A leaf's text as columns of rows, each row with its indent, its slack and the gap above it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from heocr_read.document import LineEnd, Role
from heocr_read.structure import signs
from heocr_read.structure.leaves import Leaf, Span, are_alike, least_usual, usual_size
from heocr_read.structure.rows import rows_of
from truth_order import is_pointed

SPACED = 1.25  # Lines from one baseline to the next, beyond which the printer has added space.
_POINTED_PITCH = 2.6  # What vowels above and below a line may need, between baselines.
_ALIGNED = 0.6  # Between the ends of two justified lines, as the line finder sees them.
_SHORT = 1.1  # The slack beyond which a justified line is not full.
_LEAST_RUN = 4  # Rows. Fewer may end in line by chance, unless they end at the column's edge.
_JUSTIFIED = 0.65  # The least share of unfinished lines that end in line with a neighbour.


@dataclass(eq=False)
class Row:
    """Lines that stand side by side and are read across. `start` and `end` grow as one reads."""

    spans: list[Span]
    role: Role = Role.PARAGRAPH
    gap: float = 0  # From the row above, in lines; 0 for a column's first.
    indent: float = 0
    slack: float = 0  # The room left at its end.
    is_full: bool = False  # It reaches the margin or, if ragged, has no room for the next word.
    has_room: bool = False  # The next row's first word would have fitted.
    opens: bool = True  # It begins a paragraph.
    level: int = 0
    cells: list[list[int]] = field(default_factory=list)  # In a table, each span's words' columns.
    line_end: LineEnd = LineEnd.SPACE

    def __post_init__(self) -> None:
        self.main = max(self.spans, key=lambda span: span.width)
        self.size, self.text = self.main.size, " ".join(span.text for span in self.spans)
        self.left = min(span.left for span in self.spans)
        self.right = max(span.right for span in self.spans)
        self.right_to_left = self.main.line.right_to_left
        self.start, self.end = self.along(self.left, self.right)
        self.width = self.right - self.left
        self.ends_sentence = signs.ends_sentence(self.text)

    def along(self, left: float, right: float) -> tuple[float, float]:
        """Two edges as a start and an end."""
        return (-right, -left) if self.right_to_left else (left, right)

    def overlaps(self, other: "Row") -> bool:
        return min(self.right, other.right) > max(self.left, other.left)

    @property
    def is_spaced(self) -> bool:
        return self.gap > SPACED

    @property
    def is_centred(self) -> bool:
        margins = self.indent, self.slack
        return min(margins) > _ALIGNED and max(margins) - min(margins) < 1 + 0.1 * sum(margins)

    @property
    def is_at_the_far_margin(self) -> bool:
        """As a signature or a date is."""
        return self.indent * self.size > 2 * self.width and self.slack < self.indent / 4

    @property
    def first_word(self) -> float:
        """Its width in pixels."""
        return sum(right - left for left, right in self.spans[0].words[:1])


@dataclass(eq=False)
class Column:
    rows: list[Row]
    leaf: Leaf
    is_justified: bool = False

    @property
    def size(self) -> float:
        return usual_size(row.main for row in self.rows)

    def passages(self) -> Iterator[list[Row]]:
        """Runs of rows in one role, with no added space between them."""
        passage = self.rows[:1]
        for above, row in pairwise(self.rows):
            if row.is_spaced or row.role is not above.role:
                yield passage
                passage = []
            passage.append(row)
        yield passage


def columns_of(spans: Sequence[Span], leaf: Leaf, role: Role = Role.PARAGRAPH) -> list[Column]:
    """The lines, which are in reading order, in columns: a new one begins wherever they go up."""
    columns: list[Column] = []
    for row in (Row(members, role) for members in rows_of(spans)):
        if columns and _is_under(row, columns[-1].rows[-8:]):
            columns[-1].rows.append(row)
        else:
            columns.append(Column([row], leaf))
    for column in columns:
        _measure_gaps(column.rows, leaf)
    return columns


def _is_under(row: Row, above: Sequence[Row]) -> bool:
    last = above[-1]
    is_lower = last.main.drop(row.main) > 0.6 * min(row.size, last.size)
    return is_lower and row.right_to_left == last.right_to_left and any(map(row.overlaps, above))


def _measure_gaps(rows: Sequence[Row], leaf: Leaf) -> None:
    """A gap is counted in lines of like type: notes are set closer, and pointed lines looser."""
    pointed = {row for row in rows if is_pointed(row.text)}
    drops = [
        (row, (above.size + row.size) / 2, {above, row} <= pointed, above.main.drop(row.main))
        for above, row in pairwise(rows)
    ]
    widest = max(row.width for row in rows)
    # In dialogue nearly every line may have space above it, but not one inside a sentence.
    inner = {row for a, row in pairwise(rows) if a.width > 0.8 * widest and not a.ends_sentence}
    for row, size, is_loose, drop in drops:
        alike = [d for _, own, loose, d in drops if are_alike(own, size) and loose == is_loose]
        pitch = leaf.pitch * size
        if is_loose:
            pitch = min(least_usual(alike), max(1.3 * pitch, _POINTED_PITCH * size))
        elif sure := [d for own, s, _, d in drops if own in inner and are_alike(s, size)]:
            pitch = min(least_usual(sure), least_usual(alike), 1.3 * pitch)
        elif len(alike) >= 4:
            pitch = min(least_usual(alike), 1.3 * pitch)
        row.gap = drop / pitch


def measure_margins(column: Column) -> None:
    """Sets each row's indent and slack, against the margins that the rows near it keep.

    The margins are not the column's extremes, because a commentary changes width as it wraps.
    """
    rows = [row for row in column.rows if row.role is not Role.TABLE]
    if not rows:
        return
    size = usual_size(row.main for row in rows)
    usual = [row for row in rows if are_alike(row.size, size)]
    start = min(row.start for row in usual)
    edge = max(row.end for row in usual if row.start - start < max(6 * size, row.width / 2))
    runs = list(_aligned_runs(rows))
    anchors = {
        row
        for run in runs
        if len(run) >= _LEAST_RUN or (len(run) > 1 and abs(edge - run[0].end) < 2 * size)
        for row in run
    }
    _measure_slack(rows, anchors, edge)
    in_line = {row for run in runs if len(run) > 1 for row in run}
    unfinished = [row for row in rows if not row.ends_sentence and not row.has_room]
    reaching = [row in in_line or abs(row.slack) < _ALIGNED for row in unfinished]
    column.is_justified = len(reaching) > 1 and sum(reaching) >= _JUSTIFIED * len(reaching)
    if not column.is_justified:
        _measure_slack(rows, set(), edge)
    for row in rows:
        row.is_full = row.slack < _SHORT if column.is_justified else not row.has_room
    _measure_indents(rows, start)
    for above, row in pairwise(rows):
        if row.is_at_the_far_margin:
            row.is_full = False
        if row.is_centred and row.ends_sentence and above.is_full and row.indent < _SHORT:
            row.is_full = False  # A centred last line has its slack at both ends.
        if _are_a_quotation(above, row):
            above.is_full = row.is_full = True
            above.has_room = row.has_room = False


def _aligned_runs(rows: Sequence[Row]) -> Iterator[list[Row]]:
    run = [rows[0]]
    for above, row in pairwise(rows):
        if (
            abs(above.end - row.end) > _ALIGNED * row.size
            or min(above.width, row.width) < 6 * row.size
        ):
            yield run
            run = []
        run.append(row)
    yield run


def _measure_slack(rows: Sequence[Row], anchors: set[Row], edge: float) -> None:
    """The margin is that of the nearest justified row above or below, whichever is nearer in."""
    above, below = (_latest(ordered, anchors) for ordered in (rows, rows[::-1]))
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        ends = [anchor.end for anchor in (*above[row][-1:], *below[row][-1:])]
        row.slack = (min(ends, default=edge) - row.end) / row.size
        word = following.first_word / row.size if following else 4
        row.has_room = row.slack > word + 1


def _measure_indents(rows: Sequence[Row], start: float) -> None:
    """The margin is where the lines begin that go on with an unfinished sentence."""
    flush = {
        row
        for above, row in pairwise(rows)
        if above.is_full and not above.ends_sentence and not row.is_spaced
        if row.is_full or row.start < above.start + _ALIGNED * row.size
    }
    above, below = (_latest(ordered, flush) for ordered in (rows, rows[::-1]))
    for row in rows:
        starts = [min(each.start for each in near) for near in (above[row], below[row]) if near]
        row.indent = (row.start - max(starts, default=start)) / row.size


def _latest(rows: Sequence[Row], chosen: set[Row]) -> dict[Row, list[Row]]:
    """For each row, the last three of the chosen ones up to it."""
    latest: dict[Row, list[Row]] = {}
    seen: list[Row] = []
    for row in rows:
        latest[row] = seen = [*seen[-2:], row] if row in chosen else seen
    return latest


def _are_a_quotation(above: Row, row: Row) -> bool:
    """Whether two long rows are justified to a measure of their own, between equal margins."""
    is_level = max(abs(above.start - row.start), abs(above.end - row.end)) < _ALIGNED * row.size
    is_long = len(above.text.split()) > 6
    return (
        is_level and is_long and above.is_centred and not above.ends_sentence and not row.is_spaced
    )
