"""A LINES folder's kept lines, on their pages, for other tools."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from PIL import ExifTags

from alignment.lines import store
from alignment.lines.locating import Locator
from alignment.lines.records import LineRecord, read_lines
from alignment.lines.stored_pages import StoredPage, stored_pages
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.outputs import OutputFolder
from heocr_base.parallel import each
from heocr_read.document import Line, Origin, Page, Word
from heocr_read.formats import alto, page_xml
from heocr_read.pages import EXPORT_MARK, find_pages
from truth_order import LETTERS

Format = Literal["alto", "page", "iiif"]
_MANIFEST = "manifest.json"


def export(
    lines: Path,
    kind: Format,
    out: Path,
    *,
    base_url: str,
    force: bool = False,
    places: Sequence[Path] = (),
) -> int:
    """Writes the pages that have kept lines, with their images, and returns how many they are.

    Only labels from a transcription or a person are written, each with its origin.
    Pages that have moved are looked for in `places` too. With `force` an earlier export in `out`
    is replaced whole.
    """
    store.catch_up(lines, with_hand_edits=True)
    about = store.about(lines)
    if not force and out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} is not empty. Export to a new folder, or overwrite with --force.")
    stored = stored_pages(about)
    pages = _pages(lines, stored, places)
    sources = {page.image.path for page in pages} | {Path(page.path) for page in stored.values()}
    if out.resolve() in {lines.resolve(), *(path.parent.resolve() for path in sources)}:
        raise InputError(f"{out} holds the pages or their lines. Export to a folder of its own.")

    pictures = [out / name for name in each(_image_name, pages)]
    texts = [out / _MANIFEST] if kind == "iiif" else [path.with_suffix(".xml") for path in pictures]
    unlisted = _exported_without_checksums(out, stored)
    folder = OutputFolder(out, inputs=sources, recognise=unlisted.__contains__)

    def write(number: int) -> None:
        page, picture = pages[number], pictures[number]
        folder.write(picture, _image(page, picture))
        if kind != "iiif":
            folder.write(texts[number], _xml(page, kind, picture.name))

    with files.working_in(out):
        folder.check([*pictures, *texts])
        (out / EXPORT_MARK).touch()
        for path in filter(folder.owns, unlisted):
            folder.adopt(path)
        list(each(write, range(len(pages)), "Exporting", "page"))
        if kind == "iiif":
            folder.write(texts[0], _manifest(pages, pictures, base_url, about["source"], lines))
        for stale in set(folder.written()).difference(pictures, texts):
            folder.remove(stale)
    return len(pages)


def _pages(lines: Path, stored: dict[str, StoredPage], places: Sequence[Path]) -> list[Page]:
    on_page = defaultdict(list)
    for record in read_lines(lines):
        if record.origin in (Origin.TRANSCRIPTION, Origin.PERSON):
            on_page[record.page].append(_line(record))
    locator, pages = Locator(lines, (page.path for page in find_pages(places))), []
    for number, (name, page) in enumerate(stored.items(), 1):
        if name not in on_page:
            continue
        if not (image := locator.find(name, page)):
            fate = "has changed since it was aligned" if Path(page.path).exists() else "is gone"
            raise InputError(
                f"Page {name}, in {page.path}, {fate}. Say where the pages are with --pages, "
                "or run `heocr-tess align` on them again."
            )
        pages.append(Page(replace(image, number=number), page.size, on_page[name]))
    if not pages:
        raise InputError(
            f"{lines} has no line with a label from a transcription or a person, and a model's "
            f"reading is not ground truth. Check some lines with `heocr-tess review {lines}`."
        )
    return pages


def _line(record: LineRecord) -> Line:
    letters = [character for character in record.text if character.isalpha()]
    right_to_left = 2 * sum(letter in LETTERS for letter in letters) >= len(letters)
    words = [Word(record.text, 100, record.box)]
    line = Line(record.outline(), list(record.baseline), record.block, words, right_to_left)
    return replace(line, origin=record.origin or Origin.MODEL)


def _image_name(page: Page) -> str:
    """A file keeps its format if every tool will see the pixels that the lines were found on."""
    suffix = page.image.path.suffix.lower()
    if suffix in (".jpg", ".jpeg") and _can_be_copied(page):
        return page.image.name + suffix
    return f"{page.image.name}.png"


def _can_be_copied(page: Page) -> bool:
    with images.opened(page.image.path) as image:
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return upright and image.size == page.size and not image.mode.startswith("I")


def _image(page: Page, target: Path) -> bytes:
    if page.image.path.suffix.lower() == target.suffix and _can_be_copied(page):
        return page.image.path.read_bytes()
    return images.png(images.resized(page.image.grey(), page.size))


def _xml(page: Page, kind: Format, image: str) -> bytes:
    file = io.BytesIO()
    if kind == "alto":
        alto.write([page], file, image)
    else:
        page_xml.write(page, file, image)
    return file.getvalue()


def _manifest(
    pages: list[Page], pictures: list[Path], base_url: str, source: dict[str, Any], lines: Path
) -> bytes:
    from heocr_read.formats import iiif

    terms = [*source.get("rights", ()), *source.get("credit", ())]
    terms += [source[key] for key in ("text_rights", "text_credit") if key in source]
    named = [(page, picture.name) for page, picture in zip(pages, pictures, strict=True)]
    title = source.get("title") or files.encoded(lines.absolute().name).decode()
    return iiif.write(named, base_url.rstrip("/"), title, terms)


def _exported_without_checksums(out: Path, stored: dict[str, StoredPage]) -> set[Path]:
    """What release 0.1.0 exported: files in its manner, and the copies of pages that they name."""
    found = set()
    for path in files.files_under(out, (".xml", _MANIFEST), deep=False):
        text = path.read_text("utf-8", errors="replace")
        is_page = "<Creator>heocr-tess</Creator>" in text
        # ALTO that `read` wrote has spaces between words, and its own confidence in each.
        is_alto = '<TextBlock ID="id1" ' in text and not re.search(r'<SP/>|WC="0', text)
        if path.name == _MANIFEST:
            names = list(map(unquote, re.findall(r'([^/"]+)/canvas/supplementing"', text)))
        elif (is_page or is_alto) and "schemaLocation" not in text:
            names = re.findall(r'(?:imageFilename="|<fileName>)([^/"<]+)', text)
        else:
            continue
        found |= {path} if names else set()
        found |= {out / name for name in names if Path(name).stem in stored}
    return found
