"""The check, on typeset books whose transcriptions have known faults."""

import math
import re
import textwrap
from contextlib import suppress
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from support import PARAGRAPHS, ROOT, all_printed, kept, printed_lines, records, shaped, shared

from alignment import AlignSettings, NothingMatches, Summary, align_book
from alignment.checking.comparison import Characters, Span
from alignment.checking.glyphs import Glyphs
from alignment.checking.ink import Ink
from alignment.checking.mismatches import Mismatch
from alignment.checking.page import LazyPage
from alignment.checking.thresholds import Thresholds
from alignment.lines import store
from alignment.lines.cache import Cache
from alignment.reasons import Reason
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_read import Reader
from heocr_read.pages import find_pages
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.typesetting.book import write_book
from heocr_tess.typesetting.corpus import SPECIMEN
from truth_order import (
    ACCENTS,
    DAGESH,
    MARKS,
    from_truth_order,
    normalise,
    strip_marks,
    to_truth_order,
    with_marks,
)

WITHOUT_ACCENTS = str(ROOT / "manifests/bases/heocr_print-0.1.0.traineddata")
POINTED = normalise(SPECIMEN.read_text("utf-8"))
LINES = textwrap.wrap(" ".join(PARAGRAPHS[:2]), 45)


def page_of(folder, lines):
    """A clean page, with its .ref.txt."""
    files.write(folder / "page.png", images.png(np.pad(shaped(*lines), 60, constant_values=255)))
    files.write(folder / "page.ref.txt", "\n".join(lines))
    return folder


def accented(text):
    """With a munah under the second letter of each word."""
    return normalise(re.sub(f"(?<!\\S)([א-ת][{MARKS}]*[א-ת])", "\\1\u05a3", text))


