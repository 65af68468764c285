"""LINES/corrections.jsonl: a person's decisions, each tied to a page and a place on it.

Rows are appended, and the latest decision on a line stands. `deciding` applies them to lines.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock
from pydantic import AwareDatetime, field_validator

from heocr_base import files
from heocr_base.settings import Settings
from heocr_read.document import Box, scaled_box

FILE = "corrections.jsonl"
LONG_AGO = datetime.fromtimestamp(0, UTC)  # Stands in for the times that 0.1.0 did not store.


class Correction(Settings):
    """One decision. Only `page`, `box` and `text` are needed in a row written by hand."""

    page: str
    box: tuple[int, int, int, int]
    text: str | None  # None rejects the line.
    ocr: str = ""  # The line's literal reading, which tells whether it is still the same print.
    scan: str = ""  # The page's content, as `StoredPage.scan` names it.
    time: AwareDatetime | None = None
    withdrawn: bool = False  # Cancels the earlier decisions on the line.
    hard: bool = False  # The line was offered because the model doubted it.
    inherited: bool = False  # Copied from another folder of the same pages, where it belongs.

    @field_validator("page", "text", "ocr", mode="before")
    @classmethod
    def _whole_characters(cls, given: object) -> object:
        if isinstance(given, str) and re.search("[\ud800-\udfff]", given):
            raise ValueError("it has half a character (a lone surrogate); type it again")
        return given

    @property
    def place(self) -> tuple[str, Box]:
        return self.page, self.box

    def but(self, **changes: Any) -> "Correction":
        """A copy with other values."""
        return self.model_copy(update=changes)

    def record(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def locked(folder: Path) -> BaseFileLock:
    """A lock on the folder's corrections. It is held only for moments, and may be taken twice."""
    return FileLock(folder.resolve() / ".corrections.lock", is_singleton=True)


def read(path: Path) -> list[Correction]:
    """Returns the rows of a file, in its order, and none if there is no file.

    Raises:
        InputError: A row is not a correction.
    """
    rows = _whole_rows(path.read_bytes() if path.exists() else b"").splitlines()
    return [
        Correction.checked(files.parse_record(row, where), where)
        for number, row in enumerate(rows, 1)
        if row.strip()
        for where in [f"{path}, correction {number}"]
    ]


def _whole_rows(content: bytes) -> bytes:
    """The content, less a last row that `append` had only begun when the power failed."""
    start = content.rfind(b"\n") + 1
    opening, last = json.dumps({"format": files.FORMAT}).encode()[:-1], content[start:].rstrip()
    is_torn = opening.startswith(last[: len(opening)]) and not last.endswith(b"}")
    return content[:start] if is_torn else content


def dated(rows: Iterable[Correction]) -> list[Correction]:
    """Returns the rows, each with a time. One that had none is as late as any above it."""
    latest, result = LONG_AGO, []
    for row in rows:
        result.append(row if row.time else row.but(time=latest))
        latest = max(latest, row.time or LONG_AGO)
    return result


def by_time(rows: Iterable[Correction]) -> list[Correction]:
    """Returns the rows in the order in which they were decided, each with a time."""
    return sorted(dated(rows), key=lambda row: row.time or LONG_AGO)


def append(folder: Path, rows: Sequence[Correction]) -> None:
    """Adds rows to the folder's file, and returns once they are on the disk."""
    if not rows:
        return
    with locked(folder), (folder / FILE).open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        if file.read() not in (b"", b"\n"):
            file.seek(0)
            file.truncate(len(whole := _whole_rows(file.read())))
            file.write(b"\n" if whole.rpartition(b"\n")[2] else b"")
        file.write(b"".join(files.encoded(files.json_line(row.record())) for row in rows))
        file.flush()
        os.fsync(file.fileno())


def add(folder: Path, rows: Sequence[Correction]) -> None:
    """Appends those of the rows that the file lacks, so that a step can be repeated."""
    if rows:
        with locked(folder):
            known = set(read(folder / FILE))
            append(folder, [row for row in rows if row not in known])


def inherit(folder: Path, others: Sequence[Path]) -> None:
    """Makes the folder's inherited rows those that the `others` have now."""
    theirs = [row for other in others for row in dated(read(other / FILE))]
    with locked(folder):
        rows = read(folder / FILE)
        own = [row for row in dated(rows) if not row.inherited]
        # A row may come by way of several folders. Its last copy keeps its place.
        latest_first = dict.fromkeys(row.but(inherited=True) for row in reversed(theirs))
        wanted = [*reversed(latest_first)]
        if wanted != [row for row in rows if row.inherited]:
            files.write_records(folder / FILE, (row.record() for row in (*wanted, *own)))


def follow_resized_pages(folder: Path, factors: dict[str, tuple[float, float]]) -> None:
    """Repeats each correction at its new place, on pages stretched by these factors in x and y."""
    rows = dated(read(folder / FILE)) if factors else []
    moved = (row for row in rows if row.page in factors)
    add(folder, [row.but(box=scaled_box(row.box, factors[row.page]), scan="") for row in moved])
