"""From folders of lines and a base to a job that either engine can run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from alignment.lines import store
from alignment.transcription import find_texts, read_work
from heocr_base import files
from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_read.model.word_lists import with_dictionary
from heocr_tess.training.job import WORK, Job
from heocr_tess.training.record import BaseFile, Inputs, LinesFolder
from heocr_tess.training.samples import LineChecker, characters_to_learn
from heocr_tess.training.settings import TrainSettings
from heocr_tess.training.split import Split, hold_out, with_realigned
from heocr_tess.training.start import reshaped, with_characters
from heocr_tess.typesetting.corpus import Corpus

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lines:
    """The folders of labelled lines that a run is given, by what they are for."""

    train: Sequence[Path]
    select: Sequence[Path] = ()
    test: Sequence[Path] = ()
    typeset: Sequence[Path] = ()  # Text to typeset training lines from.
    realigned: Sequence[Path] = ()  # A later round's alignment of the books in `train`.

    @property
    def folders(self) -> tuple[Path, ...]:
        """All the folders of labelled lines."""
        return *self.train, *self.select, *self.test, *self.realigned


def prepare(
    lines: Lines, base: Path, settings: TrainSettings, run: Path
) -> tuple[Job, Split, Inputs]:
    """Check and split the lines, and return the job, the split and a record of the inputs."""
    base_file = checked_base(base, settings)
    start = reshaped(Model.load(base), settings)
    checker = LineChecker(start, run / WORK / "cut-lines")
    train, select, test = map(checker.read, (lines.train, lines.select, lines.test))
    split = hold_out(train, select, test, settings.seed)
    if lines.realigned:
        split = with_realigned(split, checker.read(lines.realigned))
    start = with_characters(start, characters_to_learn(split.train))
    split = _usable(split, checker, set(start.alphabet.codes))
    if not split.select or not (split.train or lines.typeset):
        raise InputError(
            "No usable lines are left to learn from, or none to measure the result on. "
            "Align more pages, and give each book only once."
        )
    texts = find_texts(lines.typeset)
    corpus = Corpus(map(read_work, texts)) if texts else None
    if corpus and settings.fresh_alphabet:
        start = with_dictionary(start, corpus)

    # A folder to each set of inputs, so that no old checkpoint can stand in for a new base.
    sizes, digests = [len(split.train), len(split.select), len(split.test)], checker.digests
    typeset = files.fingerprint(list(map(files.sha256, texts))) if texts else None
    learning = settings.of_learning()
    work = (
        run
        / WORK
        / files.fingerprint(base_file.sha256, (sizes, [*digests.values()]), typeset, learning)
    )
    log.info(
        "Learning from %s lines, and holding back %s to measure the result.",
        f"{len(split.train):,}" if split.train else "freshly typeset",
        f"{len(split.select) + len(split.test):,}",
    )
    inputs = Inputs(
        base=base_file,
        lines={
            folder: LinesFolder(digest=digests[folder], **book_terms(Path(folder)))
            for folder in digests
        },
        typeset_text=typeset,
        skipped=checker.skipped,
    )
    return Job(start, split.train, split.select, work, settings, corpus), split, inputs


def checked_base(base: Path, settings: TrainSettings) -> BaseFile:
    """Describe the base. Raises InputError if it is not the one that the settings pin."""
    checksum = files.sha256(base)
    if settings.base_sha256 not in (None, checksum):
        raise InputError(
            f"{base} has the checksum {checksum}, but the recipe asks for {settings.base_sha256}. "
            "Get that model, or remove base_sha256 from the recipe."
        )
    return BaseFile(name=base.stem, sha256=checksum)


def _usable(split: Split, checker: LineChecker, characters: set[str]) -> Split:
    """Leave out lines that the model cannot write, and held-out ones that repeat others."""
    train, select, test = (
        checker.within_alphabet(part, characters)
        for part in (split.train, split.select, split.test)
    )
    return replace(
        split,
        train=train,
        select=checker.without_duplicates(select, train),
        test=checker.without_duplicates(test, train + select),
    )


def book_terms(folder: Path) -> dict[str, Any]:
    """Return what a LINES folder says of itself: its book's title and rights, and its bias."""
    about = files.read_record(folder / store.ABOUT)
    return about.get("source", {}) | {"hard": about.get("summary", {}).get("hard") or None}
