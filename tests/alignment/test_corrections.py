from dataclasses import replace

from alignment.lines import corrections
from alignment.lines.corrections import Correction
from alignment.lines.records import LineRecord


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


def outcome(folder, text, lines):
    corrections.add(folder, [Correction(page="p", box=skewed(1).box, text=text, ocr=skewed(1).ocr)])
    return [line.kept and line.text for line in corrections.applied(folder, lines, [skewed(1)])]


def test_a_correction_leaves_the_neighbours_alone(tmp_path):
    assert outcome(tmp_path, "חדש", list(map(skewed, range(3)))) == ["ישן", "חדש", "ישן"]


def test_a_line_cut_otherwise_gives_way_to_the_corrected_one(tmp_path):
    assert outcome(tmp_path, "חדש", [skewed(1, right=1300)]) == [False, "חדש"]


def test_a_rejection_holds_when_the_line_is_cut_otherwise(tmp_path):
    assert outcome(tmp_path, None, [skewed(1, right=1300)]) == [False]


def test_a_correction_does_not_land_on_another_pages_print(tmp_path):
    assert outcome(tmp_path, "חדש", [replace(skewed(1), ocr="דבר אחר לגמרי")])[0] == "ישן"
