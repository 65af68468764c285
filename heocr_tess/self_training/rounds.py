"""Rounds of reading and training, for as long as the evidence says that they pay."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from heocr_base import files
from heocr_read.model import Model
from heocr_read.recognition import language_model
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.self_training import labels
from heocr_tess.self_training.evidence import Judge
from heocr_tess.self_training.pool import MIN_LINES, Pool
from heocr_tess.training.job import Job, Sample
from heocr_tess.training.record import Ending, Evidence, SelfTraining, SelfTrainingRound
from heocr_tess.training.settings import TrainSettings

log = logging.getLogger(__name__)

_VERSION = 1  # Of the method: after a change, an unfinished run starts again.
_MAX_ROUNDS = 6  # When their number is not given.
# A round's work, as the summed aspect ratios of its lines, since lines differ tenfold in length.
# It reads about 2,000 lines of ordinary length, and learns from 5,000, counting repeats.
_READ, _LEARNT = 32_000, 80_000
_MAX_PASSES = 4  # Over a small book's labels, in one round.
# The learning rate for each percent of unsteady characters, and its bounds. A steadier model has
# less to learn and as much to forget. On the 1837 book, twice this rate gained no more, and lost
# three times as many of the digits in other faces.
_RATE, _LOWEST_RATE, _HIGHEST_RATE = 0.0027, 0.006, 0.02
_REPLAY = 0.22  # The typeset share of a batch, which is 7 of 32 lines.
# Percent of unsteady characters; `make bench BENCH=self_training` lists them beside the true CER.
_WELL_READ = 0.6
_MIN_GAIN = 0.1  # The share of the unsteady characters that a round must remove to earn another.
_MIN_LABELLED = 0.2  # Of the lines' length. With less the model is guessing, as at handwriting.
_MAX_LOST, _LOST_BY_CHANCE = 0.02, 2  # Of the sure characters of a class: a share, and a number.
_MAX_PERPLEXITY = 1.02  # Times the first model's: a judgement of what chance can add.
_HUMAN_SHARE, _MAX_REPEATS = 0.25, 5  # Of people's labels in a round, if there are so many.


@dataclass(frozen=True)
class Teaching:
    """A request to teach a model some books from their unlabelled lines."""

    start: Path  # The first teacher.
    pool: Pool
    labelled: Sequence[Sample]  # From a person or a transcription, and mixed into every round.
    settings: TrainSettings
    work: Path  # Holds a folder for each set of inputs.
    rounds: int | None = None  # At most.

    @property
    def folder(self) -> Path:
        """Where these inputs' rounds are."""
        texts = [sample.text for sample in self.labelled]
        learning = self.settings.of_learning()
        inputs = files.cached_sha256(self.start), self.pool.digest(), texts, learning
        return self.work / f"self-{files.fingerprint(_VERSION, inputs)}"

    def model(self, number: int) -> Path:
        """Return the model of a round, where round 0 is the start."""
        return self.folder / str(number) / "model.traineddata" if number else self.start

    def texts(self, number: int) -> list[str]:
        """Return the model labels that the rounds up to this one learnt from."""
        paths = (self.folder / str(n) / labels.FILE for n in range(1, number + 1))
        return [row["text"] for path in paths for row in files.read_records(path)]


def self_train(teaching: Teaching) -> SelfTraining:
    """Run the rounds, resuming after any that are done, and return what each showed."""
    pool = teaching.pool
    account = SelfTraining(lines=len(pool.train), check_lines=len(pool.check), ending="few lines")
    if pool.size < MIN_LINES:
        return account
    judge = Judge.of(teaching.start, pool.check)
    account.before = last = judge.evidence(judge.first)
    if len(judge.first) < _MIN_LABELLED * len(pool.check):
        return account.ended("illegible")
    if last.unsteady < _WELL_READ:
        return account.ended("well read")
    for number in range(1, (teaching.rounds or _MAX_ROUNDS) + 1):
        if not teaching.model(number).exists():
            log.info("Round %d of learning from the model's own surest readings.", number)
            if not _train_round(teaching, number, last):
                return account.ended("illegible")
        evidence = judge.evidence(judge.read(teaching.model(number)))
        rows = files.read_records(teaching.model(number).with_name(labels.FILE))
        account.rounds.append(SelfTrainingRound(labels=sum(1 for _ in rows), evidence=evidence))
        if fault := fault_of(account.before, last, evidence):
            return account.ended(fault)
        account.chosen = number
        if not teaching.rounds and evidence.unsteady > (1 - _MIN_GAIN) * last.unsteady:
            return account.ended("little gain")
        last = evidence
    return account.ended("last round")


def fault_of(first: Evidence, last: Evidence, new: Evidence) -> Ending | None:
    """Say why a round's model is not to replace the last one, if so."""
    if any(new.lost[name] > _MAX_LOST * new.sure[name] + _LOST_BY_CHANCE for name in new.lost):
        return "unlearning"
    if new.unsteady >= last.unsteady or new.perplexity > _MAX_PERPLEXITY * first.perplexity:
        return "no gain"
    return None


def _train_round(teaching: Teaching, number: int, last: Evidence) -> bool:
    """Train the last round's model on its own labels. Return False if it gave too few."""
    from heocr_tess.training.engines.pytorch.engine import fit

    teacher, folder = teaching.model(number - 1), teaching.model(number).parent
    given, rng = teaching.settings, Random(f"{teaching.settings.seed} {number}")
    lines = teaching.pool.draw(_READ, rng)
    shutil.rmtree(folder, ignore_errors=True)
    samples = labels.write_labels(Recogniser(teacher, language_model.bundled()), lines, folder)
    length = sum(sample.aspect for sample in samples)
    if length < _MIN_LABELLED * sum(line.aspect for line in lines):
        return False
    count = min(round(_HUMAN_SHARE * len(samples)), _MAX_REPEATS * len(teaching.labelled))
    repeated = list(teaching.labelled) * -(-count // max(1, len(teaching.labelled)))
    mixed = samples + rng.sample(repeated, count)
    rate = min(max(_RATE * last.unsteady, _LOWEST_RATE), _HIGHEST_RATE)
    chosen = {
        "iterations": given.iterations or round(len(mixed) * min(_MAX_PASSES, _LEARNT / length)),
        "learning_rate": given.learning_rate or rate,
        "replay": _REPLAY if given.replay is None else given.replay,
        "seed": rng.getrandbits(32),
    }
    job = Job(Model.load(teacher), mixed, (), folder, given.model_copy(update=chosen))
    fit(job).save(teaching.model(number))
    for sample in samples:
        Path(sample.image).unlink()
    return True
