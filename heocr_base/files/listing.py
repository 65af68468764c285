"""Finding the files in a folder, in natural order."""

import logging
import os
import re
from collections.abc import Iterable
from pathlib import Path

from heocr_base.errors import InputError

log = logging.getLogger(__name__)

# Prefixes of the folders that macOS, Linux, Synology and Windows add on their own.
_SYSTEM_FOLDERS = (".", "__MACOSX", "lost+found", "@eaDir", "$RECYCLE.BIN")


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
