"""OpenDocument text, as LibreOffice saves it."""

from pathlib import Path

from alignment.transcription import trees
from alignment.transcription.archives import open_archive

_UNPRINTED = """automatic-styles font-face-decls scripts forms annotation tracked-changes
    note-citation table-of-content title desc binary-data"""


def read(path: Path) -> str:
    with open_archive(path) as archive:
        root = archive.xml("content.xml")
    trees.drop(root.iter(*_UNPRINTED.split()))
    trees.move_to_end(root.iter("note", "frame"), root)
    for space in root.iter("s", "tab"):
        space.text = " "
    return trees.text_of(root, ["p", "h", "line-break"])
