"""The short cuts to the gradient agree with PyTorch's long way round."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import PARAGRAPHS

from heocr_base import tesseract
from heocr_read.model import Model, ctc
from heocr_read.model.line_input import batch, network_input
from heocr_tess.training.engines.pytorch import gradient
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter
from truth_order import to_truth_order

BLANK = 2


def losses(scores, lengths, labels):
    return torch.nn.functional.ctc_loss(
        scores.log_softmax(2),
        torch.tensor([code for label in labels for code in label], dtype=torch.long),
        list(map(int, lengths)),
        list(map(len, labels)),
        blank=BLANK,
        reduction="none",
        zero_infinity=True,
    )


def exact_gradient(scores, lengths, labels):
    scores = scores.detach().double().requires_grad_()
    return torch.autograd.grad(losses(scores, lengths, labels).sum(), scores)[0].float()


@given(
    st.lists(st.lists(st.sampled_from([0, 1, 3]), max_size=8), min_size=1, max_size=4),
    st.sampled_from([0.1, 2, 6]),
    st.integers(0, 1000),
)
def test_ctc_targets_give_the_gradient_of_the_loss(labels, spread, seed):
    random = np.random.default_rng(seed)
    lengths = np.array([2 * len(label) + random.integers(1, 20) for label in labels])
    scores = random.normal(0, spread, (lengths.max() + seed % 3, len(labels), 4)).astype("f4")
    found = torch.tensor(scores).softmax(2).numpy() - ctc.targets(scores, lengths, labels, BLANK)
    found[np.arange(len(scores))[:, None] >= lengths] = 0
    assert np.allclose(found, exact_gradient(torch.tensor(scores), lengths, labels), atol=1e-4)


@pytest.mark.parametrize("label", [[0, 1] * 40, [0] * 70], ids=["far off", "too long"])
def test_a_label_beyond_the_range_of_floats_still_has_its_gradient(label):
    scores, lengths, labels = torch.zeros(100, 2, 4), np.array([100, 100]), [label, [3]]
    scores[:, :, BLANK] = 12
    assert ctc.targets(scores.numpy(), lengths, labels, BLANK) is None
    found = gradient._ctc_gradient(scores, lengths, labels, BLANK)
    assert torch.allclose(found, exact_gradient(scores, lengths, labels), atol=1e-2)
    assert found[:, 1].abs().sum() > 1


def test_sampled_columns_stand_for_all_of_them():
    sizes, random = np.random.default_rng(0).lognormal(0, 1.5, 40), np.random.default_rng(1)
    sizes[:5], totals = 0, np.zeros(40)
    for _ in range(4000):
        chosen, shares = gradient._sample(sizes, 12, random)
        totals[chosen] += shares * sizes[chosen] / 4000
    assert np.allclose(totals, sizes, atol=0.2) and totals.sum() == pytest.approx(sizes.sum(), 0.01)


@pytest.mark.parametrize(("columns", "draws", "most"), [(1000, 1, 1e-4), (16, 40, 0.25)])
def test_on_average_every_layer_gets_the_ordinary_gradient(monkeypatch, columns, draws, most):
    model = Model.load(tesseract.find_model("heb"))
    network = Network(model, torch.device("cpu"), torch.float64)
    typesetter = Typesetter(
        Corpus(PARAGRAPHS),
        pointing="plain",
        insertions="none",
        characters=model.alphabet.characters(),
    )
    typeset = [typesetter.line(str(seed), 8) for seed in range(4)]
    lines = [network_input(pixels, model.height).clip(-1, 1) for pixels, _ in typeset]
    labels = [model.alphabet.encode(to_truth_order(text)) for _, text in typeset]
    monkeypatch.setattr(gradient, "_COLUMNS_PER_LINE", columns)
    monkeypatch.setattr(gradient, "_LINE_NORMALISATION", 0)
    monkeypatch.setattr(gradient, "batch", lambda lines, margin, _: batch(lines, margin))
    examples, random = list(zip(lines, labels, strict=True)), np.random.default_rng(0)
    drawn = [gradient.gradients(network, network.weights(), examples, random) for _ in range(draws)]
    ours = [sum(layer) / draws for layer in zip(*drawn, strict=True)]

    plan, weights = network.plan, [w.requires_grad_() for w in network.rounded(network.weights())]
    canvas, lengths = batch(lines, plan.margin), plan.lengths(lines)
    scores = plan.run_lines(
        network, weights[2:], plan.run_columns(network, weights[:2], canvas), lengths
    )
    theirs = torch.autograd.grad(losses(scores, lengths, labels).sum(), weights)
    errors = [float((a - b).norm() / b.norm()) for a, b in zip(ours, theirs, strict=True)]
    assert max(errors[:2]) < most and max(errors[2:]) < 1e-4
