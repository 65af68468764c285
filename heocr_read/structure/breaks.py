"""Whether a row begins a paragraph, by adding up log-odds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from heocr_read.document import Role
from heocr_read.structure import signs
from heocr_read.structure.columns import Column, Row

# Natural logarithms of the odds for a break. They are estimates of how much likelier each sign is
# at a paragraph's end than inside it, and were not fitted.
_PRIOR = -1.5  # A paragraph has five or six lines.
_STOP, _NO_STOP, _HYPHEN = (
    2.2,
    -2.5,
    -6,
)  # A tenth of inner lines end in a stop, and most last ones.
_SHORT, _NEARLY_FULL = 4.5, 2
_FULL, _FULL_IF_RAGGED = -2.3, -1.2  # One last line in ten happens to be full.
_SPACE, _ROOM_FOR_A_PICTURE = 6.5, 4
_OTHER_SIZE, _LOWER_CASE = 3, -4
_USUAL_INDENT = 2  # Added where an indent is as deep as the book's others.
_CENTRED_END, _WINDOW = -3, 3.5
_NOTE_MARK, _NO_NOTE_MARK = 6, -2
_STRAY_INDENTS = 0.01  # The share of inner lines that look indented.
_LEAST_INDENT, _DEEPEST_INDENT = 0.7, 5


@dataclass(frozen=True)
class Habits:
    """How a book begins its paragraphs, learnt from the breaks that are beyond doubt."""

    indented: float  # The share of paragraphs, and so is the next.
    spaced: float
    indent: float  # The usual depth, or 0.

    @classmethod
    def of(cls, columns: Iterable[Column]) -> "Habits":
        firsts = [
            row
            for column in columns
            for above, row in pairwise(column.rows)
            if above.has_room and above.ends_sentence and row.is_full
        ]
        indents = [row.indent for row in firsts if _LEAST_INDENT < row.indent < _DEEPEST_INDENT]

        def share(count: int) -> float:
            return min(max((count + 0.25) / (len(firsts) + 0.5), 0.02), 0.95)

        spaced = share(sum(row.is_spaced for row in firsts))
        return cls(share(len(indents)), spaced, median(indents) if indents else 0)

    def could_open(self, row: Row) -> bool:
        """Whether the row, with no space above it, is set as this book's first lines are."""
        depth = self.indent if self.indented > 0.5 else 0
        is_unknown = self.indented == self.spaced == 0.5
        return is_unknown or (self.spaced < 0.7 and abs(row.indent - depth) < 2 * _LEAST_INDENT)


def mark_breaks(column: Column, habits: Habits) -> None:
    """Decides for each row of prose or notes, but the first, whether it opens a paragraph."""
    rows = column.rows
    for above, row, below in zip(rows, rows[1:], [*rows[2:], None], strict=False):
        if row.role is above.role and row.role in (Role.PARAGRAPH, Role.FOOTNOTE):
            row.opens = break_odds(above, row, below, column, habits) > 0
        elif row.role is above.role and row.role.is_note:
            row.opens = row.is_spaced


def break_odds(above: Row, row: Row, below: Row | None, column: Column, habits: Habits) -> float:
    """The log-odds that `row` opens a paragraph. `above` ends `column` if `row` begins the next."""
    odds = _PRIOR + (_STOP if above.ends_sentence or above.is_at_the_far_margin else _NO_STOP)
    odds += _HYPHEN * signs.ends_in_hyphen(above.text)
    odds += _LOWER_CASE * row.text[0].islower()
    if above.is_full:
        odds += _FULL if column.is_justified else _FULL_IF_RAGGED
    else:
        odds += _SHORT if above.has_room or habits.indented < 0.5 else _NEARLY_FULL
    if row.role is Role.FOOTNOTE:
        has_marks = any(signs.opens_note(each.text) for each in column.rows)
        odds += _NOTE_MARK if signs.opens_note(row.text) else _NO_NOTE_MARK * has_marks
    if row in column.rows:
        odds += _OTHER_SIZE * (max(row.size, above.size) > 1.3 * min(row.size, above.size))
        if row.is_spaced:
            odds += _SPACE if row.gap < 4 else _ROOM_FOR_A_PICTURE
        elif row.role is Role.PARAGRAPH:
            odds += math.log(1 - habits.spaced)
    if habits.indented < 0.5 and above.opens and row in column.rows and _has_a_window(above, row):
        return odds
    if below and _has_a_window(row, below) and (habits.indented < 0.3 or not row.ends_sentence):
        odds += _WINDOW
    return odds + _indent_odds(above, row, below, habits)


def _has_a_window(row: Row, below: Row) -> bool:
    """Rabbinic books leave the space under a paragraph's opening word blank."""
    inset, word = (below.start - row.start) / row.size, row.first_word / row.size
    is_inner = row.is_full and not below.is_spaced
    return is_inner and below.slack < 1 and inset > 1 and inset > word - 0.5


def _indent_odds(above: Row, row: Row, below: Row | None, habits: Habits) -> float:
    is_usual = habits.indented > 0.5 and abs(row.indent - habits.indent) < _LEAST_INDENT
    if above.is_full and not is_usual and _is_centred_under(above, row):
        return _CENTRED_END
    # The line finder may leave out the dash that opens a speech, which deepens the indent.
    if row.indent > max(_DEEPEST_INDENT, habits.indent + 3):  # A signature, or a window.
        return 0
    # The lines of a quotation, or of a paragraph with a hanging number, are all set in.
    is_set_in = bool(row.is_full and below and not row.ends_sentence and _is_level(row, below))
    if row.indent > _LEAST_INDENT and not is_set_in:
        return math.log(habits.indented / _STRAY_INDENTS) + _USUAL_INDENT * is_usual
    return math.log(1 - habits.indented)


def _is_level(row: Row, below: Row) -> bool:
    return abs(row.start - below.start) < _LEAST_INDENT * row.size


def _is_centred_under(above: Row, row: Row) -> bool:
    """Rabbinic books centre a paragraph's last line."""
    margins = (row.start - above.start) / row.size, (above.end - row.end) / row.size
    return row.is_centred or (min(margins) > 1 and max(margins) - min(margins) < 1.5)
