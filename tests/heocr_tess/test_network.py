"""The PyTorch network is Tesseract's."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from support import PARAGRAPHS

from heocr_base import files, images, tesseract
from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_read.model.line_input import batch, network_input
from heocr_read.model.plan import Plan
from heocr_read.recognition import network as onnx_network
from heocr_tess.scoring.metrics import Errors
from heocr_tess.training.engines.pytorch.machine import use_machine
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.scorer import start_scorer
from heocr_tess.training.job import Sample
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter

TYPESETTER = Typesetter(
    Corpus(PARAGRAPHS), pointing="plain", insertions="none", severity=0.3, genre="modern"
)
LINES = [TYPESETTER.line(str(seed)) for seed in range(100)]


def network_of(name):
    return Network(Model.load(tesseract.find_model(name)), torch.device("cpu"), torch.float32)


def scores(network, crops):
    lines = [network_input(crop, network.model.height) for crop in crops]
    return network.scores(network.weights(), batch(lines, (1, 1)), network.plan.lengths(lines))


@pytest.mark.parametrize(("name", "most"), [("heb", 1.5), ("heocr_print", 0.5)])
def test_it_reads_as_tesseract_does(tmp_path, name, most):
    """Tesseract feeds random noise round a line, so stock heb differs from itself by 1%."""
    network, samples = network_of(name), []
    network.model.save(model := tmp_path / "float.traineddata")
    for number, (pixels, _) in enumerate(LINES):
        files.write(path := tmp_path / f"{number}.png", images.png(pixels))
        samples.append(Sample(str(path), "א", pixels.shape[1] / len(pixels), "", ""))
    ((_, theirs),) = EvaluationSet(samples, tmp_path, "lines").evaluate([model], model)
    with (
        use_machine("float32") as machine,
        start_scorer(network, samples, machine, tmp_path / "in") as scorer,
    ):
        ours = scorer.readings(network.weights())
    assert Errors.pooled(map(Errors.between, theirs, ours)).cer < most


def test_no_training_changes_no_weight(tmp_path):
    network = network_of("heb")
    network.model.save(tmp_path / "a.traineddata")
    network.model_with(network.weights()).save(tmp_path / "b.traineddata")
    assert files.sha256(tmp_path / "a.traineddata") == files.sha256(tmp_path / "b.traineddata")


def test_a_line_reads_the_same_alone_in_a_batch_and_in_onnx(tmp_path):
    network = network_of("heb")
    network.model.save(tmp_path / "a.traineddata")
    short, long = sorted((LINES[0][0], LINES[1][0]), key=lambda crop: crop.shape[1] / len(crop))
    (in_onnx,) = onnx_network.Network(Model.load(tmp_path / "a.traineddata")).probabilities([short])
    for crops in ([short], [short, long]):
        assert np.allclose(scores(network, crops)[: len(in_onnx), 0].softmax(1), in_onnx, atol=2e-3)


def test_an_unsupported_layer_points_to_the_other_engine():
    tree = deepcopy(network_of("heb").model.network)
    tree.children[4].kind = "ParBidiLSTM"
    with pytest.raises(InputError, match=r"ParBidiLSTM.*--engine lstmtraining"):
        Plan.of(tree)
