"""Choosing among scored checkpoints, of which the base is one."""

from collections.abc import Sequence

from heocr_tess.training.job import START, Checkpoint, Job
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.record import Confirmation
from heocr_tess.training.settings import BASE

# About 15,000 characters, which show a clear gain, in seconds where R6's 7,092 lines take minutes.
_LINES_TO_CONFIRM_ON = 300


def best(checkpoints: Sequence[Checkpoint], measure: str) -> Checkpoint:
    """Return the one with the lowest error. In a tie the base wins, and then the latest."""

    def rank(point: Checkpoint) -> tuple[object, ...]:
        assert point.score
        return point.score.rank(measure), point.arm != BASE, -point.iteration

    return min(checkpoints, key=rank)


def confirm(job: Job, winner: Checkpoint) -> tuple[bool, Confirmation]:
    """Return whether lstmeval too finds the winner better than the base, and its scores.

    It reads an even sample of the selection lines, and all of them before it overrules the choice.
    """
    start, measure = job.folder / START, job.settings.select_by
    for step in dict.fromkeys((-(-len(job.select) // _LINES_TO_CONFIRM_ON), 1)):
        samples = job.select[::step]
        lines = EvaluationSet(samples, job.folder, f"select-every-{step}")
        base, model = lines.scores([start, job.folder / winner.file], start)
        if agrees := model.rank(measure) < base.rank(measure):
            break
    return agrees, Confirmation(base=base, model=model, lines=len(samples))
