import csv
import random
import textwrap

from support import PARAGRAPHS, shared

from alignment import AlignSettings
from alignment.placing import Corpus, Placement, filters, place
from alignment.transcription import read_work

LINES = [line for paragraph in PARAGRAPHS for line in textwrap.wrap(paragraph, 55)]


def placed(readings, works=PARAGRAPHS):
    return [placement and placement.label for placement in place(readings, Corpus(works))]


def test_misread_lines_find_their_text_in_shuffled_works():
    rng = random.Random(0)
    confused = dict(zip("בדהונםר", "כרחיגסד", strict=True))
    readings = [
        "".join(confused.get(c, c) if rng.random() < 0.2 else c for c in line) for line in LINES
    ]
    assert placed(readings, rng.sample(PARAGRAPHS, len(PARAGRAPHS))) == LINES


def test_heads_numbers_and_missing_pages():
    stranger = "שורה זו אינה נמצאת כלל בתוך הנוסח המוקלד"
    readings = [*LINES[:3], "17", "סדר האותיות", *LINES[3:5], stranger, *LINES[60:63]]
    assert placed(readings) == [*LINES[:3], None, None, *LINES[3:5], None, *LINES[60:63]]


def test_a_broken_word_gains_only_its_hyphen():
    readings = ["בעיר קטנה על שפת הנהר, בין בית המר־", "חץ ובין חנות הקמח, עמד לפנים"]
    assert placed(readings) == ["בעיר קטנה על שפת הנהר, בין בית המר-", readings[1]]
    assert place(readings[1:], Corpus(PARAGRAPHS))[0].loose_end


def test_a_word_that_no_line_claims_casts_doubt_on_both_neighbours():
    readings = [LINES[0], LINES[1].rpartition(" ")[0], *LINES[2:4]]
    found = place(readings, Corpus(PARAGRAPHS))
    assert [placement.loose_end for placement in found] == [False, True, True, False]


def test_a_refrain_keeps_its_own_punctuation():
    refrain = "שובי שובי אל ביתך יונתי הקטנה"
    poem = [LINES[0], refrain + "!", LINES[1], refrain + "?", LINES[2]]
    assert (
        placed([line.rstrip("!?") + "." * (refrain in line) for line in poem], [" ".join(poem)])
        == poem
    )


def test_without_the_check_a_label_still_has_its_ends():
    def reason(label, reading):
        settings = AlignSettings(check=False)
        return filters.first_failed(Placement(0, 1, 0, False, label), reading, 1, 1, 1, settings)

    line = "בעיר קטנה על שפת הנהר בין בית המרחץ"
    assert reason(line, line.replace("ב", "כ")) is None
    for other in (f"{line} של", f"גם {line}", line[5:], line[:-6], f"{line} ו"):
        assert reason(line, other) == reason(other, line) == "uncertain ends"


def test_real_tesseract_output_on_a_real_nli_page():
    with shared("samples/nli/990018546440205171.canvas15.ocr-lines.tsv").open(
        encoding="utf-8"
    ) as rows:
        readings = [
            row["text"] for row in csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    found = placed(readings, [read_work(shared("samples/benyehuda/m3149.excerpt.txt"))])
    assert found[:4] == [
        None,
        None,
        "שכלו של הילד היה בעיניהם כספוג הסופג את הכל. יקותיאל",
        "מאהבתו את בנו-תלמידו ומחמלתו עליו ועל כשרונותיו הטובים",
    ]
    assert sum(map(bool, found)) >= len(found) - 4


def test_a_stray_mark_is_no_line():
    assert placed(["\u05b8", LINES[0]]) == [None, LINES[0]]
