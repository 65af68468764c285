"""Rounds of aligning and training: each round's model reads the books for the next."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alignment.lines import store
from alignment.lines.summary import Summary
from alignment.reasons import Reason
from heocr_tess.self_training.continuing import ARM, continue_unlabelled
from heocr_tess.self_training.pool import MIN_LINES, Pool
from heocr_tess.training.record import FILE, RunRecord, load_run
from heocr_tess.training.run import Run, adopt, train

log = logging.getLogger(__name__)

_MOST = 4  # Rounds, when their number is not given.
# A further round must have this share more letters to learn from, and must then remove this share
# of the last one's errors for another to be tried.
_MORE_LETTERS, _FEWER_ERRORS = 0.03, 0.1
# The selection lines have the first alignment's faults, which favour the model that learnt from it.
# So a later model, whose labels were checked better, gives way only if it is this much worse.
_CLEARLY_WORSE = 1.25
_WELL_ALIGNED = 0.9  # The share of the placed letters from which a first alignment may be the last.

# Aligns the training books for a round with a reader, and returns the folders of their lines.
Realign = Callable[[int, str], list[Path]]


def folder_of(run: Path, number: int | str) -> Path:
    return run / "rounds" / str(number)


def records(run: Path) -> list[RunRecord | None]:
    """Those of the rounds in a run's folder."""
    return [RunRecord.load(folder) for folder in run.glob("rounds/*")]


@dataclass(frozen=True)
class _Labels:
    """What an alignment of the training books gave."""

    count: int
    kept: int  # Letters.
    share: float  # Of the placed lines' letters.
    unchecked: bool
    is_transcribed: bool  # Otherwise people gave every label, and the share means nothing.

    @classmethod
    def of(cls, folders: Sequence[Path]) -> "_Labels":
        books = [Summary(**store.about(folder)["summary"]) for folder in folders]
        kept = sum(book.kept_letters for book in books)
        share = kept / max(1, sum(book.placed_letters for book in books))
        count, unchecked = sum(book.labels for book in books), any(b.unchecked for b in books)
        is_transcribed = any(Reason.UNTRANSCRIBED not in book.dropped for book in books)
        return cls(count, kept, share, unchecked, is_transcribed)

    def __str__(self) -> str:
        if self.is_transcribed:
            return f"labels for {self.share:.0%} of the transcribed text on the pages"
        return f"{self.count:,} labels"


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


def train_in_rounds(
    run: Run, books: Sequence[Path], realign: Realign, count: int | None, reader: Path
) -> tuple[RunRecord, str]:
    """Train `count` rounds, or else while they pay, and make the best one the run's result.

    Args:
        books: The first alignment of the training books, with those that have no label.
        reader: The model that made that alignment.

    Returns:
        The result's record, and an account of what each round gained.
    """
    # A round is finished work only as part of a finished run.
    force = run.force or load_run(run.folder) is None

    def trained(number: int, changed: Run) -> _Round:
        log.info("Round %d.", number)
        changed = replace(changed, folder=folder_of(run.folder, number), force=force)
        record = train(changed)
        assert record
        return _Round(changed, record, is_short=changed.settings != run.settings)

    best = trained(1, _first_round(run, count))
    rounds, ending = [best], ""
    for number in range(2, (count or _MOST) + 1):
        last = rounds[-1]
        if not (count or last.is_short or last.record.improved):
            break
        books = realign(number, str(best.run.model)) if best.record.improved else books
        folders = store.with_labels(books)
        before, now = _Labels.of(last.folders), _Labels.of(folders)
        is_owed = count or last.is_short or (before.unchecked and not now.unchecked)
        if not is_owed and now.kept < (1 + _MORE_LETTERS) * before.kept:
            if now.is_transcribed:
                ending = (
                    f"Aligning again gave labels for {now.share:.0%}, too few more for a round."
                )
            break
        rounds.append(trained(number, replace(run, lines=replace(run.lines, realigned=folders))))
        if best.is_short or not best.record.improved or rounds[-1].is_as_good_as(best):
            best = rounds[-1]
        if not count and rounds[-1].error > (1 - _FEWER_ERRORS) * last.error:
            ending = f"Round {number} gained little, so no further round was taken."
            break
    account, folder = _account(rounds, best, ending), folder_of(run.folder, ARM)
    if force:
        (folder / FILE).unlink(missing_ok=True)
    continued = RunRecord.load(folder)
    if force and not count and best.record.settings["engine"] == "torch":
        pool = Pool.of(books, reader)
        if pool.size >= max(MIN_LINES, _Labels.of(best.folders).count):
            continued = continue_unlabelled(best.run, best.record, pool, folder)
            verdict = "helped further" if continued else "did not help"
            account += f"\nLearning from the {pool.size:,} lines that have no label {verdict}."
    if continued:
        return adopt(run, folder, continued), account
    return adopt(run, best.run.folder, best.record), account


def _first_round(run: Run, count: int | None) -> Run:
    """Shorten the first round if it is sure to be followed, since it need only make a reader."""
    labels = _Labels.of(run.lines.train)
    if run.settings.iterations or not (count or labels.unchecked or labels.share < _WELL_ALIGNED):
        return run
    # Well under a full round with either engine.
    iterations = min(round(200 * labels.count**0.5), max(1000, 5 * labels.count))
    return replace(run, settings=run.settings.model_copy(update={"iterations": iterations}))


def _account(rounds: Sequence[_Round], best: _Round, ending: str) -> str:
    rows, before = [], rounds[0].record.selection.base.cer
    for number, done in enumerate(rounds, 1):
        rows.append(
            f"Round {number}{', a short one,' * done.is_short} had {_Labels.of(done.folders)}. "
            f"Wrong characters in the lines held back: {before:.2f}% -> {done.error:.2f}%."
        )
        before = done.error
    if len(rounds) > 1:
        ending += f" The model is that of round {rounds.index(best) + 1}."
    return "\n".join([*rows, ending.strip()]).strip()
