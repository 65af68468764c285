"""Placing each line's reading in the transcription."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from alignment.placing.corpus import BETWEEN_WORKS, Corpus, compact, ngrams
from truth_order import LETTERS

_MAX_OCCURRENCES = 60  # A commoner n-gram says nothing about where a line is.
_MAX_DRIFT = 12  # Characters by which a line's hits may stray from one diagonal.
_CANDIDATES = 3  # Places with the most votes, which are then compared in full.
_MIN_SIMILARITY = 0.55  # Of a reading and its span. The filters' defaults ask for more.
_MIN_LENGTH_ALONE = 16  # A shorter line is placed only next to its neighbour.
_NEIGHBOURS = 4  # Lines looked back over, past a running head, a page number or a footnote.
_FOLLOWS_BONUS = 2.5  # In edits, for a span that touches a neighbouring line's.
_MID_WORD_COST = 1.5  # In edits, for a span that starts inside a word.
_MAX_UNCLAIMED = 8  # Characters between two lines' spans: a word or two.
_MAX_ROUGH_DISTANCE = 0.62  # Edits per character before a span's ends are fitted. Saves time.


@dataclass(frozen=True)
class Placement:
    """A line's span in `Corpus.compact`, and its edit distance from the reading."""

    start: int
    end: int
    edits: float
    broken: bool  # The last word goes on in the next line, after a hyphen.
    label: str = ""
    loose_end: bool = False  # A word at one end may have gone astray.
    repeated: bool = False  # Three or more lines have this span, as a running head does.


def place(readings: Sequence[str], corpus: Corpus) -> list[Placement | None]:
    """Returns the placement of each reading, or None where the text lacks it.

    The readings are in the book's order, and the works may be in any. A forward pass places each
    line after the last or by search; a backward pass then attaches the rest to the lines below.
    """
    lines = list(map(compact, readings))
    placed: list[Placement | None] = []
    for line in lines:
        ends = [before.end for before in placed[-_NEIGHBOURS:] if before][::-1]
        placed.append(
            _continuation(line, corpus, ends)
            or _best_placement(line, corpus, _candidate_starts(line, corpus), ends, [])
        )
    for number in reversed(range(len(lines))):
        starts = [after.start for after in placed[number + 1 : number + 1 + _NEIGHBOURS] if after]
        ends = [before.end for before in placed[max(0, number - _NEIGHBOURS) : number] if before]
        here = placed[number]
        if starts and not (here and (here.start in ends or here.end in starts)):
            placed[number] = _best_placement(
                lines[number], corpus, [here.start] if here else [], ends, starts
            )
    return _with_labels(placed, corpus)


def _continuation(line: str, corpus: Corpus, after: list[int]) -> Placement | None:
    """The line's place if it clearly follows the last, as most do. That needs no search."""
    if not (line and after):
        return None
    start, end = after[0], after[0] + len(line)
    if corpus.compact.startswith(line, start) and corpus.is_break(end):
        return Placement(start, end, 0, broken=False)
    fit = _best_placement(line, corpus, [], after[:1], [])
    return fit if fit and fit.start == start and fit.edits <= _FOLLOWS_BONUS else None


def _candidate_starts(line: str, corpus: Corpus) -> list[int]:
    """Where the line may start: the diagonals on which most of its rare n-grams fall."""
    numbers, offsets = ngrams(line)
    which, places, shared_by = corpus.occurrences(numbers, _MAX_OCCURRENCES)
    starts = np.maximum(places - offsets[which], 0)
    order = starts.argsort()
    starts, votes = starts[order], np.append(0, np.cumsum(shared_by[order] ** -0.5))
    edges = np.append(
        np.flatnonzero(np.diff(starts, prepend=-_MAX_DRIFT - 1) > _MAX_DRIFT), len(starts)
    )
    middles = starts[(edges[:-1] + edges[1:] - 1) // 2]
    return middles[np.argsort(-np.diff(votes[edges]), kind="stable")[:_CANDIDATES]].tolist()


def _best_placement(
    line: str, corpus: Corpus, guesses: list[int], after: list[int], before: list[int]
) -> Placement | None:
    """The best span near `guesses`, or touching the spans that end `after` or start `before`."""
    best, lowest, most_edits = None, np.inf, (1 - _MIN_SIMILARITY) * len(line)
    tried: list[int] = []
    for guess in (*after, *(start - len(line) for start in before), *guesses) if line else ():
        rough = Levenshtein.distance(line, corpus.compact[max(0, guess) : guess + len(line)])
        if rough > _MAX_ROUGH_DISTANCE * len(line) + 2 or any(
            abs(guess - other) < 3 for other in tried
        ):
            continue
        tried.append(guess)
        fit = _fit(line, corpus, guess, after)
        follows = fit.start in after or fit.end in before
        cost = fit.edits - _FOLLOWS_BONUS * follows * min(1, len(line) / _MIN_LENGTH_ALONE)
        if (
            cost < lowest
            and fit.edits <= most_edits
            and (follows or len(line) >= _MIN_LENGTH_ALONE)
        ):
            best, lowest = fit, cost
            if follows and fit.edits <= 1:
                break
    return best


def _fit(line: str, corpus: Corpus, guess: int, after: list[int]) -> Placement:
    """The span near `guess` that is most like the line, and ends where a printed line can."""
    text, reach = corpus.compact, min(_MAX_DRIFT, 2 + len(line) // 3)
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


def _with_labels(placed: list[Placement | None], corpus: Corpus) -> list[Placement | None]:
    found = [placement for placement in placed if placement]
    breaks = {placement.end for placement in found if placement.broken}
    claims = Counter((placement.start, placement.end) for placement in found)
    # A word or two that neither of two neighbours claims was lost from the end of one of them.
    loose = {
        placement
        for pair in pairwise(found)
        if 0 < pair[1].start - pair[0].end <= _MAX_UNCLAIMED
        and regex.fullmatch(r".*\p{L}.*", corpus.compact[pair[0].end : pair[1].start])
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
