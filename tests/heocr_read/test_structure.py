"""Paragraphs and roles, on pages whose lines are placed by hand, and on a typeset book."""

from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PARAGRAPHS

from benchmarks.books import Design, Texts, typeset_book
from benchmarks.structure import tally
from heocr_read import Line, Page, PageImage, Reader, Role, Word, with_structure
from heocr_read.document import LineEnd, bounding_box
from heocr_read.layout.strip import ABOVE, BELOW, SIDE, Strip
from heocr_read.recognition import language_model
from heocr_read.structure.hyphens import Hyphens
from heocr_tess.typesetting.catalogue import FontSet

SIZE = 20  # Pixels in a letter's height, which is the unit of all else.
FULL = "היה היה פעם בעיר קטנה איש אחד שאהב מאד את"
STOP = "וכך נשאר הדבר עד היום הזה."


def line(text, row, start=0, end=40, size=1, block=0, doubtful=False):
    """Its words spread from `start` to `end`, which count from the right. Rows are two apart."""
    y, right, left = SIZE * (10 + 2 * row), SIZE * (95 - start), SIZE * (95 - end)
    baseline = np.array([(left - SIDE * SIZE, y), (right + SIDE * SIZE, y)])
    strip = Strip(baseline, ABOVE * SIZE * size, BELOW * SIZE * size)
    edges = np.linspace(right, left - SIZE / 2, len(text.split()) + 1).astype(int).tolist()
    words = [
        Word(word, 20 if doubtful else 95, (far + SIZE // 2, int(y - SIZE), near, int(y)))
        for word, near, far in zip(text.split(), edges, edges[1:], strict=False)
    ]
    return Line(points(strip.outline(steps=3)), points(baseline), block, words, doubtful=doubtful)


def points(array):
    return [(x, y) for x, y in np.rint(array).astype(int).tolist()]


def prose(row, count, start=0, end=40, *, opens=True, closes=True, **options):
    """A justified paragraph, whose first line is indented and whose last is short."""
    return [
        line(STOP, row + n, start, (start + end) / 2, **options)
        if closes and n == count - 1
        else line(FULL, row + n, start + 2 * (opens and n == 0), end, **options)
        for n in range(count)
    ]


def pages_of(*lines, numbers=None):
    numbered = zip(numbers or range(1, len(lines) + 1), lines, strict=True)
    return [Page(PageImage("a", Path("a.png"), 0, n), (2000, 2600), own) for n, own in numbered]


def outline(*lines, **options):
    """For each page, its paragraphs as a role and a count of lines, with + for a continuation."""
    return [
        [f"{'+' * p.continued}{p.role} {len(p.lines)}" for p in page.paragraphs]
        for page in with_structure(pages_of(*lines, **options))
    ]


def test_a_paragraph_runs_on_across_columns_and_pages():
    first = prose(0, 4) + prose(4, 5, closes=False) + prose(0, 3, 44, 84, opens=False, block=1)
    first += prose(3, 6, 44, 84, closes=False, block=1)
    second = prose(0, 3, opens=False) + prose(3, 4)
    assert outline(first, second) == [
        ["paragraph 4", "paragraph 5", "+paragraph 3", "paragraph 6"],
        ["+paragraph 3", "paragraph 4"],
    ]
    assert outline(first, second, numbers=[1, 7])[1][0] == "paragraph 3"
    assert outline(first, [], second)[2][0] == "paragraph 3"


def test_an_indent_parts_paragraphs_whose_last_line_is_full():
    ending = [line(f"{FULL} ביתו.", 7)]
    assert outline(prose(0, 4) + prose(4, 3, closes=False) + ending + prose(8, 3)) == [
        ["paragraph 4", "paragraph 4", "paragraph 3"]
    ]


def test_a_rabbinic_paragraph_has_a_window_and_a_centred_last_line():
    def paragraph(row):
        inner = [line(FULL, row), line(FULL, row + 1, 4), line(FULL, row + 2), line(FULL, row + 3)]
        return [*inner, line("וצריך עיון:", row + 4, 15, 25)]

    assert outline(paragraph(0) + paragraph(5)) == [["paragraph 5", "paragraph 5"]]


def test_furniture_and_notes_do_not_interrupt_the_text():
    def page(number, head, opening):
        top = [line(str(number), -2, 0, 2, block=1), line(head, -2, 15, 25, block=2)]
        body = [line(f"{opening} {FULL}", 0), *prose(1, 3, opens=False), *prose(4, 6, closes=False)]
        catchword = line("ובכן", 10, 37, 40, block=3)
        notes = [line(f"{n} {STOP}", 11 + n, 0, 18, size=0.75, block=4) for n in (1, 2)]
        show_through = line("חםח שסש", 16, 5, 20, block=5, doubtful=True)
        return [*top, *body, catchword, *notes, show_through]

    pages = page(12, "ספר הזכרונות", "אחר"), page(13, "ימי הילדות", "ובכן")
    rest = ["paragraph 6", "other 1", "footnote 1", "footnote 1", "catch-word 1"]
    assert outline(*pages) == [
        ["page-number 1", "header 1", "paragraph 4", *rest],
        ["page-number 1", "header 1", "+paragraph 4", *rest],
    ]
    assert [each.printed_number for each in with_structure(pages_of(*pages))] == ["12", "13"]


def test_a_running_head_is_known_by_coming_again_and_a_title_is_not_one():
    def page(size):
        return [line("ימי הילדות", -2, 15, 25, size, block=1), *prose(0, 6)]

    assert [page[0] for page in outline(page(1.8), page(0.9), page(0.9))] == [
        "heading 1",
        "header 1",
        "header 1",
    ]


def test_a_signature_is_no_catchword_and_a_short_last_line_no_number():
    signed = [*prose(0, 6), line("המחבר", 6, 35, 40, block=1)]
    assert outline(signed, prose(0, 5))[0] == ["paragraph 6", "paragraph 1"]
    assert outline([*prose(0, 6, closes=False), line("לא.", 6, 0, 2)]) == [["paragraph 7"]]


def test_verse_a_table_and_a_marginal_note_among_prose():
    verse = [
        line("שלום רב שובך צפורה", 6 + n, 6, end, block=1) for n, end in enumerate((22, 19, 24, 20))
    ]
    # The line finder has left the table's second column as a block of its own.
    table = [line(name, 11 + n, 2, 6, block=2) for n, name in enumerate(("חטה", "שעורה", "יין"))]
    table += [line(str(10 + n), 11 + n, 30, 32, block=3) for n in range(3)]
    note = line("מחירי השוק", 16, 42, 48, size=0.8, block=5)
    lines = [*prose(0, 5), *verse, *table, *prose(15, 5, block=4), note]
    assert outline(lines) == [["paragraph 5", "verse 4", "table 6", "paragraph 5", "marginalia 1"]]
    (page,) = with_structure(pages_of(lines))
    assert page.paragraphs[2].cells == [["חטה", "10"], ["שעורה", "11"], ["יין", "12"]]


def test_dialogue_is_not_verse():
    speeches = [line("– מה שלומך היום?", 8 + n, 2, end) for n, end in enumerate((14, 17, 12))]
    assert outline(prose(0, 4) + prose(4, 4) + speeches)[0][2:] == ["paragraph 1"] * 3


def test_dialogue_with_a_space_above_every_speech_is_not_verse():
    speeches = [line("– מה שלומך היום?", 3 + 1.6 * n, 2, 12 + n % 3) for n in range(1, 10)]
    assert outline(prose(0, 4) + speeches) == [["paragraph 4", *["paragraph 1"] * 9]]


def test_a_commentary_that_changes_width_is_one_paragraph_and_not_the_texts_start():
    commentary = [line(FULL, n, 0, 22 if 3 <= n < 12 else 60) for n in range(16)]
    centre = [line(FULL, n, 25, 60, block=1) for n in range(3, 11)]
    assert outline(commentary + centre) == [["paragraph 16", "paragraph 8"]]


@given(st.sampled_from([0, 90, 180, 270]), st.floats(-6, 6), st.floats(0.5, 3))
def test_structure_does_not_depend_on_how_the_page_lies(turn, skew, scale):
    lines = [line("פרק ראשון", -3, 14, 26, 1.5, block=1), *prose(0, 5), *prose(5, 4)]
    cos, sin = np.cos(np.radians(turn + skew)), np.sin(np.radians(turn + skew))

    def moved(own):
        return points(scale * np.array(own) @ [[cos, sin], [-sin, cos]])

    turned = [
        replace(
            each,
            polygon=moved(each.polygon),
            baseline=moved(each.baseline),
            words=[replace(w, box=bounding_box(moved([w.box[:2], w.box[2:]]))) for w in each.words],
        )
        for each in lines
    ]
    assert outline(turned) == [["heading 1", "paragraph 5", "paragraph 4"]]


ANY_LINE = st.builds(
    lambda text, row, start, width, **options: line(text, row, start, start + width, **options),
    st.sampled_from([FULL, STOP, "12", "-", "־", "הספ-", "* * *", "1 הערה", "Latin wo-", "ָ"]),
    st.floats(0, 12),
    st.integers(0, 50),
    st.integers(0, 40),
    size=st.sampled_from([0.01, 0.7, 1, 1, 2]),
    block=st.integers(0, 3),
    doubtful=st.booleans(),
)


@given(st.lists(st.lists(ANY_LINE, max_size=14), min_size=1, max_size=3))
def test_every_line_is_in_one_paragraph_and_the_page_keeps_its_order(lines):
    for page, own in zip(with_structure(pages_of(*lines)), lines, strict=True):
        assert [replace(each, placement=None) for each in page.lines] == own
        grouped = [id(each) for paragraph in page.paragraphs for each in paragraph.lines]
        assert sorted(grouped) == sorted(map(id, page.lines))


def test_pages_are_taken_only_a_few_ahead():
    endless = cycle(pages_of(prose(0, 5)))
    assert len(next(with_structure(endless)).paragraphs) == 1


@pytest.mark.parametrize(
    ("upper", "lower", "joined"),
    [
        ("והילדים הל-", "כו אל הבית", "והילדים הלכו אל הבית"),
        ("והילדים הל־", "כו אל הבית", "והילדים הלכו אל הבית"),
        ("הלכו אל בית־", "הכנסת הגדול", "הלכו אל בית־הכנסת הגדול"),
        ("ביום חול וביום-", "טוב גם יחד", "ביום חול וביום-טוב גם יחד"),
        ("וְהַיְלָדִים הָלְ-", "כוּ אֶל הַבַּיִת", "וְהַיְלָדִים הָלְכוּ אֶל הַבַּיִת"),
        ("בשנים 1881-", "1884 היו", "בשנים 1881-1884 היו"),
        ("נולד ב-", "1881 בעיר", "נולד ב-1881 בעיר"),
        ("הוא אמר –", "ולא עשה", "הוא אמר – ולא עשה"),
        ("a print-", "ed page", "a printed page"),
        ("the Anglo-", "Jewish press", "the Anglo-Jewish press"),
        ("ספר זכרונות·", "יו הכמוס", "ספר זכרונותיו הכמוס"),  # The hyphen was misread.
        ("והילדים הל־.", "כו אל הבית", "והילדים הלכו אל הבית"),
        ("והוא נתן לה", "את הספר", "והוא נתן לה את הספר"),
    ],
)
def test_a_broken_word_is_joined_and_a_maqaf_stays(upper, lower, joined):
    nearby = [" ".join(PARAGRAPHS).replace("-", " "), *["אשר לא יד-", FULL, FULL] * 4]
    nearby += ["על-פי רוב, אי־אפשר בלי בן-אדם ובת־קול"] * 6
    hyphens = Hyphens([line(text, 0) for text in nearby], language_model.bundled())
    assert hyphens.line_end(upper, lower).applied(upper) + lower == joined


def test_the_bible_breaks_no_words():
    verse = "וַֽיְהִ֗י בִּימֵ֣י שְׁפֹ֣ט הַשֹּׁפְטִ֔ים וַיֵּ֨לֶךְ מַה־"
    hyphens = Hyphens([line(verse, 0)], language_model.bundled())
    assert hyphens.line_end(verse, "לָּ֥ךְ") is LineEnd.MAQAF


def test_a_typeset_book_as_the_reader_reads_it():
    design = replace(
        Design.random(0, FontSet.SELECT),
        columns=2,
        measure=24,
        rows=18,
        spread=False,
        hyphenation=1,
        note_size=0.75,
        running_heads=True,
        catchwords=True,
    )
    scans, reader = list(typeset_book(design, Texts(["\n".join(PARAGRAPHS)]), 3, 0)), Reader()
    pages = (reader.read(scan.pixels) for scan in scans)
    numbered = (replace(p, image=replace(p.image, number=n)) for n, p in enumerate(pages, 1))
    counts = tally(list(with_structure(numbered)), [scan.lines for scan in scans])
    for kind, least in {"break": 3, "join": 8, "furniture": 8, Role.FOOTNOTE: 3}.items():
        assert counts[kind] >= least and counts[f"{kind} right"] >= 0.85 * counts[kind], kind