@pytest.fixture(scope="module")
def pointed(design, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pointed") / "pages"
    write_book(POINTED, design, folder)
    return folder


@pytest.mark.parametrize(("printed", "typed"), ["נג", "הח", "רד", ",."])
def test_a_typists_habit_does_not_pass_as_the_typefaces(book, text, lines, printed, typed):
    rng = Random(0)
    words = text.read_text("utf-8").split(" ")
    wrong = " ".join(w.replace(printed, typed, 1) if rng.random() < 0.5 else w for w in words)
    summary = align_book(book, wrong, lines)
    assert all_printed(lines, book)
    assert summary.kept_letters > 0.5 * summary.placed_letters
    assert any(f"{typed}\u2069” where “\u2068{printed}" in note for note in summary.notes)


def test_the_books_own_letters_tell_a_misprint_from_a_misreading(book, aligned):
    cache, pages = Cache(aligned), []
    for scan in find_pages([book]):
        found = cache.page(scan, Reader(literal=True))
        pages.append(LazyPage(found, dict(enumerate(line.ocr for line in found.lines)), cache))
    seen = [(page.comparison(n), page.ink(n)) for page in pages for n in page.labels]
    glyphs = Glyphs(seen)

    def glyph_score(letter):
        return [
            glyphs.glyph_score(ink.patch(position), "כ", "ב")
            for line, ink in seen
            for base, position in zip(line.reading.bases, line.positions, strict=True)
            if base == letter
        ]

    assert np.percentile(glyph_score("ב"), 90) < 2 < np.percentile(glyph_score("כ"), 25)


def test_an_error_beside_a_misreading_is_not_taken_for_a_broken_letter(
    book, text, tmp_path, monkeypatch
):
    recognise = Recogniser.recognise

    def taking_tav_for_het(self, crops):
        found, (tav, het) = recognise(self, crops), self.alphabet.encode("תח")
        for read in found:
            read.probabilities[:, het] += 0.99 * read.probabilities[:, tav]
            read.probabilities[:, tav] *= 0.01
        return [replace(read, label=read.label.replace("ת", "ח")) for read in found]

    monkeypatch.setattr(Recogniser, "recognise", taking_tav_for_het)
    summary = align_book(book, text.read_text("utf-8").replace("ות", "ת"), tmp_path)
    assert all_printed(tmp_path, book)
    assert summary.kept_letters > 0.6 * summary.placed_letters  # The typeface's habit passes.


class Planted:
    def weights(self, edits):
        return list(np.linspace(6, 16, 80))


@pytest.mark.parametrize("count", [1, 5, 50, 500])
def test_recurring_earns_a_difference_nothing(count):
    heavy = Mismatch(Reason.LETTER, "ג", "נ", Span(0, 1, 0, 1), weight=9)
    light, unlike = replace(heavy, typed="כ", weight=0.5), replace(heavy, glyph_score=12)
    thresholds = Thresholds([heavy] * count + [light, unlike], 1000, Planted())
    assert not thresholds.passes(heavy) and thresholds.passes(light) and thresholds.passes(unlike)
    assert not thresholds.passes(replace(heavy, weight=math.inf))


def test_stretches_are_pairs_that_show_their_labels(book, text, lines):
    other = text.read_text("utf-8").replace("הזקן", "הישיש").replace(" את ", " ")
    summary = align_book(book, other, lines)
    stretches = [record for record in records(lines) if "stretch_of" in record]
    assert summary.stretches == len(stretches) > 15 and all_printed(lines, book)
    by_id, recogniser = {row["id"]: row for row in records(lines)}, Reader(literal=True).recogniser
    crops = [images.read_grey(lines / f"{stretch['id']}.png") for stretch in stretches]
    exact = 0
    for stretch, read in zip(stretches, recogniser.recognise(crops), strict=True):
        line = by_id[stretch["stretch_of"]]
        assert (lines / f"{stretch['id']}.gt.txt").read_text("utf-8") == f"{stretch['text']}\n"
        assert not line["kept"] and not (lines / f"{line['id']}.png").exists()
        assert line["box"][0] <= stretch["box"][0] < stretch["box"][2] <= line["box"][2]
        exact += Levenshtein.distance(from_truth_order(read.label), stretch["text"]) == 0
    assert exact >= 0.85 * len(stretches)
    explanations = " ".join(record.get("explanation", "") for record in records(lines))
    assert "has “\u2068הישיש\u2069” where the print reads “\u2068הזקן\u2069”" in explanations
    assert "The print also has “\u2068את\u2069”." in explanations

    align_book(book, text, lines)
    assert not list(lines.glob("page*-*-*.png"))


@pytest.mark.parametrize(
    ("printed", "typed"),
    [("אותיותיו.", "אותיותיו"), ("דְּפוּס", "דפוס"), ("müde", "mude")],
)
def test_a_small_thing_that_the_text_lacks_costs_its_word(tmp_path, printed, typed):
    lines = [*LINES[:4], normalise(f"{LINES[4]} {printed}"), *LINES[5:]]
    pages = page_of(tmp_path / "pages", lines)
    align_book(pages, "\n".join([*LINES[:4], f"{LINES[4]} {typed}", *LINES[5:]]), tmp_path / "out")
    assert all_printed(tmp_path / "out", pages) and LINES[4] in kept(tmp_path / "out")


def test_words_of_a_note_in_the_crop_are_cut_off(tmp_path):
    pages = page_of(tmp_path / "pages", [*LINES[:3], f"{LINES[3]} עיין שם", *LINES[4:]])
    align_book(pages, " ".join(LINES), tmp_path / "out")
    line, stretch = records(tmp_path / "out")[3:5]
    assert stretch["text"] == LINES[3] and all_printed(tmp_path / "out", pages)
    assert not line["kept"] and stretch["kept"] and stretch["box"][0] > line["box"][0] + 80


def test_ink_that_was_read_as_nothing_is_not_kept(tmp_path, monkeypatch):
    recognise = Recogniser.recognise

    def losing_the_last_word(self, crops):
        found = [(read, read.label.index(" ") + 1) for read in recognise(self, crops)]
        return [
            replace(r, label=r.label[n:], positions=r.positions[n:], doubts=r.doubts[n:])
            for r, n in found
        ]

    monkeypatch.setattr(Recogniser, "recognise", losing_the_last_word)
    text = " ".join(line.rpartition(" ")[0] for line in LINES[:6])
    summary = align_book(page_of(tmp_path / "pages", LINES[:6]), text, tmp_path / "out")
    assert summary.dropped == {"unread ink": 6} and summary.stretches


def test_a_model_without_outputs_passes_only_what_it_reads(book, text, lines, monkeypatch):
    monkeypatch.setattr(Recogniser, "alphabet", None)
    summary = align_book(book, text.read_text("utf-8").replace("הירוקה", "הידוקה"), lines)
    assert all_printed(lines, book) and summary.dropped["cannot be checked"] >= 1
    assert summary.label_error is None


@pytest.mark.parametrize("model", ["heocr_print", WITHOUT_ACCENTS, "heb"])
def test_accents_against_a_plain_print_are_left_out(design, tmp_path, model):
    write_book(strip_marks(POINTED), design, tmp_path / "pages")
    settings = AlignSettings(model=model)
    summary = align_book(tmp_path / "pages", accented(POINTED), tmp_path / "out", settings=settings)
    assert all_printed(tmp_path / "out", tmp_path / "pages")
    assert summary.kept_letters > 0.8 * summary.placed_letters
    assert "accents) are not printed" in str(summary)


def test_each_class_of_marks_is_decided_apart(pointed, tmp_path):
    summary = align_book(pointed, accented(POINTED), tmp_path)
    assert all_printed(tmp_path, pointed) and summary.kept > 10
    assert "(vowels, dagesh, shin and sin dots) are printed, and were checked" in str(summary)
    assert not set(ACCENTS) & set("".join(kept(tmp_path)))


def test_a_missing_dagesh_is_caught_unless_the_marks_are_said_to_be_exact(pointed, tmp_path):
    text = POINTED.replace(f"בַ{DAGESH}", "בַ")
    summary = align_book(pointed, text, tmp_path)
    assert all_printed(tmp_path, pointed) and summary.dropped["other niqqud"] >= 2
    assert "have dagesh too" in " ".join(row.get("explanation", "") for row in records(tmp_path))
    exact = align_book(pointed, text, tmp_path, settings=AlignSettings(niqqud="exact"))
    assert "other niqqud" not in exact.dropped and exact.label_error is None


def test_a_book_that_is_only_partly_pointed(design, tmp_path):
    paragraphs = SPECIMEN.read_text("utf-8").splitlines()
    printed = [*paragraphs[:3], *map(strip_marks, paragraphs[3:])]
    write_book("\n".join(printed), design, tmp_path / "pages")
    summary = align_book(tmp_path / "pages", SPECIMEN, tmp_path / "out")
    assert all_printed(tmp_path / "out", tmp_path / "pages")
    assert summary.kept_letters > 0.8 * summary.placed_letters


def test_a_reader_that_sees_few_vowels_keeps_no_plain_label_for_pointed_print(pointed, tmp_path):
    with pytest.raises(NothingMatches, match="vowels that the transcription lacks"):
        align_book(pointed, strip_marks(POINTED), tmp_path, settings=AlignSettings(model="heb"))


def test_accents_that_the_text_lacks_are_not_unlearnt(tmp_path):
    lines = textwrap.wrap(accented(POINTED), 70)[:12]
    page = np.pad(shaped(*lines, face="TaameyFrankCLM-Medium"), 60, constant_values=255)
    files.write(tmp_path / "page.png", images.png(page))
    with suppress(NothingMatches):
        align_book(tmp_path / "page.png", with_marks(" ".join(lines), "vowels"), tmp_path / "out")
    summary = Summary(**store.about(tmp_path / "out")["summary"])
    assert summary.kept_letters < 0.1 * summary.placed_letters
    assert "accents that the transcription lacks" in str(summary)


@pytest.mark.parametrize("model", ["heocr_print", "heb"])
def test_yiddish_keeps_its_marks(tmp_path, model):
    lines = [
        "דער זיידע האָט געלייענט אַ בוך ביים פֿענצטער",
        "און די קינדער זענען געזעסן אַרום אים אויף דער באַנק",
        "ער האָט זיי דערציילט פֿון אַ שטאָט וואָס איז ווייט",
        "דאָרטן האָבן אַלע געהאַט ברויט און פֿיש אויף שבת",
    ]
    pages, text = page_of(tmp_path / "pages", lines), normalise(" ".join(lines))
    align_book(pages, text, tmp_path / "out", settings=AlignSettings(model=model))
    labels = " ".join(kept(tmp_path / "out"))
    assert set(labels.split()) <= set(text.split()) and sum(map(labels.count, MARKS)) >= 6


def test_real_accents_that_the_text_lacks_are_not_unlearnt(tmp_path):
    page = shared("shelf/psalms/psalms-test/110.jpg")
    text = with_marks(page.with_suffix(".ref.txt").read_text("utf-8"), "vowels")
    with suppress(NothingMatches):
        align_book(page, text, tmp_path)
    summary = Summary(**store.about(tmp_path)["summary"])
    assert summary.kept_letters < 0.1 * summary.placed_letters
    assert "accents that the transcription lacks" in str(summary)


@pytest.mark.parametrize("model", ["heocr_print", WITHOUT_ACCENTS, "heb"])
def test_real_yiddish_keeps_its_marks(tmp_path, model):
    folder = shared("shelf/yiddish-1917")
    text = "\n".join(printed_lines(folder))
    align_book(sorted(folder.glob("*.png")), text, tmp_path, settings=AlignSettings(model=model))
    labels = " ".join(kept(tmp_path))
    assert all(word in normalise(text) for word in labels.split())
    assert sum(map(labels.count, MARKS)) > 80


def test_a_real_repeated_typo(tmp_path):
    page = shared("scans/levontin/levontin_avoteinu_0015.jpg")
    summary = align_book(page, shared("cases/text/repeated-typo.txt"), tmp_path)
    printed = normalise(page.with_suffix(".ref.txt").read_text("utf-8"))
    assert all(word in printed for word in " ".join(kept(tmp_path)).split() if "ג" in word)
    assert summary.dropped["other letter"] >= 20


@pytest.mark.parametrize("numerals", ["אבגדהוזח", "12345678", [f"({n})" for n in "אבגדהוזח"]])
@pytest.mark.parametrize("side", ["text", "print", "both"])
def test_verse_numbers(tmp_path, numerals, side):
    verses = [f"{line.rstrip(',.:')}:" for line in textwrap.wrap(" ".join(LINES), 32)[:8]]
    numbered = [f"{numeral} {verse}" for numeral, verse in zip(numerals, verses, strict=True)]
    printed = textwrap.wrap(" ".join(verses if side == "text" else numbered), 45)
    pages = page_of(tmp_path / "pages", printed)
    text = "\n".join(verses if side == "print" else numbered)
    summary = align_book(pages, text, tmp_path / "out")
    assert all_printed(tmp_path / "out", pages)
    assert summary.kept_letters > 0.85 * summary.placed_letters
    assert ("verse numbers" in str(summary)) == (side == "text")
    assert side == "print" or summary.kept >= len(printed) - 1


def test_commentaries_on_one_page_come_from_several_files(tmp_path):
    first, second = (textwrap.wrap(paragraph, 45) for paragraph in PARAGRAPHS[:2])
    printed = [*first[:3], *second[:3], *first[3:], *second[3:]]
    for number in (0, 1):
        files.write(tmp_path / f"texts/{number}.txt", PARAGRAPHS[number])
    align_book(page_of(tmp_path / "pages", printed), tmp_path / "texts", tmp_path / "out")
    assert kept(tmp_path / "out") == printed


def test_paths_may_be_strings_and_the_text_may_be_given_itself(book, text, lines):
    expected = kept(lines)
    for given_text in (str(text), text.read_text("utf-8"), PARAGRAPHS[:6]):
        align_book(str(book), given_text, str(lines))
        assert kept(lines) == expected
    for wrong, message in (("הספר שלי.txt", "does not exist"), ("", "`text`"), (b"a", "`text`")):
        with pytest.raises(InputError, match=message):
            align_book(book, wrong, lines)


def test_max_height_is_of_the_line_on_its_page(tmp_path):
    heading, body = images.scaled(shaped(LINES[0][:20].rpartition(" ")[0]), 2), shaped(*LINES[1:7])
    page = np.full((len(heading) + len(body) + 160, 1100), 255, np.uint8)
    for top, part in ((50, heading), (90 + len(heading), body)):
        page[top : top + len(part), -50 - part.shape[1] : -50] = part
    files.write(tmp_path / "pages/page.png", images.png(page))
    text = " ".join([LINES[0][:20].rpartition(" ")[0], *LINES[1:7]])
    settings = AlignSettings(max_height=1.6)
    summary = align_book(tmp_path / "pages", text, tmp_path / "out", settings=settings)
    assert summary.dropped == {"too tall": 1} and summary.kept == 6


@given(st.lists(st.sampled_from([*POINTED.split(), "abc", "1894", "–"]), min_size=1, max_size=8))
def test_a_lines_characters_give_back_its_text(words):
    text = " ".join(words)
    characters = Characters.of(to_truth_order(text))
    assert characters.text(0, len(characters)) == text
    assert sum(map(characters.is_break, range(len(characters)))) == len(words)


def test_no_cut_is_made_where_the_gap_is_unclear():
    crop = np.full((48, 120), 255, np.uint8)
    crop[14:33, 10:40] = crop[14:33, 48:52] = crop[14:33, 60:90] = 0
    assert Ink(crop).cuts_between(35, 70) is None
    left, right = Ink(crop).cuts_between(25, 50)
    assert 40 < left <= 48 and 40 <= right < 48
