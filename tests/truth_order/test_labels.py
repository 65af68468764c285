import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truth_order import fold, from_truth_order, is_pointed, normalise, to_truth_order

LINES = st.text("אבשם\u05b8\u05bc\u05c1־abZé0129 %$()[].,:/-–\"'", max_size=14)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("שלום עולם", "םלוע םולש"),
        ("בשנת 1948", "1948 תנשב"),
        ("213", "213"),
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
