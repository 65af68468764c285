import shutil
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import regex
from support import PARAGRAPHS, cli, labels, run

from heocr_tess.demo import STORY
from heocr_tess.scoring.evaluate import evaluate
from heocr_tess.typesetting.catalogue import FontSet, faces_in, font_files
from heocr_tess.typesetting.compose import CHARACTERS
from heocr_tess.typesetting.corpus import Corpus, genre_of
from heocr_tess.typesetting.faces import typefaces
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.wear import Wear, simulate_scan
from truth_order import is_accented, is_pointed, normalise

CORPUS = Corpus([STORY.read_text("utf-8"), "слово ☃ \u05b8מלה"])


def test_any_seed_gives_a_clean_label_and_the_same_image_again():
    typesetter, texts = Typesetter(CORPUS), []
    for seed in map(str, range(300)):
        pixels, text = typesetter.line(seed)
        assert text == normalise(text) and set(text) <= set(CHARACTERS)
        assert pixels.dtype == "uint8" and pixels.min() < pixels.max()
        texts.append(text)
    assert (typesetter.line(seed)[0] == pixels).all()
    for has in (is_pointed, regex.compile("[a-z]").search, regex.compile(r"\d").search):
        assert 15 < sum(map(bool, map(has, texts))) < 130


def test_a_face_knows_which_glyphs_it_lacks():
    rashi = typefaces(FontSet.TRAIN).rashi[0]
    assert rashi.glyph("א") and not rashi.glyph("a") and not rashi.glyph("☃")


def test_no_face_has_two_roles():
    faces = [
        {face.path for kind in vars(typefaces(role)).values() for face in kind} for role in FontSet
    ]
    assert len(set.union(*faces)) == sum(map(len, faces))


def test_stock_tesseract_agrees_with_clean_labels(tmp_path):
    options = (
        "--count",
        40,
        "--wear",
        0,
        "--modern",
        "--pointing",
        "plain",
        "--salt",
        "digits",
        "--genre",
        "modern",
    )
    cli("synth", STORY, "--out", tmp_path, *options)
    assert len(labels(tmp_path)) == 40
    assert evaluate([tmp_path], ["heb"])["models"][0]["slices"]["all"]["cer"] < 15
    assert "other lines" in cli("synth", STORY, "--out", tmp_path, "--seed", 1, status=2).stderr


def test_synth_leaves_a_users_record_alone(tmp_path):
    (tmp_path / "synth.json").write_text('{"mine": 1}')
    assert "already holds synth.json" in cli("synth", STORY, "--out", tmp_path, status=2).stderr


def test_faces_are_known_by_family_and_a_folder_adds_to_them(tmp_path):
    installed = font_files()
    shutil.copy(installed["Arimo-Regular"], tmp_path / "Arimo[wght].ttf")
    shutil.copy(installed["LinuxBiolinum-Regular"], tmp_path / "mine.otf")
    assert faces_in([tmp_path]).keys() == {"Arimo-Regular", "LinuxBiolinum-Regular"}
    for role in FontSet:
        names = {face.path.name for face in typefaces(role, (tmp_path,)).book}
        assert ("mine.otf" in names) == (role == FontSet.TRAIN)
    (empty := tmp_path / "empty").mkdir()
    arguments = "synth", STORY, "--out", tmp_path / "out", "--count", 3, "--fonts"
    assert "holds no Hebrew font" in cli(*arguments, empty, status=2).stderr
    assert "Wrote 3 lines" in cli(*arguments, tmp_path).stdout


def test_wear_leaves_the_dashes_that_the_label_has():
    clean = np.zeros((64, 90), np.uint8)
    clean[30:32, 20:70] = 255
    for seed in range(200):
        rng = Random(seed)
        wear = replace(Wear.random(rng, 1), specks=0, show_through=0, grain=0).limited_for_stroke(2)
        scan = simulate_scan(clean, wear, rng)
        assert np.median(scan) - scan.min() > 20


@pytest.mark.parametrize(
    ("text", "genre"),
    [
        (STORY.read_text("utf-8"), "modern"),
        ('וכן כתב הרא"ש בפ"ק וז"ל דאין לסמוך על זה: ועי\' בש"ך ס"ק ג\':', "rabbinic"),
        ("בְּרֵאשִׁ֖ית בָּרָ֣א אֱלֹהִ֑ים אֵ֥ת הַשָּׁמַ֖יִם וְאֵ֥ת הָאָֽרֶץ׃", "biblical"),
        ("דער טאטע האט זיך אוועקגעזעצט, און ער איז איינגעשלאפן.", "yiddish"),
    ],
)
def test_a_works_genre_is_told_and_typeset(text, genre):
    assert genre_of(text) == genre
    typesetter = Typesetter(Corpus([text]), genre=genre)
    labels = " ".join(typesetter.line(str(seed))[1] for seed in range(20))
    assert is_accented(labels) == (genre == "biblical")


def test_a_seed_gives_the_same_page_in_every_process():
    script = (
        "from heocr_tess.typesetting import catalogue, corpus, lines, pages\n"
        f"setter = lines.Typesetter(corpus.Corpus({PARAGRAPHS!r}), catalogue.FontSet.TEST)\n"
        "print([int(pages.typeset_page(setter, f'test {n}', 8).scan.sum()) for n in range(40)])"
    )
    first, second = (run(sys.executable, "-c", script, PYTHONHASHSEED=seed) for seed in "12")
    assert first.stdout == second.stdout
