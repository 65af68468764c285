"""What format 1 stored must open in every later release. These literals are never to be edited."""

from alignment.lines import corrections
from alignment.lines.records import read_lines
from heocr_base import files
from heocr_base.source import Source
from heocr_tess.training import record

LINE = """{"format": 1, "id": "p-001", "page": "p", "box": [10, 20, 400, 60], \
"baseline": [[10, 50], [400, 50]], "block": 0, "crop": ["0123456789abcdef", 0, 64, 620], \
"ocr": "שלום עולמ", "text": "שלום עולם", "score": 0.9, "similarity": 0.889, "kept": false, \
"reason": "other words", "corrected": false}"""
CORRECTION = """{"format": 1, "page": "p", "box": [10, 20, 400, 60], "text": "שלום עולם!", \
"ocr": "שלום עולמ"}"""
SOURCE = """{"format": 1, "origin": "NLI 001268237", "title": "ספר", "rights": ["free"], \
"credit": ["NLI"], "width": 1600, "accepted_by_user": false, "text_rights": "public domain", \
"text_credit": "volunteers", "text_by_page": false, \
"pages": {"00001.jpg": {"origin": "a", "sha256": "b", "width": 1, "height": 2}}, \
"texts": {"m1.txt": {"origin": "p1/m1.txt", "sha256": "c"}}, \
"pages_request": "d", "texts_request": "e"}"""
RUN = """{"format": 1, "name": "mine", "stamp": "0123456789abcdef", "held_out_by": "page", \
"split": {"select": {"lines": 30, "pages": ["p"]}}, "improved": true, \
"chosen": {"arm": "torch", "iteration": 4000, "file": "torch_4000.traineddata"}, \
"selection": {"base": {"bcer": 3.0, "bwer": 9.0, "cer": 2.0, "wer": 8.0}, \
"model": {"bcer": 1.5, "bwer": 4.0, "cer": 1.0, "wer": 3.0}}}"""


def test_lines_and_corrections(tmp_path):
    files.write(tmp_path / "lines.jsonl", LINE)
    files.write(tmp_path / "corrections.jsonl", CORRECTION)
    (line,) = corrections.applied(tmp_path, read_lines(tmp_path), [])
    assert (line.id, line.text, line.kept) == ("p-001", "שלום עולם!", True)


def test_a_book(tmp_path):
    files.write(tmp_path / "source.json", SOURCE)
    source = Source.of(tmp_path)
    assert (source.pages["00001.jpg"].height, source.terms()["credit"]) == (2, ["NLI"])


def test_a_finished_run(tmp_path):
    files.write(tmp_path / "run.json", RUN)
    described = record.describe(files.read_record(tmp_path / "run.json"))
    assert "torch at 4,000 iterations" in described and " CER 2.00% -> 1.00%" in described
