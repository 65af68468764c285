"""The order is right only if the real engine agrees."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from support import shaped, trimmed

from heocr_base import files, images, tesseract
from heocr_read.document import text_of
from heocr_read.recognition import program
from heocr_tess.training import lstmf
from heocr_tess.training.job import Sample
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.typesetting.book import BookDesign
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.compose import compose
from truth_order import normalise

LINES = [
    "הוא אמר (1948) והלך",
    "הספר (כרך ראשון) יצא לאור",
    "ביום 14.5.1948 בבוקר",
    "בשנים 1914-1918 היתה מלחמה",
    "המחיר עלה 25% השנה",
    "נולד ב-1873 בעיר",
    "בשעה 10:30 באו 1,200 איש",
    "ראה [עמוד 37] למטה",
]


def stock_score(folder):
    samples = []
    for number, text in enumerate(LINES):
        files.write(
            path := folder / f"{number}.png",
            images.png(trimmed(shaped(text, face="Arimo-Regular"))),
        )
        samples.append(Sample(str(path), text, 1, "", ""))
    stock = tesseract.find_model("heb")
    ((score, _),) = EvaluationSet(samples, folder, "lines").evaluate([stock], stock)
    return score


def test_stock_heb_reads_our_labels_exactly(tmp_path):
    score = stock_score(tmp_path)
    assert (score.bcer, score.bwer) == (0, 0)


def test_only_bwer_sees_a_wrong_order(tmp_path, monkeypatch):
    monkeypatch.setattr(lstmf, "to_truth_order", lambda text: text[::-1])
    score = stock_score(tmp_path)
    assert score.bcer == 0
    assert score.bwer > 15


@pytest.mark.parametrize("text", ["שָׁלוֹם עֲלֵיכֶם יְלָדִים", "נמלים (Ameisenhaufen) רצות ביער"])
def test_plain_tesseract_prints_reading_order(text):
    page = shaped(text, text, text)
    printed = program.page_text(page, tesseract.find_model("heocr_print")).splitlines()[0]
    assert normalise(printed.translate({0x200E: None})) == normalise(text)


def test_plain_tesseract_prints_several_marks_and_the_joiner_in_our_order():
    text = normalise("וַיָּבֹ֣אוּ יְרוּשָׁלַ֖\u034fִם אֶל־הַמֶּ֑לֶךְ׃")
    model, printed = tesseract.find_model("heocr_print"), []
    for seed in range(6):
        style = replace(
            BookDesign.random(seed, FontSet.TRAIN).style,
            space=0.6,
            spaced_share=0,
            lamed_ascender=1,
        )
        line = ~compose(text, style, Random(0))[10:-8]
        printed.append(program.page_text(np.pad(np.vstack([line] * 3), 30, "maximum"), model))
    words = [word for page in printed for word in page.split()]
    assert all(word in words for word in text.split())  # Exactly, with no normalising.


def test_a_short_mixed_line_is_put_in_reading_order():
    text = "ראה בספר Jewish History"
    (reading,) = program.read_lines([shaped(text)], tesseract.find_model("heocr_print"))
    assert text_of(reading.words) == text
    assert reading.words[0].box[0] > reading.words[3].box[0] > reading.words[2].box[0]
