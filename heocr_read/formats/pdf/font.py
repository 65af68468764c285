"""The glyphless font that the invisible text is set in."""

import ctypes
import io
from collections import defaultdict
from itertools import repeat

import pikepdf
import pypdfium2
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pypdfium2 import raw

from heocr_read.pages import PDFIUM
from truth_order import MARKS

NAME = "/F1"  # The name under which OCRmyPDF looks for an engine's font.
LRM, RLM, NEXT_LINE = "\u200e", "\u200f", "\x85"
CONTROLS = LRM + RLM + NEXT_LINE

# Metrics are in thousandths of an em. The widths are roughly those of square Hebrew type, so that
# most words fit their print without being stretched.
_ASCENT, _DESCENT = 760, -240
_WIDE, _NARROW = 440, 240
_NARROW_CHARACTERS = "גוזינן fijlrtI.,:;!'\"()[]-׀׃·"
# Poppler sorts marks by position, so they need some width. pdf.js gives them none.
_MARK = 1
_ADVANCES = dict.fromkeys(_NARROW_CHARACTERS, _NARROW) | dict.fromkeys(MARKS + CONTROLS, _MARK)


def advance(text: str) -> int:
    """The width of the text in thousandths of an em."""
    return sum(map(_ADVANCES.get, text, repeat(_WIDE)))


class GlyphlessFont:
    """Gives each character a code on first use, and is embedded once all text is encoded."""

    def __init__(self) -> None:
        # Only odd codes are used. PDFium maps consecutive ones to Unicode with an array, which
        # Ghostscript garbles when it converts to PDF/A.
        self._codes: dict[str, bytes] = defaultdict(lambda: (2 * len(self._codes) + 1).to_bytes(2))
        self.encode(" ")

    def encode(self, text: str) -> bytes:
        """The text as two-byte character codes."""
        return b"".join(map(self._codes.__getitem__, text))

    def embed(self, pdf: pikepdf.Pdf) -> pikepdf.Object:
        """Adds the font to the PDF and returns its dictionary."""
        with pikepdf.open(_pdf_with_font(self._truetype())) as carrier:
            (font,) = carrier.pages[0].Resources.Font.values()
            font.DescendantFonts[0].CIDToGIDMap = pikepdf.Name.Identity  # PDF/A requires it.
            return pdf.copy_foreign(font)

    def _truetype(self) -> bytes:
        """A font whose glyph numbers are the codes."""
        characters = {}
        for number, character in enumerate(self._codes):
            characters[f"unused{number}" if number else ".notdef"] = " "
            characters[f"u{ord(character):04X}"] = character
        builder = FontBuilder(1000)
        builder.updateHead(created=0, modified=0)  # The same input then gives the same PDF.
        builder.setupGlyphOrder(list(characters))
        builder.setupCharacterMap({ord(each): f"u{ord(each):04X}" for each in self._codes})
        builder.setupGlyf({name: _glyph(each) for name, each in characters.items()})
        builder.setupHorizontalMetrics({name: (advance(c), 0) for name, c in characters.items()})
        builder.setupHorizontalHeader(ascent=_ASCENT, descent=_DESCENT)
        builder.setupNameTable(dict.fromkeys(("familyName", "psName"), "GlyphLessFont"))
        builder.setupOS2(sTypoAscender=_ASCENT, sTypoDescender=_DESCENT, fsType=0)
        builder.setupPost(keepGlyphNames=False)
        builder.save(file := io.BytesIO())
        return file.getvalue()


def _glyph(character: str) -> object:
    """A diagonal line, which has no ink but gives PDFium the character's box.

    A control character is meant for other viewers. It has no box, so PDFium passes over it.
    """
    pen = TTGlyphPen(None)
    if character not in CONTROLS:
        pen.moveTo((0, _DESCENT))
        pen.lineTo((advance(character), _ASCENT))
        pen.closePath()
    return pen.glyph()


def _pdf_with_font(truetype: bytes) -> io.BytesIO:
    """A page that uses the font. PDFium writes its descriptor, widths and ToUnicode map."""
    data = (ctypes.c_uint8 * len(truetype)).from_buffer_copy(truetype)
    with PDFIUM, pypdfium2.PdfDocument.new() as document:
        font = raw.FPDFText_LoadFont(document, data, len(data), raw.FPDF_FONT_TRUETYPE, True)
        text = raw.FPDFPageObj_CreateTextObj(document, font, 1)
        raw.FPDFText_SetCharcodes(text, (ctypes.c_uint32 * 1)(1), 1)
        page = document.new_page(100, 100)
        raw.FPDFPage_InsertObject(page, text)
        page.gen_content()
        document.save(file := io.BytesIO())
        raw.FPDFFont_Close(font)
    return file
