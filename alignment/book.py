"""A whole book, from pages and text to a LINES folder."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from statistics import fmean, median
from typing import Any

from alignment import verdicts
from alignment.checking import Evidence, is_disputed
from alignment.corpus import Corpus
from alignment.differences import Kind
from alignment.lines import store
from alignment.lines.cache import Cache, FoundLine, FoundPage, page_key
from alignment.lines.locating import Locator
from alignment.lines.records import LineRecord, read_lines
from alignment.lines.store import Summary
from alignment.lines.stored_pages import (
    StoredPage,
    stored_pages,
    under_stored_names,
)
from alignment.placing import Placement, place
from alignment.settings import AlignSettings
from alignment.transcription import find_texts, read_work
from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_base.ranges import within
from heocr_base.source import Source
from heocr_read.books import each_page
from heocr_read.pages import PageImage, find_pages
from heocr_read.reader import Reader
from truth_order import strip_marks

log = logging.getLogger(__name__)

Places = str | PathLike[str] | Iterable[str | PathLike[str]]
_OTHER_EDITION = 0.25  # The share of checked lines that differ in spelling.


class NothingMatches(InputError):
    """No line of the pages could be labelled from the text."""


def align_book(
    pages: Places,
    text: Places,
    out: str | PathLike[str],
    *,
    settings: AlignSettings | None = None,
    page_range: str | None = None,
    prune: bool = False,
) -> Summary:
    """Labels the lines of `pages` from `text`, and adds them to the LINES folder `out`.

    The lines of other pages that are already in the folder stay, unless `prune` is set. The summary
    is of the whole folder, and names this run's damaged pages.

    Raises NothingMatches if no line is kept, and InputError for input that cannot be used.
    """
    settings, folder = settings or AlignSettings(), Path(out)
    pages, text = _paths(pages), _paths(text)
    book, texts = find_pages(pages), find_texts(text)
    chosen, model = within(book, page_range), tesseract.find_model(settings.model)
    store.refuse_foreign(folder, [*(page.path for page in book), *texts, model])
    with files.working_in(folder):
        last = files.read_record(folder / store.ABOUT)
        locator = Locator(folder, (page.path for page in book))
        stored = {
            name: locator.with_checksum(name, page) for name, page in stored_pages(last).items()
        }
        scans = under_stored_names(chosen, book, stored)
        keys = [page_key(scan, model, prepare=settings.prepare) for scan in scans]
        inputs = files.fingerprint(scans, keys, files.stamp(texts), settings.model_dump(), prune)
        if (last.get("inputs"), last.get("state")) == (inputs, store.state(folder)):
            summary = Summary(**last["summary"])
        else:
            if prune:
                stored = _pruned(stored, scans)
            source = _source(scans, stored, last, folder)
            corpus, cache = Corpus(map(read_work, texts)), Cache(folder)
            reader = Reader(
                model, layout="learned" if settings.prepare else "tesseract", literal=True
            )
            found, damaged = _found(scans, cache, reader)
            lines, findings = _labelled(found, corpus, cache, settings, reader)
            if not any(line.kept or line.score > 0.8 for line in lines):
                raise NothingMatches(
                    f"None of the {len(lines):,} lines found in {pages[0]} is in "
                    f"{text[0]}. Check that the text is of this book."
                )
            facts = {
                "inputs": inputs,
                "settings": settings.model_dump(),
                "source": source,
                "summary": {"damaged": damaged, **findings},
            }
            summary = _add_to_folder(folder, found, lines, facts, stored, last)
    if not summary.kept:
        raise NothingMatches(f"{summary}\nNo line was kept. {folder / 'report.html'} shows why.")
    return summary


def _paths(places: Places) -> list[Path]:
    return [Path(places)] if isinstance(places, str | PathLike) else list(map(Path, places))


def _pruned(stored: dict[str, StoredPage], scans: Sequence[PageImage]) -> dict[str, StoredPage]:
    if gone := stored.keys() - {scan.name for scan in scans}:
        log.warning("Removing the lines of pages that are not in this run, such as %s.", min(gone))
    return {name: page for name, page in stored.items() if name not in gone}


def _source(
    scans: Sequence[PageImage], stored: dict[str, StoredPage], last: dict[str, Any], folder: Path
) -> dict[str, Any]:
    """The origin and rights of the folder's lines, of which it can state only one book's."""
    home = scans[0].path.parent
    terms = (Source.of(home.parent) if home.name == "pages" else Source()).terms()
    earlier = last.get("source", {}) if stored.keys() - {scan.name for scan in scans} else {}
    if terms and earlier and terms.get("origin") != earlier.get("origin"):
        raise InputError(
            f"{folder} holds the lines of another book, {earlier.get('origin')}, with rights of "
            "its own. Align each book into a folder of its own."
        )
    return terms or earlier


def _found(
    scans: Sequence[PageImage], cache: Cache, reader: Reader
) -> tuple[list[FoundPage], list[str]]:
    """The pages that could be opened, and why each of the others could not."""

    def find(scan: PageImage) -> FoundPage | str:
        return cache.page(scan, reader)

    results = list(each_page(find, scans, lambda scan, damage: damage))
    return (
        [result for result in results if isinstance(result, FoundPage)],
        [result for result in results if isinstance(result, str)],
    )


def _add_to_folder(
    folder: Path,
    found: Sequence[FoundPage],
    lines: list[LineRecord],
    facts: dict[str, Any],
    stored: dict[str, StoredPage],
    last: dict[str, Any],
) -> Summary:
    """Saves this run's lines together with those of the other `stored` pages."""
    pages = {each.page.name: StoredPage.of(each, folder) for each in found}
    findings = facts["summary"]
    if others := stored.keys() - pages.keys():
        log.info("Pages aligned earlier, such as %s, stay. --prune removes them.", min(others))
        earlier = [line for line in read_lines(folder) if line.page in others]
        findings |= _pooled([(findings, lines), (last["summary"], earlier)])
        in_order = sorted(
            (stored | pages).items(),
            key=lambda item: (files.natural_order(item[1].path), item[1].frame),
        )
        pages, numbers = dict(in_order), {name: n for n, (name, _) in enumerate(in_order)}
        lines = sorted([*earlier, *lines], key=lambda line: numbers[line.page])
    facts["pages"] = {name: asdict(page) for name, page in pages.items()}
    return store.save(folder, lines, facts | {"summary": findings | {"pages": len(pages)}})


