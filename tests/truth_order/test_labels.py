import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truth_order import (
    fold,
    from_truth_order,
    is_pointed,
    normalise,
    reading_positions,
    strip_marks,
    to_truth_order,
    with_marks,
)

LINES = st.text("אבשם\u05b8\u05bc\u05c1\u05b4\u034f\u0591½־abZé0129 %$()[].,:/-–\"'", max_size=14)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("שלום עולם", "םלוע םולש"),
        ("בשנת 1948", "1948 תנשב"),
        ("213", "213"),
        ("עוד 2½ ליטר", "רטיל 2½ דוע"),
        ("הוא אמר (1948) והלך", "ךלהו )1948( רמא אוה"),
        ("ב-14.5.1948, כ־30%", "30%־כ ,14.5.1948-ב"),
        ("בשנים 1914-1918.", ".1914-1918 םינשב"),
        ("בין 5%-6% בלבד", "דבלב 6%-5% ןיב"),
        ("ראה Journal עמוד 5", "5 דומע Journal האר"),
        ("ראה Das Buch, 1884 שם", "םש Das Buch, 1884 האר"),
        ("נמלים (Ameisen) רצות", "תוצר (Ameisen) םילמנ"),
        ("No Hebrew here.", "No Hebrew here."),
        ("ש\u05b8\u05c1לו\u05b9ם", "ם\u05b9ול\u05c1\u05b8ש"),
    ],
)
def test_label_order(text, label):
    assert to_truth_order(text) == label
    assert from_truth_order(label) == text


@settings(max_examples=2000)
@given(LINES)
def test_any_line_comes_back_whole(text):
    label = to_truth_order(text)
    assert from_truth_order(label) == text
    assert sorted(label) == sorted(text)


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("„שלום” רש״י ר׳ ‘א’", "\"שלום\" רש\"י ר' 'א'"),
        ("את־כל בן-אדם — כן…", "את־כל בן-אדם – כן..."),
        ("\ufeff\u200fשל\u00adום\u200e\u00a0\tרב \r\n", "שלום רב"),
        ("\ufb2a\ufb20\ufb4f", "ש\u05c1עאל"),
        ("ש\u05c1\u05bc\u05c7", "ש\u05b8\u05bc\u05c1"),
        ("cafe\u0301 \u05f0", "café וו"),
    ],
)
def test_normalisation(typed, label):
    assert normalise(typed) == label


@given(st.text(max_size=20) | LINES)
def test_normalising_twice_changes_nothing(text):
    assert normalise(normalise(text)) == normalise(text)


def test_folding_drops_only_a_printers_taste():
    assert fold("מה ? את־כל – כן") == "מה? את-כל - כן"


def test_a_stray_mark_is_not_pointing():
    assert is_pointed("שָׁלוֹם")
    assert not is_pointed("בתקופה ההיא של חבּת ציון")


@pytest.mark.parametrize(
    "lamed", ["ל\u05b7\u0596\u034f\u05b4", "ל\u05b7\u0596\u05b4", "ל\u05b4\u05b7\u0596"]
)
def test_jerusalem_keeps_its_vowels_in_order_however_it_was_typed(lamed):
    assert normalise(f"ירוש{lamed}ם") == "ירושל\u05b7\u0596\u034f\u05b4ם"
    assert strip_marks(normalise(lamed)) == "ל"


def test_a_joiner_that_parts_no_vowels_is_dropped():
    assert normalise("ה\u05bd\u034f\u05b7") == "ה\u05b7\u05bd"


def test_marks_are_kept_by_class():
    word = "מ\u05b6\u05bc\u05bd\u0591"
    assert [with_marks(word, marks) for marks in ("all", "vowels", "none")] == [word, word[:3], "מ"]


@given(LINES)
def test_reading_positions_undo_the_label_order(text):
    label = to_truth_order(text)
    assert "".join(label[position] for position in reading_positions(label)) == text
    assert sorted(reading_positions(label, right_to_left=False)) == list(range(len(label)))


def test_an_english_paragraph_turns_only_its_hebrew():
    label = "the phrase סופדה תיב, and רפס."
    read = "".join(label[position] for position in reading_positions(label, right_to_left=False))
    assert read == "the phrase בית הדפוס, and ספר."
