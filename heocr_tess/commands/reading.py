"""The `read` command."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from heocr_base import outputs
from heocr_base.errors import InputError
from heocr_base.tesseract import DEFAULT_MODEL
from heocr_tess.commands.options import Force, Model, Pages, Prepare, Range, report_damage

if TYPE_CHECKING:
    from heocr_read import Page

log = logging.getLogger(__name__)


def read(
    pages: Pages,
    model: Model = DEFAULT_MODEL,
    out: Annotated[
        str | None,  # A Path would lose the slash.
        Option(
            metavar="PATH",
            help="A file, or FOLDER/ for a file for each page. Either resumes if it is "
            "interrupted.  [default: standard output]",
        ),
    ] = None,
    kind: Annotated[
        Literal["text", "markdown", "hocr", "alto", "page", "pdf"] | None,
        Option("--format", help="[default: by --out's ending, or text]"),
    ] = None,
    flag_below: Annotated[
        float,
        Option(min=0, max=100, help="In text, put ⟦ ⟧ round words of less confidence; try 80."),
    ] = 0,
    page_range: Range = None,
    literal: Annotated[bool, Option("--literal", help="Use no language model.")] = False,
    language_text: Annotated[
        list[Path] | None, Option(help="Text like the book's, to add to the language model.")
    ] = None,
    marks: Annotated[
        Literal["all", "vowels", "none"], Option(help="Which marks to keep; all includes accents.")
    ] = "all",
    prepare: Prepare = True,
    draw: Annotated[
        Path | None, Option(help="A folder for pictures of the lines found, and their order.")
    ] = None,
    force: Force = False,
) -> None:
    """Turn pages into text, Markdown, hOCR, ALTO, PAGE or a searchable PDF."""
    from heocr_base.ranges import select_pages
    from heocr_read import Reader, find_pages, formats, output, provenance

    target = Path(out or "/dev/stdout")
    is_folder = bool(out and out.endswith("/")) or target.is_dir()
    name = kind or (formats.name_for(target) if out and not is_folder else "text")
    if not out:
        provenance.refuse_label_name(target)  # The shell may have sent it to a file.
        if name == "pdf" and sys.stdout.isatty():
            raise InputError("A PDF cannot be shown in a terminal. Name a file with --out.")
    texts, book = _language_texts(language_text or []), find_pages(pages)
    layout: Literal["learned", "tesseract"] = "learned" if prepare else "tesseract"
    reader = Reader(model, layout=layout, literal=literal, texts=texts.values(), marks=marks)
    inputs = [*{page.path for page in book}, *texts, reader.recogniser.path]
    if draw:
        output.ensure_writable(draw)
        output.hide_from_page_search(draw, inputs)
    pictures, damage = outputs.OutputFolder(draw) if draw else None, list[str]()

    def on_page(page: "Page") -> None:
        _report_doubts(page, pictures)
        damage.extend([page.damage] if page.damage else [])

    chosen = formats.Format(name, flag_below)
    job = output.Job(select_pages(book, page_range), reader, chosen, inputs, on_page)
    if not out:
        output.write_stream(job, sys.stdout.buffer)
    elif is_folder:
        output.write_folder(job, target, force=force)
    elif target.is_char_device() or target.is_fifo():  # Such as /dev/null: never to be replaced.
        with target.open("wb") as stream:
            output.write_stream(job, stream)
    else:
        output.write_file(job, target, force=force)
    report_damage(damage, "The output has an empty page in the place of each.")


def _language_texts(places: list[Path]) -> dict[Path, str]:
    if not places:  # Importing the transcriptions' readers would slow every start.
        return {}
    from alignment.transcription import find_texts, read_work

    return {path: read_work(path) for path in find_texts(places)}


def _report_doubts(page: "Page", pictures: outputs.OutputFolder | None) -> None:
    from heocr_read.drawing import drawn

    counts = {
        "doubtful line": sum(line.doubtful for line in page.lines),
        "unread area": len(page.unread),
    }
    if any(counts.values()):
        parts = (f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items() if count)
        log.info("%s: %s.", page.image.name, ", ".join(parts))
    if pictures and not page.damaged:
        pictures.write(pictures.folder / f"{page.image.name}-lines.jpg", drawn(page))
