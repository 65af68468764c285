"""From the lines found on a book's pages and its transcription to a record for each line."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

from alignment.checking import Checker, Findings, Verdict
from alignment.lines.cache import Cache, FoundLine, FoundPage
from alignment.lines.records import LineRecord
from alignment.placing import Corpus, Placement, filters, place, verse_numbers
from alignment.reasons import Fault, Reason, quoted
from alignment.settings import AlignSettings
from heocr_read.model.alphabet import Alphabet
from truth_order import normalise, strip_marks

_NUMBERS_LEFT_OUT = (
    "The transcription's verse numbers are not printed, so the labels leave them out."
)


def label_lines(
    pages: Sequence[FoundPage],
    works: Sequence[str],
    cache: Cache,
    alphabet: Alphabet | None,
    settings: AlignSettings,
) -> tuple[list[LineRecord], Findings]:
    """Places, filters and checks every line. A line's stretches follow it in the result."""
    placed, notes = _placed([line.ocr for page in pages for line in page.lines], works)
    placements = iter(placed)
    records = [_filtered(page, [next(placements) for _ in page.lines], settings) for page in pages]
    if not settings.check:
        return [line for page in records for line in page], Findings(notes=notes)
    labels = [{n: line.text for n, line in enumerate(page) if line.kept} for page in records]
    exact_marks = settings.niqqud == "exact"
    with threadpool_limits(1):  # Its matrices are small, and its pages are spread over the cores.
        checker = Checker(pages, labels, cache, alphabet, exact_marks=exact_marks)
        verdicts, findings = checker.check()
    lines = [
        record
        for page, of_page in zip(records, verdicts, strict=True)
        for number, line in enumerate(page)
        for record in (_judged(line, of_page[number]) if number in of_page else [line])
    ]
    return lines, replace(findings, notes=notes + findings.notes)


def unlabelled_lines(pages: Sequence[FoundPage]) -> tuple[list[LineRecord], Findings]:
    """A record for every line of a book that has no transcription. None is kept."""
    fault = Fault.of(Reason.UNTRANSCRIBED)
    return [line.dropped(fault) for page in pages for line in _records(page)], Findings()


def _records(page: FoundPage) -> Iterator[LineRecord]:
    """The page's lines as they were found, with no label yet."""
    for number, seen in enumerate(page.lines, 1):
        yield LineRecord(
            f"{page.page.name}-{number:03}", page.page.name, seen.box, seen.baseline, seen.block,
            seen.crop, seen.ocr, polygon=seen.polygon,
        )  # fmt: skip


def _placed(
    readings: Sequence[str], works: Sequence[str]
) -> tuple[list[Placement | None], list[str]]:
    """The readings' placements, and a note if the text's verse numbers had to go."""
    placements = place(readings, Corpus(works))
    spans = list(map(verse_numbers.find, works))
    numbers = {
        normalise(work[start:end])
        for work, found in zip(works, spans, strict=True)
        for start, end in found
    }
    if not numbers or verse_numbers.are_printed(numbers, placements, readings):
        return placements, []
    return place(readings, Corpus(map(verse_numbers.without, works, spans))), [_NUMBERS_LEFT_OUT]


def _filtered(
    page: FoundPage, placements: Sequence[Placement | None], settings: AlignSettings
) -> list[LineRecord]:
    heights = list(map(_height, page.lines)) if settings.max_height else [1] * len(page.lines)
    usual_height, records = median(heights or [1]), []
    for number, (line, placement) in enumerate(zip(_records(page), placements, strict=True)):
        if not placement:
            records.append(line.dropped(Fault.of(Reason.UNPLACED, f"It reads {quoted(line.ocr)}.")))
            continue
        label, height = placement.label, heights[number] / max(usual_height, 1)
        scores = filters.score(label, line.ocr), filters.similarity(label, line.ocr)
        line = replace(
            line,
            text=strip_marks(label) if settings.niqqud == "none" else label,
            score=round(scores[0], 3),
            similarity=round(scores[1], 3),
            kept=True,
        )
        if reason := filters.first_failed(placement, line.ocr, *scores, height, settings):
            detail = f"It reads {quoted(line.ocr)}, and the transcription has {quoted(label)}."
            line = line.dropped(Fault.of(reason, detail))
        records.append(line)
    return records


def _height(line: FoundLine) -> float:
    """The line's height on the page. Its polygon ends with the corner under its first."""
    return float(np.hypot(*np.subtract(line.polygon[-1], line.polygon[0])))


def _judged(line: LineRecord, verdict: Verdict) -> Iterator[LineRecord]:
    line = replace(line, text=verdict.text)
    yield line.dropped(verdict.fault) if verdict.fault else line
    for number, stretch in enumerate(verdict.stretches, 1):
        yield replace(
            line.stretch(number, stretch.left, stretch.right),
            text=stretch.text,
            ocr=stretch.ocr,
            score=round(filters.score(stretch.text, stretch.ocr), 3),
            similarity=round(filters.similarity(stretch.text, stretch.ocr), 3),
        )
