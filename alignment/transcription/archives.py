"""The zip files that .docx, .odt and .epub documents are."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alignment.text_files import MAX_BYTES, read_bytes
from alignment.transcription import trees
from heocr_base.errors import InputError


class Archive:
    def __init__(self, opened: zipfile.ZipFile, path: Path) -> None:
        self.names = opened.namelist()
        self._opened, self._path, self._expanded = opened, path, 0

    def read(self, name: str) -> bytes:
        self._expanded += self._opened.getinfo(name).file_size
        if self._expanded > MAX_BYTES:
            raise InputError(f"{self._path} expands past {MAX_BYTES:,} bytes. Split it up.")
        return self._opened.read(name)

    def xml(self, name: str) -> trees.Element:
        return trees.parse_xml(self.read(name), self._path)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Turns a damaged or locked archive, or a missing part of it, into InputError."""
    content = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(content) as opened:
            yield Archive(opened, path)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{path} is not a readable {path.suffix.lower()} ({error}). "
            "Save it again, with no password."
        ) from error
