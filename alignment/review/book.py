"""A LINES folder in memory, which takes each decision at the cost of one page's work."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from alignment.lines import corrections, store
from alignment.lines.corrections import Correction
from alignment.lines.deciding import decided_page, same_crop
from alignment.lines.records import LineRecord, by_page, read_lines
from alignment.lines.stored_pages import stored_pages
from alignment.review import orders, sample, view
from alignment.review.drafts import Drafts
from alignment.review.readings import best_readings
from heocr_base import files


class Book:
    """One alignment as one model reads it. Only one thread may use it at a time."""

    def __init__(
        self,
        folder: Path,
        model: Path,
        drafts: Drafts,
        progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        about = store.about(folder)
        self.folder, self.model, self._drafts = folder, model, drafts
        self.aligned_at, self.pages = about.get("aligned_at"), stored_pages(about)
        lines = [line.uncorrected() for line in read_lines(folder) if line.page in self.pages]
        self._on_page, self.lines = by_page(lines), {line.id: line for line in lines}
        self._readings = best_readings(folder, lines, self.pages, model, progress)
        self._orders = {
            "teach": orders.by_teaching_value(lines, self._readings),
            # Each model has its own, since a sample that it has learnt from would flatter it.
            "sample": orders.at_random(lines, files.cached_sha256(model)),
        }
        self.edition = secrets.token_hex(8)  # A tab that has another must load the book again.
        self.version = 0  # Counts the changes since.
        self._changed_at: dict[str, int] = {}
        self._rows: dict[str, list[Correction]] = {}
        self._file_stamp: str | None = None
        self._measured: tuple[int, sample.Measurement] | None = None
        self.follow_corrections()

    def follow_corrections(self) -> None:
        """Takes in whatever someone else has done to corrections.jsonl."""
        with corrections.locked(self.folder):
            if (stamp := self._stamp()) == self._file_stamp:
                return
            rows = corrections.read(self.folder / corrections.FILE)
        before, self._rows = self._rows, by_page(corrections.dated(rows))
        self._file_stamp = stamp
        self._apply(name for name in self._on_page if before.get(name) != self._rows.get(name))

    def decide(self, decisions: Sequence[Correction]) -> list[Correction]:
        """Stores decisions on the disk, once however often they are sent.

        Returns:
            Those whose lines have been cut otherwise since. Their text is kept as a draft too.
        """
        with corrections.locked(self.folder):
            self.follow_corrections()
            new = [row for row in decisions if row not in self._rows.get(row.page, ())]
            corrections.append(self.folder, new := list(map(self._after_future_rows, new)))
            self._file_stamp = self._stamp()
        for row in new:
            self._rows.setdefault(row.page, []).append(row)
        self._apply({row.page for row in new} & self._on_page.keys())
        recut = [row for row in new if row.text and not same_crop(row, self._lines_of(row))]
        self.draft([row if row in recut else row.but(text=None) for row in new])
        return recut

    def draft(self, drafts: Iterable[Correction]) -> None:
        for draft in drafts:
            self._drafts.put(draft, self._lines_of(draft))
            self._touch(draft.page)

    def shown(self) -> dict[str, Any]:
        """The whole book, for the page."""
        places = {name: place for place, name in enumerate(self.lines)}
        return {
            "model": str(self.model),
            "pages": view.shown_pages(self.pages),
            "orders": {name: [places[i] for i in ids] for name, ids in self._orders.items()},
            **self.changes(-1),
        }

    def changes(self, since: int) -> dict[str, Any]:
        """The lines of the pages that have changed since that version."""
        pages = (name for name in self._on_page if self._changed_at.get(name, 0) > since)
        lines = [line for name in pages for line in self._shown_lines(name)]
        return {"edition": self.edition, "version": self.version, "lines": lines}

    def measurement(self) -> sample.Measurement:
        """The model's error rate, as far as the random sample has been checked."""
        if not self._measured or self._measured[0] != self.version:
            lines = (self.lines[name] for name in self._orders["sample"])
            self._measured = self.version, sample.measure(lines, self._readings)
        return self._measured[1]

    def _after_future_rows(self, row: Correction) -> Correction:
        """A colleague's clock may run fast, and a new decision must still outrank theirs."""
        now = datetime.now(UTC)
        times = (old.time for old in self._rows.get(row.page, ()) if old.time and old.time > now)
        return row.but(time=max([row.time or now, *times]))

    def _apply(self, pages: Iterable[str]) -> None:
        for name in pages:
            rows = corrections.by_time(self._rows.get(name, ()))
            lines, _ = decided_page(rows, self._on_page[name])
            self.lines |= {line.id: line for line in lines}
            self._touch(name)

    def _touch(self, page: str) -> None:
        self.version += 1
        self._changed_at[page] = self.version

    def _lines_of(self, row: Correction) -> Sequence[LineRecord]:
        return self._on_page.get(row.page, ())

    def _shown_lines(self, page: str) -> Iterable[dict[str, Any]]:
        drafts = self._drafts.on(page, self._on_page[page])
        for name in (line.id for line in self._on_page[page]):
            reading = self._readings.get(name)
            shown = view.shown_line(self.lines[name], reading.text if reading else None)
            if reading and (doubted := reading.doubted_words()):
                shown["doubted"] = doubted
            yield shown | ({"draft": drafts[name]} if name in drafts else {})

    def _stamp(self) -> str:
        path = self.folder / corrections.FILE
        return files.stamp([path] if path.exists() else [])
