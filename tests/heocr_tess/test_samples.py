from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run, shaped

from heocr_base import files, images, tesseract
from heocr_base.errors import InputError, ToolError
from heocr_read.model import Model
from heocr_tess.training.job import Sample
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.lstmf import write_list
from heocr_tess.training.samples import LineChecker, characters_to_learn
from heocr_tess.training.split import hold_out, with_realigned
from truth_order import to_truth_order

STOCK = tesseract.find_model("heb")
LINE = shaped("שלום עולם")


def inspect(folder, label, pixels=LINE, image="a.png"):
    files.write(folder / "a.gt.txt", label)
    files.write(folder / image, pixels if isinstance(pixels, bytes) else images.png(pixels))
    checker = LineChecker(Model.load(STOCK), folder)
    return checker.read([folder]), checker


@pytest.mark.parametrize(
    "label",
    [
        " שלום  עולם \r\n",
        "\ufeffשלום\u200e\u00a0עולם",
        "שלום\tעולם".encode("cp1255"),
        "שלום עולם".encode("utf-16"),
    ],
)
def test_a_label_is_cleaned(tmp_path, label):
    (sample,), _ = inspect(tmp_path, label, image="a.bin.png")
    assert sample.text == "שלום עולם"


@pytest.mark.parametrize(
    ("label", "pixels", "image", "reason"),
    [
        ("א" * 41, np.zeros((40, 40), np.uint8), "a.png", "too narrow for 41"),
        ("א", np.zeros((3200, 120), np.uint8), "a.png", "too narrow"),
        ("א", np.zeros((40, 6000), np.uint8), "a.png", "too thin"),
        ("\n", LINE, "a.png", "empty"),
        ("\u05b8א", LINE, "a.png", "vowel mark"),
        ("א", b"<html>", "a.png", "cannot be read"),
        ("א", LINE, "b.png", "no image"),
    ],
    ids=range(7),
)
def test_a_line_that_would_stall_the_trainer_is_named(tmp_path, label, pixels, image, reason):
    with pytest.raises(InputError, match=rf"a\.gt\.txt: .*{reason}"):
        inspect(tmp_path, label, pixels, image)


def test_a_stray_letter_costs_its_line_and_does_not_grow_the_alphabet(tmp_path):
    samples, checker = inspect(tmp_path, "את־кל")
    assert characters_to_learn(samples) == set("את־ל")
    assert checker.within_alphabet(samples, characters_to_learn(samples)) == []
    assert "CYRILLIC" in checker.skipped[0].reason


def test_labels_in_visual_order_are_named(tmp_path):
    with pytest.raises(InputError, match="visual order"):
        inspect(tmp_path, "שלום עולם ספרים רבים"[::-1])


def test_an_endless_loop_is_cut_short(tmp_path):
    files.write(tmp_path / "a.png", images.png(LINE))
    with pytest.raises(ToolError, match="cannot use a line"):
        list(
            EvaluationSet(
                [Sample(str(tmp_path / "a.png"), "את־כל", 1, "", "")], tmp_path, "a"
            ).evaluate([STOCK], STOCK)
        )


def test_our_lstmf_scores_as_tesseracts_own_does(tmp_path):
    text, (height, width) = "שלום עילם", LINE.shape
    files.write(tmp_path / "a.png", images.png(LINE))
    box = f"0 0 {width} {height} 0"
    files.write(tmp_path / "a.box", f"WordStr {box} #{to_truth_order(text)}\n\t {box}\n")
    run("tesseract", tmp_path / "a.png", tmp_path / "a", "--psm", 13, "lstm.train")
    listing = write_list([tmp_path / "a.lstmf"], tmp_path / "list")
    theirs = tesseract.run("lstmeval", "--model", STOCK, "--eval_listfile", listing)
    ((score, _),) = EvaluationSet(
        [Sample(str(tmp_path / "a.png"), text, 1, "", "")], tmp_path, "b"
    ).evaluate([STOCK], STOCK)
    assert score.bcer > 0 and f"BCER eval={score.bcer:f}, BWER eval={score.bwer:f}" in theirs


