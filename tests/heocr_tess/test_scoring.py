import json
import runpy
import shutil

import pytest
from support import cli, shared

from heocr_base import files, tesseract
from heocr_tess.scoring.bootstrap import paired_interval
from heocr_tess.scoring.evaluate import comparable, evaluate
from heocr_tess.scoring.metrics import Errors, Score, confusions


def test_rates_are_pooled_not_averaged():
    errors = Errors.pooled([Errors.between("אב", "אג"), Errors.between("אבג דהו ז", "אבג דהו ז")])
    assert (errors.cer, errors.wer) == (100 / 11, 25)


def test_the_bag_and_bcer_are_blind_to_order():
    errors, score = Errors.between("(אב)", ")אב("), Score.of(["(אב)", "אבגד"], [")אב(", "אבגה"])
    assert (errors.cer, errors.bag_error) == (50, 0)
    assert (score.bcer, score.cer) == (25, 37.5)


def test_confusions():
    assert confusions([("דדו", "ררוי")]) == {("ד", "ר"): 2, ("", "י"): 1}


def test_the_bootstrap_resamples_whole_groups():
    first = [Errors(10, 100)] * 40
    second = [Errors(4, 100)] * 20 + [Errors(11, 100)] * 20
    by_page = paired_interval(first, second, list(map(str, range(40))))
    assert by_page == paired_interval(first, second, list(map(str, range(40))))
    assert by_page[0] < -2.5 < by_page[1] < 0
    assert paired_interval(first, second, ["a"] * 20 + ["b"] * 20) == (-6, 1)
    assert paired_interval(first, second, ["a"] * 40) is None


def test_strict_counts_marks_and_line_breaks():
    assert comparable("שלום  לך\r\n\r\nרב", "שלוֹם לך רב") == ("שלום לך רב",) * 2
    assert comparable("שלום  לך\r\n\r\nרב", "שלוֹם", strict=True) == ("שלום לך\nרב", "שלוֹם")


def test_eval_compares_models_and_warns_of_seen_text(book, text, tmp_path):
    model = shutil.copy(tesseract.find_model("heocr_print"), tmp_path)
    files.copy(text, tmp_path / "heocr_print.seen")
    done = cli("eval", book, "--model", "eng", "--model", model, "--json", "--range", "1-2")
    stock, ours = json.loads(done.stdout)["models"]
    assert ours["slices"]["plain"]["cer"] < 1 < stock["slices"]["plain"]["cer"]
    assert ours["against_first"]["book"] is None and ours["against_first"]["page"][0] < 0
    assert ours["seen_in_training"] > 50 and "also occurs in" in done.stderr


def test_eval_agrees_with_the_yardstick():
    yardstick = runpy.run_path(str(shared("tools/score_pages.py")))
    folder, model = shared("scans/bialik"), tesseract.find_model("heb")
    pages = yardstick["pages_in"](folder)
    expected = yardstick["pooled"](pages, yardstick["read_all"](pages, model))["pointed"]
    assert evaluate([folder], [model])["models"][0]["slices"]["pointed"]["cer"] == pytest.approx(
        expected
    )
