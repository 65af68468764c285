"""Which lines stand side by side in one printed row."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from heocr_read.structure.leaves import Span

_LEVEL = 0.7  # The most by which the baselines of one row differ.
_CELL = 3  # Words. A column of cells has no more than this in its middling line.


def rows_of(spans: Sequence[Span]) -> list[list[Span]]:
    """The lines, which are in reading order, grouped into rows that are in reading order too.

    The line finder may leave a table's column, or the end of a line after a wide space, as a block
    of its own. Such a block's lines join the rows that they are level with.
    """
    rows: list[list[Span]] = []
    blocks: dict[int, list[list[Span]]] = defaultdict(list)
    for span in spans:
        if rows and rows[-1][-1].line.block == span.line.block and _are_level(rows[-1][-1], span):
            rows[-1].append(span)
        else:
            rows.append([span])
            blocks[span.line.block].append(rows[-1])
    for block in reversed(blocks.values()):
        own = [span for row in block for span in row]
        if len(block) <= 2 or median(len(span.line.words) for span in own) <= _CELL:
            _hand_over(block, [row for row in rows if row and row[0] not in own], spans)
    return [row for row in rows if row]


def _are_level(one: Span, other: Span) -> bool:
    size = max(one.size, other.size)
    return one.overlap(other) < min(one.size, other.size) and abs(one.drop(other)) < _LEVEL * size


def _hand_over(block: list[list[Span]], others: list[list[Span]], spans: Sequence[Span]) -> None:
    """Moves each of the block's rows into the other row that it is a part of, if there is one."""
    for row in filter(None, block):
        level = [other for other in others if all(_are_level(row[0], span) for span in other)]
        hosts = [other for other in level if _share_a_measure(row, other, spans)]
        if hosts:
            host = max(hosts, key=lambda other: max(row[0].overlap(span) for span in other))
            sign = -1 if max((*host, *row), key=lambda s: s.width).line.right_to_left else 1
            host[:] = sorted(host + row, key=lambda span: sign * span.middle)
            row.clear()


def _share_a_measure(row: list[Span], other: list[Span], spans: Sequence[Span]) -> bool:
    """Whether a long line just over or under the row reaches over the other one too."""
    first, both = row[0], [*row, *other]
    if max(span.size for span in both) > 1.5 * min(span.size for span in both):
        return False
    long = (s for s in spans if s not in row and len(s.line.words) > _CELL and s.overlap(first) > 0)
    nearest = sorted(long, key=lambda span: abs(span.y - first.y))[:4]
    if not nearest:  # There is nothing but the table.
        return all(len(span.line.words) < _CELL for span in both)
    if any(len(span.line.words) > _CELL for span in other):
        nearest = [span for span in nearest[:1] if abs(span.y - first.y) < 3 * first.size]
    return any(all(over.overlap(span) > span.width / 2 for span in both) for over in nearest)
