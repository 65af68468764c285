"""The steps in order, over a stream of pages of which only a few are held at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, pairwise
from typing import TypeVar

from heocr_read.document import LineEnd, Page, Placement, Role
from heocr_read.recognition import language_model
from heocr_read.recognition.language_model import LanguageModel
from heocr_read.structure import flow, notes
from heocr_read.structure.breaks import Habits, mark_breaks
from heocr_read.structure.columns import Column, Row, columns_of, measure_margins
from heocr_read.structure.furniture import mark_furniture
from heocr_read.structure.headings import mark_headings
from heocr_read.structure.hyphens import Hyphens
from heocr_read.structure.leaves import Leaf, leaves_of
from heocr_read.structure.tables import mark_tables
from heocr_read.structure.verse import mark_verse

Item = TypeVar("Item")

_REACH = 2  # Pages on each side. Running heads alternate, so one comes again after two.


@dataclass
class _Analysis:
    """What is known of one page so far."""

    page: Page
    leaves: list[Leaf]
    text: list[Column] = field(default_factory=list)
    footnotes: list[Column] = field(default_factory=list)
    asides: list[Column] = field(default_factory=list)  # Marginal notes and stray lines.
    is_wrapped: bool = False
    habits: Habits = field(default_factory=lambda: Habits.of([]))


def with_structure(pages: Iterable[Page], language: LanguageModel | None = None) -> Iterator[Page]:
    """Finds the paragraphs of successive pages, and yields each page a few pages later.

    Args:
        pages: In the book's order. A paragraph runs on only to the page with the next number.
        language: Tells broken words from compounds. By default, the bundled model.

    Returns:
        The same pages with the same lines in the same order, each line now with a `placement`.
    """
    measured = (_measure(*window) for window in _windows(map(_begin, pages)))
    marked = (_mark(*window) for window in _windows(measured))
    for before, own, after in _windows(marked):
        _join(before, own, after, language or language_model.bundled())
        yield _placed(own)


def _windows(items: Iterable[Item]) -> Iterator[tuple[list[Item], Item, list[Item]]]:
    """Each item, with up to `_REACH` of those before it and of those after it."""
    before, waiting = deque[Item](maxlen=_REACH), deque[Item]()
    for item in chain(items, [None]):
        waiting.extend([] if item is None else [item])
        while len(waiting) > (0 if item is None else _REACH):
            own = waiting.popleft()
            yield list(before), own, list(waiting)
            before.append(own)


def _begin(page: Page) -> _Analysis:
    leaves = leaves_of(page)
    for leaf in leaves:
        notes.mark_strays(leaf)
    return _Analysis(page, leaves)


def _measure(before: Sequence[_Analysis], own: _Analysis, after: Sequence[_Analysis]) -> _Analysis:
    """Takes out the furniture and the notes, and measures the rows of what is left."""
    leaves = [leaf for each in (*before, own, *after) for leaf in each.leaves]
    for leaf in own.leaves:
        place = leaves.index(leaf)
        mark_furniture(leaf, leaves[:place], leaves[place + 1 :])
        notes.mark_marginalia(leaf)
        text, footnotes = notes.parted_from_footnotes(columns_of(leaf.text_spans, leaf))
        for column in text:
            mark_tables(column)
        for column in (*text, *footnotes):
            measure_margins(column)
        own.text += text
        own.footnotes += footnotes
        for role in (Role.MARGINALIA, Role.OTHER):
            own.asides += columns_of([span for span in leaf.spans if span.role is role], leaf, role)
        own.is_wrapped |= flow.is_wrapped(text)
    return own


def _mark(before: Sequence[_Analysis], own: _Analysis, after: Sequence[_Analysis]) -> _Analysis:
    """Gives the rows their roles, and finds the breaks inside each column."""
    own.habits = Habits.of(column for each in (*before, own, *after) for column in each.text)
    for column in own.text:
        mark_headings(column)
        mark_verse(column, own.habits)
    for column in (*own.text, *own.footnotes, *own.asides):
        mark_breaks(column, own.habits)
    return own


def _join(
    before: Sequence[_Analysis], own: _Analysis, after: Sequence[_Analysis], language: LanguageModel
) -> None:
    """Joins the page's columns to the next ones, and the words that its lines break."""
    hyphens = Hyphens(
        (line for each in (*before, own, *after) for line in each.page.lines), language
    )
    next_page = after[0] if after else _Analysis(own.page, [])
    for columns, next_columns in ((own.text, next_page.text), (own.footnotes, next_page.footnotes)):
        sequence = [*columns, *next_columns[:1]]
        for column, following in pairwise(sequence):
            is_wrapped = own.is_wrapped or (following not in columns and next_page.is_wrapped)
            runs_on = flow.runs_on(column, following, own.habits, is_wrapped=is_wrapped)
            following.rows[0].opens = not runs_on
        rows = [row for column in columns for row in column.rows]
        _join_words(rows + [column.rows[0] for column in next_columns[:1]], hyphens)
    for column in own.asides:
        _join_words(column.rows, hyphens)


def _join_words(rows: Sequence[Row], hyphens: Hyphens) -> None:
    for row, following in pairwise(rows):
        if not following.opens and row.role not in (Role.VERSE, Role.TABLE):
            row.line_end = hyphens.line_end(row.text, following.text)


def _placed(own: _Analysis) -> Page:
    """The page with a placement for each line: leaf by leaf, its head, text, notes and foot."""
    columns: list[Column] = []
    for leaf in own.leaves:
        furniture = [span for span in leaf.spans if span.role and span.role.is_furniture]
        middle = (min(span.y for span in leaf.spans) + max(span.y for span in leaf.spans)) / 2
        head, foot = (
            [
                Column([Row([s], s.role)], leaf)
                for s in furniture
                if s.role and (s.y > middle) == low
            ]
            for low in (False, True)
        )
        body = (*own.text, *own.asides, *own.footnotes)
        columns += [*head, *(column for column in body if column.leaf is leaf), *foot]
    numbers, placements = count(), dict[int, Placement]()
    for column in columns:
        for row in column.rows:
            if row.opens or row is column.rows[0]:
                paragraph, rows = (
                    Placement(next(numbers), row.role, not row.opens, row.level),
                    count(),
                )
            number = next(rows)
            for place, span in enumerate(row.spans):
                placements[id(span.line)] = replace(
                    paragraph,
                    position=len(placements),
                    row=number,
                    columns=tuple(row.cells[place]) if row.role is Role.TABLE else (),
                    end=row.line_end if span is row.spans[-1] else LineEnd.SPACE,
                )
    lines = [replace(line, placement=placements[id(line)]) for line in own.page.lines]
    return replace(own.page, lines=lines)
