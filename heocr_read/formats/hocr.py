"""hOCR."""

from collections.abc import Iterable
from typing import BinaryIO

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Box, Line, Page
from heocr_read.formats import common

NAMESPACE = "http://www.w3.org/1999/xhtml"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})
_CAPABILITIES = "ocr_page ocr_par ocr_line ocrx_word ocrp_wconf ocrp_dir ocrp_lang"
# By `right_to_left`. The language of a line in Latin letters is undetermined.
_WRITING = {True: {"dir": "rtl", "lang": "he"}, False: {"dir": "ltr", "lang": "und"}}


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    head = E.head(
        E.title("OCR"),
        E.meta(charset="utf-8"),
        E.meta(name="ocr-system", content="heocr-tess"),
        E.meta(name="ocr-capabilities", content=_CAPABILITIES),
    )
    E.html(head, body := E.body())
    common.write_streamed(body, (_page(page, number) for number, page in enumerate(pages)), file)


def _page(page: Page, number: int) -> etree._Element:
    blocks = (
        E.p(
            _attributes("ocr_par", block.box),
            _WRITING[block.right_to_left],
            *(part for line in block.lines for part in (_line(line), "\n")),
        )
        for block in page.blocks
    )
    properties = f"; ppageno {number}" + "; x_damaged 1" * page.damaged
    # The line break keeps an empty page from becoming <div/>, which HTML leaves open.
    return E.div(_attributes("ocr_page", (0, 0, *page.size), properties), "\n", *blocks)


def _line(line: Line) -> etree._Element:
    element = E.span(
        _attributes("ocr_line", line.box, "; x_doubtful 1" * line.doubtful),
        _WRITING[line.right_to_left],
    )
    for word in line.words:
        attributes = _attributes("ocrx_word", word.box, f"; x_wconf {word.confidence:.0f}")
        element.append(E.span(attributes, common.xml_text(word.text)))
        element[-1].tail = " "
    return element


def _attributes(kind: str, box: Box, properties: str = "") -> dict[str, str]:
    return {"class": kind, "title": f"bbox {' '.join(map(str, box))}{properties}"}
