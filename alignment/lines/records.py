"""One row of LINES/lines.jsonl."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heocr_base import files
from heocr_base.errors import InputError
from heocr_read.pages import LINE_RECORDS

RECORDS = LINE_RECORDS
LABEL_SUFFIX = ".gt.txt"


@dataclass(frozen=True)
class LineRecord:
    id: str
    page: str
    box: tuple[int, int, int, int]
    baseline: list[tuple[int, int]]
    block: int
    crop: tuple[str, int, int, int]
    ocr: str
    text: str = ""
    score: float = 0
    similarity: float = 0
    kept: bool = False
    reason: str | None = None
    corrected: bool = False
    polygon: list[tuple[int, int]] | None = None  # Absent from lines stored by release 0.1.0.

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


def read_lines(folder: Path) -> list[LineRecord]:
    try:
        return [LineRecord(**record) for record in files.read_records(folder / RECORDS)]
    except TypeError as error:
        raise InputError(
            f"{folder / RECORDS} was not written by `heocr-tess align`. Use another folder."
        ) from error
