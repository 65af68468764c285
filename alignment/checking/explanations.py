"""Explains to a person why a line was dropped."""

from collections.abc import Sequence

from alignment.checking.comparison import Comparison
from alignment.checking.mismatches import Mismatch
from alignment.reasons import Fault, Reason, name_of, quoted

_MAX_NAMED = 3  # Errors, so that the explanation stays short.


def explain(line: Comparison, errors: Sequence[Mismatch]) -> Fault:
    """Returns the reason of the heaviest error, with a sentence on each of the first few."""
    gravest = sorted(errors, key=lambda error: (error.is_attached, -error.weight))
    details = dict.fromkeys(_detail(line, error) for error in gravest[: 2 * _MAX_NAMED])
    return Fault.of(gravest[0].reason, " ".join([*details][:_MAX_NAMED]))


def _detail(line: Comparison, error: Mismatch) -> str:
    start, end, read_start, read_end = error.span
    typed = line.label.words_around(start, end)
    read = line.reading.words_around(read_start, read_end)
    if error.reason == Reason.MARKS:
        if error.typed and error.read:
            marks = f"{name_of(error.read)} for the transcription's {name_of(error.typed)}"
            return f"In {quoted(typed)} the print seems to have {marks}."
        if error.typed:
            return f"The {name_of(error.typed)} of {quoted(typed)} was not found in the print."
        return f"In {quoted(typed)} the print seems to have {name_of(error.read)} too."
    if error.reason == Reason.UNREAD:
        beside = line.label.words_around(max(0, start - 1), max(1, start))
        return f"The ink is beside {quoted(beside)}."
    if error.weight < 0:
        return (
            f"The transcription often has {name_of(error.typed)} for {name_of(error.read)}, "
            f"and {quoted(typed)} may be such a place."
        )
    # What only one side has may be attached to a word that both have.
    if not error.read and error.reason != Reason.SPACING and _is_whole(line, start, end):
        return f"{quoted(typed)} was not found in the print."
    if not error.typed and not typed and line.reading.text(read_start, read_end) == read:
        return f"The print also has {quoted(read)}."
    if start == end:
        typed = typed or _word_beside(line, error)
    read = read or _read_beside(line, error)
    return f"The transcription has {quoted(typed)} where the print reads {quoted(read)}."


def _is_whole(line: Comparison, start: int, end: int) -> bool:
    return line.label.is_break(start) and line.label.is_break(end)


def _word_beside(line: Comparison, error: Mismatch) -> str:
    """The label's word to which the print adds something."""
    start = error.span.start - (not line.reading.is_break(error.span.read_start))
    return line.label.words_around(max(0, start), min(start + 1, len(line.label)))


def _read_beside(line: Comparison, error: Mismatch) -> str:
    """The printed word to which the label adds something."""
    start = error.span.read_start - (not line.label.is_break(error.span.start))
    return line.reading.words_around(max(0, start), min(start + 1, len(line.reading)))
