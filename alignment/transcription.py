"""Transcriptions as plain text, HTML or .docx, less all that was never printed."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from html import unescape
from pathlib import Path

from lxml import etree, html

from alignment.text_files import MAX_BYTES, read_text, refuse_visual_order
from heocr_base import files
from heocr_base.errors import InputError
from truth_order import LETTERS, MAQAF, MARKS

SUFFIXES = (".txt", ".html", ".htm", ".xhtml", ".docx")
_OTHER_KINDS = (".doc", ".rtf", ".odt", ".pdf", ".epub")

_OURS = re.compile(r"\.gt\.txt$|^report\.html$")  # Labels must not come back as text.
_HEBREW = LETTERS + MARKS
_CREDIT = re.compile(r"את הטקסט(?:\[ים\])? לעיל הפיקו מתנדבי.*?(?:benyehuda\.org/read/\d+|$)", re.S)
_RETURN_LINK = re.compile("↩\ufe0e?")
_ENTITY = re.compile(r"&#?\w{2,8};")
_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|sup|small|(p|br|div|center))(?: [^<>]*)?/?>")
_STUCK_DIGITS = re.compile(r"[0-9]+")
_WORD_BEFORE = re.compile(rf"([{_HEBREW}]+)[.,:;!?\"“”)\]…]*\Z")
_PREFIXES = re.compile("ו?ש?[בכלמה]?")  # As in ב12: these digits are a number.
_WRAPPED_AT_HYPHEN = re.compile(rf"(?<=[{_HEBREW}][-{MAQAF}])[ \t]*\r?\n(?=[{LETTERS}])")

_BLOCKS = "p div br li tr td th h1 h2 h3 h4 h5 h6 blockquote dd dt hr center pre"
_UNPRINTED_CLASSES = "reversefootnote mw-cite-backlink prp-page-qualityheader ws-noexport"
_MARKER_CLASSES = "footnote reference"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DOCX_BREAKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}


def find_texts(places: Iterable[Path]) -> list[Path]:
    paths = []
    for place in places:
        if not place.exists():
            raise InputError(f"{place} does not exist. Give a transcription, or a folder of them.")
        inside = (
            path for path in files.files_under(place, SUFFIXES) if not _OURS.search(path.name)
        )
        found = list(inside) if place.is_dir() else [place]
        if not found:
            raise InputError(f"{place} holds no transcription. They end in {', '.join(SUFFIXES)}.")
        paths += found
    return paths


def read_work(path: Path) -> str:
    """One work's text, with its line breaks."""
    suffix = path.suffix.lower()
    if suffix in _OTHER_KINDS:
        raise InputError(f"{path} cannot be read as a transcription. Save it as .txt or .docx.")
    if suffix == ".docx":
        text = _docx_text(path)
    elif suffix in SUFFIXES[1:4]:
        text = html_text(read_text(path))
    else:
        text = _TAG.sub(lambda tag: "\n" if tag[1] else "", read_text(path))
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    text = _STUCK_DIGITS.sub(_unless_footnote_marker, _RETURN_LINK.sub("", _CREDIT.sub("", text)))
    refuse_visual_order([text], path)
    return _WRAPPED_AT_HYPHEN.sub("", text)


def html_text(markup: str) -> str:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    # Ben-Yehuda nests one document in another, and a parser stops at the first end tag.
    root = html.document_fromstring(
        f"<div>{re.sub('(?i)</(html|body)>', '', markup)}".encode(), parser
    )
    unprinted = list(root.iter("head", "title", "script", "style"))
    unprinted += (found for name in _UNPRINTED_CLASSES.split() for found in root.find_class(name))
    markers = (found for name in _MARKER_CLASSES.split() for found in root.find_class(name))
    for element in {*unprinted, *(marker for marker in markers if marker.tag in ("a", "sup"))}:
        element.drop_tree()
    for block in root.iter(*_BLOCKS.split()):
        block.text, block.tail = f"\n{block.text or ''}", f"\n{block.tail or ''}"
    return str(root.text_content())


def _docx_text(path: Path) -> str:
    pieces = []
    try:
        with zipfile.ZipFile(path) as archive:
            notes = {"word/footnotes.xml", "word/endnotes.xml"}.intersection(archive.namelist())
            for part in ("word/document.xml", *sorted(notes)):
                if archive.getinfo(part).file_size > MAX_BYTES:
                    raise InputError(f"{path} expands past {MAX_BYTES:,} bytes. Split it up.")
                root = etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))
                etree.strip_elements(root, f"{_WORD}moveFrom", f"{_WORD}pPr")
                for element in root.iter(f"{_WORD}*"):
                    tag = etree.QName(element).localname
                    pieces.append((element.text or "") if tag == "t" else _DOCX_BREAKS.get(tag, ""))
    except (zipfile.BadZipFile, zlib.error, KeyError, etree.XMLSyntaxError) as error:
        raise InputError(f"{path} is not a readable .docx ({error}). Save it again.") from error
    return "".join(pieces)


def _unless_footnote_marker(digits: re.Match[str]) -> str:
    """Ben-Yehuda's text marks a note with bare digits stuck to a word."""
    text, start, end = digits.string, digits.start(), digits.end()
    word = _WORD_BEFORE.search(text[max(0, start - 20) : start])
    ends_word = (
        word and not _PREFIXES.fullmatch(word[0]) and not re.match(r"[.,:/]\d", text[end : end + 2])
    )
    starts_word = not text[start - 1 : start].strip() and re.match(
        f"[{_HEBREW}]{{2}}", text[end : end + 2]
    )
    return "" if len(digits[0]) < 4 and (ends_word or starts_word) else digits[0]
