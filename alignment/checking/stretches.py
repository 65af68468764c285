"""The runs of words that a line's print and its transcription share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from alignment.checking.comparison import Comparison
from alignment.checking.ink import Ink
from alignment.checking.mismatches import Mismatch
from truth_order import from_truth_order, to_truth_order

_MIN_LETTERS = 4  # A shorter stretch teaches little, and could match by chance.


@dataclass(frozen=True)
class Stretch:
    """A run of whole words, with its label, its reading and its place."""

    text: str
    ocr: str
    left: int  # In pixels of the line's crop.
    right: int


def stretches(line: Comparison, errors: Sequence[Mismatch], ink: Ink) -> list[Stretch]:
    """The stretches between the errors, in reading order, each cut at gaps between words."""
    label, label_text = line.label, from_truth_order(line.label.line)
    found = []
    for start, end in _between(errors, len(label)):
        lefts = ((place, _left_end(line, place, errors, ink)) for place in range(start, end))
        first, left = next(((p, x) for p, x in lefts if x is not None), (end, 0))
        rights = ((place, _right_end(line, place, errors, ink)) for place in range(end, first, -1))
        last, right = next(((p, x) for p, x in rights if x is not None), (first, 0))
        text = label.text(first, last)
        # A cut through Latin words or numbers could change the order that they are read in.
        in_order = text in label_text and to_truth_order(text) in label.line
        if in_order and sum(map(str.isalpha, text)) >= _MIN_LETTERS:
            read = line.reading.text(line.pairs[first], line.pairs[last - 1] + 1)
            found.append(Stretch(text, read, left, right))
    return found[::-1]


def _between(errors: Sequence[Mismatch], length: int) -> Iterator[tuple[int, int]]:
    """The runs of the label's characters that hold no error."""
    spans = sorted([(0, 0), *(error.span[:2] for error in errors), (length, length)])
    reached = 0
    for (_, end), (start, _) in pairwise(spans):
        reached = max(reached, end)
        if reached < start:
            yield reached, start


def _left_end(line: Comparison, place: int, errors: Sequence[Mismatch], ink: Ink) -> int | None:
    """Where a stretch that starts with this character of the label can be cut, if it can."""
    read = line.pairs.get(place)
    if read is None or not (line.label.is_break(place) and _can_cut(line, read, errors)):
        return None
    if read == 0:
        return 0
    cuts = ink.cuts_between(*line.positions[read - 1 : read + 1])
    return cuts[1] if cuts else None


def _right_end(line: Comparison, end: int, errors: Sequence[Mismatch], ink: Ink) -> int | None:
    """As `_left_end`, for a stretch that ends before this character."""
    read = line.pairs.get(end - 1)
    if read is None or not (line.label.is_break(end) and _can_cut(line, read + 1, errors)):
        return None
    if read + 1 == len(line.reading):
        return line.line.crop[3]
    cuts = ink.cuts_between(*line.positions[read : read + 2])
    return cuts[0] if cuts else None


def _can_cut(line: Comparison, read: int, errors: Sequence[Mismatch]) -> bool:
    """Whether a space was read on the left of this character, and nothing else may lie there."""
    has_unread_ink = any(not error.typed and error.span[2:] == (read, read) for error in errors)
    return line.reading.is_break(read) and not has_unread_ink
