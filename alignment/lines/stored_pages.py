"""The pages behind a LINES folder, which are known by their content and not by their names."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from alignment.lines.cache import FoundPage
from heocr_read.pages import PageImage, unused_name


@dataclass(frozen=True)
class StoredPage:
    """An entry of `pages` in alignment.json."""

    path: str
    frame: int
    size: tuple[int, int]
    key: str  # Of its entry in the cache.
    sha256: str = ""  # Of the file. Release 0.1.0 stored neither this nor `relative_path`.
    relative_path: str = ""  # From the LINES folder, for when both are moved together.

    @property
    def scan(self) -> str:
        """Names the page's content, whatever its file is called. Empty if that is not known."""
        return f"{self.sha256[:16]}-{self.frame}" if self.sha256 else ""

    @classmethod
    def of(cls, found: FoundPage, lines: Path) -> "StoredPage":
        page = found.page
        relative = os.path.relpath(page.path, lines)
        return cls(str(page.path), page.frame, found.size, found.key, page.checksum(), relative)


def stored_pages(about: dict[str, Any]) -> dict[str, StoredPage]:
    """By name, in reading order."""
    return {
        name: StoredPage(**row | {"size": tuple(row["size"])})
        for name, row in about.get("pages", {}).items()
    }


def under_stored_names(
    pages: Sequence[PageImage], book: Sequence[PageImage], stored: dict[str, StoredPage]
) -> list[PageImage]:
    """The pages, some or all of `book`, named as the LINES folder knows them.

    A page that was moved or renumbered keeps its old name, and with it its corrections. A new scan
    takes the name of the one that it replaced. Any other page gets a name that is not in use.
    """
    names: dict[PageImage, str] = {}
    free = dict(stored)

    def pair(
        of_page: Callable[[PageImage], Hashable], of_entry: Callable[[StoredPage], Hashable]
    ) -> None:
        waiting = defaultdict(list)
        for name, entry in free.items():
            waiting[of_entry(entry)].append(name)
        for page in pages:
            if page not in names and (alike := waiting.get(of_page(page))):
                del free[names.setdefault(page, alike.pop(0))]

    def content(page: PageImage) -> tuple[str | None, int]:
        return page.checksum() or None, page.frame

    def place(path: Path | str, frame: int) -> tuple[Path, int]:
        return Path(path).resolve().with_suffix(""), frame

    @cache
    def in_book() -> set[tuple[str | None, int]]:
        return set(map(content, book))

    pair(
        lambda page: (*content(page), str(page.path)),
        lambda entry: (entry.sha256, entry.frame, entry.path),
    )
    pair(content, lambda entry: (entry.sha256, entry.frame))
    unpaired = {place(page.path, page.frame) for page in pages if page not in names}

    def vacated_place(entry: StoredPage) -> Hashable:
        was_at = place(entry.path, entry.frame)
        return was_at in unpaired and (entry.sha256, entry.frame) not in in_book() and was_at

    pair(lambda page: place(page.path, page.frame), vacated_place)
    taken = {name.casefold() for name in stored}
    return [replace(page, name=names.get(page) or unused_name(page.name, taken)) for page in pages]
