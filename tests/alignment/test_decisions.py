"""People's decisions in a LINES folder: withdrawn, made by deleting a label, or merged in."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PARAGRAPHS, kept, labels, records

from alignment import align_book
from alignment.lines import corrections, store
from alignment.lines.corrections import Correction
from alignment.lines.deciding import decided
from alignment.lines.ground_truth import read_ground_truth
from alignment.lines.records import read_lines
from alignment.lines.stored_pages import stored_pages
from heocr_base import files
from heocr_base.errors import InputError
from heocr_tess.typesetting.book import write_book

NOON = datetime(2020, 1, 1, 12, tzinfo=UTC)


def decision(folder, number, text, hours=0, **more):
    """As the review page makes it."""
    line = read_lines(folder)[number]
    scan = stored_pages(store.about(folder))[line.page].scan
    place = {"page": line.page, "box": line.box, "ocr": line.ocr, "scan": scan}
    return Correction(**place, text=text, time=NOON + timedelta(hours=hours), **more)


def decide(folder, *arguments, **more):
    corrections.append(folder, [decision(folder, *arguments, **more)])
    store.catch_up(folder)


def download(folder, path, texts):
    """As release 0.1.0's page saved it."""
    lines = records(folder)
    rows = (
        {key: lines[number][key] for key in ("page", "box", "ocr")} | {"text": text}
        for number, text in texts.items()
    )
    files.write_records(path, rows)
    return path


def test_deleting_a_correction_withdraws_it(lines):
    before = records(lines), labels(lines)
    for number, text in enumerate(("כותרת", "תוקן", None)):
        decide(lines, number, text)
    assert [line.get("origin") for line in records(lines)[:3]] == ["person", "person", None]
    rows = (lines / corrections.FILE).read_text("utf-8").splitlines(keepends=True)
    files.write(lines / corrections.FILE, rows[1])
    store.catch_up(lines)
    assert [line["corrected"] for line in records(lines)[:3]] == [False, True, False]
    decide(lines, 1, None, 1, withdrawn=True)
    assert (records(lines), labels(lines)) == before


def test_a_withdrawn_correction_of_the_release_leaves_no_label(book, text, lines):
    before = labels(lines)
    decide(lines, 1, "תוקן")
    rows = [{k: v for k, v in line.items() if k != "aligned"} for line in records(lines)]
    files.write_records(lines / "lines.jsonl", rows)
    files.write(lines / corrections.FILE, "")
    assert store.apply_corrections(lines).dropped["correction withdrawn"] == 1
    assert "תוקן" not in kept(lines)
    align_book(book, text, lines)
    assert labels(lines) == before


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(["א", "ב", None, "withdraw"]))))
def test_the_latest_decision_on_each_line_stands(aligned, steps):
    lines = read_lines(aligned)[:4]
    rows = [
        Correction(page=line.page, box=line.box, text=text, withdrawn=text == "withdraw")
        for line, text in ((lines[number], text) for number, text in steps)
    ]
    result, _ = decided(rows, decided(rows[::2], lines)[0])
    for number, line in enumerate(result):
        if (last := dict(steps).get(number, "withdraw")) == "withdraw":
            assert line == lines[number]
        else:
            assert (line.text if line.kept else None) == last


def test_deleting_a_label_rejects_its_line(lines):
    first, second = read_lines(lines)[1:3]
    (lines / f"{first.id}.gt.txt").unlink()
    store.apply_corrections(lines)
    for suffix in (".gt.txt", ".png"):
        (lines / f"{second.id}{suffix}").unlink()
    assert store.apply_corrections(lines).dropped["rejected by a person"] == 2
    assert not [*lines.glob(f"{first.id}.*"), *lines.glob(f"{second.id}.*")]


@pytest.mark.parametrize("lost", ["page*", "*.gt.txt", "page2-*"])
def test_an_incomplete_copy_rejects_nothing(lines, lost):
    before = labels(lines)
    for path in lines.glob(lost):
        path.unlink()
    store.apply_corrections(lines)
    assert labels(lines) == before and not (lines / corrections.FILE).exists()


def test_losing_the_file_of_corrections_withdraws_none(lines):
    for number, text in enumerate(("כותרת", "תוקן", None)):
        decide(lines, number, text, hard=number == 1)
    before = records(lines), labels(lines)
    (lines / corrections.FILE).unlink()
    store.catch_up(lines)
    assert (records(lines), labels(lines)) == before
    assert len(corrections.read(lines / corrections.FILE)) == 3


@pytest.mark.parametrize(
    "step", ["heocr_base.files.write_records", "alignment.lines.pairs.write_missing"]
)
def test_an_interrupted_save_rejects_nothing(lines, monkeypatch, step):
    count = len(labels(lines))
    with monkeypatch.context() as broken, pytest.raises(TypeError):
        broken.setattr(step, None)
        decide(lines, 1, "תוקן")
    assert len(labels(lines)) == count - 1
    found = read_ground_truth(lines, lines.parent)
    assert len(found) == count and found[0].text == "תוקן"


