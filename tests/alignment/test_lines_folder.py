"""A LINES folder loses nothing, and knows its pages wherever they go."""

import json
import os
import shutil

import numpy as np
import pytest
from support import cli, labels, records

from alignment import align_book
from alignment.lines import store
from alignment.lines.export import export
from heocr_base import files, images
from heocr_base.errors import InputError
from truth_order import normalise


@pytest.fixture
def scans(book, tmp_path):
    return shutil.copytree(book, tmp_path / "scans", ignore=shutil.ignore_patterns("*.txt"))


@pytest.fixture
def no_reading(monkeypatch):
    monkeypatch.setattr("heocr_read.Reader.read_lines", None)


@pytest.fixture
def own(scans, text, lines):
    """Lines whose pages a test may change."""
    align_book(scans, text, lines)
    return lines


def exported(lines, kind="page", **options):
    export(lines, kind, lines.parent / "out", base_url="http://localhost", **options)
    return {path.name: path.read_bytes() for path in lines.parent.glob("out/[!.]*")}


def swap(first, second):
    first.rename(spare := first.with_name("spare"))
    second.rename(first)
    spare.rename(second)


def as_the_release_stored_it(lines):
    about = store.about(lines)
    for page in about["pages"].values():
        del page["sha256"], page["relative_path"]
    del about["summary"]["damaged"]
    files.write_record(lines / store.ABOUT, about | {"inputs": "0123456789abcdef"})


def test_ranges_add_up_to_the_book(scans, text, own, no_reading):
    whole = labels(own), [record["id"] for record in records(own)]
    count = len(store.about(own)["pages"])
    assert align_book(scans, text, own, page_range="3-", prune=True).pages == count - 2
    assert not any(name.startswith("page1") for name in labels(own))
    assert align_book(scans, text, own, page_range="1-2").pages == count
    assert [record["id"] for record in records(own)] == whole[1]
    assert len(labels(own).items() & whole[0].items()) >= len(whole[0]) - 2  # Ends may differ.


def test_volumes_with_like_names_sizes_and_times_keep_their_own_lines(book, text, tmp_path):
    for number in (1, 2):
        path = tmp_path / f"vol{number}/001.png"
        files.write(path, (book / f"page{number}.png").read_bytes().ljust(3_000_000))
        os.utime(path, (0, 0))
        align_book(path.parent, text, tmp_path / "lines")
    found = records(tmp_path / "lines")
    for number, name in ((1, "001"), (2, "001+2")):
        kept = {line["text"] for line in found if line["kept"] and line["page"] == name}
        assert kept and kept <= set((book / f"page{number}.ref.txt").read_text("utf-8").split("\n"))


@pytest.mark.parametrize("from_release", [False, True])
def test_renumbered_pages_keep_their_lines_and_images(scans, text, own, no_reading, from_release):
    before, first = labels(own), (scans / "page1.png").read_bytes()
    if from_release:
        as_the_release_stored_it(own)
    swap(scans / "page1.png", scans / "page2.png")
    assert exported(own)["page1.png"] == first
    align_book(scans, text, own, page_range="1")
    assert len(labels(own).items() & before.items()) >= len(before) - 2


def test_a_moved_book_is_found_again(scans, text, own, no_reading, tmp_path_factory):
    before = labels(own)
    moved = scans.rename(scans.with_name("renamed"))
    count = 2 * len({line["page"] for line in records(own)})
    assert len(exported(own)) == count
    moved = moved.rename(tmp_path_factory.mktemp("far") / "away")
    with pytest.raises(InputError, match=r"is gone\. Say where the pages are with --pages"):
        exported(own, force=True)
    assert len(exported(own, force=True, places=[moved])) == count
    align_book(moved, text, own)
    assert labels(own) == before


def test_a_page_that_changed_is_not_exported_under_its_old_lines(scans, own):
    files.copy(scans / "page2.png", scans / "page1.png")
    with pytest.raises(InputError, match=r"page1\.png, has changed"):
        exported(own)


