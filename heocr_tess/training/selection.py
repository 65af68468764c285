"""Choosing among scored checkpoints, of which the base is one."""

import math
from collections.abc import Sequence

from heocr_tess.scoring.metrics import Score
from heocr_tess.training.job import START, Checkpoint, Job
from heocr_tess.training.lstmeval import QUICK_LINES, EvaluationSet
from heocr_tess.training.record import Confirmation
from heocr_tess.training.settings import BLEND
from heocr_tess.training.split import MAX_WANTED_LINES


def beats(model: Score, base: Score, measure: str) -> bool:
    """Whether a model is better by the measure, without getting more characters wrong.

    BCER ignores order and counts a short line as much as a long one, so it can fall as CER rises.
    """
    return model.rank(measure) < base.rank(measure) and model.cer <= base.cer


def best(checkpoints: Sequence[Checkpoint], measure: str) -> Checkpoint:
    """Return the best that beats the base, which comes first, or else the base.

    In a tie the latest wins. A blend is the safer model, so once it beats the base, it is the one
    to beat.
    """
    scores = {point: point.score for point in checkpoints if point.score}

    def better_than(bar: Checkpoint) -> list[Checkpoint]:
        return [point for point in scores if beats(scores[point], scores[bar], measure)]

    base = checkpoints[0]
    bar = next((point for point in better_than(base) if point.arm == BLEND), base)
    return min(better_than(bar), key=lambda p: (scores[p].rank(measure), -p.iteration), default=bar)


def confirm(job: Job, winner: Checkpoint) -> tuple[bool, Confirmation]:
    """Return whether lstmeval too finds the winner better than the base, and its scores.

    It reads a small, even sample of the selection lines. Before it overrules the choice it reads
    them all, or as many as a run would hold out for itself.
    """
    start, measure = job.folder / START, job.settings.select_by
    steps = (math.ceil(len(job.select) / lines) for lines in (QUICK_LINES, MAX_WANTED_LINES))
    for step in dict.fromkeys(steps):
        samples = job.select[::step]
        lines = EvaluationSet(samples, job.folder, f"select-every-{step}")
        base, model = lines.scores([start, job.folder / winner.file], start)
        # Either measure will do, since one short line can swing the BCER of a small set.
        if agrees := beats(model, base, measure) or beats(model, base, "cer"):
            break
    return agrees, Confirmation(base=base, model=model, lines=len(samples))
