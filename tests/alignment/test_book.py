import json
import shutil

import pytest
from support import PARAGRAPHS, all_printed, kept, labels, printed_lines, records, shared

from alignment import AlignSettings, NothingMatches, align_book
from alignment.lines.store import apply_corrections
from heocr_base import files
from heocr_base.errors import InputError
from heocr_tess.demo import STORY
from heocr_tess.scoring.evaluate import comparable
from heocr_tess.typesetting.book import write_book
from heocr_tess.typesetting.corpus import SPECIMEN
from truth_order import fold, is_pointed, strip_marks


def realign(book, lines, text, **settings):
    files.write(lines.parent / "other.txt", text)
    return align_book(book, lines.parent / "other.txt", lines, settings=AlignSettings(**settings))


def test_labels_are_the_printed_lines(book, aligned):
    body = [line for line in printed_lines(book) if "סדר האותיות" not in line]
    assert set(kept(aligned)) <= set(body)
    assert len(kept(aligned)) >= 0.95 * len(body)
    assert any(label.endswith("-") for label in kept(aligned))
    for record in records(aligned):
        assert record["kept"] != bool(record.get("reason"))
        assert (aligned / f"{record['id']}.png").exists() == record["kept"]
    assert sorted(labels(aligned).values()) == sorted(f"{label}\n" for label in kept(aligned))


@pytest.mark.parametrize(
    ("printed", "typed", "reason"),
    [
        ("חלונותיו", "חלנותיו", "other spelling"),
        ("הירוקה", "הידוקה", "other letter"),
        ("איש צנום", "איש", "other words"),
        ("אלמנה אחת", "אלמנה עניה אחת", "other words"),
        ("בעיר קטנה", "ובעיר קטנה", "other spelling"),
        ("בעיר קטנה", "קטנה", "other words"),
        ("הנהר,", "הנהר!", "other punctuation"),
    ],
)
def test_a_line_that_the_text_has_wrong_is_dropped(book, text, lines, printed, typed, reason):
    summary = realign(book, lines, text.read_text("utf-8").replace(printed, typed))
    assert all_printed(lines, book)
    assert summary.dropped[reason] == 1
    assert not summary.other_edition


def test_another_edition_is_recognised(book, text, lines):
    summary = realign(book, lines, text.read_text("utf-8").replace("ות", "ת").replace("ים", "ם"))
    assert summary.other_edition and "another edition" in str(summary)
    assert all_printed(lines, book)
    assert summary.label_error < 0.02 and summary.stretches > 10


@pytest.mark.parametrize(("in_print", "in_text"), [(True, True), (False, True), (True, False)])
def test_niqqud_follows_the_image(design, tmp_path, in_print, in_text):
    pointed = SPECIMEN.read_text("utf-8")
    printed, typed = (
        f"{pointed if has else strip_marks(pointed)}{PARAGRAPHS[0]}" for has in (in_print, in_text)
    )
    write_book(printed, design, tmp_path / "pages")
    summary = realign(tmp_path / "pages", tmp_path / "lines", typed)
    assert all_printed(tmp_path / "lines", tmp_path / "pages")
    assert (sum(map(is_pointed, kept(tmp_path / "lines"))) >= 10) == (in_print and in_text)
    assert (summary.dropped.get("other niqqud", 0) >= 10) == (not in_text)


def test_r6s_filters_on_tesseracts_own_lines(book, text, lines):
    r6 = {"model": "heb", "prepare": False, "check": False, "min_score": 0.9, "min_similarity": 0.7}
    assert realign(book, lines, text.read_text("utf-8"), **r6).kept > 30
    assert {fold(label) for label in kept(lines)} <= set(map(fold, printed_lines(book)))
    assert realign(book, lines, text.read_text("utf-8"), **r6, max_height=1).dropped["too tall"] > 5


def test_a_new_filter_reads_no_page_again(book, text, lines, monkeypatch):
    monkeypatch.setattr("heocr_read.Reader.read_lines", None)
    ids = [record["id"] for record in records(lines)]
    realign(book, lines, PARAGRAPHS[0], min_score=0.95)
    assert [record["id"] for record in records(lines)] == ids
    assert 3 < len(labels(lines)) < 9  # The rest of the book is not in this text.


def test_the_wrong_text_is_an_error_and_loses_nothing(book, lines):
    before = labels(lines)
    with pytest.raises(NothingMatches, match="Check that the text is of this book"):
        realign(book, lines, "\n".join(PARAGRAPHS[15:]))
    assert labels(lines) == before


def test_a_users_own_lines_are_not_overwritten(book, text, tmp_path):
    files.write(tmp_path / "a.gt.txt", "שלי")
    with pytest.raises(InputError, match=r"already holds a\.gt\.txt"):
        align_book(book, text, tmp_path)


