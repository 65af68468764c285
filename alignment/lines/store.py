"""A LINES folder."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alignment.lines import corrections, report
from alignment.lines.cache import FOLDER, Cache
from alignment.lines.corrections import Correction
from alignment.lines.records import LABEL_SUFFIX, RECORDS, LineRecord, read_lines
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_read.pages import PageImage

log = logging.getLogger(__name__)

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
        pages = "1 page" if self.pages == 1 else f"{self.pages:,} pages"
        rows = [f"Kept {self.kept:,} of {self.found:,} lines on {pages}."]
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
    homes = filter(Path.is_dir, (folder, folder / FOLDER))
    found = (entry for home in homes for entry in os.scandir(home) if entry.name.endswith(mine))
    return files.stamp(found)


def refuse_foreign(folder: Path, pages: Sequence[PageImage]) -> None:
    if folder.resolve() in {home.resolve() for home in {page.path.parent for page in pages}}:
        raise InputError(f"{folder} holds the pages. Align into a folder of its own.")
    theirs = files.files_under(folder, (LABEL_SUFFIX, report.FILE), deep=False)
    if theirs and not (folder / RECORDS).exists():
        raise InputError(f"{folder} already holds {theirs[0].name}. Align into another folder.")


def save(
    folder: Path,
    lines: Sequence[LineRecord],
    facts: dict[str, Any],
    decided: Sequence[Correction] = (),
) -> Summary:
    """A .gt.txt goes before its record changes, so one that differs from it is a person's."""
    earlier, cache = read_lines(folder), Cache(folder)
    edits = corrections.hand_edits(folder, earlier)
    corrections.add(folder, [*edits.values(), *decided])
    lines = corrections.applied(
        folder, lines, [old for old in earlier if old.kept and cache.has(old.crop)]
    )
    if gone := {old.page for old in earlier if old.kept} - facts["pages"].keys():
        log.warning("Removing the lines of pages that are not in this run, such as %s.", min(gone))
    now = {line.id: (line.text, list(line.crop)) for line in lines if line.kept}
    for old in earlier:
        if not old.kept or old.id in edits or now.get(old.id) != (old.text, old.crop):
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
    with files.working_in(folder):
        lines, decided = read_lines(folder), []
        if not all(map(Cache(folder).has, {line.page: line.crop for line in lines}.values())):
            raise InputError(f"{folder / FOLDER} is gone. Run `heocr-tess align` again first.")
        for path in saved:
            if not path.is_file():
                raise InputError(f"{path} does not exist. Give the file that report.html saved.")
            rows = corrections.read(path)
            if not any(row.is_on(line) for row in rows for line in lines):
                raise InputError(f"{path} corrects no line in {folder}. Is it of another book?")
            decided += rows
        return save(folder, lines, facts | {"inputs": ""}, decided)


def _write_pairs(folder: Path, lines: Sequence[LineRecord]) -> None:
    present = {path.name for path in folder.iterdir()}
    wanting: dict[str, list[LineRecord]] = defaultdict(list)
    for line in lines:
        if not {f"{line.id}.png", f"{line.id}{LABEL_SUFFIX}"} <= present:
            wanting[line.page].append(line)

    def write(page: list[LineRecord]) -> None:
        for line, crop in zip(page, Cache(folder).crops([line.crop for line in page]), strict=True):
            files.write(folder / f"{line.id}.png", images.png(crop))
            files.write(folder / f"{line.id}{LABEL_SUFFIX}", f"{line.text}\n")

    list(each(write, list(wanting.values()), "Saving", "page"))