def samples(book, pages, lines=25):
    return [
        Sample(f"{book}/{p}/{n}", "א", 1, book, str(p)) for p in range(pages) for n in range(lines)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_one_book_is_held_out_by_page(seed):
    held = hold_out(samples("a", 20), [], [], seed)
    pages = [{sample.page for sample in part} for part in (held.train, held.select, held.test)]
    assert list(map(len, pages)) == [15, 3, 2] and len(set.union(*pages)) == 20


def test_many_books_are_held_out_whole():
    sizes = {"main": 60, "b": 12, "c": 9, "tiny": 1}
    held = hold_out(
        [sample for book, pages in sizes.items() for sample in samples(book, pages)], [], [], 0
    )
    books = [{sample.book for sample in part} for part in (held.train, held.select, held.test)]
    assert books == [{"main", "tiny"}, {"b"}, {"c"}]


def test_nothing_to_hold_out_is_an_error():
    with pytest.raises(InputError, match="Only 3 of the lines"):
        hold_out(samples("a", 3, lines=1), [], [], 0)
    with pytest.raises(InputError, match="two purposes"):
        hold_out(samples("a", 2), samples("a", 1), [], 0)


@pytest.mark.parametrize("pages", [[30], [40], [2, 38], [1] * 30, [3] * 16])
def test_a_few_dozen_lines_keep_enough_to_measure_on(pages):
    held = hold_out(pages_of(pages), [], [], 0)
    assert 6 <= len(held.select) <= 9 and len(held.train) == sum(pages) - len(held.select)


def test_a_book_of_one_line_does_not_choose_the_checkpoint():
    held = hold_out(samples("a", 20) + samples("b", 1, lines=1), [], [], 0)
    assert held.select_unit == "page" and len(held.select) >= 75


def pages_of(*books):
    return [
        Sample(f"{book}/{page}/{n}", "א", 1, str(book), str(page))
        for book, pages in enumerate(books)
        for page, lines in enumerate(pages)
        for n in range(lines)
    ]


@pytest.mark.parametrize(
    ("books", "sizes", "unit"),
    [
        ([[25] * 120, [25] * 100], (4125, 825, 550), "page"),
        ([[13, 56]], (56, 13, 0), "page"),
        ([[56, 13]], (56, 13, 0), "page"),
        ([[35, 34]], (59, 10, 0), "line"),
    ],
)
def test_a_part_too_large_to_hold_out_gives_way_to_a_smaller(books, sizes, unit):
    held = hold_out(pages_of(*books), [], [], 0)
    assert (len(held.train), len(held.select), len(held.test), held.select_unit) == (*sizes, unit)


BOOKS = st.lists(st.lists(st.integers(2, 90), min_size=2, max_size=9), min_size=1, max_size=6)


@given(BOOKS, st.integers(0, 9))
def test_at_least_70_percent_train_whatever_the_sizes(books, seed):
    lines = pages_of(*books)
    held = hold_out(lines, [], [], seed)
    parts = held.train, held.select, held.test
    assert sum(map(len, parts)) == len(set().union(*parts)) == len(lines)
    assert len(held.train) >= 0.7 * len(lines) and held.select
    if held.select_unit != "line":
        by_page = held.select_unit == "page"
        places = [{(line.book, by_page and line.page) for line in part} for part in parts]
        assert sum(map(len, places)) == len(set().union(*places))


@given(BOOKS, BOOKS)
def test_a_later_round_holds_out_the_same_lines_and_learns_no_more_of_their_pages(first, second):
    held = hold_out(pages_of(*first), [], [], 0)
    realigned = [replace(line, book=f"later/{line.book}", text="ב") for line in pages_of(*second)]
    later = with_realigned(held, realigned)
    assert (later.select, later.test) == (held.select, held.test)
    held_out = {(f"later/{line.book}", line.page) for line in held.select + held.test}
    learnt = {(line.book, line.page) for line in later.train if line.text == "ב"}
    assert not learnt & held_out
    if held.select_unit != "book":
        assert learnt == {(line.book, line.page) for line in realigned} - held_out


def test_lines_of_unknown_pages_are_not_said_to_be_held_out_by_page(tmp_path):
    for number in range(10):
        files.write(tmp_path / f"{number}.gt.txt", "שלום עולם")
        files.write(tmp_path / f"{number}.png", images.png(LINE))
    lines = LineChecker(Model.load(STOCK), tmp_path).read([tmp_path])
    assert hold_out(lines, [], [], 0).select_unit == "line"
