import json
import runpy
from random import Random

import pytest
from PIL import Image
from support import PARAGRAPHS, cli, shaped, shared

from heocr_base import files, images, tesseract
from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_tess.scoring import overlap
from heocr_tess.scoring.bootstrap import paired_interval
from heocr_tess.scoring.evaluate import comparable, evaluate
from heocr_tess.scoring.metrics import Errors, Score, confusions
from heocr_tess.scoring.table import as_table
from truth_order import LETTERS, strip_marks

BUNDLED, STOCK = map(tesseract.find_model, ("heocr_print", "heb"))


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
    seen = overlap.with_seen_text(Model.load(BUNDLED), text.read_text("utf-8"))
    seen.save(model := tmp_path / "mine.traineddata", int8=True)
    done = cli("eval", book, "--model", "eng", "--model", model, "--json", "--range", "1-2")
    stock, ours = json.loads(done.stdout)["models"]
    assert ours["slices"]["plain"]["cer"] < 1 < stock["slices"]["plain"]["cer"]
    assert ours["against_first"]["book"] is None and ours["against_first"]["page"][0] < 0
    assert ours["seen_in_training"] > 50 and "also occurs in" in done.stderr


def test_eval_counts_known_errors_and_says_so_in_words(tmp_path):
    printed = "בעיר קטנה על שפת הנהר עמד בית"
    for number, label in enumerate((printed, printed.replace("ט", "מ"), printed + "ו")):
        files.write(tmp_path / f"page{number}-1.png", images.png(shaped(printed)))
        files.write(tmp_path / f"page{number}-1.gt.txt", label)
    evaluation = evaluate([tmp_path], ["eng", "heocr_print"])
    found = evaluation["models"][1]["slices"]["all"]
    assert (found["cer"], found["wer"]) == (100 * 2 / 88, 100 * 2 / 21)
    table = as_table(evaluation)
    for words in ("3 lines", "2.27%", "mem read as tet", "vav missed", "Better than eng"):
        assert words in table


def test_eval_agrees_with_the_yardstick():
    yardstick = runpy.run_path(str(shared("tools/score_pages.py")))
    folder, model = shared("scans/bialik"), tesseract.find_model("heb")
    pages = yardstick["pages_in"](folder)
    expected = yardstick["pooled"](pages, yardstick["read_all"](pages, model))["pointed"]
    assert evaluate([folder], [model])["models"][0]["slices"]["pointed"]["cer"] == pytest.approx(
        expected
    )


def test_the_text_that_the_first_release_left_beside_a_model_is_still_checked(tmp_path):
    files.copy(STOCK, model := tmp_path / "int8/mine.traineddata")
    assert overlap.seen_percent(PARAGRAPHS, model) is None
    files.write(tmp_path / "mine.seen", PARAGRAPHS[0])
    assert [overlap.seen_percent([text], model) for text in PARAGRAPHS[:2]] == [100, 0]


def test_a_large_text_is_sampled_and_hides_no_small_one(tmp_path):
    rng = Random(0)
    words = ["".join(rng.choices(LETTERS, k=4)) for _ in range(120_000)]
    base = overlap.with_seen_text(Model.load(STOCK), " ".join(words[:100_000]))
    overlap.with_seen_text(base, PARAGRAPHS[0]).save(model := tmp_path / "a.traineddata", int8=True)
    assert model.stat().st_size < STOCK.stat().st_size + 300_000
    assert overlap.seen_percent([" ".join(words[95_000:115_000])], model) == pytest.approx(
        25, abs=2
    )
    assert overlap.seen_percent([PARAGRAPHS[0]], model) == 100


@pytest.mark.parametrize("ending", [".ref.txt", ".gt.txt"])
def test_an_empty_reference_is_not_a_perfect_score(tmp_path, caplog, ending):
    def add(name, text):
        files.write(tmp_path / f"{name}.png", images.png(shaped("שלום עולם רב")))
        files.write(tmp_path / f"{name}{ending}", text)

    add("a", " \n")
    with pytest.raises(InputError, match="is empty"):
        evaluate([tmp_path], [BUNDLED])
    add("b", "שלום\ufffe עולם רב")
    result = evaluate([tmp_path], [BUNDLED])["models"][0]["slices"]["all"]
    assert "is empty" in caplog.text and result["characters"] == 12
    # A blank page should read as nothing, whereas an emptied label rejects its line.
    assert (result["cer"] > 80) == (ending == ".ref.txt")


@pytest.mark.parametrize("prepare", [False, True])
def test_every_page_of_a_tiff_is_scored(book, tmp_path, prepare):
    first, second = (Image.open(book / f"page{number}.png") for number in (1, 2))
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    texts = ((book / f"page{number}.ref.txt").read_bytes() for number in (1, 2))
    files.write(tmp_path / "a.ref.txt", b"".join(texts))
    assert evaluate([tmp_path], [BUNDLED], prepare=prepare)["models"][0]["slices"]["all"]["cer"] < 3


def test_the_marks_of_yiddish_count(tmp_path):
    lines = [
        "דער זיידע האָט געלייענט אַ בוך",
        "און די קינדער זענען געזעסן שטיל ביים טיש אין דער פֿינצטער",
    ]
    assert Errors.between(*comparable(lines[0], strip_marks(lines[0]))).character_edits == 2
    for number, line in enumerate(lines * 2):
        files.write(tmp_path / f"page{number // 2}-{number}.png", images.png(shaped(line)))
        files.write(tmp_path / f"page{number // 2}-{number}.gt.txt", line)
    slices = evaluate([tmp_path], [STOCK])["models"][0]["slices"]
    assert slices.keys() == {"all", "Yiddish"}
    assert slices["Yiddish"]["characters"] == 2 * len("".join(lines))
