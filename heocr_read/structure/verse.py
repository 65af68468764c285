"""Verse: lines that end where the poet chose, and not where the measure did."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from heocr_read.document import Role
from heocr_read.structure import signs
from heocr_read.structure.breaks import Habits
from heocr_read.structure.columns import Column, Row
from truth_order import is_pointed


def mark_verse(column: Column, habits: Habits) -> None:
    """Gives that role to the column's stanzas, and to runs of short lines inside its prose."""
    passages = [rows for rows in column.passages() if rows[0].role is Role.PARAGRAPH]
    stanzas = [rows for rows in passages if _is_stanza(rows, column, habits)]
    if 2 * sum(map(len, stanzas)) > len(column.rows) and not column.is_justified:
        stanzas = [rows for rows in passages if rows in stanzas or _is_among_verse(rows)]
    stanzas += [run for rows in passages if rows not in stanzas for run in _short_runs(rows)]
    for rows in stanzas:
        for row in rows:
            row.role, row.opens = Role.VERSE, row is rows[0]


def _is_stanza(rows: Sequence[Row], column: Column, habits: Habits) -> bool:
    ended = rows[:-1]  # The last line of a paragraph is short too, so it tells nothing.
    if not ended or _is_prose(rows):
        return False
    full = sum(row.is_full for row in ended) * column.is_justified
    if is_pointed(" ".join(row.text for row in rows)) and not any(_are_long(rows)):
        return 2 * full <= len(ended)
    if 3 * full > len(ended):
        return False
    early = sum(row.has_room and not row.ends_sentence for row in ended)
    # Dialogue is set just as paragraphs begin, and a stop at its end may go unread.
    could_be_dialogue = 2 * sum(map(habits.could_open, rows[1:])) > len(ended)
    if could_be_dialogue and habits.indented > 0.5:
        return early > 0.6 * len(ended)
    if 4 * early >= len(ended):
        return True
    if not any(row.is_full for row in ended):  # Each line is a sentence.
        return not could_be_dialogue
    unfinished = [row for row in ended if not row.ends_sentence]
    pauses = sum(signs.ends_clause(row.text) for row in unfinished)
    return len(unfinished) > 2 and 2 * pauses > len(unfinished)


def _is_prose(rows: Sequence[Row]) -> bool:
    """Whether words are broken, or an indented line that is out of room goes on at the margin."""
    wraps = any(
        not above.has_room and above.indent > 1 and abs(row.indent) < 0.5
        for above, row in pairwise(rows)
    )
    return wraps or _has_broken_words(rows) or _is_in_lower_case(rows)


def _is_in_lower_case(rows: Sequence[Row]) -> bool:
    """Verse in Latin letters opens each line with a capital."""
    return 2 * sum(row.text[0].islower() for row in rows) >= len(rows)


def _is_among_verse(rows: Sequence[Row]) -> bool:
    """In a column of verse the longest lines set the measure, so a few of them look full."""
    return len(rows) > 1 and not _is_prose(rows) and not any(_are_long(rows))


def _are_long(rows: Sequence[Row]) -> Iterator[bool]:
    """A hexameter has up to about nine words."""
    return (len(row.text.split()) > 9 for row in rows)


def _has_broken_words(rows: Sequence[Row]) -> bool:
    return 5 * sum(not row.has_room and signs.ends_in_hyphen(row.text) for row in rows) >= len(rows)


def _short_runs(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Runs of three short lines or more, of which most break off in the middle of a sentence."""
    for has_room, group in groupby(rows, lambda row: row.has_room):
        run = list(group)
        run = run if run[0] is rows[0] else run[1:]  # The first ends a paragraph.
        is_unfinished = 2 * sum(not row.ends_sentence for row in run) > len(run)
        if has_room and len(run) >= 3 and is_unfinished and not _is_in_lower_case(run):
            yield run
