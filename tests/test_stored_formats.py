"""What format 1 stored must open in every later release. These literals are never to be edited."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from alignment.lines import corrections, deciding, store
from alignment.lines.records import read_lines
from alignment.lines.stored_pages import stored_pages
from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.source import Source
from heocr_tess.training import summary
from heocr_tess.training.preparation import Lines
from heocr_tess.training.record import RunRecord
from heocr_tess.training.run import Run, train
from heocr_tess.training.settings import TrainSettings

LINE = """{"format": 1, "id": "p-001", "page": "p", "box": [10, 20, 400, 60], \
"baseline": [[10, 50], [400, 50]], "block": 0, "crop": ["0123456789abcdef", 0, 64, 620], \
"ocr": "שלום עולמ", "text": "שלום עולם", "score": 0.9, "similarity": 0.889, "kept": false, \
"reason": "other words", "corrected": false}"""
CORRECTION = """{"format": 1, "page": "p", "box": [10, 20, 400, 60], "text": "שלום עולם!", \
"ocr": "שלום עולמ"}"""
ALIGNMENT = """{"format": 1, "inputs": "a", "settings": {}, "source": {}, "state": "b", \
"pages": {"p": {"path": "/p.png", "frame": 0, "size": [420, 600], "key": "0123456789abcdef"}}, \
"summary": {"pages": 1, "found": 1, "kept": 0, "dropped": {"other words": 1}, \
"other_edition": false, "label_error": null}}"""
SOURCE = """{"format": 1, "origin": "NLI 001268237", "title": "ספר", "rights": ["free"], \
"credit": ["NLI"], "width": 1600, "accepted_by_user": false, "text_rights": "public domain", \
"text_credit": "volunteers", "text_by_page": false, \
"pages": {"00001.jpg": {"origin": "a", "sha256": "b", "width": 1, "height": 2}}, \
"texts": {"m1.txt": {"origin": "p1/m1.txt", "sha256": "c"}}, \
"pages_request": "d", "texts_request": "e"}"""
RUN = Path(__file__).with_name("stored_run.json")  # As release 0.1.0 wrote it.


def test_lines_and_corrections(tmp_path):
    files.write(tmp_path / "lines.jsonl", LINE)
    files.write(tmp_path / "corrections.jsonl", CORRECTION)
    (line,), _ = deciding.decided(
        corrections.read(tmp_path / "corrections.jsonl"), read_lines(tmp_path)
    )
    assert (line.id, line.text, line.kept) == ("p-001", "שלום עולם!", True)


def test_the_pages_of_a_lines_folder(tmp_path):
    files.write(tmp_path / "lines.jsonl", LINE)
    files.write(tmp_path / "alignment.json", ALIGNMENT)
    store.refuse_foreign(tmp_path, [])
    assert stored_pages(store.about(tmp_path))["p"].size == (420, 600)
    assert store.Summary(**store.about(tmp_path)["summary"]).found == 1


def test_a_book(tmp_path):
    files.write(tmp_path / "source.json", SOURCE)
    source = Source.of(tmp_path)
    assert (source.pages["00001.jpg"].height, source.terms()["credit"]) == (2, ["NLI"])


def test_a_finished_run_opens_whole(tmp_path):
    files.copy(RUN, tmp_path / "run.json")
    record = RunRecord.load(tmp_path)
    described = summary.describe(record)
    assert "86% fewer errors" in described and re.search(r"characters +2.04% -> 0.82%", described)
    record.save(tmp_path)
    stored = files.read_record(RUN)
    del stored["inputs"]["typeset_text"]  # A null is no longer written.
    assert files.read_record(tmp_path / "run.json") == stored


def test_a_finished_run_is_ours_to_replace_when_told(lines, poor_base, tmp_path):
    stored, folder = files.read_record(RUN), tmp_path / "run"
    for name in (*stored["files"], "mine.seen"):
        files.write(folder / name, name)
    stored["files"] = {name: files.sha256(folder / name) for name in stored["files"]}
    files.write_record(folder / "run.json", stored)
    run = Run("new", folder, Lines([lines]), TrainSettings(base=str(poor_base), iterations=64))
    with pytest.raises(InputError, match="finished run with another name, mine"):
        train(run)
    assert train(replace(run, force=True)).improved
    assert not list(folder.rglob("mine.*")) and run.model.exists()
