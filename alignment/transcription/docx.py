"""Word documents, Transitional and Strict, with tracked changes taken as accepted."""

import re
from pathlib import Path

from alignment.transcription import trees
from alignment.transcription.archives import open_archive

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# A Fallback repeats a text box for older programs, and pPr holds tab stops, which are no tabs.
_UNPRINTED = ("del", "moveFrom", "pPr", "Fallback")
_BODY = re.compile(r"word/document\d*\.xml")


def read(path: Path) -> str:
    with open_archive(path) as archive:
        body = next(filter(_BODY.fullmatch, archive.names), "word/document.xml")
        notes = sorted({"word/footnotes.xml", "word/endnotes.xml"}.intersection(archive.names))
        return "".join(_text(archive.xml(part)) for part in (body, *notes))


def _text(root: trees.Element) -> str:
    trees.drop(root.iter(*_UNPRINTED))
    trees.drop(filter(_is_hidden, root.iter("r")))
    trees.move_to_end(root.iter("txbxContent"), root)
    for element in root.iter():
        element.text = element.text if element.tag == "t" else _CHARACTERS.get(str(element.tag))
        element.tail = None
    return trees.text_of(root, ["p"])


def _is_hidden(run: trees.Element) -> bool:
    vanish = run.find("rPr/vanish")
    return vanish is not None and not {"0", "false", "off"}.intersection(vanish.values())
