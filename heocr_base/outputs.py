"""The one rule for writing, which every command follows.

A command replaces or deletes only what it can show that it wrote itself. It never replaces its
own input, and it replaces finished work only when told to.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError

CHECKSUMS = ".heocr-tess.sha256"  # Of all that was written in a folder, as `sha256sum` lists them.


def refuse_inputs(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise InputError if one of `paths` is one of `inputs`, under any name."""
    existing = {_identity(path): path for path in paths if path.exists()}
    for source in inputs if existing else ():
        if source.exists() and (path := existing.get(_identity(source))):
            raise InputError(f"{path} is also an input of this command. Choose another --out.")


def refuse_finished(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise InputError if `path` exists. With `force`, only if it is one of `inputs`.

    Use it for finished work, and for a single file that the user named.
    """
    refuse_inputs([path], inputs)
    if os.path.lexists(path) and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


class OutputFolder:
    """Writes into a folder that may also hold the user's files, and leaves those alone.

    A file is ours if it has the checksum noted when it was written, so one that the user has
    edited is theirs. `recognise` vouches for files with no noted checksum, such as those that a
    command's own record lists, or that release 0.1.0 wrote. Paths include the folder.
    """

    def __init__(
        self,
        folder: Path,
        *,
        inputs: Iterable[Path] = (),
        recognise: Callable[[Path], bool] = lambda path: False,
    ) -> None:
        self.folder = folder
        self._inputs = {_identity(path) for path in set(inputs) if path.exists()}
        self._recognise = recognise
        self._lock = threading.Lock()
        self._checksums: dict[Path, set[str]] = defaultdict(set)
        noted = (folder / CHECKSUMS).read_bytes() if (folder / CHECKSUMS).exists() else b""
        for row in noted.splitlines():
            checksum, _, name = os.fsdecode(row).partition("  ")
            if name and (folder / name).is_relative_to(folder) and ".." not in Path(name).parts:
                self._checksums[folder / name].add(checksum)

    def owns(self, path: Path) -> bool:
        """Return whether the file exists, is ours and is not an input."""
        if not path.is_file() or _identity(path) in self._inputs:
            return False
        if path in self._checksums:
            return files.sha256(path) in self._checksums[path]
        return self._recognise(path)

    def written(self) -> list[Path]:
        """List the files that were written here and have not changed since."""
        return list(filter(self.owns, self._checksums))

    def check(self, paths: Iterable[Path]) -> None:
        """Raise InputError unless each path is free or ours. Call this before anything slow."""
        for path in paths:
            if os.path.lexists(path) and not self.owns(path):
                is_input = path.exists() and _identity(path) in self._inputs
                cause = "is an input" if is_input else "heocr-tess did not write, or was edited"
                raise InputError(
                    f"{path.parent} already holds {path.name}, which {cause}. "
                    "Move it, or choose another folder."
                )

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """Yield a path as `files.replacing` does, if `path` is free or ours."""
        self.check([path])
        with files.replacing(path) as partial:
            yield partial
            self._note(path, files.sha256(partial))  # First, so that a killed run owns its files.

    def write(self, path: Path, content: bytes | str) -> None:
        with self.replacing(path) as partial:
            partial.write_bytes(files.encoded(content))

    def adopt(self, path: Path) -> None:
        """Record as ours a file that was written by other means, after `check` had passed."""
        self._note(path, files.sha256(path))

    def remove(self, path: Path) -> None:
        """Delete the file if it is ours."""
        if self.owns(path):
            path.unlink()

    def _note(self, path: Path, checksum: str) -> None:
        with self._lock:
            if checksum not in self._checksums[path]:
                with (self.folder / CHECKSUMS).open("ab") as noted:
                    noted.write(os.fsencode(f"{checksum}  {path.relative_to(self.folder)}\n"))
                self._checksums[path].add(checksum)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
