"""Training in several processes."""

import multiprocessing
import os
import resource
import sys
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest
import torch

from heocr_base import tesseract
from heocr_base.errors import InputError, ToolError
from heocr_read.model import Model
from heocr_tess.training.engines.pytorch.feed import Feed
from heocr_tess.training.engines.pytorch.gradient import gradients
from heocr_tess.training.engines.pytorch.learner import learning
from heocr_tess.training.engines.pytorch.machine import Machine, machine
from heocr_tess.training.engines.pytorch.memory import shared
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.engines.pytorch.scorer import scoring
from heocr_tess.training.samples import LineChecker
from heocr_tess.training.settings import TrainSettings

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
def test_workers_make_the_step_that_one_process_would(feed, workers):
    shares = [
        list(islice(feed.examples(0, rank, workers), feed.share(rank, workers)))
        for rank in range(workers)
    ]
    labels = [tuple(label) for share in shares for _, label in share]
    assert len(labels) == len(set(labels)) == 8

    with machine("float32") as here:
        network = Network(MODEL, here.device, here.precision)
        optimiser = Optimiser(network)
        found = [
            gradients(network, optimiser.weights, share, np.random.default_rng((0, rank)))
            for rank, share in enumerate(shares)
        ]
        for layer, parts in enumerate(zip(*found, strict=True)):
            optimiser.update(layer, slice(None), sum(parts), 0, 0.01)
    changes = learnt(feed, workers)
    for change, now, was in zip(changes, optimiser.weights, network.weights(), strict=True):
        assert (change - (now - was)).norm() < 0.01 * change.norm()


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


@contextmanager
def without_dev_shm():
    """A limit on the size of files stops those in /dev/shm too."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks, and has /dev/shm")
def test_training_needs_no_dev_shm_and_leaves_the_callers_process_alone(feed, lines, tmp_path):
    environment, samples = dict(os.environ), LineChecker(MODEL, tmp_path).read([lines])[:2]
    with without_dev_shm(), machine("float32") as here:
        assert all(change.any() for change in learnt(feed, 2))
        network = Network(MODEL, here.device, here.precision)
        with scoring(network, samples, here, tmp_path / "scratch") as scorer:
            assert scorer.score(network.weights()).cer < 10
    assert os.environ == environment and "LRU_CACHE_CAPACITY" not in environment


def test_spawned_workers_name_too_little_shared_memory():
    with without_dev_shm(), pytest.raises(ToolError, match="--shm-size"):
        shared(torch.zeros(1_000_000), "spawn")


def test_a_gpu_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with machine("auto", TrainSettings().device) as here:
        assert here.device.type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ToolError, match="--device cpu"), machine("auto", "cuda"):
        pass


def test_bfloat16_gives_way_where_the_processor_lacks_it(monkeypatch, caplog):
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
