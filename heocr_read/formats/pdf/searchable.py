"""Putting the input's own pages and the text that was read into one PDF."""

import logging
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import pikepdf
from pikepdf import Matrix, Name

from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.parallel import each
from heocr_read.document import Page
from heocr_read.formats.pdf import font, text_layer
from heocr_read.formats.pdf.font import GlyphlessFont
from heocr_read.formats.pdf.merging import Part, merge
from heocr_read.formats.pdf.old_text import find_old_text, without_visible_words
from heocr_read.formats.pdf.placement import quarter_turns
from heocr_read.formats.pdf.scans import A4, paper_size, save_scan
from heocr_read.formats.pdf.stripping import strip_hidden_text
from heocr_read.pages import PageImage
from heocr_read.pages.pdf import opened

log = logging.getLogger(__name__)

# For each quarter turn clockwise, the matrix from the unit square as it is shown to the page's own.
_UNTURNED = [(1, 0, 0, 1, 0, 0), (0, 1, -1, 0, 1, 0), (-1, 0, 0, -1, 1, 1), (0, -1, 1, 0, 0, 1)]


@dataclass(frozen=True)
class _Sheet:
    """All that is kept of a page until the last one has been read."""

    image: PageImage
    size: tuple[int, int]
    damaged: bool = False
    pages_in_pdf: int = 0  # Of the PDF that it is copied from, or 0 if it is made from pixels.
    # The part of a copied page that was read, in points, and its quarter turns clockwise.
    box: tuple[float, float, float, float] | None = None
    rotation: int = 0
    correction: int = 0  # The further quarter turns that make it upright.
    covering_images: int | None = None  # As in `OldText`, or None if there is no old text.
    text: bytes = b""  # The compressed content stream, or empty if there is no text.


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    """Writes the pages as they are in the input, upright, with their text added invisibly.

    A whole PDF keeps everything but its earlier OCR. Images are embedded without loss.
    """
    glyphs = GlyphlessFont()
    sheets = [_sheet(page, glyphs) for page in pages]
    with TemporaryDirectory() as scratch, _opened(_original(sheets, Path(scratch))) as pdf:
        embedded = glyphs.embed(pdf)
        for sheet, page in zip(sheets, pdf.pages, strict=True):
            if not sheet.damaged:
                _add_text(pdf, page, sheet, embedded)
        _remove_signatures(pdf)
        if file.seekable():
            _save(pdf, file)
        else:
            with Path(scratch, "piped.pdf").open("w+b") as spool:
                _save(pdf, spool)
                spool.seek(0)
                shutil.copyfileobj(spool, file)


def write_text_only(page: Page, path: Path) -> None:
    """Writes a PDF of one page that has the text and no image."""
    glyphs = GlyphlessFont()
    size = paper_size(page.image, page.size)
    scale = Matrix().scaled(size[0] / page.size[0], size[1] / page.size[1])
    content = b"q %s cm\n%sQ" % (scale.encode(), text_layer.content(page, glyphs))
    with pikepdf.new() as pdf:
        sheet = pdf.add_blank_page(page_size=size)
        sheet.Contents = pdf.make_stream(content)
        sheet.Resources = pikepdf.Dictionary(Font={font.NAME: glyphs.embed(pdf)})
        pdf.save(path)


