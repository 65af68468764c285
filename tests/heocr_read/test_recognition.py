from dataclasses import replace
from random import Random

import numpy as np
import onnx
import pytest
import regex
from support import PARAGRAPHS, cli, run, shaped

from heocr_base import files, images, tesseract
from heocr_read import Reader, read_pages, runtime
from heocr_read.document import text_of
from heocr_read.model import Model
from heocr_read.recognition import language_model, program
from heocr_read.recognition.decoding import best_path
from heocr_read.recognition.language_model import SYMBOLS, LanguageModel, grams_of, symbols
from heocr_read.recognition.recogniser import Recogniser
from heocr_read.recognition.search import Search
from heocr_tess.scoring.metrics import Errors
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter
from truth_order import fold, from_truth_order, normalise, strip_marks, to_truth_order, with_marks

BUNDLED = tesseract.find_model("heocr_print")
ALPHABET = Model.load(BUNDLED).alphabet


def typeset(count, severity):
    typesetter = Typesetter(
        Corpus(PARAGRAPHS), FontSet.TEST, "plain", "none", False, severity, genre="modern"
    )
    return zip(*(typesetter.line(str(seed), 16) for seed in range(count)), strict=True)


def cer(texts, lines):
    read = (fold(from_truth_order(line.label)) for line in lines)
    return Errors.pooled(map(Errors.between, map(fold, texts), read)).cer


def test_the_graphs_are_valid_onnx():
    nodes = [
        runtime.node("Transpose", ["w"], ["t"], perm=[1, 0]),
        runtime.node("MatMul", ["x", "t"], ["y"]),
    ]
    graph = runtime.graph(nodes, w=(weights := np.arange(600.0).reshape(200, 3)))
    parsed = onnx.load_from_string(graph)
    assert list(parsed.graph.node[0].attribute[0].ints) == [1, 0]
    assert (onnx.numpy_helper.to_array(parsed.graph.initializer[0]) == weights).all()
    (product,) = runtime.session(graph).run(None, {"x": np.ones((1, 3), "f4")})
    assert (product == weights.sum(axis=1)).all()


def test_a_literal_reading_is_tesseracts():
    crops, _ = typeset(60, 0.3)
    theirs = [text_of(line.words) for line in program.read_lines(crops, BUNDLED, literal=True)]
    # Tesseract differs from itself by 0.8% on such lines, given one more pixel of margin.
    assert cer(theirs, Recogniser(BUNDLED).recognise(crops)) < 0.8


def test_a_model_that_cannot_run_in_process_goes_through_tesseract(book, tmp_path):
    model = Model.load(BUNDLED)
    children = list(model.network.children)
    children[-2] = replace(
        children[-2], kind="Parallel", children=[children[-2]], weights=np.zeros((0, 0, 0)), flags=0
    )
    replace(model, network=replace(model.network, children=children)).save(
        path := tmp_path / "odd.traineddata"
    )
    assert Recogniser(path).recognise([shaped("שלום")])[0].probabilities is None
    (ours,), (theirs,) = (read_pages([book / "page1.png"], model=each) for each in (BUNDLED, path))
    assert Errors.between(ours.text, theirs.text).cer < 1


def test_reading_needs_neither_tesseract_nor_pytorch(book, tmp_path):
    done = cli("read", book / "page1.png", PATH=str(tmp_path), PYTHONPROFILEIMPORTTIME="1")
    assert "בעיר קטנה" in done.stdout and not regex.search(r"\| +(torch|onnx)\n", done.stderr)


def test_tesseracts_own_layout_is_an_option(book):
    page = book / "page1.png"
    theirs = run(
        "tesseract", page, "-", "--tessdata-dir", BUNDLED.parent, "-l", BUNDLED.stem
    ).stdout
    assert fold(cli("read", page, "--no-prepare").stdout)[20:] in fold(theirs)


@pytest.mark.parametrize(
    ("text", "face"),
    [
        ("בְּרֵאשִׁ֖ית בָּרָ֣א אֱלֹהִ֑ים אֵ֥ת הַשָּׁמַ֖יִם וְאֵ֥ת הָאָֽרֶץ׃", "Cardo-Regular"),
        ("דער פֿאָטער האָט געקויפֿט אַ פּאָר שיך", "Cardo-Regular"),
        ("וכן כתב הרב בפרק קמא דברכות ואין לחלק", "NotoRashiHebrew-Regular"),
    ],
)
def test_the_whole_shelf_and_the_choice_of_marks(text, face):
    scan = np.pad(shaped(text, face=face), 60, constant_values=255)
    read = {
        marks: Reader(marks=marks).read_lines(scan)[0].line.text
        for marks in ("all", "vowels", "none")
    }
    assert Errors.between(normalise(text), read["all"]).character_edits <= 2
    assert read["vowels"] == with_marks(read["all"], "vowels") and read["none"] == strip_marks(text)


