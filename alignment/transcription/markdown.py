"""Markdown: CommonMark with tables, footnotes and front matter."""

import re
from pathlib import Path

from alignment.text_files import read_text
from alignment.transcription.html import html_text

_FRONT_MATTER = re.compile(r"\A---\r?\n[A-Za-z_-]+:.*?\n(?:---|\.\.\.)\r?\n", re.S)
_NOTE_MARK = re.compile(r"^\[\^[^\[\]\s]+\]:|\[\^[^\[\]\s]+\]", re.M)


def read(path: Path) -> str:
    from markdown_it import MarkdownIt

    # A list's numbers and dashes may well be printed, as in dialogue, and rendering would drop
    # them. An indented paragraph is not code, and "[א]: ..." defines no link.
    parser = MarkdownIt().enable("table").disable(["list", "code", "reference"])
    source = _NOTE_MARK.sub("", _FRONT_MATTER.sub("", read_text(path)))
    return html_text(parser.render(source), path)
