"""Marginal notes, footnotes, and stray lines that are no part of the text."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import mean

from heocr_read.document import Role
from heocr_read.structure import signs
from heocr_read.structure.columns import Column, Row
from heocr_read.structure.leaves import Leaf, Span, usual_size

# Of the doubtful blocks in the tuning books, nine in ten of those that were not print had less
# confidence than this, and nine in ten of those that were had more.
_NONSENSE = 50
_NARROW = 0.35  # Of the width of the text beside it: the most for a marginal note.
_FARTHEST = 8  # From a marginal note to its text. Further off, it is another column.
# Of the text's size. Notes are set two points smaller or more, as in 8 on 10.
_SMALL, _SMALL_IF_MARKED = 0.87, 0.95


def mark_strays(leaf: Leaf) -> None:
    """Sets apart each block that reads as nonsense on a page that otherwise reads well."""
    if 2 * sum(span.line.doubtful for span in leaf.spans) > len(leaf.spans):
        return
    for _, members in groupby(leaf.spans, lambda span: span.line.block):
        block = list(members)
        text = " ".join(span.text for span in block)
        is_nonsense = mean(span.line.confidence for span in block) < _NONSENSE
        is_dirt = not any(sign.isalnum() or sign == "*" for sign in text)
        is_doubtful = mean(s.line.doubtful and s.size < 1.3 * leaf.size for s in block) > 0.6
        is_beside_text = any(
            abs(other.y - block[0].y) < other.size
            for other in leaf.spans[2:-2]
            if other not in block
        )
        is_a_number = signs.is_numeral(text) and not is_beside_text
        if is_doubtful and (is_nonsense or is_dirt) and not is_a_number:
            for span in block:
                span.role = Role.OTHER


def mark_marginalia(leaf: Leaf) -> None:
    """Gives that role to each narrow block that stands beside the text and outside its margins."""
    spans = leaf.text_spans
    for _, members in groupby(spans, lambda span: span.line.block):
        block = list(members)
        widest = max(block, key=lambda span: span.width)
        if widest.width > _NARROW * leaf.width or widest.size > 1.2 * leaf.size:
            continue
        wide = [span for span in spans if _NARROW * span.width > widest.width]
        level = [s for s in wide if block[0].y - 2 * leaf.size < s.y < block[-1].y + 2 * leaf.size]
        is_outside = all(widest.overlap(span) < widest.width / 4 for span in wide)
        if is_outside and any(widest.overlap(span) > -_FARTHEST * leaf.size for span in level):
            for span in block:
                span.role = Role.MARGINALIA


def parted_from_footnotes(columns: Sequence[Column]) -> tuple[list[Column], list[Column]]:
    """The columns of text, and those of footnotes: smaller type with no text below it."""
    spans = [row.main for column in columns for row in column.rows]
    text, notes = [], []
    for column in columns:
        first = next(_openings_of_notes(column.rows, spans), len(column.rows))
        for row in column.rows[first:]:
            row.role = Role.FOOTNOTE
        text += [Column(column.rows[:first], column.leaf)] if first else []
        notes += [Column(column.rows[first:], column.leaf)] if column.rows[first:] else []
    return text, notes


def _openings_of_notes(rows: Sequence[Row], spans: Sequence[Span]) -> Iterator[int]:
    """The places from which all the rest of a column could be footnotes."""
    for place, (previous, first) in enumerate(pairwise([None, *rows])):
        assert first
        is_marked, is_set_off = signs.opens_note(first.text), not previous or first.gap > 1.1
        if previous and not is_set_off and first.size > 0.9 * previous.size:
            continue
        own = [row.main for row in rows[place:]]
        column = [s for s in spans if s not in own and any(s.overlap(o) > 0 for o in own[:3])]
        above = [span for span in column if span.y < first.main.y]
        if sum(len(span.line.words) > 3 for span in above) < 3:
            continue
        size, nearest = usual_size(above), max(above, key=lambda span: span.y)
        limit = size * (_SMALL_IF_MARKED if is_marked and is_set_off else _SMALL)
        rest = [*own, *(span for span in column if span not in above)]
        is_small = max(usual_size(own), usual_size(own[:3])) < limit
        is_last = not any(span.size > limit * 1.07 and span.width > 8 * size for span in rest)
        # A lone line with no mark may be a paragraph's end, a date or an imprint.
        is_apart = first.width > 20 * size or not signs.ends_sentence(nearest.text)
        is_plain = len(own) > 1 or first.size < 0.75 * size or (is_set_off and is_apart)
        is_a_note = is_marked or (
            is_plain and nearest.size > _SMALL * size and not _is_a_title(nearest, first)
        )
        if is_small and is_last and is_a_note:
            yield place


def _is_a_title(span: Span, row: Row) -> bool:
    """Small type under a short centred line is a chapter's summary."""
    is_centred = abs(span.middle - row.main.middle) < 2 * row.size
    return is_centred and span.width < row.width / 2 and len(span.line.words) <= 3
