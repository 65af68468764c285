import textwrap
import unicodedata
import zipfile

import pytest
from support import PARAGRAPHS, shared

from alignment.transcription import read_work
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


def test_docx(tmp_path):
    deleted = "<w:del><w:r><w:delText>נמחק</w:delText></w:r></w:del>"
    runs = (
        f"<w:r><w:t>{p[:2]}</w:t></w:r>{deleted}<w:r><w:t>{p[2:]}</w:t></w:r>"
        for p in CLEAN.splitlines()
    )
    body = "".join(f"<w:p>{run}</w:p>" for run in runs)
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}">{body}</w:document>')
    assert normalise(read_work(tmp_path / "a.docx")) == normalise(CLEAN)


def test_an_archive_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("alignment.transcription.MAX_BYTES", 1000)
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
        ("x", "a.rtf", "Save it as .txt"),
    ],
    ids=range(4),
)
def test_what_cannot_be_read_is_named(tmp_path, content, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, content, name)


def test_footnote_markers_go_and_numbers_stay(tmp_path):
    typed = "1נולד בעיר2 ומת.13 ב12 בחודש, ב־27,500 ובשנת 1901, ה3 עמ' 8"
    assert read(tmp_path, typed) == "נולד בעיר ומת. ב12 בחודש, ב־27,500 ובשנת 1901, ה3 עמ' 8"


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
