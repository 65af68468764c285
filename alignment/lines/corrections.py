"""LINES/corrections.jsonl: a person's decisions, tied to a page and a place on it."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import field_validator

from alignment.lines.records import LABEL_SUFFIX, LineRecord
from alignment.text_files import read_text
from alignment.verdicts import similarity
from heocr_base import files
from heocr_base.settings import Settings
from heocr_read.document import scaled_box
from truth_order import normalise

log = logging.getLogger(__name__)

FILE = "corrections.jsonl"
REJECTED = "rejected by a person"


class Correction(Settings):
    page: str
    box: tuple[int, int, int, int]
    text: str | None  # None rejects the line.
    ocr: str = ""  # Tells whether the page is still the same page.

    @field_validator("page", "text", "ocr", mode="before")
    @classmethod
    def _whole_characters(cls, given: object) -> object:
        if isinstance(given, str) and re.search("[\ud800-\udfff]", given):
            raise ValueError("it has half a character (a lone surrogate); type it again")
        return given

    def is_on(self, line: LineRecord) -> bool:
        """Whether the line is the same print, though perhaps with other ends."""
        if self.page != line.page or (self.ocr and similarity(self.ocr, line.ocr) < 0.5):
            return False
        ours, theirs = np.reshape(self.box, (2, 2)), np.reshape(line.box, (2, 2))
        apart = abs(ours.mean(axis=0) - theirs.mean(axis=0))
        return bool(
            (apart < _room(line) / 2 + 0.3 * np.ptp(line.baseline, axis=0) * _along(line)).all()
        )

    def is_about(self, line: LineRecord) -> bool:
        """The ends must agree too, or the crop would have a word more or less than the label."""
        return self.is_on(line) and abs(np.subtract(self.box, line.box)).max() <= 0.45 * _room(line)


def _along(line: LineRecord) -> np.ndarray:
    """Which of x and y the line runs along."""
    extent = np.ptp(line.baseline, axis=0)
    return extent == extent.max()


def _room(line: LineRecord) -> float:
    """The line's own thickness: on a skewed page its box is much taller."""
    size = np.ptp(np.reshape(line.box, (2, 2)), axis=0)
    return float((size - np.ptp(line.baseline, axis=0)).max())


def read(path: Path) -> list[Correction]:
    rows = enumerate(files.read_records(path), 1)
    return [Correction.checked(row, f"{path}, correction {number}") for number, row in rows]


def add(folder: Path, new: Sequence[Correction]) -> None:
    """The file only grows; a later decision on a line outranks an earlier one."""
    rows = read(folder / FILE)
    latest, count = {(row.page, row.box): row for row in rows}, len(rows)
    for row in new:
        if latest.get((row.page, row.box)) != row:
            rows.append(row)
            latest[row.page, row.box] = row
    if len(rows) > count:
        files.write_records(folder / FILE, (row.model_dump() for row in rows))


def follow_resized_pages(folder: Path, factors: dict[str, tuple[float, float]]) -> None:
    """Repeats each correction at its new place, on pages stretched by these factors in x and y."""
    moved = [
        row.model_copy(update={"box": scaled_box(row.box, factors[row.page])})
        for row in read(folder / FILE)
        if row.page in factors
    ]
    add(folder, moved)


def hand_edits(folder: Path, lines: Sequence[LineRecord]) -> dict[str, Correction]:
    """By id, the .gt.txt files that differ from their records. An emptied one rejects its line."""
    edits = {}
    for line in lines:
        path = folder / f"{line.id}{LABEL_SUFFIX}"
        if path.exists() and not (line.kept and path.read_bytes() == f"{line.text}\n".encode()):
            text = normalise(read_text(path))
            if text != (line.text if line.kept else ""):
                edits[line.id] = Correction(
                    page=line.page, box=line.box, text=text or None, ocr=line.ocr
                )
    return edits


def applied(
    folder: Path, lines: Sequence[LineRecord], earlier: Sequence[LineRecord]
) -> list[LineRecord]:
    """A corrected line that is now cut otherwise gives way to its old self, from `earlier`."""
    pages: dict[str, list[LineRecord]] = defaultdict(list)
    for line in lines:
        pages[line.page].append(line)
    strays = 0
    for correction in read(folder / FILE):
        page, text = pages.get(correction.page, []), normalise(correction.text or "")
        lost = page and text and not any(map(correction.is_about, page))
        if lost and (old := next(filter(correction.is_about, earlier), None)):
            page.append(replace(old, id=f"{old.page}-at-{old.box[0]}-{old.box[1]}"))
        places = [place for place, line in enumerate(page) if correction.is_on(line)]
        strays += not places
        for place in places:
            line = replace(page[place], kept=False, reason=REJECTED, corrected=True)
            accepted = text and correction.is_about(line)
            page[place] = replace(line, text=text, kept=True, reason=None) if accepted else line
    if strays:
        log.warning("Corrections that match no line of this run, and stay on file: %d.", strays)
    return [line for page in pages.values() for line in page]
