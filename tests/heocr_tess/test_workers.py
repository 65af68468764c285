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
from heocr_tess.training.engines.pytorch.gradient import gradients
from heocr_tess.training.engines.pytorch.learner import start_learner
from heocr_tess.training.engines.pytorch.loader import LineLoader
from heocr_tess.training.engines.pytorch.machine import Machine, use_machine
from heocr_tess.training.engines.pytorch.memory import shared
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.engines.pytorch.scorer import start_scorer
from heocr_tess.training.samples import LineChecker
from heocr_tess.training.settings import TrainSettings

MODEL = Model.load(tesseract.find_model("heocr_print"))


@pytest.fixture
def loader(lines, tmp_path):
    return LineLoader(MODEL, LineChecker(MODEL, tmp_path).read([lines])[:8], None, 8, 0, seed=0)


@contextmanager
def training(loader, workers):
    with use_machine("float32") as machine:
        network = Network(MODEL, machine.device, machine.precision)
        optimiser, machine = Optimiser(network), Machine(machine.device, machine.precision, workers)
        with start_learner(network, optimiser, loader, machine) as learn:
            yield learn, optimiser


def learnt(loader, workers):
    with training(loader, workers) as (learn, optimiser):
        before = [matrix.clone() for matrix in optimiser.weights]
        learn(0, 0.01)
        return [now - was for now, was in zip(optimiser.weights, before, strict=True)]


@pytest.mark.parametrize("workers", [1, 3, 4])
def test_workers_make_the_step_that_one_process_would(loader, workers):
    shares = [
        list(islice(loader.examples(0, rank, workers), loader.share(rank, workers)))
        for rank in range(workers)
    ]
    labels = [tuple(label) for share in shares for _, label in share]
    assert len(labels) == len(set(labels)) == 8

    with use_machine("float32") as machine:
        network = Network(MODEL, machine.device, machine.precision)
        optimiser = Optimiser(network)
        found = [
            gradients(network, optimiser.weights, share, np.random.default_rng((0, rank)))
            for rank, share in enumerate(shares)
        ]
        for layer, parts in enumerate(zip(*found, strict=True)):
            optimiser.update(layer, slice(None), sum(parts), 0, 0.01)
    changes = learnt(loader, workers)
    for change, now, was in zip(changes, optimiser.weights, network.weights(), strict=True):
        assert (change - (now - was)).norm() < 0.01 * change.norm()


def test_other_lines_make_another_step(loader, lines, tmp_path):
    """The optimiser gives every step the same length, so only the direction tells them apart."""
    others = LineLoader(MODEL, LineChecker(MODEL, tmp_path).read([lines])[8:16], None, 8, 0, seed=0)
    for ours, theirs in zip(learnt(loader, 1), learnt(others, 1), strict=True):
        assert (ours - theirs).norm() > 0.5 * ours.norm()


def test_spawned_workers_learn_what_forked_ones_do(loader, monkeypatch):
    forked = learnt(loader, 2)
    monkeypatch.setattr(Machine, "start_method", "spawn")
    assert all(map(torch.equal, forked, learnt(loader, 2)))


def test_a_line_that_goes_missing_is_named(loader, lines):
    for image in lines.glob("*.png"):
        image.unlink()
    with pytest.raises(InputError, match=r"lines/.*\.png is not a readable image"):
        learnt(loader, 2)
    assert not multiprocessing.active_children()


def test_a_killed_worker_is_an_error_and_not_a_wait(loader):
    with pytest.raises(ToolError, match="was killed"), training(loader, 2) as (learn, _):
        multiprocessing.active_children()[0].kill()
        learn(0, 0.01)
    assert not multiprocessing.active_children()


def test_a_worker_that_dies_as_it_is_spawned_is_an_error_too(loader, monkeypatch):
    monkeypatch.setattr(Machine, "start_method", "spawn")
    monkeypatch.setenv("PYTHONHASHSEED", "which Python refuses")
    with pytest.raises(ToolError, match="was killed"):
        learnt(loader, 2)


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
def test_training_needs_no_dev_shm_and_leaves_the_callers_process_alone(loader, lines, tmp_path):
    environment, samples = dict(os.environ), LineChecker(MODEL, tmp_path).read([lines])[:2]
    with without_dev_shm(), use_machine("float32") as machine:
        assert all(change.any() for change in learnt(loader, 2))
        network = Network(MODEL, machine.device, machine.precision)
        with start_scorer(network, samples, machine, tmp_path / "scratch") as scorer:
            assert scorer.score(network.weights()).cer < 10
    assert os.environ == environment and "LRU_CACHE_CAPACITY" not in environment


def test_spawned_workers_name_too_little_shared_memory():
    with without_dev_shm(), pytest.raises(ToolError, match="--shm-size"):
        shared(torch.zeros(1_000_000), "spawn")


def test_a_gpu_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with use_machine("auto", TrainSettings().device) as machine:
        assert machine.device.type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ToolError, match="--device cpu"), use_machine("auto", "cuda"):
        pass


def test_bfloat16_gives_way_where_the_processor_lacks_it(monkeypatch, caplog):
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    with use_machine("bfloat16") as machine:
        assert machine.precision == torch.float32
    assert "no bfloat16" in caplog.text


def test_gentle_training_does_not_wear_down_the_weights():
    optimiser = Optimiser(Network(MODEL, torch.device("cpu"), torch.float32))
    column_lstm = optimiser.weights[1]
    before = column_lstm.norm()
    for step in range(200):
        optimiser.update(1, slice(None), torch.zeros_like(column_lstm), step, 0.005)
    assert 0.995 < column_lstm.norm() / before < 1
