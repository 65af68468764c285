"""File handling: atomic writes, versioned JSON records, checksums, listing and locking."""

import hashlib
import json
import logging
import os
import re
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from heocr_base.errors import BusyError, InputError, NewerFormatError

log = logging.getLogger(__name__)

FORMAT = 1  # The version of every stored record.
# Prefixes of the folders that macOS, Linux, Synology and Windows add on their own.
_SYSTEM_FOLDERS = (".", "__MACOSX", "lost+found", "@eaDir", "$RECYCLE.BIN")
_PARTIAL = ".[0-9]*-[0-9]*.partial"


@contextmanager
def replacing(path: Path, *, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a hidden path to write to, which is renamed to `path` if the block succeeds.

    It lies beside `path`, or in the folder `scratch`, which must be on the same file system.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    name = f".{os.getpid()}-{threading.get_native_id()}{path.suffix}.partial"
    partial = (scratch or path.parent) / name
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: bytes | str) -> None:
    """Write a file atomically, making its folder if need be."""
    with replacing(path) as partial:
        partial.write_bytes(encoded(content))


def write_pieces(path: Path, pieces: Iterable[str]) -> None:
    """Write a text atomically from its pieces, without holding it whole."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(map(encoded, pieces))


def encoded(content: bytes | str) -> bytes:
    """Encode text as UTF-8. A file name's undecodable bytes become escapes that JSON reads back."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def copy(source: Path, path: Path) -> None:
    """Copy a file atomically."""
    with replacing(path) as partial:
        shutil.copyfile(source, partial)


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


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cached_sha256(path: Path) -> str:
    """Return a file's checksum, reading the file only if it has changed since the last call."""
    status = path.stat()
    return _sha256_of_version(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(50_000)
def _sha256_of_version(path: Path, *version: int) -> str:
    return sha256(path)


def fingerprint(*parts: object) -> str:
    """Return a short hash of a stage's inputs and settings."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def natural_order(path: Path | str) -> list[str | int]:
    """Return a sort key that puts page2 before page10."""
    parts = re.split("([0-9]+)", str(path).casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def files_under(folder: Path, suffixes: Iterable[str], *, deep: bool = True) -> list[Path]:
    """List the files that have one of the endings, in any case, in natural order.

    Hidden files are left out, and links are followed. With `deep`, subfolders are searched too.
    Raises InputError if a folder cannot be listed.
    """
    endings, found, seen = tuple(suffixes), [], {folder.resolve()}
    for root, folders, names in os.walk(folder, onerror=_refuse_unlisted, followlinks=True):
        # A folder is entered once, and under its own name rather than a link's.
        inner = [Path(root, name) for name in folders if not name.startswith(_SYSTEM_FOLDERS)]
        folders.clear()
        for path in sorted(inner, key=lambda path: (path.is_symlink(), path)) if deep else ():
            if path.resolve() not in seen:
                seen.add(path.resolve())
                folders.append(path.name)
        for name in (name for name in names if not name.startswith((".", "~$"))):
            if name.lower().endswith(endings):
                found.append(Path(root, name))
            elif "." not in name and not Path(root, name).exists():
                log.warning("%s links to nothing, and is passed over.", Path(root, name))
    return sorted(found, key=natural_order)


def _refuse_unlisted(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise InputError(
            f"The folder {error.filename} cannot be read ({error.strerror}). "
            "Change its permissions, or move it away."
        ) from error


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Lock an output folder, and delete the partial files that a killed run left in it.

    Raises InputError if another process holds the lock.
    """
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise BusyError(
            f"Another heocr-tess is working in {folder}. Wait for it, or use another folder."
        ) from None
    try:
        for partial in (*folder.glob(_PARTIAL), *folder.glob(f"*/{_PARTIAL}")):
            if partial.parent == folder or not (partial.parent / ".lock").exists():
                partial.unlink()
        yield
    finally:
        lock.release()


def stamp(paths: Iterable[Path | os.DirEntry[str]]) -> str:
    """Return a hash of the files' names, sizes and times, which is quicker than reading them."""
    found = ((path.name, path.stat()) for path in paths)
    return fingerprint(sorted((name, status.st_size, status.st_mtime_ns) for name, status in found))
