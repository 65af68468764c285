"""Which stretch of the transcription each printed line is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from alignment.placing.corpus import BETWEEN_WORKS, Corpus, dense, grams
from truth_order import LETTERS

_MAX_OCCURRENCES = 60  # A commoner gram says nothing about where a line is.
_DRIFT = 12  # Characters by which a line's hits may stray from one diagonal.
_GUESSES = 3
_MIN_LIKENESS = 0.55
_ALONE = 16  # A shorter line is placed only next to its neighbour.
_NEIGHBOURS = 4  # Lines looked back over, past a running head, a page number or a footnote.
_FOLLOWS_BONUS = 2.5
_MID_WORD_COST = 1.5
_LOST_WORDS = 8  # Characters.


@dataclass(frozen=True)
class Placement:
    start: int
    end: int
    edits: float
    broken: bool  # The last word goes on in the next line, after a hyphen.
    label: str = ""
    loose_end: bool = False  # A word at one end may have gone astray.
    repeated: bool = False


def place(readings: Sequence[str], corpus: Corpus) -> list[Placement | None]:
    """Readings are in the book's order. Each is placed on its own, so works may be in any."""
    lines = list(map(dense, readings))
    placed: list[Placement | None] = []
    for line in lines:
        ends = [before.end for before in placed[-_NEIGHBOURS:] if before][::-1]
        placed.append(
            _following(line, corpus, ends) or _best(line, corpus, _guesses(line, corpus), ends, [])
        )
    for number in reversed(range(len(lines))):
        starts = [after.start for after in placed[number + 1 : number + 1 + _NEIGHBOURS] if after]
        ends = [before.end for before in placed[max(0, number - _NEIGHBOURS) : number] if before]
        here = placed[number]
        if starts and not (here and (here.start in ends or here.end in starts)):
            placed[number] = _best(
                lines[number], corpus, [here.start] if here else [], ends, starts
            )
    return _labelled(placed, corpus)


def _following(line: str, corpus: Corpus, after: list[int]) -> Placement | None:
    """The line's place if it clearly follows the last, as most do. That needs no search."""
    if not (line and after):
        return None
    start, end = after[0], after[0] + len(line)
    if corpus.dense.startswith(line, start) and corpus.is_break(end):
        return Placement(start, end, 0, broken=False)
    fit = _best(line, corpus, [], after[:1], [])
    return fit if fit and fit.start == start and fit.edits <= _FOLLOWS_BONUS else None


def _guesses(line: str, corpus: Corpus) -> list[int]:
    """Where the line may start: the diagonals on which most of its rare grams fall."""
    numbers, offsets = grams(line)
    which, places, shared_by = corpus.occurrences(numbers, _MAX_OCCURRENCES)
    starts = np.maximum(places - offsets[which], 0)
    order = starts.argsort()
    starts, votes = starts[order], np.append(0, np.cumsum(shared_by[order] ** -0.5))
    edges = np.append(np.flatnonzero(np.diff(starts, prepend=-_DRIFT - 1) > _DRIFT), len(starts))
    middles = starts[(edges[:-1] + edges[1:] - 1) // 2]
    return middles[np.argsort(-np.diff(votes[edges]), kind="stable")[:_GUESSES]].tolist()


def _best(
    line: str, corpus: Corpus, guesses: list[int], after: list[int], before: list[int]
) -> Placement | None:
    best, lowest, most_edits = None, np.inf, (1 - _MIN_LIKENESS) * len(line)
    tried: list[int] = []
    for guess in (*after, *(start - len(line) for start in before), *guesses) if line else ():
        rough = Levenshtein.distance(line, corpus.dense[max(0, guess) : guess + len(line)])
        if rough > 0.62 * len(line) + 2 or any(abs(guess - other) < 3 for other in tried):
            continue
        tried.append(guess)
        fit = _fit(line, corpus, guess, after)
        follows = fit.start in after or fit.end in before
        cost = fit.edits - _FOLLOWS_BONUS * follows * min(1, len(line) / _ALONE)
        if cost < lowest and fit.edits <= most_edits and (follows or len(line) >= _ALONE):
            best, lowest = fit, cost
            if follows and fit.edits <= 1:
                break
    return best


def _fit(line: str, corpus: Corpus, guess: int, after: list[int]) -> Placement:
    """The span near `guess` that is most like the line, and ends where a printed line can."""
    text, reach = corpus.dense, min(_DRIFT, 2 + len(line) // 3)
    last = len(text) - 1
    guess = min(max(guess, 1), last - 1)
    hyphenated = line.endswith("-")

    def to_end(start: int, end: int) -> tuple[float, bool]:
        if corpus.is_break(end):
            return Levenshtein.distance(line, text[start:end]), False
        if hyphenated and text[end - 1] in LETTERS and text[end] in LETTERS:
            return Levenshtein.distance(line[:-1], text[start:end]), True
        return np.inf, False

    def start_cost(start: int) -> float:
        return -0.1 if start in after else 0 if corpus.is_break(start) else _MID_WORD_COST

    opening = line[: max(reach, len(line) * 2 // 3)]
    pivot = min(last, guess + len(opening))
    start = min(
        range(max(1, guess - reach), min(pivot, guess + reach + 1)),
        key=lambda start: Levenshtein.distance(opening, text[start:pivot]) + start_cost(start),
    )
    ends = range(max(start + 1, guess + len(line) - reach), guess + len(line) + reach + 1)
    fits = ((*to_end(start, end), end) for end in ends if end <= last)
    edits, broken, end = min(fits, default=(np.inf, False, last))
    return Placement(start, end, edits, broken)


def _labelled(placed: list[Placement | None], corpus: Corpus) -> list[Placement | None]:
    found = [placement for placement in placed if placement]
    breaks = {placement.end for placement in found if placement.broken}
    claims = Counter((placement.start, placement.end) for placement in found)
    # A word or two that neither of two neighbours claims was lost from the end of one of them.
    loose = {
        placement
        for pair in pairwise(found)
        if 0 < pair[1].start - pair[0].end <= _LOST_WORDS
        and regex.fullmatch(r".*\p{L}.*", corpus.dense[pair[0].end : pair[1].start])
        for placement in pair
    }
    loose.update(p for p in found if not corpus.is_break(p.start) and p.start not in breaks)
    labelled: list[Placement | None] = []
    for placement in placed:
        label = corpus.between(placement.start, placement.end) if placement else ""
        if not placement or not label or BETWEEN_WORKS in label:
            labelled.append(None)
            continue
        labelled.append(
            replace(
                placement,
                label=label + "-" * placement.broken,
                loose_end=placement in loose,
                repeated=claims[placement.start, placement.end] > 2,
            )
        )
    return labelled