def _sheet(page: Page, glyphs: GlyphlessFont) -> _Sheet:
    path = page.image.path
    count = _page_count(path, files.stamp([path])) if page.image.is_pdf and path.exists() else 0
    sheet = _Sheet(page.image, page.size, page.damaged, count, correction=quarter_turns(page))
    if page.damaged:
        return sheet
    if count:
        # PDFium drew the page, so it is asked where: it has its own rules for faulty boxes.
        with opened(path) as document:
            source = document[page.image.frame]
            sheet = replace(sheet, box=source.get_bbox(), rotation=source.get_rotation() // 90)
            old = find_old_text(source, page.size)
        if old:
            page = without_visible_words(page, old)
            sheet = replace(sheet, covering_images=old.covering_images)
    content = text_layer.content(page, glyphs)
    return replace(sheet, text=zlib.compress(content, 9)) if content else sheet


def _original(sheets: list[_Sheet], folder: Path) -> Path:
    """A PDF that has the sheets' pages, as yet unchanged. It is the input itself if it can be."""
    places = [(sheet.image.path, sheet.image.frame) for sheet in sheets]
    for first in sheets[:1]:
        if places == [(first.image.path, frame) for frame in range(first.pages_in_pdf)]:
            return first.image.path

    def source(number: int) -> tuple[Path, int]:
        sheet, path = sheets[number], folder / f"{number}.pdf"
        if sheet.pages_in_pdf:
            return places[number]
        if sheet.damaged:
            with pikepdf.new() as blank:
                blank.add_blank_page(page_size=A4)
                blank.save(path)
        else:
            save_scan(sheet.image, sheet.size, path)
        return path, 0

    sources = each(source, range(len(sheets)), "Writing", "page")
    by_file = groupby(sources, lambda found: found[0])
    return merge([Part(path, [frame for _, frame in group]) for path, group in by_file], folder)


@contextmanager
def _opened(path: Path) -> Iterator[pikepdf.Pdf]:
    # pikepdf refuses a file whose name is not Unicode, so it is given one with no name.
    with (
        path.open("rb") as file,
        open(file.fileno(), "rb", closefd=False) as nameless,
        pikepdf.open(nameless) as pdf,
    ):
        yield pdf


@lru_cache(4)  # A file for each page would otherwise count a book's pages for each.
def _page_count(path: Path, stamp: str) -> int:
    """The number of pages, or 0 if they cannot be copied as they were read."""
    try:
        with opened(path) as document:
            count = len(document)
    except InputError:
        return 0  # It has been reported as a damaged page.
    try:
        with _opened(path) as pdf:
            if len(pdf.pages) == count:
                return count
    except (pikepdf.PdfError, pikepdf.PasswordError):
        pass
    log.warning("%s is too damaged to copy, so the new PDF has grey pictures of its pages.", path)
    return 0


def _add_text(pdf: pikepdf.Pdf, page: pikepdf.Page, sheet: _Sheet, glyphs: pikepdf.Object) -> None:
    if sheet.covering_images is not None:
        try:
            page.Contents = _content_streams(page)
            strip_hidden_text(pdf, page, sheet.covering_images)
        except pikepdf.PdfError as error:
            log.warning(
                "Page %s keeps its old text, since it is damaged: %s", sheet.image.name, error
            )
    if sheet.text:
        layer = pdf.make_stream(
            sheet.text,
            Filter=Name.FlateDecode,
            Type=Name.XObject,
            Subtype=Name.Form,
            BBox=[0, 0, *sheet.size],
            Matrix=_pixels_to_page(page, sheet).as_array(),
            Resources=pikepdf.Dictionary(Font={font.NAME: glyphs}),
        )
        if not isinstance(page.resources.get(Name.XObject), pikepdf.Dictionary):
            page.resources.XObject = pikepdf.Dictionary()
        page.resources.XObject[name := Name(f"/OCR{layer.objgen[0]}")] = layer
        # Drawn first, it is clear of any state that the page's own content leaves behind.
        page.Contents = [pdf.make_stream(b"%s Do\n" % name.unparse()), *_content_streams(page)]
    if sheet.correction:
        page.Rotate = 90 * ((sheet.rotation + sheet.correction) % 4)


def _content_streams(page: pikepdf.Page) -> list[pikepdf.Stream]:
    contents = page.obj.get(Name.Contents)
    items = list(contents) if isinstance(contents, pikepdf.Array) else [contents]
    return [item for item in items if isinstance(item, pikepdf.Stream)]


def _pixels_to_page(page: pikepdf.Page, sheet: _Sheet) -> Matrix:
    box = pikepdf.Rectangle(*sheet.box) if sheet.box else pikepdf.Rectangle(page.mediabox)
    to_unit_square = Matrix().scaled(1 / sheet.size[0], 1 / sheet.size[1])
    to_box = Matrix(box.width, 0, 0, box.height, box.llx, box.lly)
    return to_unit_square @ Matrix(*_UNTURNED[sheet.rotation]) @ to_box


def _remove_signatures(pdf: pikepdf.Pdf) -> None:
    """A signature covers the file's bytes, so viewers would report the new file as forged."""
    fields = pdf.acroform.fields if pdf.acroform.exists else []
    if signatures := [f for f in fields if f.field_type == "/Sig" and Name.V in f.obj]:
        log.warning("The new PDF is not signed, since adding text would break the signature.")
        for field in signatures:
            del field.obj[Name.V]
        for holder, key in ((pdf.Root, Name.Perms), (pdf.Root.AcroForm, Name.SigFlags)):
            if key in holder:
                del holder[key]


def _save(pdf: pikepdf.Pdf, file: BinaryIO) -> None:
    if pdf.is_encrypted:  # pikepdf then takes no decode level.
        pdf.save(file, encryption=True, fix_metadata_version=False)
    else:
        level = pikepdf.StreamDecodeLevel.none
        pdf.save(file, stream_decode_level=level, fix_metadata_version=False, deterministic_id=True)
