"""Lines are held out by whole book, or by whole page where there is one book."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError
from heocr_tess.training.job import Sample

_SELECT_SHARE, _TEST_SHARE = 0.15, 0.1
_ENOUGH_HELD_OUT = 2000
_GROUPS_FOR_A_TEST = {"book": 4, "page": 8}
_LINES_FOR_A_TEST = 150
_ENOUGH_IN_OTHER_BOOKS = 100


@dataclass(frozen=True)
class Split:
    train: list[Sample]
    select: list[Sample]
    test: list[Sample]
    held_out_by: str


def split(
    train: Sequence[Sample], select: Sequence[Sample], test: Sequence[Sample], seed: int
) -> Split:
    """Lines given for selection are used as they are."""
    if select or not train:
        _refuse_overlap(train, [*select, *test])
        _refuse_overlap(select, test)
        return Split(list(train), list(select), list(test), "book")
    _refuse_overlap(train, test)
    sizes = sorted(Counter(sample.book for sample in train).values())
    unit = "book" if sum(sizes[:-1]) >= min(_ENOUGH_IN_OTHER_BOOKS, len(train) / 20) else "page"
    grouped = defaultdict(list)
    for sample in train:
        grouped[sample.book, sample.page if unit == "page" else ""].append(sample)
    # By name, so that a page keeps its part when the book is aligned again.
    names = sorted(grouped, key=lambda name: files.fingerprint(seed, Path(name[0]).name, name[1]))
    groups = [grouped[name] for name in names]
    if len(groups) < 2:
        raise InputError(
            "All the usable lines are from one page, which leaves none to select a checkpoint on. "
            "Align more pages, or give other lines with --select-on."
        )
    has_test = len(groups) >= _GROUPS_FOR_A_TEST[unit] and len(train) >= _LINES_FOR_A_TEST
    select = _take(groups, _SELECT_SHARE * len(train), unit)
    if has_test and not test and len(groups) > 1:
        test = _take(groups, _TEST_SHARE * len(train), unit)
    return Split([sample for group in groups for sample in group], select, list(test), unit)


def _take(groups: list[list[Sample]], wanted: float, unit: str) -> list[Sample]:
    wanted = min(wanted, _ENOUGH_HELD_OUT)
    if unit == "book":  # The nearest in size: neither the main book, nor one that gave eight lines.
        groups.sort(key=lambda book: -max(len(book) / wanted, wanted / len(book)))
        groups.insert(0, groups.pop(groups.index(max(groups, key=len))))
    taken = groups.pop()
    while len(groups) > 1 and len(taken) + len(groups[-1]) / 2 < wanted:
        taken = taken + groups.pop()
    return taken


def _refuse_overlap(used: Sequence[Sample], held_out: Sequence[Sample]) -> None:
    if shared := {sample.image for sample in used} & {sample.image for sample in held_out}:
        raise InputError(f"{min(shared)} is given for two purposes. Hold out another book's lines.")
