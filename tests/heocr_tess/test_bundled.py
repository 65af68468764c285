"""Rebuilding the line finder and the language model, and the pages that the finder learns from."""

import cv2
import numpy as np
import torch
from support import PARAGRAPHS, cli

from benchmarks.layout import tally
from heocr_base import tesseract
from heocr_read import Reader, runtime
from heocr_read.layout import maps
from heocr_read.recognition import language_model
from heocr_tess.demo import STORY
from heocr_tess.training.line_finder import examples, train
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.pages import typeset_page

TYPESETTER = Typesetter(Corpus(PARAGRAPHS), FontSet.TEST)


def test_the_bundled_models_keep_to_their_sizes():
    limits = {maps.MODEL: 2e6, language_model.FILE: 12e6, tesseract.find_model("heocr_print"): 4e6}
    assert all(path.stat().st_size <= limit for path, limit in limits.items())


def test_a_typeset_pages_truth_lies_on_its_ink():
    darker = []
    for seed in map(str, range(12)):
        page = typeset_page(TYPESETTER, seed)
        assert len(page.lines) == len(page.centrelines)
        if len(page.lines) > 10:
            busy = cv2.blur(np.abs(cv2.Sobel(page.scan, cv2.CV_32F, 1, 0)), (9, 1))
            x, y = (
                np.clip(page.centrelines, 0, np.subtract(page.scan.shape[::-1], 10)).astype(int).T
            )
            darker.append(busy[y, x].mean() / busy[y + round(0.8 * page.size) - 1, x].mean())
    assert min(darker) > 1.2 and (typeset_page(TYPESETTER, seed).scan == page.scan).all()


def test_the_bundled_finder_follows_typeset_pages_in_other_faces():
    reader, pages = (
        Reader(literal=True),
        [typeset_page(TYPESETTER, f"test {n}", 14) for n in range(8)],
    )
    counts = [tally(page, [found.line for found in reader.read_lines(page.scan)]) for page in pages]
    for part, whole in (("whole", "lines"), ("in order", "pairs")):
        assert (
            sum(count[part] for count in counts)
            > 0.95 * sum(count[whole] for count in counts)
            > 200
        )


def test_training_the_finder_lowers_its_loss_and_exports_it(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_POOL", 10)
    monkeypatch.setattr(train, "_CROP", (96, 128))
    monkeypatch.setattr(train, "_WARM_UP", 5)
    monkeypatch.setattr(train, "set_up_worker", lambda: None)
    train.train(TYPESETTER, tmp_path / "finder.onnx", 60)
    drawn = examples.Examples(TYPESETTER, "other")
    pixels, band, *_ = max(
        (drawn.draw(160, 224) for _ in range(6)), key=lambda example: example[1].sum()
    )
    found, channels = runtime.session((tmp_path / "finder.onnx").read_bytes()).run(
        None, {"page": pixels[None]}
    )
    assert channels.shape == (1, len(maps.Channel), 80, 112)
    chances = torch.sigmoid(torch.from_numpy(found[0])).numpy()
    assert chances[band > 0].mean() > 1.5 * chances[band == 0].mean()


def test_the_language_model_is_built_by_one_command(tmp_path):
    cli("build", "language-model", STORY, "--out", tmp_path)
    built = language_model.LanguageModel([np.load(tmp_path / language_model.FILE.name)])
    forwards = language_model.symbols("בעיר קטנה על שפת הנהר")
    likely, unlikely = (
        built.log_probabilities(language_model.grams_of(s)).sum()
        for s in (forwards[::-1], forwards)
    )
    assert likely > unlikely + 20
    assert "--force" in cli("build", "language-model", STORY, "--out", tmp_path, status=2).stderr
