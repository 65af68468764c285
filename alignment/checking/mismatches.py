"""Finding where a label and its reading differ, and the log-likelihood ratio of each place."""

import math
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from alignment.checking.comparison import Characters, Comparison, Span, folded
from alignment.checking.likelihoods import Likelihoods, Outputs, Replacement
from alignment.reasons import Reason
from truth_order import ACCENTS, GRAPHEME_JOINER, LOOK_ALIKES, VOWELS, strip_marks

_LONGEST_MISREADING = 3  # Characters. A longer difference is never taken for one.
_ACCENTS, _VOWELS = set(ACCENTS), set(VOWELS)
_QUOTES = str.maketrans("", "", "\"'")
_NOT_MARKS = {" ", GRAPHEME_JOINER}


@dataclass(slots=True)
class Mismatch:
    """One difference between label and reading. A mark or a space has its own, not its letter's."""

    reason: Reason
    typed: str  # What the label has, folded and from the left.
    read: str
    span: Span
    # The log-likelihood ratio of the reading to the label, in nats. Infinite if it can never pass.
    weight: float = math.inf
    unchecked: bool = False  # The model cannot see what is typed, so the label stands.
    glyph_score: float | None = None  # For one character read as another: see `Glyphs`.

    @property
    def edit(self) -> tuple[str, str]:
        return self.typed, self.read

    @property
    def is_swap(self) -> bool:
        """Whether it is one letter, digit or sign for another."""
        return len(self.typed) == len(self.read) == 1 and not self.is_attached

    @property
    def is_attached(self) -> bool:
        """Whether it is about a mark or a space."""
        return self.reason in (Reason.MARKS, Reason.SPACING)


def find_mismatches(
    lines: Sequence[Outputs], likelihoods: Likelihoods, unseen: Set[str]
) -> list[list[Mismatch]]:
    """Returns each line's mismatches. `unseen` has the printed marks that the model cannot see."""
    found, replacements, pending = [], [], []
    for outputs in lines:
        line, mismatches = outputs.line, []
        for span in line.differences():
            mismatches.append(mismatch := _difference(line, span))
            if _stands_for_unwritable(line, mismatch, likelihoods):
                mismatch.typed, mismatch.unchecked = line.label.written(*span[:2]), True
            elif not likelihoods.can_weigh(mismatch.typed + mismatch.read):
                mismatch.reason = Reason.UNCHECKED
            elif _may_be_misread(line, mismatch):
                replacements.append(Replacement(outputs, *span[2:], mismatch.typed))
                pending.append(mismatch)
        attached = [*_spaces(line), *_marks(line, unseen)]
        _weigh_attached(outputs, attached, likelihoods)
        found.append([*mismatches, *attached, *_unread_ink(line)])
    for mismatch, weight in zip(pending, likelihoods.log_ratios(replacements), strict=True):
        mismatch.weight = weight
    return found


def marks_of(characters: Characters, start: int, end: int) -> set[str]:
    """Returns the marks that are attached to these characters."""
    return set("".join(characters.attached[max(0, start) : end])) - _NOT_MARKS


def _difference(line: Comparison, span: Span) -> Mismatch:
    typed = line.label.bases[span.start : span.end]
    read = line.reading.bases[span.read_start : span.read_end]
    return Mismatch(reason_for(typed, read), typed, read, span)


def reason_for(typed: str, read: str) -> Reason:
    """What kind of difference there is between these letters, digits and signs."""
    ours, theirs = ("".join(filter(str.isalnum, side)) for side in (typed, read))
    if not ours and (theirs.isdecimal() or (not theirs and "*" in read)):
        return Reason.FOOTNOTE
    if ours == theirs:
        return Reason.PUNCTUATION
    if not (ours + theirs).strip("וי"):
        return Reason.SPELLING
    is_swap = len(ours) == len(theirs) == 1
    alike = is_swap and any(ours in group and theirs in group for group in LOOK_ALIKES)
    return Reason.LETTER if alike else Reason.WORDS


def _stands_for_unwritable(line: Comparison, mismatch: Mismatch, likelihoods: Likelihoods) -> bool:
    """Whether the only difference is characters that the model lacks, each read as one or two."""
    written = line.label.written(mismatch.span.start, mismatch.span.end)
    rest = "".join(folded(character) for character in written if likelihoods.can_write(character))
    spare = len(mismatch.read) - len(rest)
    fits = 0 < spare <= 2 * (len(written) - len(rest))
    return fits and Levenshtein.distance(rest, mismatch.read) == spare


