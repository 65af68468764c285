"""Running heads, page numbers, footers and catchwords."""

from collections.abc import Sequence

from rapidfuzz import fuzz

from heocr_read.document import Role
from heocr_read.structure import signs
from heocr_read.structure.leaves import Leaf, Span, are_alike

_TOP, _BOTTOM = -1, 1
_BAND = 2.6  # On a curled page, a number may stand this much above or below its running head.
_SET_OFF = 1.25  # Lines. A wider gap parts a line from the text.
_SAME_HEAD = 70  # Likeness of two readings, out of 100. A head's chapter number may change.
_SAME_WORD = 60  # That of a catchword and the next page's first word: three letters in five.


def mark_furniture(leaf: Leaf, before: Sequence[Leaf], after: Sequence[Leaf]) -> None:
    """Gives the leaf's furniture its roles. The other leaves are its neighbours, in book order.

    A doubtful line stays in the text, where it is seen.
    """
    _mark_top(leaf, before, after)
    _mark_catchwords(leaf, after[0] if after else None)
    _mark_bottom(leaf, [*before, *after])


def is_caught(catchword: Span, first: Span) -> bool:
    """Whether the line begins with the catchword, or does so after its number."""
    word, words = signs.letters_of(catchword.text), first.text.split()
    openings = (signs.letters_of("".join(words[skip:]))[: len(word)] for skip in (0, 1))
    return bool(word) and any(fuzz.ratio(word, opening) >= _SAME_WORD for opening in openings)


def _band(leaf: Leaf, side: int) -> list[Span]:
    """The outermost row's lines that stand apart from the text, with any specks beyond it."""
    spans = [span for span in leaf.spans if span.role not in (Role.OTHER, Role.CATCHWORD)]
    solid = [span for span in spans if not _is_speck(span)]
    if not solid:
        return []
    edge = max(solid, key=lambda span: side * span.y)
    row = [
        span
        for span in spans
        if side * (edge.y - span.y) < 3 * _BAND * leaf.size  # A quick first test.
        and side * span.drop(edge) < _BAND * leaf.size
        and not any(
            span.overlap(other) > 0 and side * span.drop(other) > 0.6 * span.size for other in solid
        )
    ]
    return [span for span in row if _stands_apart(span, leaf, side)]


def _is_speck(span: Span) -> bool:
    return span.line.doubtful and len(span.text) <= 2


def _stands_apart(span: Span, leaf: Leaf, side: int) -> bool:
    """False for a line of a paragraph, a stanza or a table."""
    inner = leaf.neighbour(span, -side)
    if not inner or inner.role is Role.CATCHWORD:
        return True
    is_one_block = span.line.block == inner.line.block
    if abs(_start(span) - _start(inner)) > 4 * leaf.size:
        is_last_line = signs.ends_sentence(span.text) and are_alike(span.size, inner.size)
        return not (is_one_block and is_last_line) or _is_set_off(span, leaf, side)
    if signs.is_numeral(span.text, hebrew=False) and not signs.ends_sentence(span.text):
        return len(inner.line.words) > 1 or _is_set_off(span, leaf, side)
    return _is_set_off(span, leaf, side)


def _is_set_off(span: Span, leaf: Leaf, side: int) -> bool:
    """Whether more than a line's space parts it from the text."""
    inner = leaf.neighbour(span, -side)
    if not inner:
        return True
    further = leaf.neighbour(inner, -side)
    is_one_block = further and span.line.block == inner.line.block == further.line.block
    if further and is_one_block and 0.85 < span.drop(inner) / inner.drop(further) < 1.15:
        return False  # Verse and tables may be set looser than the text.
    return abs(span.drop(inner)) > _SET_OFF * leaf.pitch * min(inner.size, leaf.size)


def _start(span: Span) -> float:
    return span.right if span.line.right_to_left else span.left


def _mark_top(leaf: Leaf, before: Sequence[Leaf], after: Sequence[Leaf]) -> None:
    band = _band(leaf, _TOP)
    others = [span for other in (*before, *after) for span in _band(other, _TOP)]
    numbers = [span for span in band if _is_page_number(span, leaf, band, others)]
    heads = [span for span in band if span not in numbers]
    is_running = (
        bool(numbers)
        or any(_repeats(span, others) or _holds_a_number(span) for span in heads)
        or (bool(before) and _interrupts(heads, leaf, before[-1]))
    )
    for span in band:
        if span in numbers:
            span.role = Role.PAGE_NUMBER
        elif _is_speck(span) or (is_running and not _is_running_text(span, leaf, others)):
            span.role = Role.HEADER


def _mark_bottom(leaf: Leaf, neighbours: Sequence[Leaf]) -> None:
    band = [span for span in _band(leaf, _BOTTOM) if not span.role]
    others = [span for other in neighbours for span in _band(other, _BOTTOM)]
    is_numbered = any(span.role is Role.PAGE_NUMBER for span in leaf.spans)
    for span in band:
        if signs.is_numeral(span.text) and (span.size < 1.3 * leaf.size or span.line.doubtful):
            # Under a numbered page, a numeral is the printer's signature.
            span.role = Role.FOOTER if is_numbered else Role.PAGE_NUMBER
        elif signs.opens_note(span.text) and len(span.line.words) > 1:
            continue  # Notes such as "ibid." come again and again.
        elif _is_speck(span) or _repeats(span, others):
            span.role = Role.FOOTER
        elif _stands_for_a_number(span, leaf, others):
            span.role = Role.FOOTER if is_numbered else Role.PAGE_NUMBER


