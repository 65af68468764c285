"""Training in several processes."""

import multiprocessing
import resource
from contextlib import contextmanager
from itertools import islice

import pytest
import torch

from heocr_base import tesseract
from heocr_base.errors import InputError, ToolError
from heocr_read.model import Model
from heocr_tess.training.engines.pytorch.feed import Feed
from heocr_tess.training.engines.pytorch.learner import learning
from heocr_tess.training.engines.pytorch.machine import Machine, machine
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.samples import LineChecker

MODEL = Model.load(tesseract.find_model("heocr_print"))


@pytest.fixture
def feed(lines, tmp_path):
    return Feed(MODEL, LineChecker(MODEL, tmp_path).read([lines])[:8], None, 8, 0, seed=0)


@contextmanager
def training(feed, workers):
    with machine("float32") as here:
        network = Network(MODEL, here.device, here.precision)
        optimiser, here = Optimiser(network), Machine(here.device, here.precision, workers)
        with learning(network, optimiser, feed, here) as learn:
            yield learn, optimiser


def learnt(feed, workers):
    with training(feed, workers) as (learn, optimiser):
        before = [matrix.clone() for matrix in optimiser.weights]
        learn(0, 0.01)
        return [now - was for now, was in zip(optimiser.weights, before, strict=True)]


@pytest.mark.parametrize("workers", [1, 3, 4])
def test_every_line_and_every_gate_has_one_worker(feed, workers):
    shares = (islice(feed.examples(0, n, workers), feed.share(n, workers)) for n in range(workers))
    labels = [tuple(label) for share in shares for _, label in share]
    assert len(labels) == len(set(labels)) == 8
    for change, alone in zip(learnt(feed, workers), learnt(feed, 2), strict=True):
        assert torch.allclose(change.norm(dim=(1, 2)), alone.norm(dim=(1, 2)), rtol=0.4)


def test_spawned_workers_learn_what_forked_ones_do(feed, monkeypatch):
    forked = learnt(feed, 2)
    monkeypatch.setattr(Machine, "start_method", "spawn")
    assert all(map(torch.equal, forked, learnt(feed, 2)))


def test_a_line_that_goes_missing_is_named(feed, lines):
    for image in lines.glob("*.png"):
        image.unlink()
    with pytest.raises(InputError, match=r"lines/.*\.png is not a readable image"):
        learnt(feed, 2)
    assert not multiprocessing.active_children()


def test_a_killed_worker_is_an_error_and_not_a_wait(feed):
    with pytest.raises(ToolError, match="was killed"), training(feed, 2) as (learn, _):
        multiprocessing.active_children()[0].kill()
        learn(0, 0.01)
    assert not multiprocessing.active_children()


def test_a_worker_that_dies_as_it_is_spawned_is_an_error_too(feed, monkeypatch):
    monkeypatch.setattr(Machine, "start_method", "spawn")
    monkeypatch.setenv("PYTHONHASHSEED", "which Python refuses")
    with pytest.raises(ToolError, match="was killed"):
        learnt(feed, 2)


def test_too_little_shared_memory_is_named():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(ToolError, match="--shm-size"):
            Optimiser(Network(MODEL, torch.device("cpu"), torch.float32))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_bfloat16_gives_way_where_the_processor_lacks_it(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    with machine("bfloat16") as here:
        assert here.precision == torch.float32
    assert "no bfloat16" in caplog.text


def test_gentle_training_does_not_wear_down_the_weights():
    optimiser = Optimiser(Network(MODEL, torch.device("cpu"), torch.float32))
    column_lstm = optimiser.weights[1]
    before = column_lstm.norm()
    for step in range(200):
        optimiser.update(1, slice(None), torch.zeros_like(column_lstm), step, 0.005)
    assert 0.995 < column_lstm.norm() / before < 1
