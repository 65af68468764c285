"""HTML, as a browser would show it."""

import re
from pathlib import Path

from lxml import html

from alignment.text_files import read_text
from alignment.transcription import trees, wikisource, word_residue
from heocr_base.errors import InputError

_BLOCKS = """address article aside blockquote br caption center dd details div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu ol p pre
    section summary table td th tr ul"""
_UNSHOWN = ("head", "title", "script", "style", "template", "noscript", "nav")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
# Links to a footnote and back, which converters number by themselves.
_NOTE_LINK_CLASSES = {"footnote", "reversefootnote", "footnote-ref", "footnote-back"}
_NOTE_LINK_ROLES = {"doc-noteref", "doc-backlink", "noteref", "backlink"}
_DOCUMENT_END = re.compile("</(html|body)>", re.I)


def read(path: Path) -> str:
    return html_text(read_text(path), path)


def html_text(markup: str, where: object = "The HTML") -> str:
    """Returns the printed words of a page or fragment, with a line break round each block."""
    return shown_text(parse(markup, where))


def parse(markup: str, where: object) -> html.HtmlElement:
    """Raises InputError, naming `where`, if the parser gave up before the end."""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    # Documents are often joined or nested, and a parser stops at the first one's end.
    markup = _DOCUMENT_END.sub("", word_residue.remove_conditionals(markup))
    root = html.document_fromstring(f"<div>{markup}".encode(errors="replace"), parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise InputError(
            f"{where} cannot be read to its end ({fatal[0].message.strip()}). Save it as .txt."
        )
    return root


def shown_text(root: html.HtmlElement) -> str:
    wikisource.remove_additions(root)
    trees.drop(element for element in root.findall(".//*") if _is_unprinted(element))
    return trees.text_of(root, _BLOCKS.split())


def _is_unprinted(element: html.HtmlElement) -> bool:
    if element.tag in _UNSHOWN or "hidden" in element.attrib:
        return True
    roles = f"{element.get('role', '')} {element.get('epub:type', '')}".split()
    is_note_link = _NOTE_LINK_CLASSES.intersection(element.classes) or (
        _NOTE_LINK_ROLES.intersection(roles)
    )
    return bool(
        (element.tag == "a" and is_note_link) or _HIDDEN_STYLE.search(element.get("style", ""))
    )
