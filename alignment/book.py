"""A whole book, from pages and text to a LINES folder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from statistics import median
from typing import Any

from alignment import verdicts
from alignment.checking import Evidence, Scorer, is_disputed
from alignment.corpus import Corpus
from alignment.differences import Kind
from alignment.lines import store
from alignment.lines.cache import Cache, FoundLine, FoundPage, page_key
from alignment.lines.records import LineRecord
from alignment.lines.store import Summary
from alignment.placing import Placement, place
from alignment.settings import AlignSettings
from alignment.transcription import find_texts, read_work
from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_base.source import Source
from heocr_read.pages import find_pages
from heocr_read.reader import each_page
from truth_order import strip_marks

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
    scorer: Scorer | None = None,
) -> Summary:
    """With a scorer, a line that Tesseract misreads can still be shown to be right, and kept."""
    settings, folder = settings or AlignSettings(), Path(out)
    pages, text = _paths(pages), _paths(text)
    scans, texts = find_pages(pages, page_range), find_texts(text)
    model = tesseract.find_model(settings.model)
    keys = [page_key(scan, model, prepare=settings.prepare) for scan in scans]
    inputs = files.fingerprint(scans, keys, files.stamp(texts), settings.model_dump(), repr(scorer))
    store.refuse_foreign(folder, scans)
    with files.working_in(folder):
        last = files.read_record(folder / store.ABOUT)
        if (last.get("inputs"), last.get("state")) == (inputs, store.state(folder)):
            summary = Summary(**last["summary"])
        else:
            corpus, cache = Corpus(map(read_work, texts)), Cache(folder)
            found = list(
                each_page(lambda scan: cache.page(scan, model, prepare=settings.prepare), scans)
            )
            lines, findings = _labelled(found, corpus, cache, settings, scorer)
            if not any(line.kept or line.score > 0.8 for line in lines):
                raise NothingMatches(
                    f"None of the {len(lines):,} lines found in {pages[0]} is in "
                    f"{text[0]}. Check that the text is of this book."
                )
            facts = {"inputs": inputs, "settings": settings.model_dump(), **_origins(found)}
            summary = store.save(
                folder, lines, facts | {"summary": {"pages": len(found), **findings}}
            )
    if not summary.kept:
        raise NothingMatches(f"{summary}\nNo line was kept. {folder / 'report.html'} shows why.")
    return summary


def _paths(places: Places) -> list[Path]:
    return [Path(places)] if isinstance(places, str | PathLike) else list(map(Path, places))


def _origins(found: Sequence[FoundPage]) -> dict[str, Any]:
    home = found[0].page.path.parent
    source = Source.of(home.parent) if home.name == "pages" else Source()
    pages = {
        each.page.name: {
            "path": str(each.page.path),
            "frame": each.page.frame,
            "size": each.size,
            "key": each.key,
        }
        for each in found
    }
    return {"source": source.terms(), "pages": pages}


def _labelled(
    found: Sequence[FoundPage],
    corpus: Corpus,
    cache: Cache,
    settings: AlignSettings,
    scorer: Scorer | None,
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
        weighed = cache.evidence(list(disputes.values()), scorer) if disputes else []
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
