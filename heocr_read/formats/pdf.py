"""A searchable PDF: each scan over its invisible text."""

import ctypes
import io
from collections.abc import Sequence
from typing import Any

import pypdfium2
from pypdfium2 import raw

from heocr_base import images, tesseract
from heocr_base.errors import ToolError
from heocr_read.document import Page
from heocr_read.pages import PDFIUM
from truth_order import MARKS, to_truth_order

_PAGE_HEIGHT = 842  # Points. Scans seldom state their true resolution.
_ADVANCE = 0.5  # Of the one blank glyph in Tesseract's pdf.ttf.


def write(pages: Sequence[Page]) -> bytes:
    used = {c for page in pages for line in page.lines for c in line.text}
    codes = {character: code for code, character in enumerate(sorted(used | {" "}), 1)}
    with PDFIUM:
        document = pypdfium2.PdfDocument.new()
        font = _blank_font(document, codes)
        for page in pages:
            _add_page(document, font, codes, page)
        document.save(saved := io.BytesIO())
        raw.FPDFFont_Close(font)
        document.close()
    return saved.getvalue()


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


def _add_page(document: Any, font: Any, codes: dict[str, int], page: Page) -> None:
    scale = _PAGE_HEIGHT / page.size[1]
    sheet = document.new_page(page.size[0] * scale, _PAGE_HEIGHT)
    scan = pypdfium2.PdfImage.new(document)
    scan.load_jpeg(io.BytesIO(images.jpeg(page.image.grey())), inline=True)
    scan.set_matrix(pypdfium2.PdfMatrix().scale(*sheet.get_size()))
    sheet.insert_obj(scan)
    for line in page.lines:
        # From the left, as in any PDF: viewers put Hebrew back in reading order themselves.
        shown = [codes[character] for character in to_truth_order(line.text)]
        left, top, right, bottom = (edge * scale for edge in line.box)
        height = min(
            bottom - top, 3 * (right - left) / sum(c not in MARKS for c in line.text + " ")
        )
        text = raw.FPDFPageObj_CreateTextObj(document, font, 1)
        raw.FPDFText_SetCharcodes(text, (ctypes.c_uint32 * len(shown))(*shown), len(shown))
        raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
        width, base = (right - left) / (_ADVANCE * len(shown)), _PAGE_HEIGHT - (top + bottom) / 2
        raw.FPDFPageObj_Transform(text, width, 0, 0, 0.7 * height, left, base - 0.3 * height)
        raw.FPDFPage_InsertObject(sheet, text)
    sheet.gen_content()
    sheet.close()