def _is_page_number(span: Span, leaf: Leaf, band: Sequence[Span], others: Sequence[Span]) -> bool:
    """A numeral alone in the middle may be a chapter's, unless the neighbours have theirs there."""
    if not signs.is_numeral(span.text):
        return _stands_for_a_number(span, leaf, others) and not _is_centred(span, leaf)
    if not _is_centred(span, leaf):
        is_alone = len(band) == 1 and span.text.isalpha()  # It could be a heading of one word.
        return not is_alone or span.middle < leaf.left + leaf.width / 4 or _has_numerals(others)
    is_in_digits = signs.is_numeral(span.text, hebrew=False)
    is_plain = span.size < 1.2 * leaf.size and not span.text.endswith(".")
    is_only = not any(signs.is_numeral(other.text) for other in band if other is not span)
    return is_plain and is_only and (_has_numerals(others) if others else is_in_digits)


def _has_numerals(spans: Sequence[Span]) -> bool:
    return sum(signs.is_numeral(span.text) for span in spans) >= 2


def _stands_for_a_number(span: Span, leaf: Leaf, others: Sequence[Span]) -> bool:
    """Whether it is a page number that was misread: as short, where the neighbours have theirs."""
    is_short = sum(map(str.isalnum, span.text)) <= 3 and span.width < 7 * leaf.size
    return is_short and not signs.ends_sentence(span.text) and _has_numerals(others)


def _is_centred(span: Span, leaf: Leaf) -> bool:
    return abs(span.middle - (leaf.left + leaf.right) / 2) < leaf.width / 3


def _repeats(span: Span, others: Sequence[Span]) -> bool:
    """A chapter's title comes again as its running head, but in other type."""
    letters = signs.letters_of(span.text)
    return len(letters) > 2 and any(
        fuzz.ratio(letters, signs.letters_of(other.text)) >= _SAME_HEAD
        and are_alike(span.size, other.size)
        for other in others
    )


def _holds_a_number(span: Span) -> bool:
    """Whether a page number was read as the first or last word of its running head."""
    if len(span.words) < 2:
        return False
    words = span.line.words
    for outer, inner in ((0, 1), (-1, -2)):
        (left, right), (next_left, next_right) = span.words[outer], span.words[inner]
        gap = max(left - next_right, next_left - right)
        if signs.is_numeral(words[outer].text) and gap > 2 * span.size:
            return True
    return False


def _interrupts(heads: Sequence[Span], leaf: Leaf, previous: Leaf) -> bool:
    """Whether the lines stand inside a sentence that the page before left open."""
    body = [s for s in previous.spans if not s.role and are_alike(s.size, previous.size)]
    if not body or leaf.number - previous.number > 1:
        return False
    last = body[-1]
    is_full = last.width > 0.95 * sorted(span.width for span in body)[len(body) * 3 // 4]
    is_open = is_full and not signs.ends_sentence(last.text)
    return is_open and all(
        span.size < 1.15 * leaf.size
        and _is_centred(span, leaf)
        and not signs.ends_sentence(span.text)
        and (span.size < 0.9 * leaf.size or _is_set_off(span, leaf, _TOP))
        for span in heads
    )


def _is_running_text(span: Span, leaf: Leaf, others: Sequence[Span]) -> bool:
    """Whether a line that is level with the running head is the text's first all the same."""
    is_dense = sum(right - left for left, right in span.words) > 0.7 * leaf.width
    return is_dense and len(span.words) > 5 and not _repeats(span, others)


def _mark_catchwords(leaf: Leaf, following: Leaf | None) -> None:
    """A catchword stands under the far end of a column's last line, or beside a centred one."""
    firsts = _openings(following) if following else []
    for span in (span for span in leaf.spans if span.role in (None, Role.OTHER)):
        if len(span.line.words) > 3 or span.width > 12 * span.size:
            continue
        upper = leaf.neighbour(span, _TOP)
        if not upper or upper.width < 2 * span.width or len(upper.line.words) < 3:
            continue
        if not _is_at_the_far_end(span, upper, leaf):
            continue
        later = [first for first in _openings(leaf) if first.y < span.y and span.overlap(first) < 0]
        is_single = len(span.line.words) == 1 and not signs.ends_sentence(span.text)
        is_inside_a_sentence = not signs.ends_sentence(upper.text) and upper.width > 12 * upper.size
        if any(is_caught(span, first) for first in firsts) or (
            not signs.is_numeral(span.text, hebrew=False)
            and upper.drop(span) < 1.5 * leaf.pitch * leaf.size
            and is_single
            and (is_inside_a_sentence or any(is_caught(span, first) for first in later))
        ):
            span.role = Role.CATCHWORD


def _is_at_the_far_end(span: Span, upper: Span, leaf: Leaf) -> bool:
    sign = 1 if upper.line.right_to_left else -1
    column = [s for s in leaf.spans if s.line.block == upper.line.block and s.y <= upper.y][-4:]
    far = min(sign * edge for s in (*column, span) for edge in (s.left, s.right))
    near = max(sign * edge for s in column for edge in (s.left, s.right))
    own = min(sign * span.left, sign * span.right)
    lower = leaf.neighbour(span, _BOTTOM)
    goes_on = (
        lower is not None
        and lower.line.block in (upper.line.block, span.line.block)
        and span.drop(lower) < _SET_OFF * leaf.pitch * leaf.size
        and not signs.is_numeral(lower.text)
    )
    return (
        own - far < max(3 * leaf.size, (near - far) / 6)
        and span.width < (near - far) / 2
        and not goes_on
    )


def _openings(leaf: Leaf) -> list[Span]:
    """The lines that a catchword could announce: the first two of each block."""
    seen: dict[int, int] = {}
    for span in leaf.spans:
        seen.setdefault(span.line.block, leaf.spans.index(span))
    return [span for first in seen.values() for span in leaf.spans[first : first + 2]]
