"""Adding a run's pages to those that a LINES folder already has."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from alignment.lines.cache import FoundPage
from alignment.lines.records import LineRecord, read_lines
from alignment.lines.stored_pages import StoredPage
from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.source import Source
from heocr_read.pages import PageImage

log = logging.getLogger(__name__)


def pruned(stored: dict[str, StoredPage], scans: Sequence[PageImage]) -> dict[str, StoredPage]:
    """Returns the stored pages that are in this run, and warns that the others go."""
    if gone := stored.keys() - {scan.name for scan in scans}:
        log.warning("Removing the lines of pages that are not in this run, such as %s.", min(gone))
    return {name: page for name, page in stored.items() if name not in gone}


def source(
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


def with_stored_pages(
    folder: Path,
    found: Sequence[FoundPage],
    lines: list[LineRecord],
    facts: dict[str, Any],
    stored: dict[str, StoredPage],
    last: dict[str, Any],
) -> tuple[list[LineRecord], dict[str, Any]]:
    """This run's lines and facts, together with those of the other `stored` pages."""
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
    return lines, facts | {"summary": findings | {"pages": len(pages)}}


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
        "unchecked": any(findings.get("unchecked") for findings, _ in runs),
        "notes": list(dict.fromkeys(n for findings, _ in runs for n in findings.get("notes", ()))),
        "label_error": fmean(*zip(*errors, strict=True)) if known else None,
    }
