"""hOCR 1.2."""

from collections.abc import Iterable
from typing import BinaryIO

from lxml import etree
from lxml.builder import ElementMaker

from heocr_read.document import Box, Line, Page, Paragraph, Role
from heocr_read.formats import common

NAMESPACE = "http://www.w3.org/1999/xhtml"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})
# The roles for which hOCR has a class. It goes round the ocr_par, which is all that some tools see.
_CLASSES = {
    Role.HEADER: "ocr_header",
    Role.FOOTER: "ocr_footer",
    Role.PAGE_NUMBER: "ocr_pageno",
    Role.TABLE: "ocr_table",
}
_CAPABILITIES = " ".join(
    ["ocr_page ocr_par ocr_line ocrx_word", *_CLASSES.values(), "ocrp_wconf ocrp_dir ocrp_lang"]
)
# By `right_to_left`. The language of a line in Latin letters is undetermined.
_WRITING = {True: {"dir": "rtl", "lang": "he"}, False: {"dir": "ltr", "lang": "und"}}
# hOCR's strings have no escapes, and parsers split its properties at every semicolon.
_QUOTED = str.maketrans({'"': "%22", ";": "%3B"})


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    """Writes the pages as one document, holding one at a time in memory."""
    head = E.head(
        E.title("OCR"),
        E.meta(charset="utf-8"),
        E.meta(name="ocr-system", content=common.SOFTWARE),
        E.meta(name="ocr-capabilities", content=_CAPABILITIES),
    )
    E.html(head, body := E.body())
    common.write_streamed(body, common.as_children(body, map(_page, pages)), file)


def _page(page: Page) -> etree._Element:
    properties = f"; image {_quoted(page.image.file_name)}; ppageno {page.image.number - 1}"
    properties += f"; lpageno {_quoted(page.printed_number)}" * bool(page.printed_number)
    properties += "; x_damaged 1" * page.damaged
    attributes = _attributes("ocr_page", (0, 0, *page.size), properties)
    # The line break keeps an empty page from becoming <div/>, which HTML leaves open.
    return E.div(attributes, "\n", *map(_paragraph, page.paragraphs))


def _quoted(text: str) -> str:
    return f'"{common.xml_text(text).translate(_QUOTED)}"'


def _paragraph(paragraph: Paragraph) -> etree._Element:
    properties = f"; x_role {paragraph.role}" * bool(paragraph.lines[0].placement)
    element = E.p(
        _attributes("ocr_par", paragraph.box, properties + "; x_continued 1" * paragraph.continued),
        _WRITING[paragraph.right_to_left],
        *(part for line in paragraph.lines for part in (_line(line), "\n")),
    )
    if kind := _CLASSES.get(paragraph.role):
        return E.div(_attributes(kind, paragraph.box), element)
    return element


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
