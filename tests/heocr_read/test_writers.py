"""What the output formats say about a page, in the way that their consumers need it."""

import io
import re
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from lxml import etree
from PIL import Image
from support import cli, run

from heocr_base import files
from heocr_read.books import read_pages
from heocr_read.document import Line, Page, Word
from heocr_read.formats import alto, hocr, page_xml, pdf, text
from heocr_read.pages import PageImage


def line(top, content, right_to_left=True):
    polygon = [(0, top), (400, top + 10), (400, top + 40), (0, top + 30)]
    lefts = range(0, 400, 66)[:: -1 if right_to_left else 1]
    boxes = [(left, top, min(left + 56, 400), top + 40) for left in lefts]
    words = [Word(word, 90, box) for word, box in zip(content.split(), boxes, strict=False)]
    return Line(polygon, [(0, top + 20), (400, top + 30)], 0, words, right_to_left)


@pytest.fixture
def page(tmp_path):
    Image.new("L", (400, 200), 255).save(tmp_path / "a.png", dpi=(200, 200))
    lines = [line(10, "שורה אחת"), line(60, "the word שלום עליכם is Hebrew", False)]
    return Page(PageImage("a", tmp_path / "a.png"), (400, 200), lines)


def written(module, pages):
    module.write(pages, file := io.BytesIO())
    return file.getvalue()


def test_alto_has_what_escriptorium_needs(page):
    root = etree.fromstring(written(alto, [page]))
    assert root.xpath("@*")[0].split(" ")[1] == "http://www.loc.gov/standards/alto/v4/alto-4-2.xsd"
    assert root.xpath("//@POINTS")[0] == "0 10 399 20 399 50 0 40"
    assert root.xpath("//@BASELINE")[0] == "0 30 399 40"


def test_page_xml_has_regions_with_text_and_each_lines_direction(page):
    root = etree.fromstring(written(page_xml, page))
    assert root.xpath("@*")[0].split(" ")[1].endswith("/2019-07-15/pagecontent.xsd")
    assert root.findtext(".//{*}TextRegion/{*}TextEquiv/{*}Unicode") == page.text.strip()
    assert root.xpath("//@readingDirection")[1:] == ["right-to-left", "left-to-right"]
    assert root.find(".//{*}TextLine/{*}Coords").get("points") == "0,10 399,20 399,50 0,40"


def test_hocr_declares_and_gives_direction_and_language(page):
    root = etree.fromstring(written(hocr, [page]))
    capabilities = root.xpath("//*[@name='ocr-capabilities']/@content")[0]
    assert {"ocrp_dir", "ocrp_lang"} <= set(capabilities.split())
    assert root.xpath("//*[@class='ocr_line']/@dir") == ["rtl", "ltr"]


def test_a_pdf_has_the_papers_size_and_english_from_the_left(page, tmp_path):
    files.write(path := tmp_path / "a.pdf", written(pdf, [replace(page, lines=page.lines[1:])]))
    assert pypdfium2.PdfDocument(path).get_page_size(0) == pytest.approx((144, 72), abs=0.1)
    copied = run("pdftotext", path, "-").stdout
    assert re.findall(r"[a-zA-Z]+|[א-ת]+", copied) == page.lines[1].text.split()


@pytest.mark.parametrize("size", [(20, 70_000), (40_000, 20)])
def test_a_very_long_page_fits_in_a_pdf(tmp_path, size):
    Image.new("L", size).save(tmp_path / "a.png", dpi=(150, 150))
    document = pypdfium2.PdfDocument(
        written(pdf, [Page(PageImage("a", tmp_path / "a.png"), size, [])])
    )
    assert max(document.get_page_size(0)) == 14_400
    assert document[0].render(0.5).to_numpy()[..., 0].min() == 0


def test_a_damaged_page_keeps_its_place_in_every_format(page):
    pages = [page, Page(page.image, (0, 0), [], "cut off"), page]
    assert written(text, pages).decode().split("\f") == [page.text, "", page.text]
    in_alto = etree.fromstring(written(alto, pages)).iter("{*}Page")
    assert [each.get("QUALITY") for each in in_alto] == [None, "Damaged", None]
    titles = etree.fromstring(written(hocr, pages)).xpath("//*[@class='ocr_page']/@title")
    assert ["x_damaged" in title for title in titles] == [False, True, False]
    document = pypdfium2.PdfDocument(written(pdf, pages))
    assert [each.get_textpage().count_chars() > 0 for each in document] == [True, False, True]


def test_read_ends_with_a_status_for_a_damaged_page(book, tmp_path):
    files.write(bad := tmp_path / "bad.png", (book / "page1.png").read_bytes()[:3000])
    done = cli("read", bad, book / "page1.png", "--out", tmp_path / "a.txt", status=6)
    assert "bad.png is not a readable image" in done.stderr
    assert (tmp_path / "a.txt").read_text("utf-8").index("\f") == 0
    Image.new("L", (50, 50), 255).save(blank := tmp_path / "blank.png")
    assert [page.damaged for page in read_pages([blank, bad])] == [False, True]


def test_read_never_replaces_its_input(tmp_path):
    Image.fromarray(np.zeros((9, 9), np.uint8)).save(path := tmp_path / "b.pdf")
    before = path.read_bytes()
    assert "also an input" in cli("read", tmp_path, "--out", path, "--force", status=2).stderr
    assert path.read_bytes() == before
