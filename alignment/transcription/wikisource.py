"""What MediaWiki and Wikisource's editors add to a page's HTML."""

import re

from lxml import html

from alignment.transcription import trees

_SIGNS = ("mw-parser-output", "prp-page-qualityheader", "pagetext")
_ADDED_CLASSES = {
    "prp-page-qualityheader",  # The banner that says how far the page is proofread.
    "TooltipSpan",  # An abbreviation spelt out, or an explanation, shown on hover.
    "toc",
    "mw-editsection",
    "mw-cite-backlink",
    "reference",  # A note's number is MediaWiki's own, not the printed mark.
    "error",
    "ws-noexport",
}
_EDITORS_SIGNATURE = re.compile("ויקי[ ־-]?עורך")


def remove_additions(root: html.HtmlElement) -> None:
    """Changes the tree in place. HTML from anywhere else is left as it is."""
    if any(map(root.find_class, _SIGNS)):
        trees.drop(element for element in root.findall(".//*") if _is_added(element))


def _is_added(element: html.HtmlElement) -> bool:
    classes = set(element.classes)
    is_signed_note = "reference-text" in classes and _EDITORS_SIGNATURE.search(
        element.text_content()
    )
    return bool(classes & _ADDED_CLASSES or element.get("id") == "toc" or is_signed_note)
