import json
import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from rapidfuzz import process
from support import PARAGRAPHS, cli, printed_lines, records, run

from alignment import align_book, read_pages
from alignment.lines import corrections
from alignment.lines.records import read_lines
from alignment.review.orders import at_random
from heocr_base import files, tesseract
from heocr_base.images import png, read_grey
from heocr_read import Reader
from heocr_read.model import Model
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.install import find_model
from heocr_tess.recipe import from_options
from heocr_tess.scoring.metrics import Errors
from heocr_tess.self_training.evidence import Judge
from heocr_tess.self_training.pool import Pool
from heocr_tess.self_training.rounds import fault_of
from heocr_tess.training.engines.pytorch.augment import degraded
from heocr_tess.training.record import Evidence, load_run
from heocr_tess.typesetting.book import write_book
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.wear import Wear
from truth_order import DAGESH, fold, strip_marks

BASE = tesseract.find_model("heocr_print")
TEXT = strip_marks(" ".join(PARAGRAPHS))


def typeset(design, wear, folder):
    """About 250 short lines in `pages`, and two more pages in `test`."""
    narrow = replace(design, wear=wear, line_width=16 * LETTER_HEIGHT, lines_per_page=30)
    pages = write_book(TEXT, replace(narrow, running_head=""), folder / "pages")
    (folder / "test").mkdir()
    for page in pages[-3:-1]:
        for file in (page, page.with_suffix(".ref.txt")):
            file.rename(folder / "test" / file.name)
    return folder


def teach(book, out, *options, **keywords):
    return cli(
        "run", "--pages", book / "pages", "--name", "own", "--out", out, *options, **keywords
    )


def cer(pages, model):
    return Errors.pooled(
        Errors.between(fold(page.image.path.with_suffix(".ref.txt").read_text()), fold(page.text))
        for page in read_pages(pages, model=model)
    ).cer


def plain_cer(pages, model):
    options = "-", "--tessdata-dir", model.parent, "-l", model.stem, "--psm", 6
    return Errors.pooled(
        Errors.between(
            fold(page.with_suffix(".ref.txt").read_text()),
            fold(run("tesseract", page, *options).stdout),
        )
        for page in pages.glob("*.png")
    ).cer


def correct(folder, lines, pages):
    """Give the lines their true text, as a person would."""
    truth = printed_lines(pages)
    rows = [
        corrections.Correction(page=x.page, box=x.box, text=process.extractOne(x.ocr, truth)[0])
        for x in lines
    ]
    corrections.add(folder, rows)


def in_sample_order(folder):
    by_id = {line.id: line for line in read_lines(folder)}
    return [by_id[name] for name in at_random(list(by_id.values()), files.sha256(BASE))]


@pytest.fixture(scope="module")
def hard(design, tmp_path_factory):
    starved = Wear(200, spread=-0.3, softness=1.3, roughness=0.1, breaks=0.6)
    return typeset(design, starved, tmp_path_factory.mktemp("hard"))


@pytest.fixture(scope="module")
def taught(hard):
    return hard / "run", teach(hard, hard / "run", "--rounds", 2).stdout


def test_a_hard_book_teaches_itself(hard, taught):
    out, _ = taught
    before, after = cer(hard / "test", BASE), cer(hard / "test", out / "own.traineddata")
    assert before > 3 and after < 0.7 * before
    assert plain_cer(hard / "test", out / "own.traineddata") < plain_cer(hard / "test", BASE)


def test_its_labels_are_not_ground_truth_and_give_no_rate(taught, tmp_path):
    out, printed = taught
    rows = [row for path in out.rglob("model-labels.jsonl") for row in files.read_records(path)]
    assert len(rows) > 100 and {row["origin"] for row in rows} == {"model"}
    assert not list(out.rglob("*.gt.txt"))
    assert not any(row["kept"] for row in records(out / "lines/own"))
    assert "test" not in json.loads((out / "run.json").read_text("utf-8"))
    for text in (printed, *((out / name).read_text() for name in ("report.html", "MODEL_CARD.md"))):
        assert "true error rate is not known" in text and "wrong, against" not in text
    assert f"heocr-tess review {out / 'lines/own'} --sample 30" in printed
    cli("eval", out, status=2)
    cli("train", out, "--out", tmp_path / "again", status=2)


def test_thirty_checked_lines_measure_it_without_training_again(hard, taught, tmp_path):
    out = shutil.copytree(taught[0], tmp_path / "run")
    lines, model = out / "lines/own", files.sha256(out / "own.traineddata")
    learnt = {
        r["line"] for path in out.rglob("model-labels.jsonl") for r in files.read_records(path)
    }
    shutil.rmtree(out / "checkpoints")
    order = in_sample_order(lines)
    assert learnt.isdisjoint(line.id for line in order[:30])
    # Lines that were picked out of the sample measure nothing, and the copy names its own lines.
    correct(lines, order[1:20], hard / "pages")
    command = f"review {lines} --sample 30 --model heocr_print"
    assert command in teach(hard, out, "--rounds", 2).stdout and not load_run(out).test
    correct(lines, order[:70], hard / "pages")
    done = teach(hard, out, "--rounds", 2)
    record = load_run(out)
    assert "in 30 checked lines" in done.stdout and "Round" not in done.stderr
    assert "has not learnt from the lines that were corrected" in done.stderr
    assert record.test.model.cer < record.test.base.cer
    assert files.sha256(out / "own.traineddata") == model
    assert "finished run" in teach(hard, out, "--rounds", 3, status=2).stderr


