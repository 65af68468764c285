"""The text of a searchable PDF, as viewers find and copy it."""

import unicodedata
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import run

from benchmarks import pdf_viewers as viewers
from benchmarks.pdf import SHAPES, share_on_their_boxes, typeset, written
from heocr_read import Line, Page, PageImage, Word, read_pages
from heocr_read.formats.pdf.visual_order import visual_words
from truth_order import LETTERS, normalise, reading_positions, strip_marks

PHRASES = [
    "בשנת 1882 באו 14 משפחות אל הארץ",
    "ראה את המאמר The Hebrew Book בעמוד 25 של הספר",
    "הַיְלָדִים בִּקְשׁוּ לִשְׁמֹעַ סִפּוּר חָדָשׁ",
    "וַיֹּ֥אמֶר אֱלֹהִ֖ים יְהִ֣י א֑וֹר לְךָ֖",
    "נדפס ב-1901 ושוב בשנת 1923.",
]
PUNCTUATED = ["שָׁלוֹם לְךָ, אָמְרוּ לָנוּ: בֹּאוּ.", "משנת 1901, למן היום הזה"]
ENGLISH = ["they said שלום עליכם רבי to him at the door", "and went home again by the river"]


def page_of(folder, texts, gap=14, skew=0.0, x=50):
    """A reading of lines that are set in letters 20 pixels high."""
    size, lines, left = (1500, 200 + 45 * len(texts)), [], x
    Image.new("1", size, 1).save(folder / "blank.png", dpi=(300, 300))
    for row, text in enumerate(map(normalise, texts)):
        right_to_left = not text[0].isascii()
        owners = np.cumsum([character == " " for character in text])
        order = [n for n in reading_positions(text, right_to_left=right_to_left) if text[n] != " "]
        x, words, y = left, {}, 100 + 45 * row
        for number in dict.fromkeys(owners[order]):
            word = text.split()[number]
            right = x + 15 * len(strip_marks(word))
            top = y - 33 + round(skew * x)
            words[number] = Word(word, 90, (x, top, right, top + 48 + round(skew * (right - x))))
            x = right + gap
        base = [(left, y + round(skew * left)), (x, y + round(skew * x))]
        polygon = [(x, y - 33) for x, y in base] + [(x, y + 15) for x, y in base[::-1]]
        lines.append(Line(polygon, base, 0, [words[n] for n in sorted(words)], right_to_left))
    return Page(PageImage("blank", folder / "blank.png"), size, lines)


def copied(extract, folder, texts, **shape):
    return extract(written([page_of(folder, texts, **shape)], folder / "a.pdf"))[0].splitlines()


def nfc(texts):
    return [unicodedata.normalize("NFC", text) for text in texts]


@pytest.mark.parametrize("extract", [viewers.poppler_text, viewers.pdfium_text])
@pytest.mark.parametrize("texts", [PHRASES, ENGLISH], ids=["hebrew", "english"])
@pytest.mark.parametrize("skew", [0, 0.02])
def test_lines_are_copied_as_they_were_read(extract, texts, skew, tmp_path):
    assert copied(extract, tmp_path, texts, skew=skew) == nfc(texts)


@pytest.mark.parametrize("skew", [-0.06, 0.04, 0.06, 0.08])
def test_pdfium_parts_lines_that_end_level_with_the_next(skew, tmp_path):
    texts = [f"{letter} בעיר קטנה על שפת הנהר עמד לפנים בית דפוס ישן" for letter in "אבג"]
    assert copied(viewers.pdfium_text, tmp_path, texts, skew=skew) == texts


def test_pdfium_keeps_a_stop_after_its_number_or_vowel(tmp_path):
    assert copied(viewers.pdfium_text, tmp_path, PUNCTUATED) == nfc(PUNCTUATED)


