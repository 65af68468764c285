"""Sefaria's JSON, from its export or its API: nested lists of segments in HTML."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alignment.text_files import read_text
from alignment.transcription import html, trees
from heocr_base.errors import InputError

# A note's mark, and the letters that stand for the gap after a biblical paragraph.
_ADDED_CLASSES = ("footnote-marker", "mam-spi-pe", "mam-spi-samekh")


def is_sefaria(path: Path) -> bool:
    try:
        return bool(_segments(path))
    except InputError:
        return False


def read(path: Path) -> str:
    body, notes = [], []
    for segment in _segments(path):
        root = html.parse(segment, path)
        trees.drop(found for name in _ADDED_CLASSES for found in root.find_class(name))
        footnotes = root.find_class("footnote")
        notes += [note.text_content() for note in footnotes]
        trees.drop(footnotes)
        body.append(html.shown_text(root).strip())
    return "\n".join(body + notes)


def _segments(path: Path) -> list[str]:
    try:
        segments = list(_strings(_original_text(json.loads(read_text(path)))))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). Download it again.") from error
    if not any(segments):
        raise InputError(f"{path} has no text in Sefaria's form. Save the text as .txt.")
    return segments


def _original_text(document: Any) -> Any:
    """The export has `text`. The API has `he` beside a translation, or since v3 `versions`."""
    if not isinstance(document, dict):
        return None
    versions = document.get("versions")
    texts = [
        version.get("text")
        for version in (versions if isinstance(versions, list) else ())
        if isinstance(version, dict) and version.get("language") == "he"
    ]
    return next(filter(None, [document.get("he"), document.get("text"), *texts]), None)


def _strings(text: Any) -> Iterator[str]:
    if isinstance(text, str):
        yield text
    elif isinstance(text, list | dict):
        for part in text.values() if isinstance(text, dict) else text:
            yield from _strings(part)
