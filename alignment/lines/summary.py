"""What a LINES folder holds, in figures and in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from alignment.lines.records import LineRecord
from alignment.reasons import SENTENCES, Reason

_LEAST_ESTIMATE = 0.001  # A few hundred planted errors can show nothing finer.


@dataclass(frozen=True)
class Summary:
    """The counts and findings of a LINES folder. As a string, it is what `align` prints."""

    pages: int
    found: int  # Printed lines.
    kept: int  # Of those, the ones that are kept whole.
    dropped: dict[str, int]  # The rest, by reason.
    other_edition: bool
    label_error: float | None  # Estimated share of the kept labels that are wrong, if it is known.
    damaged: list[str] = field(default_factory=list)  # Why each such page could not be opened.
    stretches: int = 0  # Kept parts of the dropped lines.
    placed_letters: int = 0  # In the lines that were found in the transcription.
    kept_letters: int = 0  # In the kept lines and stretches.
    notes: list[str] = field(default_factory=list)  # What was decided about the whole book.
    unchecked: bool = False  # The labels have characters that the reader could not check.
    hard: int = 0  # Kept lines that were offered to a person because the model doubted them.

    @property
    def labels(self) -> int:
        """How many pairs of an image and a label there are."""
        return self.kept + self.stretches

    def __str__(self) -> str:
        pages = "1 page" if self.pages == 1 else f"{self.pages:,} pages"
        rows = [f"Kept {self.kept:,} of {self.found:,} lines on {pages}."]
        if self.stretches:
            rows.append(
                f"Also kept {self.stretches:,} stretches of the other lines. Together they have "
                f"{self.kept_letters / self.placed_letters:.0%} of the placed lines' letters."
            )
        for reason, count in self.dropped.items():
            if reason != Reason.UNTRANSCRIBED:
                rows.append(f"{count:8,} dropped: {reason}. {SENTENCES.get(reason, '')}".strip())
        if waiting := self.dropped.get(Reason.UNTRANSCRIBED):
            rows.append(
                f"{waiting:8,} with no transcription. The model's reading of such a line becomes "
                "a label only when a person confirms it."
            )
        rows += [*self.notes, *([bias_note(self.hard)] if self.hard else [])]
        if self.label_error is not None:
            share = (
                f"{self.label_error:.1%}" if self.label_error >= _LEAST_ESTIMATE else "under 0.1%"
            )
            rows.append(f"By errors planted to test the check, {share} of the labels are wrong.")
        if self.other_edition:
            rows.append(
                "The transcription seems to be of another edition: its spelling often differs."
            )
        rows += [f"Damaged page: {cause}" for cause in self.damaged]
        return "\n".join(rows)


def bias_note(hard: int) -> str:
    """What to say beside any error rate that comes from lines of which so many are `hard`."""
    return (
        f"Labelled lines that were chosen for being hard to read: {hard:,}. An error rate on them "
        "overstates the book's. `heocr-tess review --sample 30` measures it without that bias."
    )


def counts(records: Sequence[LineRecord]) -> dict[str, Any]:
    """The fields of a `Summary` that follow from the records."""
    lines = [record for record in records if not record.stretch_of]
    kept = [record for record in records if record.kept]
    placed = (line for line in lines if line.reason != Reason.RUNNING_HEAD)
    return {
        "found": len(lines),
        "kept": sum(line.kept for line in lines),
        "dropped": dict(Counter(str(line.reason) for line in lines if not line.kept).most_common()),
        "stretches": sum(bool(record.stretch_of) for record in kept),
        "hard": sum(bool(record.hard) for record in kept),
        "placed_letters": sum(map(letters, (line.text for line in placed))),
        "kept_letters": sum(map(letters, (record.text for record in kept))),
    }


def letters(text: str) -> int:
    return sum(map(str.isalpha, text))
