"""Transcriptions in the forms that people have them, less all that was never printed.

Each file format has a module with a `read` function. `ben_yehuda`, `wikisource` and
`word_residue` remove what those sources add, and only from a text that shows their signs.
"""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

import regex

from alignment.text_files import refuse_visual_order
from alignment.transcription import (
    ben_yehuda,
    docx,
    epub,
    html,
    markdown,
    odt,
    plain,
    rtf,
    sefaria,
    tei,
    word_residue,
)
from alignment.transcription.html import html_text
from heocr_base import files
from heocr_base.errors import InputError
from truth_order import LETTERS, MAQAF, MARKS

__all__ = ["SUFFIXES", "as_printed", "find_texts", "html_text", "read_work"]

log = logging.getLogger(__name__)

_READERS: dict[str, Callable[[Path], str]] = {
    ".txt": plain.read,
    ".md": markdown.read,
    ".markdown": markdown.read,
    ".html": html.read,
    ".htm": html.read,
    ".xhtml": html.read,
    ".xml": tei.read,
    ".tei": tei.read,
    ".json": sefaria.read,
    ".docx": docx.read,
    ".odt": odt.read,
    ".rtf": rtf.read,
    ".epub": epub.read,
}
SUFFIXES = tuple(_READERS)
# Files of many other kinds have these endings, so in a folder their content decides.
_RECOGNISERS = {".xml": tei.is_tei, ".json": sefaria.is_sefaria}
_UNREADABLE = (".doc", ".pages", ".wpd", ".pdf")
_CONVERT = "cannot be read as a transcription. Save it as .txt or .docx."

# What heocr-tess itself writes: labels must not come back as text.
_OURS = regex.compile(r"\.gt\.txt$|^(report\.html|MODEL_CARD\.md|(source|alignment|run)\.json)$")
# A not sign or a soft hyphen marks where the print broke a word. The aligner puts the hyphen back.
_BROKEN_WORD = regex.compile(r"(?<=[\p{L}\p{M}])(?:¬\s*|\xad[ \t]*\r?\n\s*)(?=\p{L})")
_FINAL_NOT_SIGN = regex.compile(r"(?<=[\p{L}\p{M}])¬")
_WRAPPED_AT_HYPHEN = regex.compile(rf"(?<=[{LETTERS}{MARKS}][-{MAQAF}])[ \t]*\r?\n(?=[{LETTERS}])")


def find_texts(places: Iterable[Path]) -> list[Path]:
    """Lists the given files and the transcriptions in the given folders, in natural order.

    Raises InputError for a place that does not exist or holds no transcription.
    """
    paths = []
    for place in places:
        if not place.exists():
            raise InputError(f"{place} does not exist. Give a transcription, or a folder of them.")
        found = _transcriptions_in(place) if place.is_dir() else [place]
        if not found:
            raise InputError(f"{place} holds no transcription. They end in {', '.join(SUFFIXES)}.")
        paths += found
    return paths


def read_work(path: Path) -> str:
    """Returns the printed text of one file, with its line breaks and with notes after the body.

    The file's ending gives its format, and an unknown ending means plain text. Raises InputError
    if the file is damaged, of a format that cannot be read, or stored in visual order.
    """
    suffix = path.suffix.lower()
    if suffix in _UNREADABLE:
        raise InputError(f"{path} {_CONVERT}")
    return as_printed(_READERS.get(suffix, plain.read)(path), path)


def as_printed(text: str, origin: object) -> str:
    """Returns plain text less what its source added. `origin` names it in an error."""
    text = ben_yehuda.remove_additions(word_residue.remove(text))
    refuse_visual_order([text], origin)
    text = _FINAL_NOT_SIGN.sub("-", _BROKEN_WORD.sub("", text))
    return _WRAPPED_AT_HYPHEN.sub("", text)


def _transcriptions_in(folder: Path) -> list[Path]:
    found = []
    for path in files.files_under(folder, (*SUFFIXES, *_UNREADABLE)):
        suffix = path.suffix.lower()
        if _OURS.search(path.name) or suffix == ".pdf":  # A PDF here is most likely the scans.
            continue
        if suffix in _UNREADABLE:
            log.warning("Leaving out %s, which %s", path, _CONVERT)
        elif suffix in _RECOGNISERS and not _RECOGNISERS[suffix](path):
            log.warning("Leaving out %s, which is neither TEI nor a text from Sefaria.", path)
        else:
            found.append(path)
    return found
