"""Writing a file atomically, and sole use of an output folder."""

import os
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from heocr_base.errors import BusyError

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
