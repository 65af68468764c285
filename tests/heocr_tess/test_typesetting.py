import regex
from support import cli, labels

from heocr_tess.demo import STORY
from heocr_tess.scoring.evaluate import evaluate
from heocr_tess.typesetting.catalogue import Role
from heocr_tess.typesetting.compose import CHARACTERS
from heocr_tess.typesetting.copytext import Copy
from heocr_tess.typesetting.faces import typefaces
from heocr_tess.typesetting.lines import Typesetter
from truth_order import is_pointed, normalise

COPY = Copy([STORY.read_text("utf-8"), "слово ☃ \u05b8מלה"])


def test_any_seed_gives_a_clean_label_and_the_same_image_again():
    typesetter, texts = Typesetter(COPY), []
    for seed in map(str, range(300)):
        pixels, text = typesetter.line(seed)
        assert text == normalise(text) and set(text) <= set(CHARACTERS)
        assert pixels.dtype == "uint8" and pixels.min() < pixels.max()
        texts.append(text)
    assert (typesetter.line(seed)[0] == pixels).all()
    for has in (is_pointed, regex.compile("[a-z]").search, regex.compile(r"\d").search):
        assert 25 < sum(map(bool, map(has, texts))) < 130


def test_a_face_knows_which_glyphs_it_lacks():
    rashi = typefaces(Role.TRAIN).rashi[0]
    assert rashi.glyph("א") and not rashi.glyph("a") and not rashi.glyph("☃")


def test_no_face_has_two_roles():
    faces = [
        {face.path for kind in vars(typefaces(role)).values() for face in kind} for role in Role
    ]
    assert len(set.union(*faces)) == sum(map(len, faces))


def test_stock_tesseract_agrees_with_clean_labels(tmp_path):
    options = "--count", 40, "--wear", 0, "--modern", "--pointing", "plain", "--salt", "digits"
    cli("synth", STORY, "--out", tmp_path, *options)
    assert len(labels(tmp_path)) == 40
    assert evaluate([tmp_path], ["heb"])["models"][0]["slices"]["all"]["cer"] < 12
    assert "other lines" in cli("synth", STORY, "--out", tmp_path, "--seed", 1, status=2).stderr


def test_synth_leaves_a_users_record_alone(tmp_path):
    (tmp_path / "synth.json").write_text('{"mine": 1}')
    assert "already holds synth.json" in cli("synth", STORY, "--out", tmp_path, status=2).stderr
