"""Headings: short lines that are large, centred or set apart."""

from itertools import pairwise

from heocr_read.document import Role
from heocr_read.structure import signs
from heocr_read.structure.columns import Column, Row
from heocr_read.structure.leaves import are_alike

_LARGE = 1.2  # Of the text's size, as 12 points are of 10.
_LEVELS = (1.7, _LARGE)  # The least sizes of the first two levels. The rest are of the third.
_MOST_WORDS, _MOST_ROWS = 12, 3
_DEEPEST_INDENT = 4.5  # Of a paragraph. A line that is set in further was centred on purpose.


def mark_headings(column: Column) -> None:
    """Gives that role, and a level by size, to the column's headings."""
    rows = column.rows
    size = max(column.leaf.size, column.size) if len(rows) > 4 else column.leaf.size
    passage_of = {row: passage for passage in column.passages() for row in passage}
    for above, row, below in zip([None, *rows], rows, [*rows[1:], None], strict=False):
        is_candidate = (
            row.role is Role.PARAGRAPH
            and len(row.text.split()) <= _MOST_WORDS
            and any(map(str.isalnum, row.text))
            and not _ends_a_paragraph(above, row)
        )
        if is_candidate and _is_heading(
            above, row, below, passage_of[row], row.size / size, column
        ):
            row.role = Role.HEADING
            row.level = 1 + sum(row.size < least * size for least in _LEVELS)
    for above, row in pairwise(rows):
        if above.role is row.role is Role.HEADING:
            is_one = (
                are_alike(above.size, row.size) and not row.is_spaced and not above.ends_sentence
            )
            row.opens, row.level = not is_one, above.level if is_one else row.level


def _ends_a_paragraph(above: Row | None, row: Row) -> bool:
    if not above or not above.is_full or above.role is not Role.PARAGRAPH:
        return False
    is_parted = row.main.line.block != above.main.line.block and row.gap > 1.1
    return not row.is_spaced and not is_parted and row.size < 1.4 * above.size


def _is_heading(
    above: Row | None, row: Row, below: Row | None, passage: list[Row], scale: float, column: Column
) -> bool:
    is_alone = len(passage) == 1
    is_centred = row.is_centred or _is_centred_on_the_leaf(row, column)
    if row.indent > _DEEPEST_INDENT and row.slack < row.indent / 4 and not is_centred:
        return False  # A signature or a date, at the far margin.
    if scale >= _LARGE:
        is_display = len(passage) <= _MOST_ROWS and all(not each.is_full for each in passage[:-1])
        return scale >= _LEVELS[0] or is_centred or (is_display and not row.ends_sentence)
    if scale < 0.85 or signs.ends_clause(row.text) or signs.ends_in_hyphen(row.text):
        return False
    if is_centred and row.indent > _DEEPEST_INDENT:
        if len(passage) <= _MOST_ROWS and all(each.is_centred for each in passage):
            return above is not None or not row.text.endswith(":")
        # With no space round it, it must follow a paragraph's end and precede a full line.
        follows_an_end = above is not None and above.ends_sentence
        precedes_text = below is not None and below.is_full and not below.is_spaced
        return (follows_an_end or row.is_spaced) and precedes_text and row.slack > _DEEPEST_INDENT
    is_short = not row.is_full and len(row.text.split()) <= 7
    return is_alone and is_short and not row.ends_sentence and below is not None


def _is_centred_on_the_leaf(row: Row, column: Column) -> bool:
    """As a heading over two columns is, or a line of a title page."""
    leaf = column.leaf
    margins = row.left - leaf.left, leaf.right - row.right
    return min(margins) > 2 * leaf.size and max(margins) - min(margins) < 2 * leaf.size
