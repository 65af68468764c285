"""Markdown: CommonMark, with GitHub's tables."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from heocr_base import files
from heocr_read.document import LineEnd, Page, Paragraph, Role, running_text
from heocr_read.provenance import MARKDOWN_NOTICE

# Signs that mean something anywhere in a line, to CommonMark, to GitHub or to Pandoc.
_ACTIVE = re.compile(r"[\\`*_\[\]<>#|~&$^{}@]")
# What would make a line a list's item, a rule, a heading's underline or a table's second row.
_ACTIVE_AT_START = re.compile(r"^(\d*(?=[.)])|(?=[-+=:%(]))")
_FURNITURE = {
    Role.PAGE_NUMBER: "printed number",
    Role.HEADER: "running head",
    Role.FOOTER: "footer",
    Role.CATCHWORD: "catchword",
}
_NOTES = {Role.FOOTNOTE: "footnote", Role.MARGINALIA: "marginal note", Role.OTHER: "doubtful"}
_MOST_NOTES_HELD = 200  # A paragraph that runs on past this many notes is parted to let them out.


@dataclass
class _Passage:
    """A whole paragraph, in its parts. Each part comes with the comments of the pages it opens."""

    parts: list[tuple[list[str], Paragraph]]
    page: int

    @property
    def role(self) -> Role:
        return self.parts[0][1].role


@dataclass
class _Pending:
    """What cannot be written yet, because the next page may go on with it."""

    text: _Passage | None = None
    notes: list[_Passage] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def released(self) -> Iterator[str]:
        yield from [_block(self.text)] if self.text else []
        yield from map(_block, self.notes)
        yield from self.comments
        self.text, self.notes, self.comments = None, [], []


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    """Writes the pages as running text, with a comment where each begins.

    A page's notes follow, as block quotations, the paragraph that is open at its end.
    """
    file.write(f"{MARKDOWN_NOTICE}\n".encode())
    for block in _blocks(pages):
        file.write(files.encoded(f"\n{block}\n"))
        file.flush()


def _blocks(pages: Iterable[Page]) -> Iterator[str]:
    pending = _Pending()
    for page in pages:
        paragraphs, number = page.paragraphs, page.image.number
        notes = [each for each in paragraphs if each.role.is_note]
        footnotes = [each for each in notes if each.role is Role.FOOTNOTE]
        if footnotes and _continues_a_note(footnotes[0], pending.notes):
            notes.remove(footnotes[0])
        pending.comments.append(_page_comment(page))
        text = [each for each in paragraphs if not each.role.is_note and not each.role.is_furniture]
        for paragraph in text:
            is_open = pending.text and pending.text.role is paragraph.role and paragraph.continued
            if pending.text and is_open and len(pending.notes) < _MOST_NOTES_HELD:
                pending.text.parts.append((pending.comments, paragraph))
                pending.comments = []
            else:
                yield from pending.released()
                pending.text = _Passage([([], paragraph)], number)
        if not text:
            yield from pending.released()
        for note in notes:
            if not _continues_a_note(note, pending.notes):
                pending.notes.append(_Passage([([], note)], number))
    yield from pending.released()


def _continues_a_note(note: Paragraph, earlier: list[_Passage]) -> bool:
    """Adds the note to the last one of its kind, if it goes on from that."""
    alike = [passage for passage in earlier if passage.role is note.role]
    if note.continued and alike:
        alike[-1].parts.append(([], note))
    return bool(note.continued and alike)


def _page_comment(page: Page) -> str:
    facts = [f"page {page.image.number}: {page.image.file_name}"]
    facts += [f"{_FURNITURE[p.role]}: {p.text}" for p in page.paragraphs if p.role.is_furniture]
    facts += ["damaged, and not read"] * page.damaged
    # With no > and no two hyphens in a row, nothing that is printed can end the comment.
    safe = html.escape(" ".join("; ".join(facts).split()), quote=False).replace("--", "-&#45;")
    return f"<!-- {safe} -->"


def _block(passage: _Passage) -> str:
    first = passage.parts[0][1]
    if first.role is Role.TABLE:
        return _table(first)
    if first.role is Role.VERSE:
        return _verse(passage)
    if first.role is Role.HEADING:
        return f"{'#' * first.level} {_prose(passage)}"
    if first.role.is_note:
        return f"<!-- {_NOTES[first.role]}, page {passage.page} -->\n> {_prose(passage)}"
    return _prose(passage)


def _prose(passage: _Passage) -> str:
    """One long line. A page's comment follows the word that the page's end breaks."""
    pieces: list[tuple[str, list[str]]] = []  # Each word as printed, and the comments after it.
    end = LineEnd.SPACE
    for comments, paragraph in passage.parts:
        words = running_text(paragraph.lines).split()
        if pieces:
            last, earlier = pieces.pop()
            whole = last if end is LineEnd.SPACE else end.applied(last) + words.pop(0)
            pieces.append((whole, earlier + comments))
        pieces += ((word, []) for word in words)
        end = paragraph.lines[-1].end
    return _as_a_line(" ".join(part for word, after in pieces for part in (_escaped(word), *after)))


def _verse(passage: _Passage) -> str:
    lines: list[str] = []
    for comments, paragraph in passage.parts:
        if comments:  # A comment at the start of a line would end the stanza.
            lines[-1] = " ".join([lines[-1], *comments])
        lines += (_as_a_line(_escaped(running_text(row))) for row in paragraph.rows)
    return "\\\n".join(lines)


def _table(table: Paragraph) -> str:
    """Markdown wants a row of headings. It is left empty, since the print may have none."""
    rows = [list(map(_escaped, row)) for row in table.cells]
    rows[:0] = [""] * len(rows[0]), ["---"] * len(rows[0])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", " ".join(text.split()))


def _as_a_line(escaped: str) -> str:
    return _ACTIVE_AT_START.sub(r"\1\\", escaped, count=1)
