"""Rounds of aligning and training: each round's model reads the books for the next."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alignment.lines import store
from alignment.lines.records import read_lines
from alignment.lines.summary import Summary, counts, letters
from heocr_tess.training.record import RunRecord
from heocr_tess.training.run import Run, adopt, train

log = logging.getLogger(__name__)

_MOST = 4  # Rounds, when their number is not given.
# A further round must change this share of the letters that are learnt from, and must then remove
# this share of the last one's errors for another to be tried.
_NEW_LETTERS, _FEWER_ERRORS = 0.05, 0.1
# The selection lines have the first alignment's faults, which favour the model that learnt from it.
# So a later model, whose labels were checked better, gives way only if it is this much worse.
_CLEARLY_WORSE = 1.25
_WELL_ALIGNED = 0.9  # The share of the placed letters from which a first alignment may be the last.

# Aligns the training books for a round with a reader, and returns the folders of their lines.
Realign = Callable[[int, str], list[Path]]


def folder_of(run: Path, number: int) -> Path:
    return run / "rounds" / str(number)


@dataclass(frozen=True)
class _Round:
    run: Run
    record: RunRecord
    is_short: bool

    def is_as_good_as(self, earlier: "_Round") -> bool:
        return self.record.improved and self.error <= _CLEARLY_WORSE * earlier.error

    @property
    def folders(self) -> Sequence[Path]:
        return self.run.lines.realigned or self.run.lines.train

    @property
    def error(self) -> float:
        """On the selection lines, which are the same in every round."""
        return self.record.selection.model.cer


def train_in_rounds(run: Run, realign: Realign, count: int | None) -> tuple[RunRecord, str]:
    """Train `count` rounds, or else while they pay, and make the best one the run's result.

    Returns its record, and an account of what each round gained.
    """
    # A round is finished work only as part of a finished run.
    force = run.force or RunRecord.load(run.folder) is None

    def trained(number: int, changed: Run) -> _Round:
        log.info("Round %d.", number)
        changed = replace(changed, folder=folder_of(run.folder, number), force=force)
        record = train(changed)
        assert record
        return _Round(changed, record, is_short=changed.settings != run.settings)

    best = trained(1, _first_round(run, count))
    rounds, ending = [best], ""
    for number in range(2, (count or _MOST) + 1):
        last, may_stop = rounds[-1], not (count or rounds[-1].is_short)
        if may_stop and not last.record.improved:
            break
        folders = realign(number, str(best.run.model)) if best.record.improved else last.folders
        if may_stop and (changed := _share_changed(last.folders, folders)) < _NEW_LETTERS:
            ending = f"Aligning again changed {changed:.1%} of the letters, too few for a round."
            break
        rounds.append(trained(number, replace(run, lines=replace(run.lines, realigned=folders))))
        if best.is_short or not best.record.improved or rounds[-1].is_as_good_as(best):
            best = rounds[-1]
        if not count and rounds[-1].error > (1 - _FEWER_ERRORS) * last.error:
            ending = f"Round {number} gained too little for another to pay."
            break
    return adopt(run, best.run.folder, best.record), _account(rounds, best, ending)


def _first_round(run: Run, count: int | None) -> Run:
    """Shorten the first round if it is sure to be followed, since it need only make a reader."""
    summaries = [Summary(**store.about(folder)["summary"]) for folder in run.lines.train]
    is_unfinished = any(
        summary.unchecked or summary.kept_letters < _WELL_ALIGNED * summary.placed_letters
        for summary in summaries
    )
    if run.settings.iterations or not (count or is_unfinished):
        return run
    labels = sum(summary.labels for summary in summaries)
    # Well under a full round with either engine.
    iterations = min(round(200 * labels**0.5), max(1000, 5 * labels))
    return replace(run, settings=run.settings.model_copy(update={"iterations": iterations}))


def _share_changed(before: Sequence[Path], after: Sequence[Path]) -> float:
    """The letters that have been gained or lost, line by line, as a share of the earlier ones."""
    old, new = map(_letters_by_line, (before, after))
    changed = sum(abs(old[line] - new[line]) for line in old.keys() | new.keys())
    return changed / max(1, sum(old.values()))


def _letters_by_line(folders: Sequence[Path]) -> Counter[tuple[str, str]]:
    kept = Counter[tuple[str, str]]()
    for folder in folders:
        for line in filter(lambda line: line.kept, read_lines(folder)):
            kept[folder.name, line.stretch_of or line.id] += letters(line.text)
    return kept


def _account(rounds: Sequence[_Round], best: _Round, ending: str) -> str:
    rows, before = [], rounds[0].record.selection.base.cer
    for number, done in enumerate(rounds, 1):
        totals = counts([line for folder in done.folders for line in read_lines(folder)])
        share = totals["kept_letters"] / max(1, totals["placed_letters"])
        rows.append(
            f"Round {number}{', a short one,' * done.is_short} had labels for {share:.0%} of the "
            f"placed letters. "
            f"Wrong characters in the selection lines: {before:.2f}% -> {done.error:.2f}%."
        )
        before = done.error
    if len(rounds) > 1:
        ending += f" The model is that of round {rounds.index(best) + 1}."
    return "\n".join([*rows, ending.strip()]).strip()