def test_a_correction_follows_its_page_to_another_resolution(scans, text, own):
    files.write(own / next(name for name in labels(own) if name.startswith("page1")), "תוקן ביד")
    files.write(
        scans / "page1.png", images.png(images.scaled(images.read_grey(scans / "page1.png"), 1.5))
    )
    align_book(scans, text, own)
    (line,) = (record for record in records(own) if record["corrected"])
    assert line["text"] == "תוקן ביד"
    assert line["crop"][0] == store.about(own)["pages"]["page1"]["key"]


def test_a_damaged_page_keeps_its_lines_and_sets_the_status(scans, text, own):
    (scans / "page2.png").write_bytes((scans / "page2.png").read_bytes()[:3000])
    for _ in range(2):
        done = cli("align", scans, "--text", text, "--out", own, "--no-check", status=6)
        assert "page2.png is not a readable image" in done.stdout
    assert any(name.startswith("page2") for name in labels(own))


@pytest.mark.parametrize("suffix", ["json", "png"])
def test_an_emptied_cache_file_is_rebuilt(scans, text, own, suffix):
    before, key = labels(own), store.about(own)["pages"]["page1"]["key"]
    (path := own / f".cache/{key}.{suffix}").write_bytes(b"")
    assert not align_book(scans, text, own).damaged
    assert labels(own) == before and path.stat().st_size


@pytest.mark.parametrize("name", ["page1-002.png", "alignment.json", "lines.jsonl", "report.html"])
def test_align_leaves_a_users_files_alone(book, text, tmp_path, name):
    files.write(tmp_path / name, '{"mine": 1}')
    with pytest.raises(InputError, match=f"already holds {name}"):
        align_book(book, text, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, '{"mine": 1}')]


def test_a_users_images_among_the_lines_are_not_deleted(scans, text, own):
    dropped, kept = (
        own / f"{next(line['id'] for line in records(own) if line['kept'] == wanted)}.png"
        for wanted in (False, True)
    )
    for path in (dropped, kept):
        files.write(path, images.png(np.zeros((9, 9), np.uint8)))
    align_book(scans, text, own, page_range="4", prune=True)
    with pytest.raises(InputError, match=f"already holds {kept.name}"):
        align_book(scans, text, own)
    assert [images.read_grey(path).shape for path in (dropped, kept)] == [(9, 9)] * 2


def test_a_forced_export_removes_its_stale_pages_and_nothing_else(scans, text, own):
    exported(own)
    files.write(own.parent / "out/notes.xml", "<mine/>")
    align_book(scans, text, own, page_range="1", prune=True)
    assert exported(own, "alto", force=True).keys() == {"page1.png", "page1.xml", "notes.xml"}
    files.write(own.parent / "out/page1.xml", "<corrected/>")
    with pytest.raises(InputError, match=r"already holds page1\.xml"):
        exported(own, force=True)
    with pytest.raises(InputError, match="holds the pages"):
        export(own, "alto", scans, base_url="", force=True)


def test_an_export_of_the_release_is_replaced_under_force(scans, own):
    old = '<alto><fileName>page1.png</fileName><TextBlock ID="id1" ><String WC="1.00"/>'
    files.write(own.parent / "out/page1.xml", old)
    files.copy(scans / "page1.png", own.parent / "out/page1.png")
    assert "page1.xml" not in exported(own, "iiif", force=True)


def test_characters_that_are_not_text(lines, tmp_path):
    assert normalise("של\ufffeום") == "שלום"
    line = {key: records(lines)[1][key] for key in ("page", "box")}
    files.write(saved := tmp_path / "a.jsonl", json.dumps(line | {"text": "של\ud83dום"}))
    with pytest.raises(InputError, match="correction 1: text: it has half a character"):
        store.apply_corrections(lines, [saved])
