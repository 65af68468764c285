"""A LINES folder."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alignment import corrections, report
from alignment.cache import Cache
from alignment.line import LABEL_SUFFIX, RECORDS, Line, read_lines
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.parallel import each

ABOUT = "alignment.json"


@dataclass(frozen=True)
class Summary:
    pages: int
    found: int
    kept: int
    dropped: dict[str, int]
    other_edition: bool
    label_error: float | None  # Estimated share of the kept labels that are wrong.

    def __str__(self) -> str:
        rows = [f"Kept {self.kept:,} of {self.found:,} lines on {self.pages:,} pages."]
        rows += [f"{count:8,} dropped: {reason}" for reason, count in self.dropped.items()]
        if self.label_error is not None:
            rows.append(f"An estimated {self.label_error:.1%} of the kept labels are wrong.")
        if self.other_edition:
            rows.append(
                "The transcription seems to be of another edition: its spelling often differs."
            )
        return "\n".join(rows)


def about(folder: Path) -> dict[str, Any]:
    """The pages, settings and rights behind the lines."""
    if not (folder / ABOUT).exists():
        raise InputError(f"{folder} has no {ABOUT}. Give a folder that `heocr-tess align` wrote.")
    return files.read_record(folder / ABOUT)


def state(folder: Path) -> str:
    """Changes when a person edits, adds or removes anything that the aligner answers for."""
    mine = (LABEL_SUFFIX, ".png", RECORDS, corrections.FILE, report.FILE)
    return files.stamp(
        sorted((path for path in folder.iterdir() if path.name.endswith(mine)), key=str)
    )


def refuse_foreign(folder: Path) -> None:
    if not (folder / RECORDS).exists() and files.files_under(folder, (LABEL_SUFFIX,), deep=False):
        raise InputError(f"{folder} already holds lines of your own. Align into another folder.")


def save(folder: Path, lines: Sequence[Line], facts: dict[str, Any]) -> Summary:
    """A .gt.txt goes before its record changes, so one that differs from it is a person's."""
    earlier = read_lines(folder)
    corrections.add(folder, corrections.hand_edits(folder, earlier))
    lines = corrections.applied(folder, lines, earlier)
    now = {line.id: (line.text, list(line.crop)) for line in lines if line.kept}
    for old in earlier:
        if not old.kept or now.get(old.id) != (old.text, old.crop):
            (folder / f"{old.id}{LABEL_SUFFIX}").unlink(missing_ok=True)
            (folder / f"{old.id}.png").unlink(missing_ok=True)
    files.write_records(folder / RECORDS, (line.record() for line in lines))
    _write_pairs(folder, [line for line in lines if line.kept])
    dropped = Counter(str(line.reason) for line in lines if not line.kept)
    counts = {"found": len(lines), "kept": len(now), "dropped": dict(dropped.most_common())}
    summary = Summary(**facts["summary"] | counts)
    report.write(folder, lines, facts["pages"], str(summary))
    files.write_record(folder / ABOUT, facts | {"summary": vars(summary), "state": state(folder)})
    return summary


def apply_corrections(folder: Path, saved: Sequence[Path]) -> Summary:
    """Takes in files saved from report.html, and any .gt.txt edited by hand."""
    facts = about(folder)
    new = []
    for path in saved:
        if not path.is_file():
            raise InputError(f"{path} does not exist. Give the file that report.html saved.")
        new += corrections.read(path)
    with files.working_in(folder):
        lines = read_lines(folder)
        pages = {line.page for line in lines}
        if strange := next((row.page for row in new if row.page not in pages), None):
            raise InputError(
                f"{folder} has no page {strange!r}. Are these another book's corrections?"
            )
        corrections.add(folder, corrections.hand_edits(folder, lines))
        corrections.add(folder, new)
        return save(folder, lines, facts | {"inputs": ""})


def _write_pairs(folder: Path, lines: Sequence[Line]) -> None:
    present = {path.name for path in folder.iterdir()}
    wanting: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        if not {f"{line.id}.png", f"{line.id}{LABEL_SUFFIX}"} <= present:
            wanting[line.page].append(line)

    def write(page: list[Line]) -> None:
        for line, crop in zip(page, Cache(folder).crops([line.crop for line in page]), strict=True):
            files.write(folder / f"{line.id}.png", images.png(crop))
            files.write(folder / f"{line.id}{LABEL_SUFFIX}", f"{line.text}\n")

    list(each(write, list(wanting.values()), "Saving", "page"))
