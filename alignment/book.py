"""A whole book, from pages and text to a LINES folder."""

import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from alignment.labelling import label_lines, unlabelled_lines
from alignment.lines import adding, corrections, store
from alignment.lines.cache import Cache, FoundPage, page_key
from alignment.lines.locating import Locator
from alignment.lines.records import LineRecord, Origin, read_lines
from alignment.lines.stored_pages import stored_pages, under_stored_names
from alignment.lines.summary import Summary
from alignment.settings import AlignSettings
from alignment.transcription import SUFFIXES, as_printed, find_texts, read_work
from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.ranges import select_pages
from heocr_read import provenance
from heocr_read.books import each_page
from heocr_read.model.alphabet import Alphabet
from heocr_read.pages import PageImage, find_pages
from heocr_read.reader import Reader

Places = str | PathLike[str] | Iterable[str | PathLike[str]]

_VERSION = 5  # Of placing and checking: after a change there, a finished folder is aligned again.
_GIVEN = "the text that was given"
_MIN_WORDS_OF_A_TEXT = 8  # A shorter string on one line is taken for a path.
_MIN_SCORE_OF_A_MATCH = 0.8  # A line that has it is in the text, even if it is not kept.


class NothingMatches(InputError):
    """No line of the pages could be labelled from the text."""


def align_book(
    pages: Places,
    text: Places | None,
    out: str | PathLike[str],
    *,
    settings: AlignSettings | None = None,
    page_range: str | None = None,
    prune: bool = False,
    corrections_from: Sequence[Path] = (),
) -> Summary:
    """Labels the lines of `pages` from `text`, and adds them to the LINES folder `out`.

    Args:
        pages: Images, PDFs, multi-page TIFFs or folders of them.
        text: Transcriptions or folders of them. A string may also be the text itself. With None,
            every line is stored with the model's reading, and only those that a person has
            corrected are kept.
        out: The folder. Running again with the same inputs does nothing.
        settings: By default, `AlignSettings()`.
        page_range: Only these pages, as in "1-20,35".
        prune: Remove the lines of other pages that are already in the folder. With no
            text, also remove the labels that came from an earlier one.
        corrections_from: Other LINES folders of the same pages, whose corrections apply here too.

    Returns:
        The summary of the whole folder, which names this run's damaged pages.

    Raises:
        NothingMatches: There is a text, and no line is kept.
        InputError: Some input cannot be used.
    """
    settings, folder = settings or AlignSettings(), Path(out)
    places, (texts, typed) = list(map(Path, _listed(pages, "pages"))), _texts(text)
    book = find_pages(places)
    chosen, model = select_pages(book, page_range), tesseract.find_model(settings.model)
    store.refuse_foreign(folder, [*(page.path for page in book), *texts, model])
    inherited = [corrections.read(other / corrections.FILE) for other in corrections_from]
    with store.working_in(folder):
        last = files.read_record(folder / store.ABOUT)
        locator = Locator(folder, (page.path for page in book))
        stored = {
            name: locator.with_checksum(name, page) for name, page in stored_pages(last).items()
        }
        scans = under_stored_names(chosen, book, stored)
        keys = [page_key(scan, model, prepare=settings.prepare) for scan in scans]
        inputs = files.fingerprint(
            _VERSION,
            scans,
            keys,
            files.stamp(texts),
            typed,
            settings.model_dump(),
            prune,
            inherited,
        )
        is_unchanged = (last.get("inputs"), last.get("state")) == (inputs, store.state(folder))
        if is_unchanged and not store.is_behind(folder):
            summary = Summary(**last["summary"])
        else:
            if text is None and not prune:
                _refuse_to_lose_labels(folder, scans)
            stored = adding.pruned(stored, scans) if prune else stored
            source = adding.source(scans, stored, last, folder)
            works = [*map(read_work, texts), *(as_printed(work, _GIVEN) for work in typed)]
            cache = Cache(folder)
            found, damaged, alphabet = _read(scans, cache, model, prepare=settings.prepare)
            lines, findings = (
                unlabelled_lines(found)
                if text is None
                else label_lines(found, works, cache, alphabet, settings)
            )
            if text is not None:
                _refuse_another_books_text(lines, places[0], texts[0] if texts else _GIVEN)
            facts = {
                "inputs": inputs,
                "aligned_at": datetime.now(UTC),
                "settings": settings.model_dump(),
                "source": source,
                "summary": {"damaged": damaged, **vars(findings)},
            }
            lines, facts = adding.with_stored_pages(folder, found, lines, facts, stored, last)
            summary = store.save(folder, lines, facts, cache=cache, inherit_from=corrections_from)
    if text is not None and not summary.labels:
        raise NothingMatches(f"{summary}\nNo line was kept. {folder / 'report.html'} shows why.")
    return summary


def _refuse_to_lose_labels(folder: Path, scans: Sequence[PageImage]) -> None:
    """Raises InputError if these pages have labels from a transcription, as if it was forgotten."""
    names = {scan.name for scan in scans}
    if any(old.origin is Origin.TRANSCRIPTION and old.page in names for old in read_lines(folder)):
        raise InputError(
            f"{folder} has labels from a transcription, which aligning without one would remove. "
            "Give it with --text, or remove those labels with --prune."
        )


def _refuse_another_books_text(lines: Sequence[LineRecord], pages: Path, text: Path | str) -> None:
    if not any(line.kept or line.score > _MIN_SCORE_OF_A_MATCH for line in lines):
        raise NothingMatches(
            f"None of the {len(lines):,} lines found in {pages} is in {text}. "
            "Check that the text is of this book."
        )


def _listed(places: Places, argument: str) -> list[str | PathLike[str]]:
    is_many = isinstance(places, Iterable) and not isinstance(places, str | bytes)
    listed = list(places) if is_many else [places]  # type: ignore[arg-type]
    if not listed or not all(isinstance(place, str | PathLike) and place for place in listed):
        raise InputError(f"`{argument}` must be a path or a string, or a list of them, not empty.")
    return listed  # type: ignore[return-value]


def _texts(text: Places | None) -> tuple[list[Path], list[str]]:
    """The files of the transcription, and the works that were given as strings."""
    listed = [] if text is None else _listed(text, "text")
    typed = [one for one in listed if isinstance(one, str) and _is_running_text(one)]
    found = find_texts(Path(one) for one in listed if one not in typed)
    readings = provenance.unchecked_readings(found)
    provenance.leave_out(readings, others_remain=bool(typed) or len(readings) < len(found))
    return [path for path in found if path not in readings], typed


def _is_running_text(given: str) -> bool:
    is_long = "\n" in given or len(given.split()) >= _MIN_WORDS_OF_A_TEXT
    exists = os.path.exists(given)  # noqa: PTH110  Unlike pathlib's, it allows a very long name.
    return is_long and not exists and not given.lower().endswith(SUFFIXES)


def _read(
    scans: Sequence[PageImage], cache: Cache, model: Path, *, prepare: bool
) -> tuple[list[FoundPage], list[str], Alphabet | None]:
    """The pages that could be opened, why each other could not, and the reader's alphabet."""
    reader = Reader(model, layout="learned" if prepare else "tesseract", literal=True)

    def find(scan: PageImage) -> FoundPage | str:
        return cache.page(scan, reader)

    results = list(each_page(find, scans, lambda scan, damage: damage))
    return (
        [result for result in results if isinstance(result, FoundPage)],
        [result for result in results if isinstance(result, str)],
        reader.recogniser.alphabet,
    )
