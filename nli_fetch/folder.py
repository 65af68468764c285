"""A BOOK folder that is being fetched into: pages/, text/ and source.json."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from PIL import Image

from heocr_base import files, source
from heocr_base.errors import InputError, ServiceError
from heocr_base.outputs import OutputFolder
from heocr_base.parallel import progress
from heocr_base.source import SavedFile, Source
from nli_fetch.web import Refused, Unavailable

log = logging.getLogger(__name__)

_FAILURES_IN_A_ROW = 3  # Then the service is taken to be at fault, rather than the page.
_SECONDS_BETWEEN_SAVES = 10  # Saving source.json after every page would take quadratic time.
# Blank pages can be identical too, so it takes several to suspect a placeholder.
_IDENTICAL_PAGES = 3


@dataclass(frozen=True)
class RemotePage:
    origin: str  # Its address, by which it is known again.
    download: Callable[[], tuple[bytes, str]]  # Returns the image and its file ending.


class BookFolder:
    """A book's folder and its record. Files are named by page number, never by the server."""

    def __init__(self, path: Path) -> None:
        self.path, self.source = path, Source.of(path)
        record = path / source.FILE
        if record.exists() and "format" not in json.loads(record.read_bytes()):
            OutputFolder(path).check([record])
        self.output = OutputFolder(path, recognise=self._is_as_recorded)
        self._is_saved, self._next_save = True, 0.0
        self._times_given: Counter[str] = Counter()

    def record(self, **changes: object) -> None:
        """Change source.json, which is written every few seconds and on closing."""
        self.source, self._is_saved = self.source.model_copy(update=changes), False
        if monotonic() > self._next_save:
            self.save()

    def save(self) -> None:
        if not self._is_saved:
            self.source.save(self.path)
        self._is_saved, self._next_save = True, monotonic() + _SECONDS_BETWEEN_SAVES

    def pages_on_disk(self) -> dict[int, Path]:
        found = self.path.glob("pages/[0-9]*")
        return {int(path.stem): path for path in found if path.stem.isdecimal()}

    def refuse_other_book(self, origin: str) -> None:
        if self.source.origin != origin and (
            any(self.path.glob("pages/[!.]*")) or self.source.text_by_page
        ):
            held = f"the pages of {self.source.origin}" if self.source.origin else "other pages"
            raise InputError(f"{self.path} already holds {held}. Fetch into another folder.")

    def has_pages(self, request: str) -> bool:
        """Return whether this request was completed before, and its files are all still there."""
        wanted = [self.path / "pages" / name for name in self.source.pages]
        if self.source.text_by_page:
            wanted += [self.path / "text" / name for name in self.source.texts]
        is_done = self.source.pages_request == request and bool(self.source.pages)
        return is_done and all(map(Path.exists, wanted))

    def download_pages(self, wanted: Mapping[int, RemotePage], request: str) -> None:
        """Download the missing pages. One that fails is logged, and the rest go on."""
        on_disk = self.pages_on_disk()
        names = {path.name for path in on_disk.values()}
        pages = {name: page for name, page in self.source.pages.items() if name in names}
        self.record(pages=pages, pages_request="")
        failures, is_complete = 0, True
        with progress("Fetching", len(wanted), "page") as bar:
            for number, page in wanted.items():
                try:
                    self._download(number, page, on_disk.get(number))
                    failures = 0
                except ServiceError as error:
                    failures, is_complete = failures + 1, False
                    too_many = failures >= min(_FAILURES_IN_A_ROW, len(wanted))
                    if too_many or isinstance(error, Unavailable):
                        raise
                    log.warning("Page %d is left out until the next run: %s", number, error)
                bar.update()
        self._refuse_placeholders()
        self.record(pages_request=request if is_complete else "")

    def _download(self, number: int, page: RemotePage, present: Path | None) -> None:
        known = self.source.pages.get(present.name) if present else None
        if present and known and (known.origin == page.origin or not self.output.owns(present)):
            return
        content, suffix = page.download()
        path = self.path / "pages" / f"{number:05}{suffix}"
        # An interrupted fetch can leave pages that source.json does not list.
        if not (present == path and path.read_bytes() == content):
            if present:
                self.output.check([present])
                self.output.remove(present)
                self.source.pages.pop(present.name, None)
            self.output.write(path, content)
        with Image.open(path) as image:
            size = {"width": image.width, "height": image.height}
        saved = SavedFile(origin=page.origin, sha256=files.sha256(path), **size)
        self.record(pages=self.source.pages | {path.name: saved})
        self._watch_for_placeholder(path, saved.sha256)

    def _watch_for_placeholder(self, path: Path, checksum: str) -> None:
        """Warn once when several pages are the same image, which may be a notice of refusal."""
        self._times_given[checksum] += 1
        if self._times_given[checksum] == _IDENTICAL_PAGES:
            log.warning(
                "The server has given the same image for %d pages. Look at %s: unless it is a "
                "blank page, the server is withholding the scans.",
                _IDENTICAL_PAGES,
                path,
            )

    def _refuse_placeholders(self) -> None:
        """Raise Refused if every page is the same image, after removing those pages."""
        pages = self.source.pages
        if len(pages) >= _IDENTICAL_PAGES and len({page.sha256 for page in pages.values()}) == 1:
            for name in pages:
                self.output.remove(self.path / "pages" / name)
            self.record(pages={})
            raise Refused(
                f"The server gave the same image for all {len(pages):,} pages of "
                f"{self.source.origin}, so none was kept. Look for a PDF on the library's site."
            )

    def _is_as_recorded(self, path: Path) -> bool:
        records = self.source.pages if path.parent.name == "pages" else self.source.texts
        return path.name in records and records[path.name].sha256 == files.sha256(path)


@contextmanager
def open_book(path: Path) -> Iterator[BookFolder]:
    """Lock a book's folder, and save its record however the block ends."""
    with files.working_in(path):
        book = BookFolder(path)
        try:
            yield book
        finally:
            book.save()
