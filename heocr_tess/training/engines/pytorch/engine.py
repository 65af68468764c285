"""The training loop: steps, scored checkpoints, early stopping and resumption."""

import logging
from contextlib import ExitStack
from pathlib import Path

from heocr_base.parallel import progress
from heocr_read.model import Model
from heocr_tess.training.engines.pytorch.learner import start_learner
from heocr_tess.training.engines.pytorch.loader import LineLoader
from heocr_tess.training.engines.pytorch.machine import Machine, use_machine
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.engines.pytorch.schedule import Schedule, iterations
from heocr_tess.training.engines.pytorch.scorer import start_scorer
from heocr_tess.training.engines.pytorch.state import State
from heocr_tess.training.job import START, Checkpoint, Job
from heocr_tess.training.settings import BASE, BLEND
from heocr_tess.typesetting.corpus import SPECIMEN, Corpus
from heocr_tess.typesetting.lines import Typesetter
from truth_order import VOWELS

log = logging.getLogger(__name__)

ARM = SCORER = "torch"
READINGS_PER_ITERATION = 1
_SCRATCH = "scratch"
_SAVE_EVERY = 250  # Steps: a killed run loses under a minute.
# Checkpoints without a gain before training stops early. It is long, at 5 of at most 12, because
# the error often falls only once the learning rate does.
_PATIENCE = 5
_REPLAY = 0.25  # The typeset share of a batch; `make bench BENCH=forgetting` shows its effect.
_REPLAYED_LABELS = 5000  # The most labels that replay takes its text from, to bound memory.
_SHORT_RUN = 4000  # Iterations. A shorter run takes batches of 16, not 32, to get more steps.
_MIN_LINES_PER_WORKER = 8
_FEW_LINES = 100  # A blend was tried on sets of about 30 lines; this limit is a judgement.


def prepare(job: Job) -> None:
    """Do nothing: this engine reads the line images as they are."""


def score(job: Job, checkpoints: list[Checkpoint]) -> list[Checkpoint]:
    """Return the checkpoints, which `train` has scored. Few lines get one more: a blend.

    Its weights are halfway between the base's and the last checkpoint's, which keeps most of what
    was learnt and undoes much of the overfitting (Wortsman et al.'s WiSE-FT).
    """
    if not 0 < len(job.train) < _FEW_LINES:
        return checkpoints
    last, name = checkpoints[-1], f"{BLEND}.traineddata"
    with use_machine(job.settings.precision, job.settings.device) as machine:
        network = Network(job.start, machine.device, machine.precision)
        tuned = Network(load(job, last), machine.device, machine.precision).weights()
        weights = [
            (before + after) / 2 for before, after in zip(network.weights(), tuned, strict=True)
        ]
        network.model_with(weights).save(job.folder / name)
        with start_scorer(network, job.select, machine, job.folder / _SCRATCH) as scorer:
            blend = Checkpoint(BLEND, last.iteration, name, scorer.score(weights))
    return [*checkpoints, blend]


def load(job: Job, checkpoint: Checkpoint) -> Model:
    """Return a checkpoint, which this engine stores as an ordinary float model."""
    return Model.load(job.folder / checkpoint.file)


def train(job: Job) -> list[Checkpoint]:
    """Train, resuming from the job's state.pt, and return the base and the scored checkpoints."""
    settings, state_file = job.settings, job.folder / "state.pt"
    with ExitStack() as stack:
        machine = stack.enter_context(use_machine(settings.precision, settings.device))
        network = Network(job.start, machine.device, machine.precision)
        optimiser = Optimiser(network)
        loader = loader_for(job, batch=_batch_size(job, machine))
        saved = State.load(state_file, optimiser)
        if saved and _is_over(saved, job):
            return saved.scored
        log.info("Training on %s.", machine)
        first = saved.learnt // loader.batch if saved else 0
        learn = stack.enter_context(start_learner(network, optimiser, loader, machine, first))
        scorer = stack.enter_context(
            start_scorer(network, job.select, machine, job.folder / _SCRATCH)
        )
        base = saved.scored[0].score if saved else scorer.score(optimiser.weights)
        assert base
        state = saved or State(0, iterations(job, base.cer), [Checkpoint(BASE, 0, START, base)])
        schedule = Schedule.of(job, state.planned, loader.batch, base.cer)
        bar = stack.enter_context(
            progress("Training", schedule.steps * loader.batch, "line", first * loader.batch)
        )
        for done in range(first + 1, schedule.steps + 1):
            learn(done - 1, schedule.rate(done - 1))
            state.learnt = done * loader.batch
            bar.update(loader.batch)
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


def fit(job: Job) -> Model:
    """Train for the job's iterations at its learning rate, with no lines to select on."""
    with use_machine(job.settings.precision, job.settings.device) as machine:
        network = Network(job.start, machine.device, machine.precision)
        optimiser, loader = Optimiser(network), loader_for(job, batch=_batch_size(job, machine))
        schedule = Schedule.of(job, iterations(job), loader.batch, base_cer=0)
        with (
            start_learner(network, optimiser, loader, machine) as learn,
            progress("Training", schedule.steps * loader.batch, "line") as bar,
        ):
            for step in range(schedule.steps):
                learn(step, schedule.rate(step))
                bar.update(loader.batch)
        return network.model_with(optimiser.averaged)


def _batch_size(job: Job, machine: Machine) -> int:
    return max(16 if iterations(job) < _SHORT_RUN else 32, _MIN_LINES_PER_WORKER * machine.workers)


def _is_over(state: State, job: Job) -> bool:
    stalled = job.settings.early_stopping and _stalled(state.scored, job)
    return stalled or state.learnt >= state.planned


def _stalled(checkpoints: list[Checkpoint], job: Job) -> bool:
    """Whether none of the last `_PATIENCE` checkpoints has beaten the best before them."""
    ranks = [point.score.rank(job.settings.select_by) for point in checkpoints[1:] if point.score]
    return len(ranks) > _PATIENCE and min(ranks[:-_PATIENCE]) <= min(ranks[-_PATIENCE:])


def loader_for(job: Job, batch: int) -> LineLoader:
    """Return the job's loader, which mixes in typeset lines so that other type is not forgotten."""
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
    return LineLoader(job.start, job.train, typesetter, batch, replay, job.settings.seed)
