"""A label beside the reading of its line, character by character from the left."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from alignment.lines.cache import FoundLine
from truth_order import FOLDED_SIGNS, MARKS, from_truth_order, normalise, to_truth_order

# From the left, a letter's marks come before it.
_CHARACTER = regex.compile(f"([ {MARKS}]*)([^ {MARKS}])")


@cache
def folded(character: str) -> str:
    """The one character that stands for all the ways of printing this one."""
    plain = normalise(character)
    return FOLDED_SIGNS.get(plain, plain) if len(plain) == 1 else character


@dataclass(frozen=True)
class Characters:
    """A line's letters, digits and signs from the left. Marks and spaces are attached to them."""

    line: str
    bases: str  # Folded.
    attached: list[str]  # For each, its marks and any space on its left.
    offsets: list[int]  # Of each in `line`.

    @classmethod
    def of(cls, line: str) -> "Characters":
        found = _CHARACTER.findall(line)
        attached = [before for before, _ in found]
        offsets = np.cumsum([len(before) + 1 for before in attached], dtype=int) - 1
        return cls(line, "".join(folded(base) for _, base in found), attached, offsets.tolist())

    def __len__(self) -> int:
        return len(self.bases)

    def is_break(self, place: int) -> bool:
        """Whether a space or an end of the line is on the left of this character."""
        return place in (0, len(self)) or " " in self.attached[place]

    def text(self, start: int, end: int) -> str:
        """These characters in reading order, as they were written."""
        first, last = (self.offsets[place - 1] + 1 if place else 0 for place in (start, end))
        return from_truth_order(self.line[first:last].strip())

    def written(self, start: int, end: int) -> str:
        """These bases, not folded."""
        return "".join(self.line[offset] for offset in self.offsets[start:end])

    def words_around(self, start: int, end: int) -> str:
        """The whole words that hold these characters, in reading order."""
        while not self.is_break(start):
            start -= 1
        while not self.is_break(end):
            end += 1
        return self.text(start, end)

    def spaced(self) -> tuple[str, list[int | None]]:
        """The bases with their spaces, and each one's place; None for a space."""
        places: list[int | None] = []
        for place, before in enumerate(self.attached):
            places += (None, place) if " " in before else (place,)
        return "".join([" " if place is None else self.bases[place] for place in places]), places


class Span(NamedTuple):
    """Characters of the label, and those of the reading that stand in their place."""

    start: int
    end: int
    read_start: int
    read_end: int


class Comparison:
    """Pairs the characters of a label with those that were read in its line."""

    def __init__(self, label: str, line: FoundLine) -> None:
        self.line = line
        self.label, self.reading = Characters.of(to_truth_order(label)), Characters.of(line.label)
        self.pairs = dict(self._paired())  # From the label's places to the reading's.

    @cached_property
    def positions(self) -> np.ndarray:
        """Where each character of the reading is, in pixels from the crop's left."""
        return np.array(self.line.positions, int)[self.reading.offsets]

    @cached_property
    def places(self) -> dict[int, int]:
        """The pairs, from the reading's places to the label's."""
        return {read: place for place, read in self.pairs.items()}

    @cached_property
    def agreed(self) -> dict[int, int]:
        """The pairs whose two characters are the same."""
        ours, theirs = self.label.bases, self.reading.bases
        return {place: read for place, read in self.pairs.items() if ours[place] == theirs[read]}

    def between_pairs(self) -> Iterator[Span]:
        """What lies between each pair and the next, which is mostly nothing."""
        ends = [(-1, -1), *self.pairs.items(), (len(self.label), len(self.reading))]
        for (place, read), (next_place, next_read) in pairwise(ends):
            yield Span(place + 1, next_place, read + 1, next_read)

    def differences(self) -> list[Span]:
        """The places where the letters, digits or signs differ."""
        if self.label.bases == self.reading.bases:
            return []
        swapped = (pair for pair in self.pairs.items() if pair[0] not in self.agreed)
        return [Span(place, place + 1, read, read + 1) for place, read in swapped] + [
            span
            for span in self.between_pairs()
            if span.end > span.start or span.read_end > span.read_start
        ]

    def _paired(self) -> Iterator[tuple[int, int]]:
        if self.label.bases == self.reading.bases:
            yield from enumerate(range(len(self.label)))
            return
        # Spaces help to align, so that a word which one side lacks is found as a whole.
        (ours, places), (theirs, reads) = self.label.spaced(), self.reading.spaced()
        equal = [
            (place, read)
            for block in Levenshtein.opcodes(ours, theirs).as_matching_blocks()
            for place, read in zip(
                places[block.a : block.a + block.size], reads[block.b :], strict=False
            )
            if place is not None and read is not None
        ]
        ends = [(-1, -1), *equal, (len(self.label), len(self.reading))]
        for (place, read), (next_place, next_read) in pairwise(ends):
            if place >= 0:
                yield place, read
            if next_place - place == next_read - read > 1:
                yield from zip(
                    range(place + 1, next_place), range(read + 1, next_read), strict=True
                )