def test_a_book_that_is_read_well_gets_the_base_unchanged(design, tmp_path):
    done = teach(typeset(design, design.wear, tmp_path), tmp_path / "run")
    assert "unchanged, because it already reads this book steadily" in done.stdout
    crops = [line.crop for line in Reader().read_lines(read_grey(tmp_path / "pages/page1.png"))]
    ours, base = (
        Recogniser(path).recognise(crops) for path in (tmp_path / "run/own.traineddata", BASE)
    )
    assert all(
        np.allclose(a.probabilities, b.probabilities, atol=1e-4)
        for a, b in zip(ours, base, strict=True)
    )
    assert find_model(str(tmp_path / "run")) == tmp_path / "run/own.traineddata"


def test_a_few_pages_or_the_other_engine_get_a_reason(book, tmp_path):
    options = "run", "--pages", book, "--name", "own", "--out", tmp_path / "run"
    assert "torch engine" in cli(*options, "--engine", "lstmtraining", status=2).stderr
    assert not (tmp_path / "run").exists()
    assert "too few lines" in cli(*options).stdout
    files.write(blank := tmp_path / "blank.png", png(np.full((400, 300), 255, np.uint8)))
    options = "run", "--pages", blank, "--name", "own", "--out", tmp_path / "blank"
    assert "No printed line" in cli(*options, status=2).stderr


def test_a_fetched_books_own_text_is_not_passed_over(tmp_path):
    (tmp_path / "text").mkdir()
    recipe, *_ = from_options(None, pages=tmp_path, changes={"name": "own"})
    assert recipe.books[0].text == (str(tmp_path / "text"),)


def test_one_transcribed_page_is_not_learnt_where_the_sample_falls(hard, tmp_path):
    lines = tmp_path / "run/lines/own"
    options = "--text", hard / "pages/page2.ref.txt", "--rounds", 1, "--iterations", 16
    teach(hard, tmp_path / "run", *options)
    sample = in_sample_order(lines)[:30]
    assert any(line.kept for line in sample)
    correct(lines, sample, hard / "pages")
    done = teach(hard, tmp_path / "run", *options)
    assert "30 checked lines" in done.stdout and "has not learnt" not in done.stderr


def test_the_corrected_lines_of_a_small_book_train_it(book, tmp_path):
    options = "run", "--pages", book, "--name", "own", "--out", tmp_path, "--iterations", 16
    cli(*options, "--until", "align")
    correct(tmp_path / "lines/own", read_lines(tmp_path / "lines/own")[:35], book)
    done = cli(*options, status=7)  # The base already reads these pages.
    assert "Round 1 had 35 labels." in done.stdout and "%, too few" not in done.stdout


def test_untranscribed_pages_and_books_are_learnt_from_too(hard, tmp_path):
    pages = sorted(map(str, hard.glob("pages/*.png")), key=files.natural_order)
    texts = [page.replace(".png", ".ref.txt") for page in pages[:2]]
    (tmp_path / "both.toml").write_text(
        f'name = "own"\n[[books]]\nname = "begun"\npages = {pages[:5]}\ntext = {texts}\n'
        f'[[books]]\nname = "untyped"\npages = {pages[5:]}\n'
    )
    options = "run", tmp_path / "both.toml", "--out", (out := tmp_path / "run")
    done, record = cli(*options, "--iterations", 1000), load_run(out)
    assert "lines that have no label helped" in done.stdout and "learnt nothing" not in done.stderr
    train, select, card = (
        record.split.train,
        record.split.select,
        (out / "MODEL_CARD.md").read_text(),
    )
    assert train.origins["model"] > 50 and "model" not in select.origins
    assert f"there are {train.lines + select.lines + train.origins['model']} labels" in card
    assert "- `untyped`" in card
    assert cer(hard / "test", out / "own.traineddata") < 0.8 * cer(hard / "test", BASE)
    again = cli(*options, "--iterations", 1000)
    assert load_run(out) == record and "own surest" not in again.stderr
    short = cli(*options, "--iterations", 100, "--rounds", 1, "--force")
    assert "which have no labels: untyped." in short.stderr


def test_a_model_that_forgets_a_class_of_characters_is_refused(design, tmp_path):
    write_book(" ".join(["בַּבֹּקֶר כִּבְּדוּ אֶת הַסִּפּוּר"] * 40), design, tmp_path / "pages")
    align_book(tmp_path / "pages", None, tmp_path / "lines")
    model = Model.load(BASE)
    model.network.children[-1].weights[0, model.alphabet.codes[DAGESH][0], -1] -= 50
    model.save(tmp_path / "forgetful.traineddata")
    judge = Judge.of(BASE, Pool.of([tmp_path / "lines"], BASE).sample)
    before, after = judge.evidence(judge.first), judge.read(tmp_path / "forgetful.traineddata")
    assert not before.lost and before.sure["vowels and dots"] > 100
    assert fault_of(before, before, judge.evidence(after)) == "unlearning"


def test_a_round_must_be_steadier_and_no_less_like_the_language():
    first = Evidence(unsteady=4, perplexity=10, sure={"digits": 100}, lost={})

    def fault(**changes):
        return fault_of(first, first, first.model_copy(update={"unsteady": 2} | changes))

    assert fault() is fault(lost={"digits": 3}) is None
    assert fault(unsteady=4.1) == fault(perplexity=11) == "no gain"
    assert fault(lost={"digits": 9}) == "unlearning"


def test_degrading_keeps_a_lines_size_and_most_of_its_ink():
    line = np.full((48, 300), 230, np.uint8)
    line[14:34, np.arange(300) % 20 < 6] = 20
    worse = [degraded(line, Random(seed)) for seed in range(40)]
    assert {each.shape for each in worse} == {line.shape}
    assert min(np.mean((each < 128) == (line < 128)) for each in worse) > 0.9
    assert sum(not np.array_equal(each, line) for each in worse) > 30
