"""Which lines are held out from training, to select a checkpoint on and to test it on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal

from heocr_base import files
from heocr_base.errors import InputError
from heocr_tess.training.job import Sample

# "given" lines were named by the user, so nothing is known of what they share with the rest.
Unit = Literal["book", "page", "line", "given"]
Groups = list[list[Sample]]

MAX_HELD_OUT_PERCENT = 30
# These are conventions and judgements, not measurements.
_SELECT_SHARE, _TEST_SHARE = 0.15, 0.1
MAX_WANTED_LINES = 2000  # More would cost time, and hardly sharpen the figures.
# A few dozen lines give more than their share to selection, up to a quarter, since a handful often
# hold no error that could show a gain.
_MIN_WANTED_LINES = 8
# A held-out part is too small to go by if it has under this many lines and under this share.
_MIN_LINES, _MIN_SHARE = 100, 0.05
# With fewer lines or groups, a test would take too much of the training lines' variety.
_MIN_LINES_FOR_A_TEST = 150
_MIN_GROUPS_FOR_A_TEST = {"book": 4, "page": 8, "line": 0}
_STAND_IN_PAGE = "lines from "  # How ground truth names a run of lines whose page is unknown.


@dataclass(frozen=True)
class Split:
    """The lines to train, select and test on, and the unit by which each part was held out."""

    train: list[Sample]
    select: list[Sample]
    test: list[Sample]
    select_unit: Unit
    test_unit: Unit


def hold_out(
    train: Sequence[Sample], select: Sequence[Sample], test: Sequence[Sample], seed: int
) -> Split:
    """Hold out part of `train`, unless lines to select on are given.

    Whole books are held out if that leaves at least 70% of the lines to train on. Otherwise whole
    pages are, and where even pages are too large, the last lines. Raises InputError if there are
    too few lines, or if one is given for two purposes.
    """
    _refuse_overlap(train, [*select, *test])
    _refuse_overlap(select, test)
    if select or not train:
        return Split(list(train), list(select), list(test), "given", "given")
    total, room = len(train), len(train) * MAX_HELD_OUT_PERCENT // 100
    if not room:
        raise InputError(
            f"Only {total} of the lines can be used, which leaves none to measure the result on. "
            "Label about 30 or more."
        )
    wanted = max(_SELECT_SHARE * total, min(_MIN_WANTED_LINES, total // 4))
    fewest = min(_MIN_LINES, max(_MIN_SHARE * total, 0.75 * min(_MIN_WANTED_LINES, total // 4)))
    units: tuple[Unit, ...] = ("book", "page", "line")
    for unit in units:
        groups = _grouped(train, unit, seed)
        select, rest = _take(groups, wanted, room, unit)
        if len(select) >= fewest:
            break
    can_test = total >= _MIN_LINES_FOR_A_TEST and len(groups) >= _MIN_GROUPS_FOR_A_TEST[unit]
    test_unit: Unit = "given"
    if can_test and not test:
        taken, left = _take(rest, _TEST_SHARE * total, room - len(select), unit)
        if len(taken) >= fewest:
            test, rest, test_unit = taken, left, _true_unit(taken, unit)
    train = list(chain.from_iterable(rest))
    return Split(train, list(select), list(test), _true_unit(select, unit), test_unit)


def with_realigned(first: Split, realigned: Sequence[Sample]) -> Split:
    """Train on a later alignment of the same books, but hold out the first alignment's lines.

    A model has then neither learnt from a held-out page nor chosen which of its lines count.
    """

    def place(sample: Sample) -> tuple[str, str]:
        return Path(sample.book).name, "" if first.select_unit == "book" else sample.page

    held_out = set(map(place, (*first.select, *first.test)))
    beside_held_out = [sample for sample in first.train if place(sample) in held_out]
    elsewhere = [sample for sample in realigned if place(sample) not in held_out]
    return replace(first, train=beside_held_out + elsewhere)


def _grouped(samples: Sequence[Sample], unit: Unit, seed: int) -> Groups:
    """Return the samples in the groups that stay together, in the order of the seed."""
    if unit == "line":
        return [[sample] for sample in samples]
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.book, sample.page if unit == "page" else ""].append(sample)
    # Shuffled by name, so that a page keeps its part when the book is aligned again.
    names = sorted(groups, key=lambda name: files.fingerprint(seed, Path(name[0]).name, name[1]))
    return [groups[name] for name in names]


def _take(groups: Groups, wanted: float, room: int, unit: Unit) -> tuple[list[Sample], Groups]:
    """Return about `wanted` lines from the last groups, at most `room`, and the groups left."""
    wanted, rest = min(wanted, MAX_WANTED_LINES), list(groups)
    if unit == "book":  # Those nearest the wanted size are taken first, and the main book last.
        rest.sort(key=lambda book: -max(len(book) / wanted, wanted / len(book)))
        rest.insert(0, rest.pop(rest.index(max(rest, key=len))))
    taken: list[Sample] = []
    for position in reversed(range(len(rest))):
        size = len(rest[position])
        if len(taken) + size <= room:
            if taken and len(taken) + size / 2 >= wanted:
                break
            taken += rest.pop(position)
    return taken, rest


def _true_unit(held_out: Sequence[Sample], unit: Unit) -> Unit:
    """Return "line" where the pages held out were only stand-ins for unknown ones."""
    has_stand_ins = any(sample.page.startswith(_STAND_IN_PAGE) for sample in held_out)
    return "line" if unit == "page" and has_stand_ins else unit


def _refuse_overlap(used: Sequence[Sample], held_out: Sequence[Sample]) -> None:
    if shared := {sample.image for sample in used} & {sample.image for sample in held_out}:
        raise InputError(f"{min(shared)} is given for two purposes. Hold out another book's lines.")
