"""Characters read in process as lstmeval and `tesseract` read them, on worn typeset lines."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, best_heb, book_lines, unseen_text
from benchmarks.same_noise import SameNoise
from heocr_base import images, tesseract
from heocr_read.document import text_of
from heocr_read.model import Model
from heocr_read.recognition import program
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.scoring.metrics import Errors
from heocr_tess.training.engines.pytorch.machine import use_machine
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.scorer import start_scorer
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.samples import LineChecker
from truth_order import from_truth_order, normalise

HALF = 100  # A set of twice as many lines is packed in two files.


def measure(folder: Path) -> Iterator[Figure]:
    lines = book_lines(folder / "lines", 2 * HALF, unseen_text())
    for base in (best_heb(), tesseract.find_model("heocr_print")):
        model, scratch = Model.load(base), folder / base.stem
        model.save(path := scratch / "float.traineddata")
        samples = [
            replace(sample, text="א") for sample in LineChecker(model, scratch).read([lines])
        ]
        ((_, theirs),) = EvaluationSet(samples, scratch, "lines").evaluate([path], path)
        ((_, again),) = EvaluationSet(samples[::-1], scratch, "reversed").evaluate([path], path)
        with use_machine("float32") as machine:
            network = Network(model, machine.device, machine.precision)
            with start_scorer(network, samples, machine, scratch / "scratch") as scorer:
                ours = scorer.readings(network.weights())
            twin = SameNoise(model, machine.device, machine.precision)
            exact = [
                twin.read(images.read_grey(Path(s.image)), n % HALF + 1)
                for n, s in enumerate(samples)
            ]
        beside = f"lstmeval with itself, under other noise, {_agreement(theirs, again[::-1]):.2f}"
        yield Figure(
            f"{base.stem}, as training scores it", _agreement(theirs, ours), "%", beside, 99.5
        )
        yield Figure(
            f"{base.stem}, given lstmeval's noise", _agreement(theirs, exact), "%", least=99.5
        )

    crops = list(map(images.read_grey, sorted(lines.glob("*.png"))))
    for model_file in (*map(tesseract.find_model, ("heocr_print", "heb")), best_heb()):
        theirs, again = (
            [text_of(line.words) for line in program.read_lines(some, model_file, literal=True)]
            for some in (crops, [np.pad(crop, ((0, 0), (1, 1)), "edge") for crop in crops])
        )
        ours = [
            normalise(from_truth_order(line.label))
            for line in Recogniser(model_file).recognise(crops)
        ]
        beside = f"tesseract with itself, given a pixel of margin, {_agreement(theirs, again):.2f}"
        name = f"{model_file.stem}, as read does"
        yield Figure(name, _agreement(theirs, ours), "%", beside, least=99.5)


def _agreement(theirs: list[str], ours: list[str]) -> float:
    return 100 - Errors.pooled(map(Errors.between, theirs, ours)).cer
