"""Reading order to and from the left-to-right order of Tesseract's labels.

The conversion is its own inverse: swapping the runs never changes where they begin and end.
"""

from collections.abc import Iterator
from typing import NewType

import regex

from truth_order.characters import FRACTIONS

TruthOrder = NewType("TruthOrder", str)

_HEBREW = r"\u0590-\u05ff\ufb1d-\ufb4f\u034f"
_LATIN = rf"[\p{{L}}\u0300-\u036f--[{_HEBREW}]]"
_DIGIT = rf"[\d{FRACTIONS}]"
_UNIT = r"[%$₪€£#°]"
_ANCHOR = rf"(?:{_LATIN}|{_DIGIT}|{_UNIT})"
_GLUE = r"[^\s]*"
_BRACKET = r"[()\[\]{}]"

_HAS_HEBREW = regex.compile(f"[{_HEBREW}]")
_HAS_LATIN = regex.compile(_LATIN, regex.V1)
_STRETCH = regex.compile(f"[{_HEBREW}]+|[^{_HEBREW}]+")
_HEBREW_PHRASE = regex.compile(f"[{_HEBREW}](?:(?:(?!{_LATIN}).)*[{_HEBREW}])?", regex.V1)
_CORE = regex.compile(f"{_ANCHOR}(?:.*{_ANCHOR})?", regex.V1 | regex.S)
_LEADING_BRACKETS = regex.compile(f"{_BRACKET}{_GLUE}\\Z")
_TRAILING_BRACKETS = regex.compile(f"{_GLUE}{_BRACKET}")
_FIGURE = rf"{_UNIT}*{_DIGIT}(?:{_DIGIT}|{_UNIT})*"
_SEPARATOR = r"[.,:/+\-–×=]"
_NUMBER = regex.compile(f"({_FIGURE}(?:{_SEPARATOR}{_FIGURE})*)")


def to_truth_order(text: str) -> TruthOrder:
    """Convert one line from reading order to the left-to-right order of Tesseract's labels.

    Hebrew is reversed, so marks come before their letter. Numbers and Latin words are not.
    """
    return TruthOrder("".join(run if ltr else run[::-1] for run, ltr in reversed(runs(text))))


def from_truth_order(label: str) -> str:
    """Convert a label back to reading order. This undoes `to_truth_order`."""
    return to_truth_order(label)


def reading_positions(label: str, *, right_to_left: bool = True) -> list[int]:
    """Return the indexes of a label's characters, in the order in which they are read.

    With `right_to_left` false, as in an English paragraph, only the Hebrew phrases are reversed.
    """
    positions: list[int] = []
    if right_to_left:
        for run, ltr in runs(label):
            positions[:0] = range(len(positions), len(positions) + len(run))[:: 1 if ltr else -1]
        return positions
    positions += range(len(label))
    for phrase in _HEBREW_PHRASE.finditer(label):
        positions[phrase.start() : phrase.end()] = (
            phrase.start() + position for position in reading_positions(phrase[0])
        )
    return positions


def direction(text: str) -> int:
    """Return the count of Hebrew letters less that of Latin ones: positive for right to left."""
    return len(regex.findall("[א-ת]", text)) - len(_HAS_LATIN.findall(text))


def runs(text: str) -> list[tuple[str, bool]]:
    """Split a line into directional runs, in reading order, as (text, is left to right)."""
    if _HAS_LATIN.search(text) and not _HAS_HEBREW.search(text):
        return [(text, True)]
    return [run for stretch in _STRETCH.findall(text) for run in _runs_in(stretch) if run[0]]


def _runs_in(stretch: str) -> Iterator[tuple[str, bool]]:
    if _HAS_LATIN.search(stretch):
        start, end = _latin_span(stretch)
        yield from ((stretch[:start], False), (stretch[start:end], True), (stretch[end:], False))
        return
    for position, piece in enumerate(_NUMBER.split(stretch)):
        if position % 2 == 0:
            yield piece, False
        elif all(regex.search(_UNIT, figure) for figure in regex.split(_SEPARATOR, piece)):
            # In 5%-6% the signs keep the figures apart, so they follow the Hebrew.
            yield from ((part, True) for part in regex.split(f"({_SEPARATOR})", piece))
        else:
            yield piece, True


def _latin_span(stretch: str) -> tuple[int, int]:
    """Return the span of the Latin words, with the numbers and brackets that stay with them."""
    core = _CORE.search(stretch)
    assert core
    before = _LEADING_BRACKETS.search(stretch, 0, core.start())
    after = _TRAILING_BRACKETS.match(stretch, core.end())
    if (before and after) or len(regex.findall(_BRACKET, core[0])) % 2:
        return (before or core).start(), (after or core).end()
    return core.span()
