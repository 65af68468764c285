"""LINES/corrections.jsonl: a person's decisions, tied to a page and a place on it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from alignment.line import LABEL_SUFFIX, Line
from alignment.text_files import read_text
from heocr_base import files
from heocr_base.settings import Settings
from truth_order import normalise

log = logging.getLogger(__name__)

FILE = "corrections.jsonl"
REJECTED = "rejected by a person"


class Correction(Settings):
    page: str
    box: tuple[int, int, int, int]
    text: str | None  # None rejects the line.

    def is_about(self, line: Line) -> bool:
        """The ends must agree too, or the crop would have a word more or less than the label."""
        offsets = [abs(ours - theirs) for ours, theirs in zip(self.box, line.box, strict=True)]
        height = min(self.box[2] - self.box[0], self.box[3] - self.box[1])
        return self.page == line.page and max(offsets) <= 0.45 * height


def read(path: Path) -> list[Correction]:
    rows = enumerate(files.read_records(path), 1)
    return [Correction.checked(row, f"{path}, correction {number}") for number, row in rows]


def add(folder: Path, new: Sequence[Correction]) -> None:
    """The file only grows; a later decision on a line outranks an earlier one."""
    rows = read(folder / FILE)
    latest = {(row.page, row.box): row for row in rows}
    if new := [row for row in new if latest.get((row.page, row.box)) != row]:
        files.write_records(folder / FILE, (row.model_dump() for row in [*rows, *new]))


def hand_edits(folder: Path, lines: Sequence[Line]) -> list[Correction]:
    """The .gt.txt files that differ from their records. An emptied one rejects its line."""
    edits = []
    for line in lines:
        path = folder / f"{line.id}{LABEL_SUFFIX}"
        if path.exists() and not (line.kept and path.read_bytes() == f"{line.text}\n".encode()):
            text = normalise(read_text(path))
            if text != (line.text if line.kept else ""):
                edits.append(Correction(page=line.page, box=line.box, text=text or None))
    return edits


def applied(folder: Path, lines: Sequence[Line], earlier: Sequence[Line]) -> list[Line]:
    """A corrected line that is no longer found in its place is carried over from `earlier`."""
    pages: dict[str, list[Line]] = defaultdict(list)
    for line in lines:
        pages[line.page].append(line)
    strays = 0
    for correction in read(folder / FILE):
        on_page = pages.get(correction.page, [])
        if on_page and correction.text and not any(map(correction.is_about, on_page)):
            for old in filter(correction.is_about, earlier):
                on_page.append(replace(old, id=f"{old.page}-at-{old.box[0]}-{old.box[1]}"))
                break
        places = [place for place, line in enumerate(on_page) if correction.is_about(line)]
        strays += bool(correction.text and not places)
        for place in places:
            text = normalise(correction.text or "")
            decision = {"kept": bool(text), "reason": None if text else REJECTED, "corrected": True}
            on_page[place] = replace(on_page[place], text=text or on_page[place].text, **decision)  # type: ignore[arg-type]
    if strays:
        log.warning(
            "%d corrections in %s match no line of this run. They are kept.", strays, folder
        )
    return [line for on_page in pages.values() for line in on_page]
