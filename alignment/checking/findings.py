"""What the check concludes: a verdict on each line, and findings about the whole book."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from alignment.checking.stretches import Stretch
from alignment.checking.thresholds import Thresholds
from alignment.reasons import Fault, Reason, name_of

ONLY_PRINT_HAS_VOWELS = Fault.of(Reason.MARKS, "Only the print has vowels.")
ONLY_PRINT_HAS_ACCENTS = Fault.of(Reason.MARKS, "Only the print has accents.")

_OTHER_EDITION_SHARE = 0.25  # The share of checked lines that differ in spelling.
_MIN_SHARE_FOR_A_NOTE = (
    0.1  # Of checked lines, for a class of marks that only the print has to be worth a note.
)
_MIN_LABELS_FOR_AN_ESTIMATE = 20  # With fewer, one label is over 5% of them.


@dataclass(frozen=True)
class Verdict:
    """The outcome for one line, which is kept whole if it has no fault."""

    text: str  # The label, with the marks that are printed.
    fault: Fault | None = None
    stretches: Sequence[Stretch] = ()  # What can be kept of a line with a fault.


@dataclass(frozen=True)
class Findings:
    """What the check found about the whole book. `Summary` describes the fields."""

    other_edition: bool = False
    label_error: float | None = None
    notes: list[str] = field(default_factory=list)
    unchecked: bool = False


def is_other_edition(verdicts: Sequence[Verdict]) -> bool:
    """Whether so many lines differ in vav or yod that the text must be of another edition."""
    reasons = Counter(verdict.fault.reason for verdict in verdicts if verdict.fault)
    return reasons[Reason.SPELLING] > max(3, _OTHER_EDITION_SHARE * len(verdicts))


def label_error(verdicts: Sequence[Verdict], thresholds: Thresholds) -> float | None:
    """The share of the kept labels that are wrong, if there is enough to tell it by."""
    kept = sum(len(verdict.stretches) if verdict.fault else 1 for verdict in verdicts)
    missed = thresholds.errors_missed()
    return None if missed is None or kept < _MIN_LABELS_FOR_AN_ESTIMATE else min(1, missed / kept)


def notes(
    verdicts: Sequence[Verdict], thresholds: Thresholds, unwritable: Iterable[str]
) -> Iterator[str]:
    """Sentences on what the model cannot write, and on the transcription's habits."""
    if names := ", ".join(map(name_of, sorted(unwritable))):
        yield f"This model cannot write {names}, so those are unchecked."
    faults = Counter(verdict.fault for verdict in verdicts)
    for fault, marks in ((ONLY_PRINT_HAS_VOWELS, "vowels"), (ONLY_PRINT_HAS_ACCENTS, "accents")):
        if faults[fault] > _MIN_SHARE_FOR_A_NOTE * len(verdicts):
            yield (
                f"The print has {marks} that the transcription lacks. Use a text that has them, "
                "or give --exact-marks to train a model that ignores them."
            )
    for typed, printed in sorted(thresholds.typists_habits):
        yield f"The transcription often has {name_of(typed)} where {name_of(printed)} is printed."
    for mark in sorted(thresholds.overlooked):
        yield (
            f"The print often seems to have {name_of(mark)} where the transcription does not. "
            "This model overlooks some, so some labels may lack it."
        )