def _pooled(runs: Sequence[tuple[dict[str, Any], Sequence[LineRecord]]]) -> dict[str, Any]:
    """The findings of several runs as one, each weighted by its kept lines."""
    errors = [
        (findings["label_error"], kept)
        for findings, lines in runs
        if (kept := sum(line.kept for line in lines))
    ]
    known = errors and all(error is not None for error, _ in errors)
    return {
        "other_edition": any(findings["other_edition"] for findings, _ in runs),
        "label_error": fmean(*zip(*errors, strict=True)) if known else None,
    }


def _labelled(
    found: Sequence[FoundPage],
    corpus: Corpus,
    cache: Cache,
    settings: AlignSettings,
    reader: Reader,
) -> tuple[list[LineRecord], dict[str, Any]]:
    placements = iter(place([line.ocr for page in found for line in page.lines], corpus))
    pages = [
        (page, _filtered(page, [next(placements) for _ in page.lines], settings)) for page in found
    ]
    findings: dict[str, Any] = {"other_edition": False, "label_error": None}
    if not settings.check:
        return [line for _, lines in pages for line in lines], findings

    def examine(page: tuple[FoundPage, list[LineRecord]]) -> dict[str, Evidence]:
        disputes = {
            line.id: (seen, line.text)
            for seen, line in zip(page[0].lines, page[1], strict=True)
            if line.kept and is_disputed(line.text, line.ocr)
        }
        weighed = cache.evidence(list(disputes.values()), reader) if disputes else []
        return dict(zip(disputes, weighed, strict=True))

    evidence = {
        name: one for page in each(examine, pages, "Checking", "page") for name, one in page.items()
    }
    judge = verdicts.Judge(list(evidence.values()))
    lines = [line for _, lines in pages for line in lines]
    checked = sum(line.kept for line in lines)
    for number, line in enumerate(lines):
        if line.id in evidence:
            text, reason = judge.verdict(line.text, evidence[line.id])
            lines[number] = replace(line, text=text, kept=not reason, reason=reason)
    kept, missed = sum(line.kept for line in lines), judge.miss_rate()
    respelt = sum(line.reason == Kind.SPELLING for line in lines)
    findings["other_edition"] = respelt > max(3, _OTHER_EDITION * checked)
    if missed is not None and kept:
        # For each error caught, this many slip through.
        findings["label_error"] = min(1, (checked - kept) * missed / (1 - missed) / kept)
    return lines, findings


def _filtered(
    page: FoundPage, placements: Sequence[Placement | None], settings: AlignSettings
) -> list[LineRecord]:
    usual_height = median(line.crop[2] for line in page.lines) if page.lines else 1

    def judged(number: int, seen: FoundLine, placement: Placement | None) -> LineRecord:
        line = LineRecord(f"{page.page.name}-{number:03}", page.page.name, **vars(seen))
        if not placement:
            return replace(line, reason=verdicts.UNPLACED)
        label = placement.label
        scores = verdicts.score(label, seen.ocr), verdicts.similarity(label, seen.ocr)
        reason = verdicts.filtered(
            placement, seen.ocr, *scores, seen.crop[2] / usual_height, settings
        )
        return replace(
            line,
            text=strip_marks(label) if settings.niqqud == "none" else label,
            score=round(scores[0], 3),
            similarity=round(scores[1], 3),
            kept=not reason,
            reason=reason,
        )

    return list(map(judged, range(1, len(placements) + 1), page.lines, placements))
