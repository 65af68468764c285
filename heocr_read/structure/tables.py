"""Tables, and verse that is set in two halves."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from heocr_read.document import Role
from heocr_read.layout.tables import NARROWEST_GAP
from heocr_read.structure import signs
from heocr_read.structure.columns import Column, Row

Stretch = tuple[float, float]  # From a start to an end.

_LEAST_ROWS = 3  # With several cells. The spaces of two justified lines often line up by chance.
_LEAST_GUTTER = 1  # What must stay clear between two columns, from the first row to the last.


def mark_tables(column: Column) -> None:
    """Gives the role of table or verse to runs of rows whose cells stand in the same columns."""
    rows, first = column.rows, 0
    cells = [_cells(row) for row in rows]
    while first < len(rows):
        last = _end_of_table(rows, cells, first)
        if last > first and _is_tabular(rows[first:last], cells[first:last]):
            _mark(rows[first:last], cells[first:last])
            first = last
        else:
            first += 1


def _cells(row: Row) -> list[Stretch]:
    """The row's lines, parted further at leaders and other wide gaps."""
    return [
        cell
        for span in row.spans
        for cell in _merged([row.along(*word) for word in span.words], NARROWEST_GAP * row.size)
    ]


def _merged(stretches: Sequence[Stretch], gap: float) -> list[Stretch]:
    merged: list[Stretch] = []
    for start, end in sorted(stretches):
        if merged and start - merged[-1][1] < gap:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _end_of_table(rows: Sequence[Row], cells: Sequence[list[Stretch]], first: int) -> int:
    """The place after the last row that keeps the gutters of the first."""
    columns, last = cells[first], first
    for place in range(first, len(rows) if len(columns) > 1 else first):
        wider = _merged([*columns, *cells[place]], _LEAST_GUTTER * rows[place].size)
        is_apart = place > first + 1 and rows[place].gap > 1.4 * rows[first + 1].gap
        if len(wider) < len(columns) or is_apart or place > last + 2:
            break
        columns, last = wider, place + 1 if len(cells[place]) > 1 else last
    return last


def _is_tabular(rows: Sequence[Row], cells: Sequence[list[Stretch]]) -> bool:
    """False for too few rows, and for paragraphs whose numbers hang in the margin."""
    parted = [(row, own) for row, own in zip(rows, cells, strict=True) if len(own) > 1]
    is_list = len(parted) < len(rows) and all(
        len(own) == 2 and signs.is_numeral(row.text.split()[0]) and len(row.text.split()) > 6
        for row, own in parted
    )
    is_clear = len(parted) == 2 and all(len(row.spans) > 2 for row, _ in parted)
    return not is_list and (len(parted) >= _LEAST_ROWS or is_clear)


def _mark(rows: Sequence[Row], cells: Sequence[list[Stretch]]) -> None:
    columns = _merged([cell for own in cells for cell in own], _LEAST_GUTTER * rows[0].size)
    gutters = [(end + start) / 2 for (_, end), (start, _) in pairwise(columns)]
    for row in rows:
        row.cells = [
            [bisect(gutters, sum(row.along(*word)) / 2) for word in span.words]
            for span in row.spans
        ]
    role = Role.VERSE if len(columns) == 2 and _are_hemistichs(rows) else Role.TABLE
    for row in rows:
        row.role, row.opens = role, row is rows[0] or (role is Role.VERSE and row.is_spaced)


def _are_hemistichs(rows: Sequence[Row]) -> bool:
    """Whether both columns hold phrases of about one length, and no numbers."""
    placed = [[column for own in row.cells for column in own] for row in rows]
    short, long = sorted(median(own.count(column) for own in placed) for column in (0, 1))
    has_digits = any(character.isdigit() for row in rows for character in row.text)
    return short >= 2.5 and long <= 1.6 * short and not has_digits
