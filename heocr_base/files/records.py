"""Versioned JSON records, alone in a file or as its rows."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from heocr_base.errors import InputError, NewerFormatError
from heocr_base.files.writing import encoded, write, write_pieces

FORMAT = 1  # The version of every stored record.


def write_record(path: Path, record: dict[str, Any]) -> None:
    """Write a JSON object, stamped with the format's version."""
    stamped = {"format": FORMAT, **record}
    write(path, json.dumps(stamped, ensure_ascii=False, indent=1, default=str) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    """Read what `write_record` wrote. A missing file gives an empty record.

    Raises InputError if the file is no record, and NewerFormatError if its format is newer.
    """
    return parse_record(path.read_bytes(), str(path)) if path.exists() else {}


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """Write a JSON Lines file, each row stamped with the format's version."""
    write_pieces(path, map(json_line, records))


def json_line(record: dict[str, Any]) -> str:
    """Return a record as a row of a JSON Lines file."""
    return json.dumps({"format": FORMAT, **record}, ensure_ascii=False) + "\n"


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the rows that `write_records` wrote. A missing file has none."""
    if path.exists():
        with path.open("rb") as rows:
            for number, row in enumerate(rows, 1):
                if row.strip():
                    yield parse_record(row, f"{path}, line {number}")


def append_record(path: Path, record: dict[str, Any]) -> None:
    """Add a row to a log. It begins a new line, in case the last writer was cut off."""
    with path.open("ab") as rows:
        rows.write(encoded("\n" + json_line(record).removesuffix("\n")))


def read_appended(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the whole rows that `append_record` wrote. A missing file has none."""
    for row in path.read_bytes().splitlines() if path.exists() else ():
        if row.endswith(b"}"):
            yield parse_record(row, str(path))


def parse_record(data: bytes, where: str) -> dict[str, Any]:
    """Return one stored record. `where` names its place in any error."""
    try:
        record = json.loads(data)
        newer = record.pop("format", FORMAT) > FORMAT
    except (ValueError, AttributeError, TypeError) as error:
        raise InputError(f"{where} is not a JSON record. Is it the right file?") from error
    if newer:
        raise NewerFormatError(f"{where} was written by a newer heocr-tess. Upgrade to open it.")
    return record
