import io
import json
import random
import textwrap
import unicodedata
import zipfile

import pytest
from hypothesis import given, strategies
from support import PARAGRAPHS, shared

from alignment.text_files import decode
from alignment.transcription import find_texts, html_text, read_work
from heocr_base.errors import InputError
from truth_order import normalise

CLEAN = "\n".join([*PARAGRAPHS[:3], "וַיֹּאמֶר שָׁלוֹם לְבֶן-הָאָדָם", "בן-אדם " * 30])
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def read(tmp_path, content, name="a.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return normalise(read_work(tmp_path / name))


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1255")),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        "\r\n".join(textwrap.wrap(CLEAN, 37)),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("ע", "\ufb20").replace("\u05d5\u05b9", "\ufb4b"),
        "\u202b" + CLEAN.replace(" ", "\u200f ").replace("ל", "\u00adל"),
        CLEAN.replace(' "', " “").replace('"', "”"),
    ],
    ids=range(10),
)
def test_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == normalise(CLEAN)


def test_html(tmp_path):
    body = "".join(f"<p>{line.replace('הזקן', '<b>הז</b>קן')}</p>" for line in CLEAN.splitlines())
    page = f"<html><head><title>כותר</title><style>p {{}}</style></head><body>{body}</body></html>"
    assert read(tmp_path, page.encode("cp1255"), "a.HTM") == normalise(CLEAN)


def zipped(parts):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return saved.getvalue()


def docx(namespace):
    body = """<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>אח</w:t></w:r>
      <w:del><w:r><w:delText>נמחק</w:delText><w:br/></w:r></w:del>
      <w:r><w:rPr><w:vanish/></w:rPr><w:t>סמוי</w:t></w:r><w:r><w:instrText>PAGE</w:instrText></w:r>
      <w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:t>ת</w:t><w:tab/><w:t>שתים</w:t></w:r></w:p>
      <w:p><w:r><c:Choice><w:txbxContent><w:p><w:t>הערה</w:t></w:p></w:txbxContent></c:Choice>
      <c:Fallback><w:t>הערה</w:t></c:Fallback><w:t>שלוש</w:t></w:r></w:p>"""
    document = f'<w:document xmlns:w="{namespace}" xmlns:c="c">{body}</w:document>'
    return zipped({"word/document.xml": document})


def rtf(escape):
    source = r"""{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset177 David;}}\f0
{\field{\*\fldinst{HYPERLINK "http://example.org"}}{\fldrslt {\ul אחת}}}{\super\chftn
{\*\footnote\chftn {\b הערה}}} {\rtlch\deleted נמחק}{\v סמוי}שתים\cell שלוש\cell\row}"""
    return "".join(sign if sign.isascii() else escape(sign) for sign in source)


