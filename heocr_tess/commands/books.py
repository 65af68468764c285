"""Commands about pages."""

import shlex
import signal
import threading
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from heocr_base.errors import ServiceError
from heocr_base.tesseract import DEFAULT_MODEL
from heocr_tess.commands.options import (
    ExactMarks,
    Force,
    Iterations,
    Model,
    Pages,
    Prepare,
    Range,
    given,
    report_damage,
)

LinesFolder = Annotated[Path, Argument(help="A folder that `align` wrote.")]


def fetch(
    source: Annotated[
        str, Argument(help="NLI record id or link, IIIF manifest, or Wikisource Index.")
    ],
    out: Annotated[Path, Option(help="The book's folder.")],
    ben_yehuda: Annotated[
        list[str] | None,
        Option(help="A work's id or link, an author's folder (p12) or an edition."),
    ] = None,
    dump: Annotated[str | None, Option(help="A local copy of the Ben-Yehuda dump.")] = None,
    width: Annotated[
        int | None, Option(min=1, help="For IIIF: the most pixels across.  [default: 2400]")
    ] = None,
    page_range: Range = None,
    accept_rights: Annotated[
        bool,
        Option("--accept-rights", help="You may use this book, though its licence is not open."),
    ] = False,
    contact: Annotated[
        str | None, Option(help="Your email address, for which Wikisource allows a faster pace.")
    ] = None,
) -> None:
    """Download a book's scans and its transcription."""
    from nli_fetch import Services, fetch_book

    book = fetch_book(
        source,
        out,
        works=ben_yehuda or (),
        services=Services.checked(given(dump=dump, contact=contact), "services"),
        width=width,
        page_range=page_range,
        accept_rights=accept_rights,
    )
    print(f"{out} has {len(book.pages):,} pages and {len(book.texts):,} texts.")
    if not book.has_all_pages:
        raise ServiceError("The pages named above are missing. Run again later to fetch them.")


def align(
    pages: Pages,
    out: Annotated[Path, Option(help="The folder for the lines.")],
    text: Annotated[
        list[Path] | None,
        Option(help="A transcription, or a folder of them.  [default: a fetched book's, or none]"),
    ] = None,
    model: Model = DEFAULT_MODEL,
    page_range: Range = None,
    prepare: Prepare = True,
    check: Annotated[bool, Option(help="Keep only the words that the image confirms.")] = True,
    exact_marks: ExactMarks = False,
    min_score: Annotated[float | None, Option(help="Least likeness of the letters.")] = None,
    min_similarity: Annotated[
        float | None, Option(help="Least likeness of the whole line.")
    ] = None,
    max_height: Annotated[float | None, Option(help="Times the page's median line.")] = None,
    prune: Annotated[
        bool, Option("--prune", help="Remove the lines of pages that are not in this run.")
    ] = False,
) -> None:
    """Find the pages' lines, and label them from a transcription if there is one."""
    from alignment import AlignSettings, align_book

    texts = text or [book / "text" for book in pages if (book / "text").is_dir()]
    filters = given(min_score=min_score, min_similarity=min_similarity, max_height=max_height)
    filters |= {"niqqud": "exact"} if exact_marks else {}
    settings = AlignSettings.checked(
        {"model": model, "prepare": prepare, "check": check, **filters}, ""
    )
    summary = align_book(
        pages,
        texts or None,
        out,
        settings=settings,
        page_range=page_range,
        prune=prune,
    )
    print(f"{summary}\nTo check them: heocr-tess review {shlex.quote(str(out))}")
    report_damage(summary.damaged, "The other pages were aligned.")


def review(
    lines: LinesFolder,
    line: Annotated[
        list[str] | None, Option(help="Open on the line with this id. Repeat it for more.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=10, help="Open on so many random lines, to measure the error rate.")
    ] = None,
    model: Annotated[
        str | None, Option(help="Read with this model, and train from it.  [default: align's]")
    ] = None,
    name: Annotated[str, Option(help="For a model that is trained from the page.")] = "mybook",
    out: Annotated[
        Path | None, Option(help="The folder for those trainings.  [default: LINES-runs]")
    ] = None,
    iterations: Iterations = None,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="[default: the last one, or any that is free]")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Check and correct aligned lines in your browser. Every decision is saved at once."""
    import webbrowser

    from alignment.review.server import serve
    from heocr_tess.review_training import PageTrainer

    def announce(address: str) -> None:
        print(
            f"Review at {address}\nPress Ctrl-C where the review was started to end it.", flush=True
        )
        if browser:  # A browser in the terminal would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    trainer = PageTrainer.beside(lines, out, name, iterations)
    for number in (signal.SIGINT, signal.SIGTERM):  # These are how a review ends, and no failure.
        signal.signal(number, signal.default_int_handler)
    options = given(lines=line, sample=sample, model=model, port=port)
    if outcome := serve(lines, announce, trainer=trainer, **options):
        print(f"\n{outcome}")


def correct(
    lines: LinesFolder,
    saved: Annotated[
        list[Path] | None, Argument(help="A colleague's corrections.jsonl, or folder of lines.")
    ] = None,
) -> None:
    """Apply edits made by hand, and merge in a colleague's corrections of the same book."""
    from alignment.lines.store import apply_corrections

    print(apply_corrections(lines, saved or []))


def export(
    lines: LinesFolder,
    kind: Annotated[Literal["alto", "page", "iiif"], Option("--format")],
    out: Annotated[Path, Option(help="The folder to write.")],
    base_url: Annotated[
        str, Option(help="For IIIF: where it will be served.")
    ] = "http://localhost:8000",
    pages: Annotated[
        list[Path] | None, Option(help="Where the pages are now, if they have moved far.")
    ] = None,
    force: Force = False,
) -> None:
    """Write aligned lines as ALTO, PAGE XML or IIIF."""
    from alignment.lines.export import export

    count = export(lines, kind, out, base_url=base_url, force=force, places=pages or ())
    print(f"Wrote {count:,} pages to {out}.")