@pytest.fixture(scope="module")
def pdfjs(tmp_path_factory):
    viewers.install_pdfjs(folder := tmp_path_factory.mktemp("pdfjs"))
    return lambda path: viewers.pdfjs_text(path, folder)


@pytest.mark.ecosystem
@pytest.mark.parametrize("shape", [{}, {"gap": 4}, {"gap": 70}, {"skew": 0.08}], ids=str)
def test_pdfjs_copies_lines_as_they_were_read(pdfjs, shape, tmp_path):
    texts = [*PHRASES, *PUNCTUATED, "והם (כך אמרו) לא באו", *ENGLISH]
    assert copied(pdfjs, tmp_path, texts, **shape) == nfc(texts)


@pytest.mark.ecosystem
def test_pdfjs_parts_the_cells_of_a_row(pdfjs, tmp_path):
    left = page_of(tmp_path, ["פרק שני"])
    right = page_of(tmp_path, ["פרק ראשון"], x=600)
    path = written([replace(left, lines=right.lines + left.lines)], tmp_path / "a.pdf")
    assert pdfjs(path)[0].split() == ["פרק", "ראשון", "פרק", "שני"]


@pytest.mark.parametrize("shape", ["skewed 4°", "curled"])
def test_each_box_lies_on_its_word(shape, tmp_path):
    words = typeset(tmp_path / "a.png", *SHAPES[shape], lines=6)
    path = written(read_pages(tmp_path / "a.png"), tmp_path / "a.pdf")
    for boxes in (viewers.poppler_words(path)[0], viewers.pdfium_words(path)[0]):
        assert share_on_their_boxes(words, [box for _, box in boxes]) > 95


def test_a_dense_page_adds_under_15_kb(tmp_path):
    rng = Random(1)
    texts = [
        " ".join("".join(rng.choices(LETTERS, k=rng.randint(2, 6))) for _ in range(15))
        for _ in range(110)
    ]
    page = page_of(tmp_path, texts, skew=0.01)
    size = written([page], tmp_path / "a.pdf").stat().st_size
    assert size - written([replace(page, lines=[])], tmp_path / "b.pdf").stat().st_size < 15_000
    assert viewers.pdfium_text(tmp_path / "a.pdf")[0].splitlines() == texts


def test_any_character_survives_the_string_syntax(tmp_path):
    """Codes are given in order of use, so some of these get the bytes of ( ) \\ and return."""
    texts = ["".join(map(chr, range(start, start + 40))) for start in range(0x100, 0x178, 40)]
    texts = [f"a{text}".replace("ŉ", "").replace("ſ", "") for text in texts]
    assert copied(viewers.poppler_text, tmp_path, texts) == texts


def test_the_text_survives_ghostscript(tmp_path):
    """OCRmyPDF and many repositories make PDF/A with it."""
    texts = [
        *PHRASES,
        "אבג " + "".join(map(chr, range(0x100, 0x131))) + " abcdefghijklmnopqrstuvwxyz דה",
    ]
    path = written([page_of(tmp_path, texts)], tmp_path / "a.pdf")
    run("gs", "-q", "-sDEVICE=pdfwrite", "-o", tmp_path / "b.pdf", path)
    assert viewers.poppler_text(tmp_path / "b.pdf")[0].splitlines() == nfc(texts)


@given(
    st.lists(st.text("אבָ1a(),.-% \0", min_size=1, max_size=4), min_size=1, max_size=6),
    st.booleans(),
    st.booleans(),
)
def test_visual_order_keeps_every_word(texts, right_to_left, page_right_to_left):
    line = Line([], [], 0, [Word(text, 0, (0, 0, 0, 0)) for text in texts], right_to_left)
    words = visual_words(line, page_right_to_left=page_right_to_left)

    def printed(text):
        return sorted(filter(lambda each: each.isprintable() and each not in " \ufffd", text))

    assert len(words) == len(texts)
    assert printed("".join(word.text for word in words)) == printed("".join(texts))