EPUB = {
    "META-INF/container.xml": '<container><rootfile full-path="o/book.opf"/></container>',
    "o/book.opf": """<package xmlns="http://www.idpf.org/2007/opf"><manifest>
      <item id="b" href="../a.xhtml" media-type="application/xhtml+xml"/>
      <item id="a" href="z%201.xhtml" media-type="application/xhtml+xml"/>
      <item id="n" href="nav.xhtml" media-type="application/xhtml+xml" properties="nav"/></manifest>
      <spine><itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></spine></package>""",
    "o/nav.xhtml": "<p>תוכן</p>",
    "o/z 1.xhtml": """<?xml version="1.0"?><html><head><title/><script src="a"/></head><body>
      <p>אחת<a epub:type="noteref">1</a>&nbsp;שתים</p></body></html>""",
    "a.xhtml": "<p>שלוש</p><aside>הערה</aside>",
}
SEGMENTS = [
    ['<b>אח</b>ת<sup class="footnote-marker">1</sup><i class="footnote">הע<i>רה</i></i> שתים'],
    [[], ['שלוש <span class="mam-spi-pe">{פ}</span>']],
]
# Each prints the same three words and a footnote, and has whatever else its format allows.
FORMS = {
    "transitional.docx": docx(WORD),
    "strict.docx": docx("http://purl.oclc.org/ooxml/wordprocessingml/main"),
    "bytes.rtf": rtf(lambda letter: "\\'" + letter.encode("cp1255").hex()),
    "unicode.rtf": rtf(lambda letter: f"\\u{ord(letter)}?"),
    "a.epub": zipped(EPUB),
    "a.odt": zipped(
        {
            "content.xml": '<o:text xmlns:o="o" xmlns="t"><tracked-changes><p>נמחק</p>'
            "</tracked-changes><h>אח<o:annotation><p>לבדוק</p></o:annotation>ת<note><note-citation>"
            "1</note-citation><note-body><p>הערה</p></note-body></note><s/>שתים</h><p>שלוש</p>"
            "</o:text>"
        }
    ),
    "a.md": "---\ntitle: ספר\n---\n# **אח**ת[^1]\n\n| [שתים](a.html) | שלוש |\n|-|-|\n\n"
    "<!-- עמוד 2 -->\n![ציור](a.png)\n\n[^1]: הערה",
    "sections.html": "<nav>תוכן</nav><section>אחת</section><section>שת<i hidden>סמוי</i>ים"
    '</section><header>שלוש</header><figcaption>הערה</figcaption><p style="DISPLAY: none">סמוי',
    "word.html": "<p>אחת<a><![if !supportFootnotes]><span>[1]</span><![endif]></a> שתים שלוש</p>"
    "<!--[if gte mso 9]><xml>Normal</xml><![endif]--><![if !supportEmptyParas]> <![endif]>הערה",
    "wikisource.html": """<div class="mw-parser-output"><div id="toc">תוכן עניינים</div>
      <h2>אחת<span class="mw-editsection">[עריכה]</span></h2>
      <p><span class="TooltipPhrase">שתים<span
      class="TooltipSpan">פירוש<br>להרחבה</span></span><sup class="reference">[1]</sup> שלוש<span
      style="display:none">סמוי</span></p><ol class="references">
      <li><span class="mw-cite-backlink">^</span> <span class="reference-text">הערה</span></li>
      <li><span class="reference-text">טעות דפוס - <a>ויקיעורך</a></span></li></ol></div>""",
    "tei.xml": """<!DOCTYPE TEI [<!ENTITY end "ים">]><TEI xmlns="http://www.tei-c.org/ns/1.0">
      <teiHeader>כותר</teiHeader><text><p><choice> <corr>אחד</corr> <sic>אחת</sic> </choice><note
      place="foot" resp="#author">הערה</note><lb/>שת-
      <pb break="no"/><lb break="no"/>&end;<note resp="#ed">לבדוק</note></p><l><app><rdg>שלש</rdg>
      <lem>שלוש</lem></app><supplied>ה</supplied><!-- ספק --></l></text></TEI>""",
    "export.json": json.dumps({"title": "Book", "text": {"Part": SEGMENTS}}),
    "api-1.json": json.dumps({"text": ["One"], "he": SEGMENTS, "versions": [{"language": "he"}]}),
    "api-3.json": json.dumps(
        {"versions": [{"language": "en", "text": "One"}, {"language": "he", "text": SEGMENTS}]}
    ),
    "hyphens.txt": "אח¬\r\nת שת\u00ad\nים של¬ וש הע¬רה",
    "fields.txt": 'TOC \\o "1-3" \\h \\z HYPERLINK \\l "_Toc12"אחת PAGEREF _Toc12 \\h '
    "\x13 AUTHOR \x14שתים\x15 { PAGE \\* MERGEFORMAT } < ! [ if ! supportLists ] > שלוש\n"
    "< ! [ endif ] > < ! [ if ! supportFootnotes ] > [ iv ] < ! [ endif ] > ftn1 הערה[^ftnא]",
    "old-site.txt": "פרויקט בן-יהודה זקוק לעזרתכם .\nלחצו כאן לפרטים .\nאחת שתים\nאיור 1.png\n"
    "שלוש [ מלה מחוקה – הערת פרויקט בן-יהודה ]\nלתוכן הענינים .\nהערה",
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_what_is_printed(tmp_path, name):
    assert read(tmp_path, FORMS[name], name) == "אחת שתים שלוש הערה"


@pytest.mark.parametrize("name", FORMS)
def test_a_damaged_file_is_read_or_named(tmp_path, name):
    whole = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    rng = random.Random(name)
    for _ in range(40):
        start = rng.randrange(len(whole))
        end = start + rng.choice([1, 1, 5, len(whole)])
        try:
            text = read(tmp_path, whole[:start] + rng.randbytes(1) + whole[end:], name)
        except InputError as error:
            assert name in str(error)
        else:
            assert len(text) <= len(whole)


def test_a_folder_gives_every_kind_and_names_what_it_leaves_out(tmp_path, caplog):
    others = {"old.doc": "x", "alto.xml": "<alto/>", "list.json": "[1]"}
    for name, content in (FORMS | others | {"source.json": "{}", "a.gt.txt": "x"}).items():
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    assert {path.name for path in find_texts([tmp_path])} == FORMS.keys()
    assert len(caplog.records) == 3 and all(name in caplog.text for name in others)


def test_markdown_keeps_printed_numbers_and_dashes(tmp_path):
    assert (
        read(tmp_path, "7. אחת\n\n- שתים \\*\n\n[א]: שלוש", "a.md") == "7. אחת - שתים * [א]: שלוש"
    )


def test_unclosed_tags_never_cut_a_text_short():
    """How deep a tree may be depends on the release of libxml2."""
    try:
        assert html_text("<font>א" * 5000).count("א") == 5000
    except InputError as error:
        assert "to its end" in str(error)


def test_wikisources_classes_mean_nothing_elsewhere():
    assert html_text('<span class="reference">אחת</span> <b class="toc">שתים</b>').split() == [
        "אחת",
        "שתים",
    ]


@given(strategies.text("05 ₪–’éאבשתְִּ\n", max_size=8))
def test_valid_utf_8_is_utf_8_however_short(text):
    assert decode(text.encode(), "a.txt") == text
    assert decode("5 ₪".encode(), "a.txt") == "5 ₪"


def test_an_archive_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("alignment.transcription.archives.MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 5000)
    with pytest.raises(InputError, match="expands past"):
        read_work(tmp_path / "a.docx")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (CLEAN[::-1], "a.txt", "visual order"),
        (bytes(range(256)), "a.txt", "UTF-8"),
        ("x", "a.docx", "not a readable .docx"),
        ("x", "a.doc", "Save it as .txt"),
        (r"{\rtf1 cut", "a.rtf", "not a whole"),
        ("<alto/>", "a.xml", "not TEI"),
        ('<!DOCTYPE TEI [<!ENTITY a SYSTEM "a.txt">]><TEI>&a;</TEI>', "a.xml", "broken XML"),
        ('{"format": 1}', "a.json", "no text"),
        (
            zipped(EPUB | {"META-INF/encryption.xml": '<CipherReference URI="a.xhtml"/>'}),
            "a.epub",
            "DRM",
        ),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_named(tmp_path, content, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, content, name)


CREDIT = "את הטקסט[ים] לעיל הפיקו מתנדבי פרויקט בן־יהודה באינטרנט."
NUMBERS = "כג:4 לכ300 ב2 בחודש, ב־27,500 ובשנת 1901, ה3 עמ' 8"


def test_ben_yehudas_note_marks_go_and_numbers_stay(tmp_path):
    work = f"1נולד בעיר2 ומת.3 {NUMBERS}\n" + "הערה &nbsp;↩\ufe0e\n" * 3 + CREDIT + "\n"
    assert (
        read(tmp_path, work * 2).split() == f"נולד בעיר ומת. {NUMBERS} הערה הערה הערה".split() * 2
    )


def test_ben_yehudas_html_loses_its_note_links_and_credit(tmp_path):
    page = (
        '<html><body><p>אחת<sup><a href="#fn:1" class="footnote">1</a></sup> שתים</p>'
        '<ol><li><p>הערה <a href="#fnref:1" class="reversefootnote">&#160;&#8617;</a></p></li></ol>'
        f"</body></html><hr />{CREDIT}"
    )
    assert read(tmp_path, page, "a.html") == "אחת שתים הערה"


@pytest.mark.parametrize("ending", ["", CREDIT])
def test_a_text_without_its_notes_keeps_every_digit(tmp_path, ending):
    assert read(tmp_path, f"1נולד בעיר2 {NUMBERS}\n{ending}") == f"1נולד בעיר2 {NUMBERS}"


@pytest.mark.parametrize(
    "link", ["", " הוא זמין תמיד בכתובת הבאה: http://benyehuda.org/mapu/a.html"]
)
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_credit_takes_nothing_with_it(tmp_path, link, gap):
    assert read(tmp_path, gap.join(["אחת", CREDIT + link, "שתים"])) == "אחת שתים"


@pytest.mark.parametrize(
    "name", ["credit-mid.txt", "h-section.html", "sefaria-ascii.json", "strict.docx", "tei.xml"]
)
def test_the_shared_forms_agree(name):
    forms = shared("cases/text/forms")
    assert normalise(read_work(forms / name)) == normalise(read_work(forms / "clean.txt"))


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("m3149.tail.txt", 'גליון כ"ז.'),
        ("m3149.tail.older.html", 'גליון כ"ז.'),
        ("dump-2020/txt/p100/m1247.txt", "עמ' 8 – 9."),
        ("dump-2026/html/p1332/m37049.html", normalise("עָפָר וָאֵפֶר.")),
    ],
)
def test_ben_yehudas_apparatus_is_removed(name, ending):
    text = normalise(read_work(shared(f"samples/benyehuda/{name}")))
    assert text.endswith(ending)
    assert not set("↩&<") & set(text)
