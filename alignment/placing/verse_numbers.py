"""Verse numbers that a transcription has and its print may lack."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import Levenshtein

from alignment.placing.search import Placement
from truth_order import FINALS, LETTERS, SOF_PASUQ, strip_marks

# A bare numeral opens a line of the text or follows a verse. One in brackets may be anywhere.
_NUMERAL = r"""(?P<numeral>\d{1,3}|[א-ת](?:["״]?[א-ת]){0,2})['׳]?"""
_CANDIDATE = regex.compile(
    rf"(?:(?<=^[ \t]*|[.:{SOF_PASUQ}] +){_NUMERAL}[.):]?|(?<!\S)[(\[{{]{_NUMERAL}[)\]}}])(?=\s)",
    regex.M,
)
_ORDINARY = [letter for letter in LETTERS if letter not in FINALS.values()]
_VALUES = dict(
    zip(_ORDINARY, [*range(1, 10), *range(10, 100, 10), *range(100, 500, 100)], strict=True)
)
_MIN_RUN = 3  # Numerals that count up by one. Fewer could be words.
_MIN_READ_SHARE = 0.4  # The share of them that are read, at the least, where they are printed.


def find(work: str) -> list[tuple[int, int]]:
    """Where the work's verse numbers start and end."""
    found = list(_CANDIDATE.finditer(work))
    values = [_value(match["numeral"]) for match in found]
    numbers = {place for run in _runs(values) if len(run) >= _MIN_RUN for place in run}
    return [found[place].span() for place in sorted(numbers)]


def without(work: str, numbers: Sequence[tuple[int, int]]) -> str:
    """Returns the work less the spans that `find` gave."""
    ends = [(0, 0), *numbers, (len(work), len(work))]
    return "".join(work[start:end] for (_, start), (end, _) in pairwise(ends))


def are_printed(
    numbers: set[str], placements: Sequence[Placement | None], readings: Sequence[str]
) -> bool:
    """Whether something was read where the labels have these numbers."""
    typed = printed = 0
    for placement, reading in zip(placements, readings, strict=True):
        words = placement.label.split() if placement else []
        for place in (place for place, word in enumerate(words) if word in numbers):
            whole, less = (
                Levenshtein.distance(_letters(reading), _letters("".join(version)))
                for version in (words, words[:place] + words[place + 1 :])
            )
            typed, printed = typed + 1, printed + (whole <= less)
    return printed > _MIN_READ_SHARE * typed


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, strip_marks(text)))


def _value(numeral: str) -> int:
    return int(numeral) if numeral.isdecimal() else sum(_VALUES.get(c, 0) for c in numeral)


def _runs(values: Sequence[int]) -> Iterator[list[int]]:
    """The places of values that count up by one, past the odd word that looks like a numeral."""
    open_runs: dict[int, list[int]] = {}  # By the value that would come next.
    for place, value in enumerate(values):
        run = open_runs.pop(value, [])
        if run and place - run[-1] > _MIN_RUN:
            yield run
            run = []
        yield open_runs.get(value + 1, [])
        open_runs[value + 1] = [*run, place]
    yield from open_runs.values()
