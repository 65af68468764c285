"""The training loop: steps, scored checkpoints, early stopping and resumption."""

import logging
from contextlib import ExitStack
from pathlib import Path

from heocr_base.parallel import progress
from heocr_read.model import Model
from heocr_tess.training.engines.pytorch.feed import Feed
from heocr_tess.training.engines.pytorch.learner import learning
from heocr_tess.training.engines.pytorch.machine import machine
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.engines.pytorch.schedule import Schedule, iterations
from heocr_tess.training.engines.pytorch.scorer import scoring
from heocr_tess.training.engines.pytorch.state import State
from heocr_tess.training.job import START, Checkpoint, Job
from heocr_tess.training.settings import BASE
from heocr_tess.typesetting.corpus import SPECIMEN, Corpus
from heocr_tess.typesetting.lines import Typesetter
from truth_order import VOWELS

log = logging.getLogger(__name__)

ARM = SCORER = "torch"
_SCRATCH = "scratch"
_SAVE_EVERY = 250  # Steps: a killed run loses under a minute.
_PATIENCE = 5  # Checkpoints without a gain before training stops early.
_REPLAY = 0.25  # The typeset share of a batch; `make bench BENCH=forgetting` shows its effect.
_REPLAYED_LABELS = 5000  # The most labels that replay takes its text from, to bound memory.


def prepare(job: Job) -> None:
    """Do nothing: this engine reads the line images as they are."""


def score(job: Job, checkpoints: list[Checkpoint]) -> list[Checkpoint]:
    """Return the checkpoints as they are, since `train` has scored them."""
    return checkpoints


def read(job: Job, checkpoint: Checkpoint) -> list[str]:
    with machine(job.settings.precision, job.settings.device) as here:
        network = Network(load(job, checkpoint), here.device, here.precision)
        with scoring(network, job.select, here, job.folder / _SCRATCH) as scorer:
            return scorer.readings(network.weights())


def load(job: Job, checkpoint: Checkpoint) -> Model:
    return Model.load(job.folder / checkpoint.file)


def train(job: Job) -> list[Checkpoint]:
    """Train, scoring each checkpoint with PyTorch as it is made."""
    settings, state_file = job.settings, job.folder / "state.pt"
    fewest = iterations(job)
    with ExitStack() as stack:
        here = stack.enter_context(machine(settings.precision, settings.device))
        log.info("Training on %s.", here)
        network = Network(job.start, here.device, here.precision)
        optimiser = Optimiser(network)
        feed = feed_for(job, batch=max(8 * here.workers, 16 if fewest < 4000 else 32))
        saved = State.load(state_file, optimiser)
        if saved and _is_over(saved, job):
            return saved.scored
        first = saved.learnt // feed.batch if saved else 0
        learn = stack.enter_context(learning(network, optimiser, feed, here, first))
        scorer = stack.enter_context(scoring(network, job.select, here, job.folder / _SCRATCH))
        base = saved.scored[0].score if saved else scorer.score(optimiser.weights)
        assert base
        state = saved or State(0, iterations(job, base.cer), [Checkpoint(BASE, 0, START, base)])
        schedule = Schedule.of(job, state.planned, feed.batch, base.cer)
        bar = stack.enter_context(
            progress("Training", schedule.steps * feed.batch, "line", first * feed.batch)
        )
        for done in range(first + 1, schedule.steps + 1):
            learn(done - 1, schedule.rate(done - 1))
            state.learnt = done * feed.batch
            bar.update(feed.batch)
            if done in schedule.scored_at:
                name = f"{ARM}_{state.learnt}.traineddata"
                network.model_with(optimiser.averaged).save(job.folder / name)
                score = scorer.score(optimiser.averaged)
                state.scored.append(Checkpoint(ARM, state.learnt, name, score))
            if done in schedule.scored_at or done % _SAVE_EVERY == 0:
                state.save(state_file, optimiser)
            if _is_over(state, job):
                break
    return state.scored


def _is_over(state: State, job: Job) -> bool:
    stalled = job.settings.early_stopping and _stalled(state.scored, job)
    return stalled or state.learnt >= state.planned


def _stalled(checkpoints: list[Checkpoint], job: Job) -> bool:
    ranks = [point.score.rank(job.settings.select_by) for point in checkpoints[1:] if point.score]
    return len(ranks) > _PATIENCE and min(ranks[:-_PATIENCE]) <= min(ranks[-_PATIENCE:])


def feed_for(job: Job, batch: int) -> Feed:
    """Typeset lines are mixed in, so that one book's type does not crowd out all others."""
    replay = _REPLAY if job.settings.replay is None else job.settings.replay
    typesetter = None
    if replay or not job.train:
        labels = job.train[:: 1 + len(job.train) // _REPLAYED_LABELS]
        corpus = job.typeset or Corpus(
            [SPECIMEN.read_text("utf-8"), *(line.text for line in labels)]
        )
        alphabet = job.start.alphabet
        pointing = "plain" if alphabet.missing(VOWELS) else None
        fonts = tuple(map(Path, job.settings.fonts))
        typesetter = Typesetter(
            corpus, pointing=pointing, characters=alphabet.characters(), fonts=fonts
        )
    return Feed(job.start, job.train, typesetter, batch, replay, job.settings.seed)
