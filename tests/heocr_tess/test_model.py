import itertools
import random
import tracemalloc

import numpy as np
import pytest
from rapidfuzz import fuzz
from support import run, shaped, shared, trimmed

from heocr_base import files, images, tesseract
from heocr_base.errors import InputError
from heocr_read.document import text_of
from heocr_read.model import Model
from heocr_read.model.ctc import log_likelihoods
from heocr_read.model.reshape import widened
from heocr_read.model.traineddata import Component
from heocr_read.recognition import program
from heocr_read.recognition.network import Network
from heocr_tess.typesetting.compose import CHARACTERS

STOCK = tesseract.find_model("heb")
TEXT = "בעיר קטנה על שפת הנהר עמד בית"


def reads(path):
    return text_of(program.read_lines([trimmed(shaped(TEXT))], path)[0].words)


def weights(model):
    return np.concatenate([layer.weights.ravel() for layer in model.network.walk()])


def test_a_float_model_that_tesseract_wrote_is_written_back_byte_for_byte(tmp_path):
    Model.load(STOCK).save(starter := tmp_path / "starter.traineddata")
    files.write(tmp_path / "a.lstm", Model.load(starter).components[Component.NETWORK])
    options = "--continue_from", tmp_path / "a.lstm", "--traineddata", starter, "--model_output"
    run("lstmtraining", "--stop_training", *options, theirs := tmp_path / "theirs.traineddata")
    Model.load(theirs).save(ours := tmp_path / "ours.traineddata")
    assert ours.read_bytes() == theirs.read_bytes()
    assert np.allclose(weights(Model.load(ours)), weights(Model.load(STOCK)), atol=1e-5)


def test_so_is_tessdata_bests(tmp_path):
    best = shared("models/heb_best.traineddata")
    Model.load(best).save(tmp_path / "a.traineddata")
    assert (tmp_path / "a.traineddata").read_bytes() == best.read_bytes()


def test_an_integer_model_goes_to_float_and_back(tmp_path):
    Model.load(STOCK).save(path := tmp_path / "a.traineddata")
    assert "int_mode=0" in run("combine_tessdata", "-l", path).stdout
    assert reads(path) == TEXT
    Model.load(path).save(path, int8=True)
    assert reads(path) == TEXT
    assert np.allclose(weights(Model.load(path)), weights(Model.load(STOCK)), rtol=1e-12)


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    model, path = Model.load(STOCK), tmp_path_factory.mktemp("grown") / "grown.traineddata"
    model.with_alphabet(model.alphabet.extended(CHARACTERS)).save(path)
    return path


def test_growing_keeps_weights_characters_and_word_lists(grown):
    old, new = Model.load(STOCK), Model.load(grown)
    assert not new.alphabet.missing(CHARACTERS)
    assert old.alphabet.codes.items() <= new.alphabet.codes.items()
    assert (new.network.children[-1].weights[:, :69] == old.network.children[-1].weights).all()
    assert new.components[Component.WORDS] == old.components[Component.WORDS]
    assert reads(grown) == TEXT


@pytest.mark.parametrize("bundled", [False, True])
def test_latin_letters_do_not_flip_the_columns(grown, book, bundled):
    spread = np.hstack([images.read_grey(book / f"page{number}.png") for number in (2, 1)])
    text = program.page_text(spread, tesseract.find_model("heocr_print") if bundled else grown)
    pages = ((book / f"page{number}.ref.txt").read_text("utf-8") for number in (1, 2))
    right, left = (fuzz.partial_ratio_alignment(page[20:200], text) for page in pages)
    assert min(right.score, left.score) > 60 and right.dest_start < left.dest_start


def test_widening_changes_no_output(tmp_path):
    model = Model.load(STOCK)
    model.save(tmp_path / "a.traineddata")
    widened(model, [50, 100, 96, 140]).save(tmp_path / "b.traineddata")
    before, after = (
        Network(Model.load(tmp_path / f"{n}.traineddata")).probabilities([shaped(TEXT)])
        for n in "ab"
    )
    assert np.allclose(before, after, atol=1e-3)
    assert reads(tmp_path / "b.traineddata") == TEXT


def test_likelihood_is_the_sum_over_all_paths():
    chances = np.random.default_rng(0).dirichlet(np.ones(3), 5)
    labels, totals = [(), (1,), (1, 1), (2, 1, 2)], {}
    for path in itertools.product(range(3), repeat=5):
        label = tuple(code for code, _ in itertools.groupby(path) if code)
        totals[label] = totals.get(label, 0) + chances[range(5), path].prod()
    assert np.allclose(
        log_likelihoods([chances] * 4, labels, 0), np.log([totals[label] for label in labels])
    )
    uneven = log_likelihoods(
        [chances[:0], chances[:0], chances[:1], chances], [[], [1], [1], [1]], 0
    )
    assert np.allclose(np.exp(uneven), [1, 0, chances[0, 1], totals[1,]])


def test_a_damaged_model_gives_a_clear_error(tmp_path):
    whole, rng, refused = STOCK.read_bytes(), random.Random(0), 0
    tail = range(len(whole) - 5000, len(whole))
    tracemalloc.start()
    for _ in range(300):
        data = bytearray(whole[: rng.randrange(len(whole))] if rng.random() < 0.1 else whole)
        for place in rng.sample(rng.choice([range(200), range(200, 900), tail]), 3):
            data[place : place + 1] = [rng.choice([0, 255, 127, rng.randrange(256)])]
        (tmp_path / "a.traineddata").write_bytes(data)
        try:
            model = Model.load(tmp_path / "a.traineddata")
            model.with_alphabet(model.alphabet.extended("־")).save(tmp_path / "b.traineddata")
        except InputError as error:
            refused += "a.traineddata is not a usable Tesseract model" in str(error)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refused > 150
    assert peak < 50_000_000


def test_the_bundled_model():
    path = tesseract.find_model("heocr_print")
    model = Model.load(path)
    assert model.is_int8 and path.stat().st_size < 8_000_000
    assert model.alphabet.characters() == "".join(sorted(CHARACTERS))
    assert reads(path) == TEXT
