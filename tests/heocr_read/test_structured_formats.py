"""Markdown, hOCR, ALTO and PAGE tell the same structure, and printed text stays text."""

import io
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt
from support import validate

from heocr_read import Line, Page, PageImage, Role, Word
from heocr_read.document import LineEnd, Placement
from heocr_read.formats import alto, hocr, markdown, page_xml, text

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def page(number, *paragraphs, name="scan.png"):
    """A paragraph is a role, with + if it is continued, and its lines. | parts a table's cells."""
    lines = []
    for place, (role, *texts) in enumerate(paragraphs):
        kind = Role(role.lstrip("+"))
        for row, own in enumerate(texts):
            cells = own.split("|") if kind is Role.TABLE else [own]
            columns = tuple(n for n, cell in enumerate(cells) for _ in cell.split())
            words = [Word(word, 90, (5, 5, 50, 20)) for word in " ".join(cells).split()]
            end = LineEnd.SPACE
            if re.search("[א-ת][-־]$", own):
                end = LineEnd.HYPHEN if own[-1] == "-" else LineEnd.MAQAF
            placement = Placement(place, kind, role[0] == "+", 2, len(lines), row, columns, end)
            polygon, baseline = [(5, 5), (90, 5), (90, 20), (5, 20)], [(5, 15), (90, 15)]
            lines.append(Line(polygon, baseline, 0, words, placement=placement))
    return Page(PageImage("a", Path(name), 0, number), (100, 100), lines)


BOOK = [
    page(
        7,
        ("header", "זכרונות"),
        ("page-number", "12"),
        ("heading", "פרק א"),
        ("verse", "שורה אחת,", "ושורה שנית."),
        ("table", "חטה|10", "שמן זית|"),
        ("paragraph", "בבית־", "הספר למ-", "דנו לק-"),
        ("footnote", "1 הערה אר-"),
        ("catch-word", "רוא"),
        name="first.png",
    ),
    page(
        8, ("+paragraph", "רוא ולכתוב."), ("paragraph", "סוף."), ("+footnote", "וכה."), name="b.pdf"
    ),
]
ROLES = [
    "header",
    "page-number",
    "heading",
    "verse",
    "table",
    "paragraph",
    "footnote",
    "catch-word",
]


def written(module, pages):
    module.write(pages, file := io.BytesIO())
    return file.getvalue()


def test_markdown():
    assert written(markdown, BOOK).decode().split("\n\n")[1:] == [
        "<!-- page 7: first.png; running head: זכרונות; printed number: 12; catchword: רוא -->",
        "## פרק א",
        "שורה אחת,\\\nושורה שנית.",
        "|  |  |\n| --- | --- |\n| חטה | 10 |\n| שמן זית |  |",
        "בבית־הספר למדנו לקרוא <!-- page 8: b.pdf#page=1 --> ולכתוב.",
        "<!-- footnote, page 7 -->\n> 1 הערה ארוכה.",
        "סוף.\n",
    ]


def test_a_page_by_itself_loses_no_half_word():
    first, second = (written(markdown, [each]).decode() for each in BOOK)
    assert "לק-" in first and "אר-" in first and "רוא ולכתוב." in second and "> וכה." in second


def test_plain_text_stays_line_by_line():
    assert written(text, BOOK[1:]).decode() == "רוא ולכתוב.\nסוף.\nוכה.\n"


def test_a_stanza_runs_on_past_a_pages_comment():
    pages = page(1, ("verse", "אחת", "שתים")), page(2, ("+verse", "שלוש"))
    shown = PARSER.render(written(markdown, pages).decode())
    assert "<p>אחת<br />\nשתים <!-- page 2: scan.png --><br />\nשלוש</p>" in shown


SIGNS = [*"\\`*_[]<>#|~&$^{}@!()-+=:.;\"'1 aא", "<!--", "-->", "--", "&amp;", "1.", "---", "<b>"]
PRINTED = st.lists(st.sampled_from(SIGNS), min_size=1, max_size=8).map("".join)
PRINTED = PRINTED.map(lambda text: " ".join(text.split())).filter(lambda t: t and "א-" not in t)


