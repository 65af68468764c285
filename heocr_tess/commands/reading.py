"""The `read` command."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

from typer import Option

from heocr_base import files, outputs, tesseract
from heocr_base.errors import InputError
from heocr_base.tesseract import DEFAULT_MODEL
from heocr_tess.commands.options import Force, Model, Pages, Prepare, Range, report_damage

if TYPE_CHECKING:
    from heocr_read import Page

log = logging.getLogger(__name__)

_FORMATS = {
    "": "text",
    ".txt": "text",
    ".hocr": "hocr",
    ".html": "hocr",
    ".xml": "alto",
    ".pdf": "pdf",
}


def read(
    pages: Pages,
    model: Model = DEFAULT_MODEL,
    out: Annotated[Path | None, Option(help="A file to write.  [default: standard output]")] = None,
    kind: Annotated[
        Literal["text", "hocr", "alto", "pdf"] | None,
        Option("--format", help="[default: by --out's ending]"),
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
    """Turn pages into text, hOCR, ALTO or a searchable PDF."""
    from heocr_read import find_pages, read_pages

    texts = _language_texts(language_text or [])
    if out:
        inputs = {page.path for page in find_pages(pages)} if out.exists() else set()
        others = [*texts, tesseract.find_model(model)]
        outputs.refuse_finished(out, force=force, inputs=[*inputs, *others])
    chosen = kind or _FORMATS.get(out.suffix.lower() if out else "")
    if not chosen:
        raise InputError(f"{out} has no ending that tells its format. Use .txt, or give --format.")
    if chosen == "pdf" and not out and sys.stdout.isatty():
        raise InputError("A PDF cannot be shown in a terminal. Name a file with --out.")
    damage: list[str] = []

    pictures = outputs.OutputFolder(draw) if draw else None
    found = read_pages(
        pages,
        model=model,
        page_range=page_range,
        layout="learned" if prepare else "tesseract",
        literal=literal,
        texts=texts.values(),
        marks=marks,
    )

    def accounted_for() -> Iterator["Page"]:
        for page in found:
            _report_doubts(page, pictures)
            if page.damage:
                damage.append(page.damage)
            elif chosen in ("alto", "hocr") and (size := page.image.unstretched_size()):
                page = page.resized(size)
            yield page

    with _output(out) as file:
        _write(accounted_for(), chosen, file, flag_below)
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


@contextmanager
def _output(path: Path | None) -> Iterator[BinaryIO]:
    if path:
        with files.replacing(path) as partial, partial.open("wb") as file:
            yield file
    else:
        yield sys.stdout.buffer


def _write(pages: Iterable["Page"], kind: str, file: BinaryIO, flag_below: float) -> None:
    """Each format's module is imported only when it is wanted, to keep start-up short."""
    module = import_module(f"heocr_read.formats.{kind}")
    module.write(pages, file, **({"flag_below": flag_below} if kind == "text" else {}))
