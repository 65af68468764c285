"""The review page, and lines and pages in the form in which its scripts take them."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from alignment.lines.highlighting import marked
from alignment.lines.records import LineRecord
from alignment.lines.stored_pages import StoredPage
from alignment.reasons import SENTENCES, Reason
from truth_order import ACCENTS, LETTERS, MAQAF, MARKS, METEG, NIQQUD, PASEQ, SOF_PASUQ, fold

STATIC = Path(__file__).with_name("static")
_KEYBOARD = {
    "Vowels and dots": NIQQUD + METEG,
    "Accents": ACCENTS,
    "Letters and signs": LETTERS + MAQAF + PASEQ + SOF_PASUQ + "'\"",
}


def render(address_of: Callable[[Path], str], **facts: Any) -> Iterator[str]:
    """Yields the page in pieces. `address_of` says where the browser gets each of its files."""
    from jinja2 import Environment, FileSystemLoader

    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template("page.html").generate(
        modules={path.name: address_of(path) for path in sorted(STATIC.glob("*.js"))},
        stylesheet=address_of(STATIC / "page.css"),
        keyboard={group: list(map(_key, keys)) for group, keys in _KEYBOARD.items()},
        **facts,
    )


def _key(character: str) -> dict[str, str]:
    name = unicodedata.name(character).lower().removeprefix("hebrew ")
    return {"text": character, "face": "ב" * (character in MARKS) + character, "name": name}


def shown_pages(pages: Mapping[str, StoredPage]) -> list[dict[str, Any]]:
    return [
        {"name": name, "key": page.key, "size": page.size, "scan": page.scan}
        for name, page in pages.items()
    ]


def shown_line(line: LineRecord, reading: str | None = None) -> dict[str, Any]:
    """A line for the page, less its empty fields. Without a `reading`, it has its literal one."""
    aligned, outline = line.uncorrected(), line.outline()
    reading, half = line.ocr if reading is None else reading, len(outline) // 2
    why = aligned.explanation or SENTENCES.get(aligned.reason or "")  # Release 0.1.0 stored none.
    shown: dict[str, Any] = {
        "id": line.id,
        "page": line.page,
        "box": line.box,
        "corners": [outline[n] for n in (0, half - 1, half, -1)],
        "crop": [*line.crop, line.crop_left or 0],
        "stretchOf": line.stretch_of,
        "ocr": line.ocr,
        "reading": reading != line.ocr and reading,
        "transcription": aligned.text,
        "score": line.score,
        "reason": aligned.reason,
        "explanation": aligned.reason != Reason.UNTRANSCRIBED and why,
        "decision": _decision(line),
        "label": line.corrected and line.kept and line.text,
        "hard": line.hard,
    }
    if aligned.text and fold(aligned.text) != fold(reading):
        shown["differences"] = marked(aligned.text, reading), marked(reading, aligned.text)
    return {name: value for name, value in shown.items() if value}


def _decision(line: LineRecord) -> str | None:
    if not line.corrected:
        return None
    if line.kept:
        return "confirmed"
    return "rejected" if line.reason == Reason.REJECTED else "replaced"