@settings(max_examples=300)
@given(st.sampled_from(list(Role)), st.lists(PRINTED, min_size=1, max_size=3), PRINTED)
def test_whatever_is_printed_stays_text(role, lines, head):
    if role is Role.TABLE:
        lines = [line.replace("|", "/") for line in lines]
    is_split = role in (Role.PARAGRAPH, Role.VERSE)
    pages = [page(1, ("header", head), (role, *lines), name=head.replace(".", "a") + ".png")]
    pages.append(page(2, ("header", head), *[(f"+{role}", *lines)] * is_split))
    tokens = PARSER.parse(written(markdown, pages).decode())
    tokens += [child for token in tokens for child in token.children or ()]
    shown = " ".join(token.content for token in tokens if token.type == "text").split()
    assert shown == ([] if role.is_furniture else " ".join(lines).split() * (1 + is_split))
    comments = [token.content.strip() for token in tokens if token.type.startswith("html")]
    assert all(re.fullmatch("<!--((?!--)[^<>])*-->", comment) for comment in comments)
    assert sum(comment.startswith("<!-- page") for comment in comments) == 2
    expected = {Role.HEADING: {"h2"}, Role.TABLE: {"table", "thead", "tbody", "tr", "th", "td"}}
    allowed = {"", "p", "br"} | expected.get(role, {"blockquote"} if role.is_note else set())
    assert {token.tag for token in tokens} <= allowed


def test_a_bar_in_a_cell_parts_no_cell():
    (line,) = page(1, ("table", "a|b")).lines
    barred = replace(line, words=[replace(word, text="x\\|y") for word in line.words])
    shown = PARSER.render(written(markdown, [replace(BOOK[0], lines=[barred])]).decode())
    assert shown.count("<td>x\\|y</td>") == 2


def test_alto():
    validate(document := written(alto, BOOK), "alto4.xsd")
    root = etree.fromstring(document)
    continued = ["paragraph-continued", "paragraph", "footnote-continued"]
    assert [block.get("TAGREFS") for block in root.iter("{*}TextBlock")] == ROLES + continued
    assert {tag.get("ID") for tag in root.find("{*}Tags")} == {*ROLES, *continued}
    names = {
        each.get("fileIdentifierLocation"): each.text for each in root.iter("{*}fileIdentifier")
    }
    assert [
        (names[each.get("ID")], each.get("PHYSICAL_IMG_NR"), each.get("PRINTED_IMG_NR"))
        for each in root.iter("{*}Page")
    ] == [("first.png", "7", "12"), ("b.pdf#page=1", "8", None)]
    assert root.xpath("//@SUBS_CONTENT") == ["למדנו", "למדנו"]
    assert etree.fromstring(written(alto, BOOK[:1])).findtext(".//{*}fileName") == "first.png"


def test_page_xml():
    documents = [written(page_xml, each) for each in BOOK]
    for document in documents:
        validate(document, "page2019.xsd")
    first, second = (etree.fromstring(document) for document in documents)
    customs = [region.get("custom") for region in first.iterfind("{*}Page/{*}TextRegion")]
    assert customs == [f"structure {{type:{role};}}" for role in ROLES if role != "table"]
    cells = first.iterfind("{*}Page/{*}TableRegion//{*}TableCellRole")
    assert [(cell.get("rowIndex"), cell.get("colSpan")) for cell in cells] == [
        ("0", "2"),
        ("1", "1"),
    ]
    assert first.xpath("//@regionRef") == [each.get("id") for each in first.iter("{*}TextRegion")]
    assert [(r.get("type"), r.get("continuation")) for r in second.iter("{*}TextRegion")] == [
        ("paragraph", "true"),
        ("paragraph", None),
        ("footnote-continued", "true"),
    ]
    assert first.xpath("//@imageFilename | //*[@name='page']/@value") == ["7", "first.png"]


def test_hocr():
    root = etree.fromstring(written(hocr, [*BOOK, page(9, name='a";b.png')]))
    titles = root.xpath("//*[@class='ocr_par']/@title")
    assert [re.search(r"x_role ([\w-]+)", title)[1] for title in titles][:8] == ROLES
    assert ["x_continued" in title for title in titles[8:]] == [True, False, True]
    assert [title.split("; ")[1:] for title in root.xpath("//*[@class='ocr_page']/@title")] == [
        ['image "first.png"', "ppageno 6", 'lpageno "12"'],
        ['image "b.pdf#page=1"', "ppageno 7"],
        ['image "a%22%3Bb.png"', "ppageno 8"],
    ]
    declared = root.xpath("//*[@name='ocr-capabilities']/@content")[0].split()
    assert set(root.xpath("//@class")) <= set(declared)


@pytest.mark.parametrize("empty", [page(1), replace(page(1), size=(0, 0), damage="cut off")])
def test_an_empty_or_damaged_page_is_valid_and_marked(empty):
    validate(written(alto, [empty]), "alto4.xsd")
    validate(written(page_xml, empty), "page2019.xsd")
    assert ("damaged" in written(markdown, [empty]).decode()) == empty.damaged