def test_the_language_model_is_a_distribution():
    model, rng = LanguageModel.of(PARAGRAPHS), Random(0)
    text = symbols(" ".join(PARAGRAPHS))[::-1]
    totals = []
    for history in rng.sample(grams_of(text[text > 0])[5:].tolist(), 50):
        grams = (history & language_model.HISTORY) << language_model.BITS | np.arange(
            1, len(SYMBOLS)
        )
        totals.append(np.exp(model.log_probabilities(grams)).sum())
    # The table rounds its logarithms, and loses an n-gram now and then.
    assert np.percentile(totals, [5, 100]) == pytest.approx([1, 1], abs=0.08)


def settled(*places, language=None):
    """Each place is a text that is sure, or characters with their probabilities."""
    steps = []
    for place in reversed(places):
        for chances in (
            [place] if isinstance(place, dict) else ({c: 1} for c in to_truth_order(place))
        ):
            steps += [np.zeros(ALPHABET.size, "f4") for _ in "ab"]
            for character, probability in chances.items():
                steps[-2][ALPHABET.codes[character][0] if character else ALPHABET.blank] = (
                    probability
                )
            steps[-1][ALPHABET.blank] = 1
    probabilities, search = np.array(steps), Search(ALPHABET, language or language_model.bundled())
    (path,) = search.settled([probabilities], [best_path(probabilities, ALPHABET.blank)])
    return from_truth_order(ALPHABET.decode(path.codes.tolist()))


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        (("אמר רבי יהו", {"ר": 0.7, "ד": 0.3}, "ה אמר רב"), "אמר רבי יהודה אמר רב"),
        (("ער האָט ", {"נ": 0.7, "ג": 0.3}, "עזאָגט אַז"), "ער האָט געזאָגט אַז"),
        (("בית הכנסת", {"": 0.6, " ": 0.4}, "הגדול"), "בית הכנסת הגדול"),
        (("אמר רבי יהו", {"ר": 0.9999, "ד": 0.0001}, "ה אמר רב"), "אמר רבי יהורה אמר רב"),
        (("בני ישרא", {"(": 0.55, "ל": 0.45}, " במדבר"), "בני ישרא( במדבר"),
        (("בני ישראל ", {"1": 0.55, "ו": 0.45}, "כל העם"), "בני ישראל 1כל העם"),
        (("והילדים הל", {"כ": 0.7, "ך": 0.3}, "-"), "והילדים הלכ-"),
        (("והילדים הל", {"כ": 0.7, "ך": 0.3}), "והילדים הלך"),
    ],
)
def test_the_language_model_settles_only_letters_in_doubt(places, expected):
    assert settled(*places) == expected


def test_a_users_text_teaches_its_names():
    places = "אמר לו ", {"ב": 0.6, "כ": 0.4}, "רדיצקי אל"
    own = language_model.bundled().with_texts(["ויבוא כרדיצקי אל העיר. אמר לו כרדיצקי"])
    assert (settled(*places), settled(*places, language=own)) == (
        "אמר לו ברדיצקי אל",
        "אמר לו כרדיצקי אל",
    )


def test_the_language_model_helps_on_worn_lines_and_confidence_finds_the_errors():
    crops, texts = typeset(120, 1)
    literal, helped = (
        Recogniser(BUNDLED, model).recognise(crops) for model in (None, language_model.bundled())
    )
    assert cer(texts, helped) < cer(texts, literal)
    wrong = np.array([cer([text], [line]) > 0 for text, line in zip(texts, helped, strict=True)])
    doubts = np.array([line.doubts.sum() for line in helped])
    assert np.median(doubts[wrong]) > 4 * np.median(doubts[~wrong])


def test_read_takes_the_language_options(book, text, tmp_path):
    files.write(tmp_path / "a.png", images.png(images.read_grey(book / "page1.png")[:400]))
    for options in (["--literal"], ["--language-text", text]):
        assert "בעיר קטנה" in cli("read", tmp_path / "a.png", *options).stdout
