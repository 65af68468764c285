"""Text that a person has typed and not yet confirmed. It is never a label."""

from collections.abc import Sequence
from pathlib import Path

from alignment.lines import corrections
from alignment.lines.corrections import LONG_AGO, Correction
from alignment.lines.deciding import overlaps, same_crop
from alignment.lines.records import LineRecord, by_page
from alignment.review.readings import FOLDER
from heocr_base import files


class Drafts:
    """A draft is tied to a place on a page as a correction is, so it outlasts realigning."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FOLDER / "drafts.jsonl"
        self._pages = by_page(corrections.read(self._path))

    def on(self, page: str, lines: Sequence[LineRecord]) -> dict[str, str]:
        """The drafts of a page's lines, by id."""
        found = ((_line_of(row, lines), row.text) for row in self._pages.get(page, ()))
        return {line.id: text for line, text in found if line and text is not None}

    def put(self, draft: Correction, lines: Sequence[LineRecord]) -> None:
        """Replaces the line's draft, unless that is newer. A text of None removes it."""
        line, rows = _line_of(draft, lines), self._pages.get(draft.page, [])
        old = [r for r in rows if r.box == draft.box or (line and _line_of(r, lines) is line)]
        is_stale = any((row.time or LONG_AGO) > (draft.time or LONG_AGO) for row in old)
        if is_stale or (draft.text is None and not old):
            return
        self._pages[draft.page] = [row for row in rows if row not in old]
        self._pages[draft.page] += [] if draft.text is None else [draft]
        files.write_records(self._path, (r.record() for rows in self._pages.values() for r in rows))


def _line_of(draft: Correction, lines: Sequence[LineRecord]) -> LineRecord | None:
    return same_crop(draft, lines) or next((line for line in lines if overlaps(draft, line)), None)
