"""LINES/corrections.jsonl: a person's decisions, tied to a page and a place on it."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import field_validator
from rapidfuzz import fuzz

from alignment.lines.records import LABEL_SUFFIX, LineRecord
from alignment.reasons import Fault, Reason
from alignment.text_files import read_text
from heocr_base import files
from heocr_base.settings import Settings
from heocr_read.document import scaled_box
from truth_order import fold, normalise, strip_marks

log = logging.getLogger(__name__)

FILE = "corrections.jsonl"
_SAME_PRINT = 55  # Percent likeness of two readings. Other lines of a book have about 35.
# As shares of a line's thickness, which is about 2.4 letters: how far two cuts of it may lie apart
# across their length, how much of its length they must share, and how far their ends may differ.
_SAME_ROW, _SHARED, _SAME_END = 0.4, 0.5, 0.25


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

    def overlaps(self, line: LineRecord) -> bool:
        """Whether the line has some of the same print, though perhaps with other ends."""
        if self.page != line.page:
            return False
        ours, theirs = np.reshape(self.box, (2, 2)), np.reshape(line.box, (2, 2))
        axis, thickness = _axis(line), _thickness(line)
        shared = min(ours[1, axis], theirs[1, axis]) - max(ours[0, axis], theirs[0, axis])
        if shared < _SHARED * min(thickness, np.ptp(ours[:, axis]), np.ptp(theirs[:, axis])):
            return False
        # On a skewed page, a line's middle depends on how far along it one looks.
        (start, end), apart = np.array(line.baseline)[[0, -1]], ours.mean(0) - theirs.mean(0)
        slope = (end - start)[1 - axis] / ((end - start)[axis] or 1)
        if abs(apart[1 - axis] - slope * apart[axis]) > _SAME_ROW * thickness:
            return False
        readings = (strip_marks(fold(reading)) for reading in (self.ocr, line.ocr))
        return not self.ocr or fuzz.partial_ratio(*readings) >= _SAME_PRINT

    def end_offset(self, line: LineRecord) -> float:
        """How far the line's ends are from those that the person saw, in its thickness."""
        offsets = np.reshape(np.subtract(self.box, line.box), (2, 2))[:, _axis(line)]
        return float(abs(offsets).max() / max(_thickness(line), 1))

    def same_crop_among(self, lines: Iterable[LineRecord]) -> LineRecord | None:
        """The line whose ends agree too. Another would have a word more or less than the label."""
        nearest = min(filter(self.overlaps, lines), key=self.end_offset, default=None)
        return nearest if nearest and self.end_offset(nearest) <= _SAME_END else None


def _axis(line: LineRecord) -> int:
    """0 if the line runs along x, and 1 if along y."""
    return int(np.ptp(line.baseline, axis=0).argmax())


def _thickness(line: LineRecord) -> float:
    """On a skewed page a line's box is much taller than the line."""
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


def add_missing(folder: Path, others: Sequence[Correction]) -> None:
    """Adds those of another folder's corrections that this one has not taken over before."""
    rows = read(folder / FILE)
    known, new = Counter(row.model_dump_json() for row in rows), []
    for row in others:
        known[row.model_dump_json()] -= 1
        new += [row] if known[row.model_dump_json()] < 0 else []
    if new:
        files.write_records(folder / FILE, (row.model_dump() for row in (*rows, *new)))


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
    old_pages: dict[str, list[LineRecord]] = defaultdict(list)
    for line in earlier:
        old_pages[line.page].append(line)
    strays = sum(
        not _apply(correction, pages.get(correction.page, []), old_pages[correction.page])
        for correction in read(folder / FILE)
    )
    if strays:
        log.warning("Corrections that match no line of this run, and stay on file: %d.", strays)
    return [line for page in pages.values() for line in page]


def _apply(correction: Correction, page: list[LineRecord], earlier: Sequence[LineRecord]) -> bool:
    """Changes the page's lines as the correction says, and returns whether it found its line."""
    text, target = normalise(correction.text or ""), correction.same_crop_among(page)
    if page and text and not target and (old := correction.same_crop_among(earlier)):
        page.append(target := replace(old, id=f"{old.page}-at-{old.box[0]}-{old.box[1]}"))
    fault = Fault.of(Reason.REPLACED if text else Reason.REJECTED)
    places = [place for place, line in enumerate(page) if correction.overlaps(line)]
    for place, line in ((place, page[place]) for place in places):
        if line is target and text:
            page[place] = replace(
                line, text=text, kept=True, reason=None, explanation=None, corrected=True
            )
        elif line is target or line.kept or not target:
            page[place] = replace(line.dropped(fault), corrected=True)
    return bool(target if text else places)
