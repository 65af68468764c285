"""Knowing a text file for OCR output, so that it never passes as ground truth.

ALTO and PAGE say so in their own ways, which their modules read. hOCR and Markdown say so at
their heads. Plain text has no room for it, so `read` notes each file that it writes in a hidden
journal in the same folder.
"""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError

log = logging.getLogger(__name__)

JOURNAL = ".heocr-tess-read.jsonl"
LABEL_SUFFIXES = (".gt.txt", ".ref.txt")
MARKDOWN_NOTICE = "<!-- Read by heocr-tess OCR, and not checked by a person. -->"
_NOTICES = re.compile(rf"{re.escape(MARKDOWN_NOTICE)}|<meta [^<>]*name=.ocr-system".encode())
_HEAD = 2048  # Bytes. Tesseract's hOCR has its notice within the first 500.


@dataclass(frozen=True)
class Entry:
    """One file that `read` wrote."""

    name: str
    sha256: str
    modified: int  # Nanoseconds. Renaming a file keeps this, and saving it does not.
    settings: str = ""  # The fingerprint of the model, the options and the format.
    source: str = ""  # That of the page's image. Empty for a damaged page, or for a whole book.
    structure: str = ""  # That of its number and paragraphs, which depend on the other pages.


def journal(folder: Path) -> list[Entry]:
    """The folder's entries, oldest first."""
    return [Entry(**row) for row in files.read_appended(folder / JOURNAL)]


def note(path: Path, written: Path, **fingerprints: str) -> None:
    """Enters `path` in its folder's journal, before the file `written` is moved there."""
    entry = Entry(path.name, files.sha256(written), written.stat().st_mtime_ns, **fingerprints)
    files.append_record(path.parent / JOURNAL, asdict(entry))


def refuse_label_name(path: Path) -> None:
    """Raises InputError if `train` or `eval` would take a file of this name for ground truth."""
    for name in (path, Path(os.path.realpath(path))):
        if name.name.lower().endswith(LABEL_SUFFIXES):
            raise InputError(
                f"{name} would pass as ground truth, which a model's reading is not. Choose a "
                "name that ends in plain .txt. To make ground truth from a reading, "
                "run `heocr-tess align PAGES --out LINES` and then `heocr-tess review LINES`."
            )


def unchecked_readings(paths: Iterable[Path], *, marked: bool = True) -> list[Path]:
    """Those of the text files that are OCR output which nobody has saved since.

    Args:
        marked: Also look inside each file for the notice that hOCR and Markdown carry.
    """
    journals: dict[Path, dict[str, list[Entry]]] = {}

    def is_in_journal(path: Path) -> bool:
        if path.parent not in journals:
            by_checksum = journals[path.parent] = {}
            for entry in journal(path.parent):
                by_checksum.setdefault(entry.sha256, []).append(entry)
        # The content alone proves nothing: a person types the same as a model that read well.
        return bool(journals[path.parent]) and any(
            entry.name == path.name or entry.modified == path.stat().st_mtime_ns
            for entry in journals[path.parent].get(files.sha256(path), ())
        )

    return [path for path in paths if is_in_journal(path) or (marked and _has_notice(path))]


def _has_notice(path: Path) -> bool:
    if not path.is_file():  # A pipe can be read only once.
        return False
    with path.open("rb") as file:
        return bool(_NOTICES.search(file.read(_HEAD)))


def leave_out(readings: Sequence[Path], *, others_remain: bool) -> None:
    """Warns that these files of OCR output are not used. Raises InputError if nothing else is."""
    if not readings:
        return
    more = f", like {len(readings) - 1:,} more," * (len(readings) > 1)
    cause = f"{readings[0]}{more} holds OCR output that no person has checked"
    remedy = (
        "To check it, run `heocr-tess align PAGES --out LINES` and then `heocr-tess review LINES`. "
        f"If a person has already corrected all of it, {_how_to_vouch(readings[0])}."
    )
    if not others_remain:
        raise InputError(f"{cause}, which is not ground truth. {remedy}")
    log.warning("%s, which is left out. %s", cause, remedy)


def _how_to_vouch(path: Path) -> str:
    if path.suffix.lower() == ".xml":
        return 'give each TextLine CS="true" in ALTO, or its TextEquiv index="0" in PAGE'
    if _has_notice(path):
        return "delete the line near its top that names the OCR program"
    return "save a copy under another name, and use that"
