"""Paragraphs that run on from one column or page to the next."""

from collections.abc import Sequence
from itertools import permutations

from heocr_read.document import Role
from heocr_read.structure import signs
from heocr_read.structure.breaks import Habits, break_odds
from heocr_read.structure.columns import Column, Row
from heocr_read.structure.furniture import is_caught
from heocr_read.structure.leaves import Span
from truth_order import is_pointed


def runs_on(column: Column, following: Column, habits: Habits, *, is_wrapped: bool) -> bool:
    """Whether the first row of `following` goes on with the last paragraph of `column`.

    Args:
        is_wrapped: The page of either has several texts that wrap round each other. The next
            column is then most likely another text, so only a catchword can join the two.
    """
    last, first = column.rows[-1], following.rows[0]
    if following.leaf.number - column.leaf.number not in (0, 1):
        return False
    if is_wrapped:
        catchword = _catchword_under(last, column)
        if not catchword or not is_caught(catchword, first.spans[0]):
            return False
    if {last.role, first.role} == {Role.VERSE, Role.PARAGRAPH}:
        _mend_stray_verse(column, following)
    if last.role is not first.role or last.right_to_left != first.right_to_left:
        return False
    if last.role is Role.VERSE:
        return not last.ends_sentence
    if last.role not in (Role.PARAGRAPH, Role.FOOTNOTE):
        return False
    # Two images may differ in scale, so the sizes are also taken against their own pages'.
    scales = (last.size / first.size * unit for unit in (1, following.leaf.size / column.leaf.size))
    if last.role is Role.PARAGRAPH and not any(0.75 < scale < 1.33 for scale in scales):
        return False
    if not column.is_justified:
        last.is_full = last.slack < first.first_word / first.size + 1
    below = following.rows[1] if len(following.rows) > 1 else None
    odds = break_odds(last, first, below, column, habits)
    return odds < 0 or (is_wrapped and not signs.ends_sentence(last.text))


def _mend_stray_verse(column: Column, following: Column) -> None:
    """One line that a column's end cuts off from the rest is easily given the wrong role."""
    last, first = column.rows[-1], following.rows[0]
    if last.role is Role.PARAGRAPH and last.is_full and not last.ends_sentence:
        first.role = Role.PARAGRAPH
        for row in following.rows[1:2]:
            row.opens = row.opens or row.role is Role.VERSE
        return
    for passage in ([*column.passages()][-1], next(following.passages())):
        row = passage[0]
        is_stray = len(passage) == 1 and row.role is Role.PARAGRAPH and not row.is_full
        if is_stray and (not last.ends_sentence or is_pointed(row.text)):
            row.role = Role.VERSE


def _catchword_under(row: Row, column: Column) -> Span | None:
    catchwords = (span for span in column.leaf.spans if span.role is Role.CATCHWORD)
    near = (span for span in catchwords if -row.size < row.main.drop(span) < 4 * row.size)
    return max(near, key=row.main.overlap, default=None)


def is_wrapped(columns: Sequence[Column]) -> bool:
    """Whether a column has another both beside it and above it, as a text has its commentary."""
    full = [
        [row.main for row in column.rows if row.is_full and row.size < 1.3 * column.leaf.size]
        for column in columns
    ]
    for outer, inner in permutations((spans for spans in full if len(spans) > 3), 2):
        top, middle = inner[0], inner[len(inner) // 2]
        over = [s for s in outer if s.y < top.y and s.overlap(top) > 3 * top.size]
        if len(over) > 1 and any(s.y > middle.y and s.overlap(middle) < 0 for s in outer):
            return True
    return False
