"""Finding a LINES folder's pages again after they were moved or renumbered."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from glob import escape
from pathlib import Path

import cv2
import numpy as np

from alignment.lines.cache import Cache
from alignment.lines.stored_pages import StoredPage
from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_read.pages import EXPORT_MARK, SUFFIXES, PageImage

_THUMBNAIL = (160, 160)  # Shows words, and is too coarse to show a preview's compression.
# Between thumbnails of real scans: over 0.99 for a page and its preview, under 0.2 for two pages.
_MIN_CORRELATION = 0.8


class Locator:
    """Looks where a page was, then in `files_given`, then near its old place and near `lines`."""

    def __init__(self, lines: Path, files_given: Iterable[Path]) -> None:
        self._lines = lines.absolute()
        self._given = list(dict.fromkeys(files_given))
        self._by_checksum: dict[str, Path] = {}
        self._homes: dict[Path, list[Path]] = {}
        self._listed = cache(partial(files.files_under, suffixes=SUFFIXES, deep=False))
        self._thumbnail = cache(_thumbnail_of)

    def find(self, name: str, stored: StoredPage) -> PageImage | None:
        """The page with the content that the lines were found on."""
        if stored.sha256 in self._by_checksum:
            return PageImage(name, self._by_checksum[stored.sha256], stored.frame)
        # Release 0.1.0 stored no checksums, but its previews show what each page was.
        preview = None if stored.sha256 else Cache(self._lines).preview(stored.key)
        wanted = None if preview is None else _thumbnail(preview)
        for path in filter(Path.is_file, self._candidates(stored)):
            page = PageImage(name, path, stored.frame)
            if stored.sha256:
                self._by_checksum.setdefault(page.checksum(), path)
                found = page.checksum() == stored.sha256
            elif wanted is not None:
                found = _look_alike(self._thumbnail(path, stored.frame), wanted)
            else:
                found = path == Path(stored.path)
            if found:
                return page
        return None

    def with_checksum(self, name: str, stored: StoredPage) -> StoredPage:
        """A page of release 0.1.0 as it would be stored today, if it can be found."""
        page = None if stored.sha256 else self.find(name, stored)
        return replace(stored, path=str(page.path), sha256=page.checksum()) if page else stored

    def _candidates(self, stored: StoredPage) -> Iterator[Path]:
        old = Path(stored.path)
        moved = Path(os.path.normpath(self._lines / (stored.relative_path or old)))
        yield from (old, moved)
        yield from (path for path in self._given if path.name == old.name)
        yield from (*self._given, *self._listed(old.parent), *self._listed(moved.parent))
        if old.parent not in self._homes:
            self._homes[old.parent] = _folders_with(old.name, self._lines.parent, old.parent.parent)
        yield from (home / old.name for home in self._homes[old.parent])
        yield from (path for home in self._homes[old.parent] for path in self._listed(home))


def _folders_with(name: str, *roots: Path) -> list[Path]:
    """The folders that have a file of this name, down to two levels under `roots`."""
    patterns = ["*/" * depth + escape(name) for depth in range(3)]
    found = {path.parent for root in roots for pattern in patterns for path in root.glob(pattern)}
    return sorted(folder for folder in found if not (folder / EXPORT_MARK).exists())


def _thumbnail_of(path: Path, frame: int) -> np.ndarray | None:
    try:
        return _thumbnail(PageImage("", path, frame).grey())
    except InputError:
        return None


def _thumbnail(scan: Pixels) -> np.ndarray:
    """Only the differences along its rows: all of a book's pages share their margins and lines."""
    small = cv2.resize(scan, _THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.int16)
    return np.diff(small).ravel()


def _look_alike(found: np.ndarray | None, wanted: np.ndarray) -> bool:
    if found is None:
        return False
    ours, theirs = found.astype(np.float32), wanted.astype(np.float32)
    return bool(ours @ theirs > _MIN_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(theirs))
