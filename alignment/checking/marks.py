"""Which classes of the transcription's marks the book prints, and which the model can see."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from alignment.checking.comparison import Comparison
from alignment.checking.glyphs import Glyphs
from alignment.checking.ink import Ink
from alignment.checking.mismatches import marks_of
from alignment.reasons import name_of
from truth_order import (
    DAGESH,
    GRAPHEME_JOINER,
    HOLAM,
    MARKS,
    METEG,
    NIQQUD,
    RAFE,
    SHIN_DOT,
    SIN_DOT,
    VOWELS,
    is_pointed,
    strip_marks,
)

CLASSES = {
    "vowels": VOWELS + GRAPHEME_JOINER,
    "dagesh": DAGESH,
    "shin and sin dots": SHIN_DOT + SIN_DOT,
    "rafe": RAFE,
    "meteg": METEG,
    "accents": "".join(sorted(set(MARKS) - set(NIQQUD + METEG + GRAPHEME_JOINER))),
}
CLASS_OF = {mark: name for name, marks in CLASSES.items() for mark in marks}

# Shares of the text's marks that are read on their own letters. Plain print gives only strays.
_STRAY, _SOME, _MOST = 0.02, 0.15, 0.5
_MIN_MARKS = 20  # Marks of a class, to decide anything about it from their not being read.
_VOWELS_BELOW = set(VOWELS) - {HOLAM}
_MIN_VOWELS_IN_LINE = 5  # To judge by their ink whether a line is printed without them.
_DESCENDERS = "ךןףץקע"
_MAX_INKED_IF_PLAIN = (
    0.22  # Of a line's letters with ink below. Pointed print has about 0.6, and plain 0.05.
)


class Decision(StrEnum):
    """Each value ends a sentence of the summary."""

    CHECKED = "are printed, and were checked against the image."
    UNSEEN = "seem to be printed. This model cannot read them, so they are kept unchecked."
    ABSENT = "are not printed, so the labels leave them out."
    UNKNOWN = "may not be printed, so a word is kept only where they could be read."


@dataclass
class MarkCounts:
    """The text's marks, and how many of them were read on their own letters."""

    typed: Counter[str] = field(default_factory=Counter)
    seen: Counter[str] = field(default_factory=Counter)
    bare: Counter[str] = field(default_factory=Counter)  # In lines that are printed without any.

    def add(self, line: Comparison) -> None:
        for place, read in line.pairs.items():
            if typed := marks_of(line.label, place, place + 1):
                self.typed.update(typed)
                self.seen.update(typed.intersection(line.reading.attached[read]))

    def update(self, other: "MarkCounts") -> None:
        for name, counts in vars(other).items():
            getattr(self, name).update(counts)


def is_bare(line: Comparison, ink: Callable[[], Ink]) -> bool:
    """Whether a pointed label's line has no ink where its vowels would be."""
    if not is_pointed(line.label.line) or is_pointed(line.reading.line):
        return False
    vowelled = [
        read
        for place, read in line.pairs.items()
        if line.label.bases[place] not in _DESCENDERS
        and not _VOWELS_BELOW.isdisjoint(line.label.attached[place])
    ]
    enough = len(vowelled) >= _MIN_VOWELS_IN_LINE
    return (
        enough and ink().share_inked_below(line.positions[vowelled].tolist()) < _MAX_INKED_IF_PLAIN
    )


def is_inked_below(line: Comparison, ink: Ink) -> bool:
    """Whether a line's letters have ink under them, as pointed print has."""
    letters = [
        read
        for read, base in enumerate(line.reading.bases)
        if base.isalpha() and base not in _DESCENDERS
    ]
    return (
        bool(letters)
        and ink.share_inked_below(line.positions[letters].tolist()) > _MAX_INKED_IF_PLAIN
    )


class MarkPolicy:
    """Decides, for the whole book, what is done with each class of marks that the text has.

    Attributes:
        decisions: By the name of the class.
        unseen: The marks that are printed, and that the model cannot read.
    """

    def __init__(
        self, counts: MarkCounts, glyphs: Glyphs, can_write: Callable[[str], bool]
    ) -> None:
        self._counts, self._glyphs, self._can_write = counts, glyphs, can_write
        self.decisions: dict[str, Decision] = {}
        for name, marks in CLASSES.items():  # The vowels come first, since others follow them.
            if _total(counts.typed, marks) or _total(counts.bare, marks):
                self.decisions[name] = self._decision(marks)
        self._removal = dict.fromkeys(map(ord, self.marks(Decision.ABSENT)))
        printed = self.marks(Decision.CHECKED)
        self._unwritable = {mark for mark in printed if counts.typed[mark] and not can_write(mark)}
        self.unseen = self.marks(Decision.UNSEEN) | self._unwritable

    def marks(self, decision: Decision) -> set[str]:
        """The marks of all the classes that have this decision."""
        names = (name for name, decided in self.decisions.items() if decided == decision)
        return {mark for name in names for mark in CLASSES[name]}

    def as_printed(self, label: str, *, bare: bool) -> str:
        """The label without the marks that the print lacks."""
        return strip_marks(label) if bare else label.translate(self._removal)

    def notes(self) -> list[str]:
        """What was decided, for the summary."""
        notes = []
        for decision in Decision:
            if names := [name for name, decided in self.decisions.items() if decided == decision]:
                notes.append(f"The transcription's marks ({', '.join(names)}) {decision}")
        if self._unwritable:
            names = list(map(name_of, sorted(self._unwritable)))
            notes.append(f"This model cannot write {', '.join(names)}, so those are unchecked.")
        if self._counts.bare and self.decisions.get("vowels") != Decision.ABSENT:
            notes.append("Some lines are printed without marks, and their labels have none.")
        return notes

    def _decision(self, marks: str) -> Decision:
        counts, vowels = self._counts, self.decisions.get("vowels")
        typed, seen = _total(counts.typed, marks), _total(counts.seen, marks)
        if seen > _MOST * typed:
            return Decision.CHECKED
        if typed + _total(counts.bare, marks) < _MIN_MARKS:
            return Decision.ABSENT if not typed else Decision.UNKNOWN
        is_few = seen <= _SOME * typed
        if is_few and _total(counts.bare, marks) > typed:
            return Decision.ABSENT
        # A model that does not see a mark is no evidence that it is absent. The ink is.
        shown = self._glyphs.marks_are_inked(marks)
        if shown or (shown is None and not is_few):
            return Decision.UNSEEN
        if shown is not None:
            return Decision.ABSENT if is_few else Decision.UNKNOWN
        if vowels in (Decision.CHECKED, Decision.UNSEEN) and not any(map(self._can_write, marks)):
            return Decision.UNSEEN
        # The ink says nothing, but a model that reads this type's vowels would read a few of these.
        is_unread = vowels == Decision.CHECKED and seen <= _STRAY * typed
        return Decision.ABSENT if is_unread else Decision.UNKNOWN


def _total(counts: Counter[str], marks: str) -> int:
    return sum(counts[mark] for mark in marks)
