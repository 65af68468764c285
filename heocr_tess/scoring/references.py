"""Images with the text that they are known to show."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from alignment.lines.ground_truth import read_ground_truth
from alignment.text_files import read_text
from alignment.transcription import html_text
from heocr_base import files, images, source
from heocr_base.errors import InputError
from heocr_read import provenance
from heocr_read.pages import PageImage

log = logging.getLogger(__name__)

SUFFIX = ".ref.txt"


@dataclass(frozen=True)
class Reference:
    """A page or a line with its true text. `book` and `page` group it for the bootstrap."""

    image: PageImage
    text: str
    book: str
    page: str
    is_line: bool = False


def find_references(folders: Sequence[Path], scratch: Path) -> list[Reference]:
    """Return each folder's pages with .ref.txt files, or else its labelled lines.

    Lines that are drawn in XML are cut out into `scratch`. Raises InputError if there are none.
    """
    references = []
    for folder in folders:
        if not folder.is_dir():
            raise InputError(
                f"{folder} is not a folder. Give one of pages or lines, with references."
            )
        references += _pages(folder) or _lines(folder, scratch)
    return references


def _pages(folder: Path) -> list[Reference]:
    found = files.files_under(folder, (*images.SUFFIXES, SUFFIX, source.FILE))
    by_page = {
        path.parent
        for path in found
        if path.name == source.FILE and source.Source.of(path.parent).text_by_page
    }
    readings = provenance.unchecked_readings(path for path in found if path.name.endswith(SUFFIX))
    references, alone, unchecked = [], [], set(readings)
    for image in (path for path in found if path.suffix.lower() in images.SUFFIXES):
        beside, book = image.with_suffix(SUFFIX), image.parent
        if beside in unchecked:
            continue
        if beside.exists():
            text = read_text(beside)
        elif book.parent in by_page:
            text = html_text(read_text(book.parent / "text" / f"{image.stem}.html"))
        else:
            alone.append(image)
            continue
        references.append(Reference(PageImage(image.stem, image), text, str(book), str(image)))
    provenance.leave_out(readings, others_remain=bool(references))
    if references and alone:
        log.warning(
            "%d images have no %s and are not scored, such as %s.", len(alone), SUFFIX, alone[0]
        )
    return references


def _lines(folder: Path, scratch: Path) -> list[Reference]:
    references = []
    for line in read_ground_truth(folder, scratch):
        if not line.image:
            raise InputError(
                f"{line.source} has no image beside it. Add the image or remove the file."
            )
        if not line.text:  # Emptying its label is how a person rejects a line.
            log.warning("%s is empty, so its line is not scored.", line.source)
            continue
        page = f"{line.book}/{line.page}"
        references.append(
            Reference(PageImage(line.image.stem, line.image), line.text, line.book, page, True)
        )
    if not references:
        raise InputError(f"Every label in {folder} is empty. Type in what is printed.")
    return references
