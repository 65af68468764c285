"""LINES/report.html: the review page as a file that only shows, and so can be passed round."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

from alignment.lines import cache
from alignment.lines.records import LineRecord
from alignment.lines.stored_pages import StoredPage
from alignment.review import view
from heocr_base import files
from heocr_base.parallel import chunks

FILE = "report.html"
_LINES_AT_ONCE = 1000  # Bounds memory.
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def write(
    folder: Path, lines: Sequence[LineRecord], pages: Mapping[str, StoredPage], summary: str
) -> None:
    """Writes the page. It holds all but the pictures, which it takes from the folder's cache."""
    book = {
        # Under this name release 0.1.0's page kept decisions in the browser.
        "id": files.fingerprint(folder.absolute()),
        "cache": cache.FOLDER,
        "pages": view.shown_pages(pages),
        "summary": summary,
    }
    batches = (list(map(view.shown_line, some)) for some in chunks(lines, _LINES_AT_ONCE))
    page = view.render(_inline, name=folder.resolve().name, book=book, batches=batches)
    files.write_pieces(folder / FILE, page)


def is_ours(path: Path) -> bool:
    """Whether the file is such a page, of any release."""
    return b'<script id="book" type="application/json">' in path.read_bytes()


def _inline(path: Path) -> str:
    """A browser imports no module from a file, but does from a data address."""
    return f"data:{_TYPES[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
