"""Paragraphs, joined words and roles, on typeset books in held-out faces and texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from alignment.transcription import find_texts, read_work
from benchmarks.books import Design, PrintedLine, Texts, typeset_book
from benchmarks.harness import DATA, Figure
from heocr_base.parallel import each
from heocr_read import Line, Page, Reader, Role, with_structure
from heocr_read.document import LineEnd, running_text
from heocr_read.recognition.language_model import LanguageModel
from heocr_tess.scoring.metrics import percent
from heocr_tess.typesetting.catalogue import FontSet
from truth_order import fold, strip_marks

SCANS = 5  # Of each book.
# The first books are for tuning the rules, and the second for reporting. They share no face,
# seed or work. The works of both are left out of the language model that joins the words.
BOOKS = {FontSet.SELECT: range(40), FontSet.TEST: range(1000, 1050)}
_HELD_OUT = {FontSet.SELECT: 0, FontSet.TEST: 1}  # Each takes one work in eight.


@dataclass(frozen=True)
class Found:
    """A line that was read, and which paragraph of the whole book it was put in."""

    line: Line
    role: Role
    paragraph: int


def measure(folder: Path) -> Iterator[Figure]:
    if not DATA.exists():
        return
    reader, language = Reader(), held_out_language_model()

    def score(seed: int) -> Counter[str]:
        pages, printed = read_book(reader, seed, FontSet.TEST)
        return tally(list(with_structure(pages, language)), printed)

    texts(FontSet.TEST)
    yield from figures(sum(each(score, BOOKS[FontSet.TEST]), Counter[str]()))


def figures(total: Counter[str]) -> Iterator[Figure]:
    def share(name: str, title: str, least: float = -np.inf) -> Figure:
        right, cases = total[f"{name} right"], total[name]
        return Figure(title, percent(right, cases), "%", f"{right} of {cases}", least=least)

    yield share("break", "Paragraph breaks right, of those printed or found", 97)
    yield share("column break", "  at the end of a column or page")
    yield share("join", "Line-end hyphens and maqafs right, of those printed or found", 99)
    yield share(LineEnd.HYPHEN, "  broken words")
    yield share(LineEnd.MAQAF, "  compounds")
    yield share("spelt", "Joined words whose every letter was also read right")
    for role in Role:
        if total[role]:
            yield share(role, f"Lines of the role {role} that were given it")
    yield share("furniture", "Furniture kept out of the text, of the lines that were read")
    yield share("text", "Lines of text not taken for furniture")


@cache
def works() -> list[str]:
    places = "text/prose-and-verse", "text/pointed", "corpus/rabbinic", "corpus/yiddish"
    return list(map(read_work, find_texts(DATA / place for place in places)))


@cache
def texts(font_set: FontSet) -> Texts:
    return Texts(works()[_HELD_OUT[font_set] :: 8])


def held_out_language_model() -> LanguageModel:
    others = find_texts([DATA / "text/tokenised", DATA / "corpus/bible"])
    kept = [work for number, work in enumerate(works()) if number % 8 not in _HELD_OUT.values()]
    return LanguageModel.of([*kept, *map(read_work, others)])


def read_book(
    reader: Reader, seed: int, font_set: FontSet
) -> tuple[list[Page], list[list[PrintedLine]]]:
    """A typeset book's pages as they were read, and the lines that are printed on each."""
    pages, printed = [], []
    scans = typeset_book(Design.random(seed, font_set), texts(font_set), SCANS, seed)
    for number, scan in enumerate(scans, 1):
        page = reader.read(scan.pixels)
        pages.append(replace(page, image=replace(page.image, number=number)))
        printed.append(scan.lines)
    return pages, printed


def tally(pages: Sequence[Page], printed: Sequence[list[PrintedLine]]) -> Counter[str]:
    """For each kind of case, how many there were and, under "KIND right", how many were right."""
    counts = Counter[str]()
    for name, is_right, _ in judged(pages, printed):
        counts.update({name: 1, f"{name} right": int(is_right)})
    return counts


def judged(
    pages: Sequence[Page], printed: Sequence[list[PrintedLine]]
) -> Iterator[tuple[str, bool, PrintedLine]]:
    """Each case's kind, whether it is right, and its line. A break by a lost line is wrong."""
    pairs = [
        (line, _holder(line, found))
        for lines, found in zip(printed, _paragraphs_of_the_book(pages), strict=True)
        for line in lines
    ]
    for line, found in pairs:
        yield line.role, bool(found and found.role is line.role), line
        if found and line.role.is_furniture:
            yield "furniture", found.role.is_furniture, line
        elif found:
            yield "text", not found.role.is_furniture, line
    broken_tables = set[int]()
    for are_notes in (False, True):
        flow = [p for p in pairs if not p[0].role.is_furniture and p[0].role.is_note == are_notes]
        for (line, found), (following, next_found) in pairwise(flow):
            is_break = line.paragraph != following.paragraph
            parted = found.paragraph != next_found.paragraph if found and next_found else None
            if line.role is Role.TABLE and not is_break:
                # However many pieces a table falls into, it counts as one wrong break.
                if parted and line.paragraph not in broken_tables:
                    broken_tables.add(line.paragraph)
                    yield "break", False, line
            elif is_break or parted:
                yield "break", is_break == parted, line
            if following.middle[1] < line.middle[1] and line.role is not Role.TABLE:
                yield "column break", is_break == parted, line
            end = found.line.end if found else LineEnd.SPACE
            if (line.end, end) != (LineEnd.SPACE, LineEnd.SPACE):
                yield "join", line.end is end, line
                yield line.end, line.end is end, line
            if found and next_found and line.end is not LineEnd.SPACE:
                first, second = line.text.split()[-1], following.text.split()[0]
                word = (first if line.end is LineEnd.MAQAF else first[:-1]) + second
                joined = running_text([found.line, next_found.line])
                yield "spelt", not parted and _plain(word) in _plain(joined).split(), line


def _plain(text: str) -> str:
    return strip_marks(fold(text))


def _paragraphs_of_the_book(pages: Sequence[Page]) -> Iterator[list[Found]]:
    count, latest = 0, dict[Role, int]()
    for page in pages:
        found = []
        for paragraph in page.paragraphs:
            if not paragraph.continued:
                latest[paragraph.role] = count = count + 1
            found += [
                Found(line, paragraph.role, latest[paragraph.role]) for line in paragraph.lines
            ]
        yield found


def _holder(line: PrintedLine, found: Sequence[Found]) -> Found | None:
    """The found line that the printed line's middle lies deepest in, or all but in."""
    depths = [
        cv2.pointPolygonTest(np.array(each.line.polygon, np.float32), line.middle, True)
        for each in found
    ]
    return found[int(np.argmax(depths))] if max(depths, default=-np.inf) > -5 else None