def test_a_row_that_was_half_written_costs_no_other(lines):
    decide(lines, 1, "ראשון")
    whole = (lines / corrections.FILE).read_bytes()
    for length in (3, 30, len(whole) - 2):
        files.write(lines / corrections.FILE, whole + whole[:length])
        decide(lines, 2, "שני")
        assert kept(lines)[:2] == ["ראשון", "שני"]
    files.write(lines / corrections.FILE, whole.strip())
    decide(lines, 2, "שני")
    assert kept(lines)[:2] == ["ראשון", "שני"]


def test_a_label_edited_by_hand_yields_only_to_a_later_decision(lines):
    decide(lines, 1, "שעון ממהר", hours=1_000_000)
    for line in read_lines(lines)[1:3]:
        files.write(lines / f"{line.id}.gt.txt", "ביד")
    corrections.append(lines, [decision(lines, 2, "אחר כך", hours=2_000_000)])
    store.catch_up(lines)
    assert kept(lines)[:2] == ["ביד", "אחר כך"]
    assert labels(lines)[f"{read_lines(lines)[2].id}.gt.txt"] == "אחר כך\n"


def test_colleagues_agree_after_merging_each_others_work(lines, tmp_path):
    theirs = shutil.copytree(lines, tmp_path / "theirs")
    for folder, name, hours in ((lines, "שלי", (1, 4, 5)), (theirs, "שלה", (2, 3, 1))):
        for number, hour in enumerate(hours, 1):
            decide(folder, number, name, hour)
    decide(lines, 3, None, 6, withdrawn=True)
    untouched = records(lines)[3]["text"]
    for _ in range(2):
        store.apply_corrections(lines, [theirs / corrections.FILE])
        store.apply_corrections(theirs, [lines])
    assert kept(lines)[:3] == ["שלה", "שלי", untouched] and labels(lines) == labels(theirs)
    assert len(corrections.read(lines / corrections.FILE)) == 7


def test_an_older_download_reverts_nothing(lines, tmp_path):
    oldest, old, new = (
        download(lines, tmp_path / f"{text}.jsonl", {1: text}) for text in ("ראשון", "שני", "חדש")
    )
    os.utime(oldest, (1e9, 1e9))
    for path in (old, new, oldest, shutil.copyfile(old, tmp_path / "mailed.jsonl")):
        store.apply_corrections(lines, [path])
    assert kept(lines)[0] == "חדש"


def test_another_volume_is_refused(design, lines, tmp_path):
    write_book("\n".join(PARAGRAPHS[7:9]), design, tmp_path / "pages")
    align_book(tmp_path / "pages", None, other := tmp_path / "other")
    assert records(other)[0]["ocr"] == records(lines)[0]["ocr"]  # The running head.
    decide(other, 0, "כותרת")
    saved = download(other, tmp_path / "saved.jsonl", {0: "כותרת", 1: "אחר", 2: None})
    good = download(lines, tmp_path / "good.jsonl", {1: "תוקן"})
    for path in (other, saved):
        with pytest.raises(InputError, match="Is it of another book or volume"):
            store.apply_corrections(lines, [good, path])
    with pytest.raises(InputError, match="holds no corrections"):
        store.apply_corrections(lines, [download(lines, tmp_path / "empty.jsonl", {})])
    assert not (lines / corrections.FILE).exists()


def test_a_colleague_may_have_other_names_or_other_files(lines, tmp_path):
    renamed, rescanned = decision(lines, 1, "שם אחר"), decision(lines, 2, "קובץ אחר")
    for row in (renamed.but(page="leaf-1"), rescanned.but(scan="0-0")):
        files.write(tmp_path / "theirs.jsonl", json.dumps(row.record()))
        store.apply_corrections(lines, [tmp_path / "theirs.jsonl"])
    assert kept(lines)[:2] == ["שם אחר", "קובץ אחר"]


def test_a_deleted_correction_is_no_longer_inherited(book, text, lines, tmp_path):
    later = shutil.copytree(lines, tmp_path / "later")
    decide(lines, 1, "תוקן")
    align_book(book, text, later, corrections_from=[lines])
    assert "תוקן" in kept(later)
    files.write(lines / corrections.FILE, "")
    align_book(book, text, later, corrections_from=[lines])
    assert "תוקן" not in kept(later)


def test_hard_lines_are_called_a_biased_measure(lines, caplog):
    decide(lines, 1, "תוקן", hard=True)
    read_ground_truth(lines, lines.parent)
    assert "chosen for being hard to read: 1." in caplog.text
