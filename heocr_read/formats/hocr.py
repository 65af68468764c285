"""hOCR."""

from collections.abc import Iterable

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Box, Line, Page
from heocr_read.formats import common

NAMESPACE = "http://www.w3.org/1999/xhtml"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})


def write(pages: Iterable[Page]) -> bytes:
    head = E.head(
        E.title("OCR"),
        E.meta(charset="utf-8"),
        E.meta(name="ocr-system", content="heocr-tess"),
        E.meta(name="ocr-capabilities", content="ocr_page ocr_par ocr_line ocrx_word ocrp_wconf"),
    )
    body = E.body()
    for number, page in enumerate(pages):
        blocks = (
            E.p(_is("ocr_par", block.box), *map(_line, block.lines), dir="rtl", lang="he")
            for block in page.blocks
        )
        body.append(
            E.div(_is("ocr_page", (0, 0, *page.size), f"; ppageno {number}"), "\n", *blocks)
        )
    return common.serialised(E.html(head, body))


def _line(line: Line) -> etree._Element:
    words = [
        E.span(_is("ocrx_word", word.box, f"; x_wconf {word.confidence:.0f}"), word.text)
        for word in line.words
    ]
    return E.span(_is("ocr_line", line.box), *(part for word in words for part in (word, " ")))


def _is(kind: str, box: Box, more: str = "") -> dict[str, str]:
    return {"class": kind, "title": f"bbox {' '.join(map(str, box))}{more}"}
