import json
import textwrap
from dataclasses import replace

import numpy as np
from support import PARAGRAPHS, kept, records, shaped

from alignment import align_book
from alignment.lines.corrections import Correction
from alignment.lines.deciding import decided
from alignment.lines.records import LineRecord
from alignment.lines.store import apply_corrections
from heocr_base import files, images


def skewed(row, right=1400, ocr="שורה מן הספר"):
    """Its box is taller than the distance to the next line."""
    top = 40 * row
    baseline = [(0, top + 26), (right, top + 82)]
    return LineRecord(
        f"p-{row}",
        "p",
        (0, top, right, top + 92),
        baseline,
        0,
        ("", 0, 0, 0),
        ocr,
        "ישן",
        kept=True,
    )


def outcome(text, lines):
    row = Correction(page="p", box=skewed(1).box, text=text, ocr=skewed(1).ocr)
    return [line.kept and line.text for line in decided([row], lines, [skewed(1)])[0]]


def test_a_correction_leaves_the_neighbours_alone():
    assert outcome("חדש", list(map(skewed, range(3)))) == ["ישן", "חדש", "ישן"]


def test_a_line_cut_otherwise_gives_way_to_the_corrected_one():
    assert outcome("חדש", [skewed(1, right=1300)]) == [False, "חדש"]


def test_a_rejection_holds_when_the_line_is_cut_otherwise():
    assert outcome(None, [skewed(1, right=1300)]) == [False]


def test_a_correction_does_not_land_on_another_pages_print():
    assert outcome("חדש", [replace(skewed(1), ocr="דבר אחר לגמרי")])[0] == "ישן"


# As release 0.1.0 wrote them for the page below, with the boxes of its own line finder.
RELEASED = """\
{"format": 1, "page": "page", "box": [102, 137, 809, 182], "text": "תוקן ביד", \
"ocr": "חנות הקמח, עמד לפנים בית דפוס ישן. גגו היה"}
{"format": 1, "page": "page", "box": [113, 268, 810, 315], "text": null, \
"ocr": "עץ אשר הגשמים מחקו את רוב אותיותיו. אנשי"}
{"format": 1, "page": "page", "box": [104, 400, 811, 448], "text": "השורה האחרונה", \
"ocr": "מאחורי הדלת הירוקה, יושב הסדר הזקן ומלקט"}
"""


def test_the_releases_corrections_find_their_lines(tmp_path):
    printed = textwrap.wrap(PARAGRAPHS[0], 45)[:6]
    page = np.pad(shaped(*printed), 60, constant_values=255)
    files.write(tmp_path / "pages/page.png", images.png(page))
    files.write(tmp_path / "lines/corrections.jsonl", RELEASED)
    align_book(tmp_path / "pages", PARAGRAPHS[0], tmp_path / "lines")
    expected = [printed[0], "תוקן ביד", printed[2], printed[4], "השורה האחרונה"]
    assert kept(tmp_path / "lines") == expected


def test_corrections_of_stretches_and_of_their_lines(book, text, lines, tmp_path):
    other = text.read_text("utf-8").replace("לפנים", "פעם")
    align_book(book, other, lines)
    line = next(row for row in records(lines) if "לפנים" in row["ocr"])
    first, second = (row for row in records(lines) if row.get("stretch_of") == line["id"])

    def decide(row, typed):
        saved = {key: row[key] for key in ("page", "box", "ocr")} | {"text": typed}
        files.write(tmp_path / "saved.jsonl", json.dumps(saved))
        apply_corrections(lines, [tmp_path / "saved.jsonl"])
        return [row["text"] for row in records(lines) if row["kept"] and line["id"] in row["id"]]

    assert decide(first, "תוקן") == ["תוקן", second["text"]]
    assert decide(second, None) == ["תוקן"]

    # Another alignment keeps the line whole. The corrected stretch takes its place, with its image.
    later = tmp_path / "later"
    align_book(book, text, later, corrections_from=[lines])
    (carried,) = (row for row in records(later) if row["kept"] and row["corrected"])
    assert carried["text"] == "תוקן" and not any("לפנים" in label for label in kept(later))
    assert (later / f"{carried['id']}.png").read_bytes() == (
        lines / f"{first['id']}.png"
    ).read_bytes()

    assert decide(line, "השורה כולה") == ["השורה כולה"]
    align_book(book, text, later, corrections_from=[lines])
    assert "השורה כולה" in kept(later) and "תוקן" not in kept(later)