def test_corrections_outrank_the_aligner_and_survive_it(book, text, lines, tmp_path):
    head, edited, emptied, rejected = records(lines)[:4]
    (lines / f"{edited['id']}.gt.txt").write_bytes("תוקן ביד\r\n".encode("utf-16"))
    (lines / f"{emptied['id']}.gt.txt").write_text("")
    rows = [(head, "1 סדר האותיות"), (rejected, None)]
    saved = (
        json.dumps({"page": line["page"], "box": line["box"], "text": typed})
        for line, typed in rows
    )
    files.write(tmp_path / "saved.jsonl", "\n".join(saved))
    apply_corrections(lines, [tmp_path / "saved.jsonl"])
    decisions = (lines / "corrections.jsonl").read_bytes()
    for settings in ({"min_score": 0.8}, {"prepare": False}, {}):
        realign(book, lines, text.read_text("utf-8"), **settings)
        assert {"תוקן ביד\n", "1 סדר האותיות\n"} <= set(labels(lines).values())
        assert not {emptied["text"], rejected["text"], edited["text"]} & set(kept(lines))
        assert (lines / "corrections.jsonl").read_bytes() == decisions


@pytest.mark.parametrize(
    ("name", "least"), [("sheinkin", 26), ("levontin", 64), ("bialik", 32), ("ben-avigdor", 18)]
)
def test_real_scans(tmp_path, name, least):
    folder = shared(f"scans/{name}")
    summary = align_book(folder, folder / "transcription.txt", tmp_path)

    def letters(line):
        return "".join(filter(str.isalpha, comparable("", line)[1]))

    printed = "\n".join(map(letters, printed_lines(folder)))
    assert all(letters(label) in printed for label in kept(tmp_path))
    assert summary.kept_letters > 0.8 * summary.placed_letters
    assert summary.kept >= least
    assert summary.other_edition == (name == "ben-avigdor")


def test_the_aligners_own_output_is_never_its_input(book, text, tmp_path):
    home = shutil.copytree(book, tmp_path / "scans", ignore=shutil.ignore_patterns("*.txt")).parent
    shutil.copy(text, home)
    first = align_book(home, home, home / "lines")
    written = files.stamp([home / "lines/lines.jsonl"])
    assert align_book(home, home, home / "lines") == first
    assert files.stamp([home / "lines/lines.jsonl"]) == written
    shutil.rmtree(home / "lines/.cache")
    assert align_book(home, home, home / "lines") == first
    assert len(list(home.glob("lines/.cache/*.png"))) == first.pages
    with pytest.raises(InputError, match="holds the pages"):
        align_book(home / "scans", text, home / "scans")


def test_marks_that_the_reader_cannot_write_are_set_aside(design, tmp_path):
    write_book(f"{SPECIMEN.read_text('utf-8')}{PARAGRAPHS[0]}", design, tmp_path / "pages")
    settings = AlignSettings(model="heb")
    texts = [SPECIMEN, STORY]
    summary = align_book(tmp_path / "pages", texts, tmp_path / "lines", settings=settings)
    assert all_printed(tmp_path / "lines", tmp_path / "pages")
    assert sum(map(is_pointed, kept(tmp_path / "lines"))) > 5
    assert summary.unchecked and summary.label_error is None
    assert "cannot" in str(summary)


def test_the_later_of_two_corrections_wins(lines, tmp_path):
    line = records(lines)[1]
    files.write(lines / f"{line['id']}.gt.txt", "ביד")
    files.write(
        tmp_path / "a.jsonl", json.dumps({key: line[key] for key in ("page", "box", "text")})
    )
    for saved in ([tmp_path / "a.jsonl"], []):
        apply_corrections(lines, saved)
        assert labels(lines)[f"{line['id']}.gt.txt"] == f"{line['text']}\n"


def test_without_a_text_only_a_persons_lines_are_kept(book, text, lines):
    found = [line for line in records(lines) if "stretch_of" not in line]
    assert {line.get("origin") for line in found} == {"transcription", None}
    with pytest.raises(InputError, match="has labels from a transcription"):
        align_book(book, None, lines)
    summary = align_book(book, None, lines, prune=True)
    assert (summary.labels, summary.dropped) == (0, {"no transcription": len(found)})
    assert [line["ocr"] for line in records(lines)] == [line["ocr"] for line in found]
    assert not labels(lines) and not any(line["text"] for line in records(lines))
    files.write(lines / f"{found[1]['id']}.gt.txt", "ביד")
    assert align_book(book, None, lines).kept == 1
    assert [line["origin"] for line in records(lines) if line["kept"]] == ["person"]
