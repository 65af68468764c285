"""Taking in corrections made elsewhere: by a colleague, by hand, or on release 0.1.0's page."""

import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from rapidfuzz import fuzz

from alignment.lines import corrections
from alignment.lines.corrections import LONG_AGO, Correction
from alignment.lines.deciding import overlaps, plain, same_crop
from alignment.lines.records import LineRecord, by_page
from alignment.lines.stored_pages import StoredPage
from heocr_base.errors import InputError

log = logging.getLogger(__name__)

# Percent likeness of two readings of one line. Other lines of a book have about 35, but short
# ones, such as the running heads of two volumes, can be much alike, so they must nearly agree.
_MIN_LIKENESS, _MIN_LIKENESS_IF_SHORT = 70, 90
_SHORT = 25  # Characters: about the longest running head.


def merge(
    folder: Path,
    paths: Sequence[Path],
    lines: Sequence[LineRecord],
    pages: Mapping[str, StoredPage],
) -> None:
    """Adds to the folder's corrections those of the files. The later of two decisions stands.

    Raises:
        InputError: A file is missing, damaged or of another book. None is then taken in.
    """
    on_page = by_page(lines)
    incoming = [(path, _of_this_book(path, folder, on_page, pages)) for path in paths]
    with corrections.locked(folder):
        for path, rows in incoming:
            ours = corrections.dated(corrections.read(folder / corrections.FILE))
            new = _unseen(rows, ours, datetime.fromtimestamp(path.stat().st_mtime, UTC))
            corrections.append(folder, new)
            _report(path, ours, new)


def _of_this_book(
    path: Path,
    folder: Path,
    on_page: Mapping[str, Sequence[LineRecord]],
    pages: Mapping[str, StoredPage],
) -> list[Correction]:
    """The file's rows that are shown to be about these pages, by their scans or their readings."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a colleague's {corrections.FILE}.")
    names = {page.scan: name for name, page in pages.items() if page.scan}
    rows, known, is_same_scan, recognised, refuted = corrections.read(path), [], False, 0, 0
    if not rows:
        raise InputError(f"{path} holds no corrections. Is it the right file?")
    for row in rows:
        if row.scan in names:
            is_named = row.page in pages and pages[row.page].scan == row.scan
            known.append(row if is_named else row.but(page=names[row.scan]))
            is_same_scan = True
        elif _reads_alike(row, on_page.get(row.page, ())):
            known.append(row)
            recognised += len(row.ocr) or 1
        elif row.page in on_page:
            refuted += len(row.ocr) or 1
    # Another scan may be of the same book, but a running head alone does not show it.
    is_other_scan = bool(names) and any(row.scan for row in rows)
    if not is_same_scan and recognised <= max(refuted, _SHORT if is_other_scan else 0):
        raise InputError(
            f"{path} corrects other lines than those in {folder}, so none of it was taken in. "
            "Is it of another book or volume?"
        )
    if left_out := len(rows) - len(known):
        log.warning(
            "Corrections in %s that match no line here, and are left out: %d.", path, left_out
        )
    return known


def _reads_alike(row: Correction, page: Sequence[LineRecord]) -> bool:
    """Whether the print at the row's place is what the row says was there."""
    whole = same_crop(row, page)
    lines = [whole] if whole else [line for line in page if overlaps(row, line)]
    if not row.ocr:  # A row written by hand is taken at its word.
        return bool(lines)
    likeness = fuzz.ratio if whole else fuzz.partial_ratio
    return any(
        likeness(theirs, ours)
        >= (_MIN_LIKENESS if min(len(theirs), len(ours)) > _SHORT else _MIN_LIKENESS_IF_SHORT)
        for theirs in (plain(row.ocr), plain(row.text or row.ocr))
        for ours in (plain(line.ocr) for line in lines)
    )


def _unseen(
    rows: Sequence[Correction], ours: Sequence[Correction], saved: datetime
) -> list[Correction]:
    """The rows that are new here, each with a time. `saved` is when their file was written."""
    known, decided = set(ours), {(row.place, row.text) for row in ours}
    last = {row.place: row for row in rows}
    has_times = any(row.time for row in rows)
    new = []
    for row, dated in zip(rows, corrections.dated(rows), strict=True):
        # With no time to go by, a decision that was once ours is taken for that one, not a new one.
        if row.time or (row is last[row.place] and (row.place, row.text) not in decided):
            new.append(dated.but(time=dated.time if has_times else saved, inherited=False))
    return [row for row in new if row not in known]


def _report(path: Path, ours: Sequence[Correction], new: Sequence[Correction]) -> None:
    before, theirs = ({row.place: row for row in corrections.by_time(rows)} for rows in (ours, new))
    disputes = [
        (row.time or LONG_AGO) >= (old.time or LONG_AGO)
        for place, row in theirs.items()
        if (old := before.get(place)) and (old.text, old.withdrawn) != (row.text, row.withdrawn)
    ]
    log.info("Lines with new decisions in %s: %d.", path, len(theirs))
    if disputes:
        log.info(
            "Of those, %d had another decision here. The later one stands: the file's for %d.",
            len(disputes),
            sum(disputes),
        )