def _may_be_misread(line: Comparison, mismatch: Mismatch) -> bool:
    """Whether the mismatch is small enough to be weighed. A larger one never passes.

    Where the network garbles a whole word it is unsure of it too, so its weight is no guide.
    """
    typed, read, span = mismatch.typed, mismatch.read, mismatch.span
    letters = [sum(map(str.isalnum, side)) for side in (typed, read)]
    is_lone_word = (_is_word(line.label, span.start, span.end) and not read) or (
        _is_word(line.reading, span.read_start, span.read_end) and not typed
    )
    if not read and marks_of(line.label, span.start, span.end):
        return False  # Nothing vouches for the marks of a letter that was not read.
    is_short = max(len(typed), len(read)) <= _LONGEST_MISREADING
    return is_short and abs(letters[0] - letters[1]) < 2 and not is_lone_word


def _is_word(side: Characters, start: int, end: int) -> bool:
    has_letter = any(map(str.isalnum, side.bases[start:end]))
    return has_letter and side.is_break(start) and side.is_break(end)


def _spaces(line: Comparison) -> Iterator[Mismatch]:
    """Yields the spaces that only one side has.

    One beside a sign is the printer's taste and is passed over, unless the text has it by a quote.
    """
    ours, theirs = line.label, line.reading
    for span in line.between_pairs():
        start, end, read_start, read_end = span
        typed = " " in "".join(ours.attached[start : end + 1])
        if typed != (" " in "".join(theirs.attached[read_start : read_end + 1])):
            around = ours.bases[start - 1 : end + 1] + theirs.bases[read_start - 1 : read_end + 1]
            if (
                start
                and end < len(ours)
                and (around.translate(_QUOTES) if typed else around).isalnum()
            ):
                place = Span(start - 1, end + 1, read_start, read_end + 1)
                yield Mismatch(Reason.SPACING, " " * typed, " " * (not typed), place)


def _marks(line: Comparison, unseen: Set[str]) -> Iterator[Mismatch]:
    """Yields the marks that only one side has, pairing a missing one with an extra one."""
    ours, theirs = line.label, line.reading
    spans = [
        Span(place, place + 1, read, read + 1)
        for place, read in line.pairs.items()
        if ours.attached[place] != theirs.attached[read]
    ]
    if len(line.pairs) < len(ours):
        # The marks of a letter that was not read may have gone to its neighbour.
        unpaired = (span for span in line.between_pairs() if span.end > span.start)
        spans += [span._replace(read_end=min(span.read_end + 1, len(theirs))) for span in unpaired]
    for span in spans:
        start, end, read_start, read_end = span
        typed, read = marks_of(ours, start, end), marks_of(theirs, read_start, read_end)
        typed_near = marks_of(ours, start - 1, end + 1)
        read_near = marks_of(theirs, read_start - 1, read_end + 1)
        # Printers and networks alike put an accent a letter early or late.
        missing = typed - read - (read_near & _ACCENTS)
        extra = read - typed - (typed_near & _ACCENTS)
        yield from (Mismatch(Reason.MARKS, m, "", span, unchecked=True) for m in missing & unseen)
        # A mark that the model cannot see is often read as one that it knows.
        if typed_near & unseen or start not in line.pairs:
            extra = set()
        lacking = sorted(missing - unseen)
        for mark in sorted(extra):
            # A network that hesitates between two vowels may write both.
            rivals = sorted(other for other in typed & read if {other, mark} <= _VOWELS)
            instead = lacking.pop(0) if lacking else rivals[0] if rivals else ""
            yield Mismatch(Reason.MARKS, instead, mark, span)
        yield from (Mismatch(Reason.MARKS, mark, "", span) for mark in lacking)


def _weigh_attached(
    outputs: Outputs, mismatches: Sequence[Mismatch], likelihoods: Likelihoods
) -> None:
    mismatches = [
        mismatch
        for mismatch in mismatches
        if not mismatch.unchecked and likelihoods.can_weigh(mismatch.typed + mismatch.read)
    ]
    weights = likelihoods.attached_log_ratios(outputs, [(*d.edit, *d.span[2:]) for d in mismatches])
    for mismatch, weight in zip(mismatches, weights, strict=True):
        mismatch.weight = weight
    # A speck may be read as one mark, but hardly as two in a word that has none.
    extra = [
        mismatch
        for mismatch in mismatches
        if mismatch.reason == Reason.MARKS and not mismatch.typed
    ]
    words = [outputs.line.label.words_around(*mismatch.span[:2]) for mismatch in extra]
    for mismatch, word in zip(extra, words, strict=True):
        if word == strip_marks(word) and words.count(word) > 1:
            mismatch.weight = math.inf


def _unread_ink(line: Comparison) -> Iterator[Mismatch]:
    """Ink that was read as nothing, unless the label has a character for it."""
    for position in line.line.unread:
        read = int(line.positions.searchsorted(position))
        span = next(s for s in line.between_pairs() if s.read_start <= read <= s.read_end)
        if span.end - span.start <= span.read_end - span.read_start:
            yield Mismatch(Reason.UNREAD, "", "", span._replace(read_start=read, read_end=read))
