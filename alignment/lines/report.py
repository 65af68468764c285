"""LINES/report.html, where a person reviews the lines."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alignment.lines import cache
from alignment.lines.highlighting import marked
from alignment.lines.records import LineRecord
from heocr_base import files
from heocr_base.parallel import chunks
from truth_order import fold

FILE = "report.html"
_LINES_AT_ONCE = 1000  # Bounds memory.


def write(folder: Path, lines: Sequence[LineRecord], pages: dict[str, Any], summary: str) -> None:
    from jinja2 import Environment, FileSystemLoader

    book = {
        "id": files.fingerprint(folder.absolute()),
        "name": folder.absolute().name,
        "cache": cache.FOLDER,
        "format": files.FORMAT,
        "pages": [
            {"name": name, "key": page["key"], "size": page["size"]} for name, page in pages.items()
        ],
    }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "review"), autoescape=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("report.html")
    shown = (list(map(_shown, some)) for some in chunks(lines, _LINES_AT_ONCE))
    facts = {"name": folder.absolute().name, "summary": summary, "book": book, "batches": shown}
    files.write_pieces(folder / FILE, page.generate(facts))


def is_ours(path: Path) -> bool:
    return b'<script id="book" type="application/json">' in path.read_bytes()


def _shown(line: LineRecord) -> dict[str, Any]:
    shown = {
        key: getattr(line, key) for key in ("id", "page", "box", "crop", "text", "ocr", "score")
    }
    shown |= {"reason": line.reason or "", "corrected": line.corrected}
    if line.explanation:
        shown["explanation"] = line.explanation
    if line.stretch_of:
        shown |= {"stretchOf": line.stretch_of, "left": line.crop_left}
    if fold(line.text) != fold(line.ocr):
        shown |= {"label": marked(line.text, line.ocr), "reading": marked(line.ocr, line.text)}
    return shown
