"""A searchable PDF: each scan over its invisible text."""

import ctypes
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

import pypdfium2
from pypdfium2 import raw

from heocr_base import images, tesseract
from heocr_base.errors import ToolError
from heocr_read.document import Line, Page
from heocr_read.pages import PDFIUM
from truth_order import LETTERS, MARKS, to_truth_order

_A4 = (595, 842)  # Points. A page of unknown size gets the long side of this.
_MIN_SIDE, _MAX_SIDE = 3, 14_400  # Points: the limits in the PDF reference.
_ADVANCE = 0.5  # Of the one blank glyph in Tesseract's pdf.ttf.
_HEBREW_PHRASE = re.compile(f"[{LETTERS}](?:[^A-Za-z]*[{LETTERS}{MARKS}])?")


@dataclass(frozen=True)
class _Sheet:
    """What the PDF needs of a page, in points. A damaged page has no scan."""

    size: tuple[float, float]
    scan: "_Spooled | None"
    lines: list[tuple[str, tuple[float, float, float, float]]]  # Text from the left, and its box.


class _Spooled(io.RawIOBase):
    """Bytes added to a temporary file, as a file of their own that PDFium reads when it saves."""

    def __init__(self, spool: IO[bytes], content: bytes) -> None:
        self._spool, self._start, self._position = spool, spool.seek(0, io.SEEK_END), 0
        self._length = spool.write(content)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._length)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._spool.seek(self._start + self._position)
        content = self._spool.read(min(len(buffer), self._length - self._position))
        memoryview(buffer).cast("B")[: len(content)] = content
        self._position += len(content)
        return len(content)


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    with TemporaryFile() as spool:
        sheets = [_sheet(page, spool) for page in pages]
        used = {character for sheet in sheets for text, _ in sheet.lines for character in text}
        codes = {character: code for code, character in enumerate(sorted(used | {" "}), 1)}
        with PDFIUM:
            document = pypdfium2.PdfDocument.new()
            font = _blank_font(document, codes)
            for sheet in sheets:
                _add_page(document, font, codes, sheet)
            document.save(file)
            raw.FPDFFont_Close(font)
            document.close()


def _sheet(page: Page, spool: IO[bytes]) -> _Sheet:
    if page.damaged:
        return _Sheet(_A4, None, [])
    size = page.image.size_in_points() or [side * max(_A4) / max(page.size) for side in page.size]
    shrink = min(1, _MAX_SIDE / max(size))
    width, height = (max(_MIN_SIDE, side * shrink) for side in size)
    x, y = width / page.size[0], height / page.size[1]
    lines = [
        (_from_the_left(line), (left * x, top * y, right * x, bottom * y))
        for line in page.lines
        for left, top, right, bottom in [line.box]
        if line.text
    ]
    return _Sheet((width, height), _Spooled(spool, images.jpeg(page.image.grey())), lines)


def _from_the_left(line: Line) -> str:
    """As in any PDF: viewers put Hebrew back in reading order themselves."""
    if line.right_to_left:
        return to_truth_order(line.text)
    return _HEBREW_PHRASE.sub(lambda phrase: to_truth_order(phrase[0]), line.text)


def _blank_font(document: Any, codes: dict[str, int]) -> Any:
    path = tesseract.tessdata() / "pdf.ttf"
    if not path.exists():
        raise ToolError(f"{path} is missing, and PDF output needs it. {tesseract.INSTALL_ADVICE}")
    pairs = (
        f"1 beginbfchar <{n:04x}> <{c.encode('utf-16-be').hex()}> endbfchar"
        for c, n in codes.items()
    )
    to_unicode = "\n".join(
        [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
            *pairs,
            "endcmap CMapName currentdict /CMap defineresource pop end end",
        ]
    )
    data, glyphs = (
        (ctypes.c_uint8 * len(content)).from_buffer_copy(content)
        for content in (path.read_bytes(), b"\0\1" * (len(codes) + 1))
    )
    return raw.FPDFText_LoadCidType2Font(
        document, data, len(data), to_unicode.encode(), glyphs, len(glyphs)
    )


def _add_page(document: Any, font: Any, codes: dict[str, int], sheet: _Sheet) -> None:
    page = document.new_page(*sheet.size)
    if sheet.scan:
        scan = pypdfium2.PdfImage.new(document)
        scan.load_jpeg(sheet.scan, inline=False)
        scan.set_matrix(pypdfium2.PdfMatrix().scale(*sheet.size))
        page.insert_obj(scan)
    for content, (left, top, right, bottom) in sheet.lines:
        shown = [codes[character] for character in content]
        height = min(bottom - top, 3 * (right - left) / sum(c not in MARKS for c in content + " "))
        text = raw.FPDFPageObj_CreateTextObj(document, font, 1)
        raw.FPDFText_SetCharcodes(text, (ctypes.c_uint32 * len(shown))(*shown), len(shown))
        raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        width, base = (right - left) / (_ADVANCE * len(shown)), sheet.size[1] - (top + bottom) / 2
        raw.FPDFPageObj_Transform(text, width, 0, 0, 0.7 * height, left, base - 0.3 * height)
        raw.FPDFPage_InsertObject(page, text)
    page.gen_content()
    page.close()
