"""How much a difference may weigh and still pass as a misreading, by the whole book's evidence.

Differences are grouped: one that recurs is a group of its own, and the rest go by their kind. Each
group is a mixture of misreadings, which are light, and real errors, which weigh what planted ones
do. Its limit is the weight from which a difference is too likely to be real. Recurring earns a
difference nothing: only its weight and its image speak for it.

The constants were chosen on typeset books in the faces that are kept for selection.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from alignment.checking.doubts import Doubt
from alignment.checking.marks import CLASS_OF
from alignment.checking.planting import Edit, Planter
from alignment.reasons import Reason

_RISK = 0.15  # The most probability of being real that a difference may have and pass.
_MISREADING = 2.0  # Nats: the mean weight of misreadings, whose distribution is about exponential.
_SMOOTHING = 1.0  # Nats by which each planted weight is blurred, since a few dozen are coarse.
# The share of real errors that may weigh anything, such as a letter dropped beside its look-alike.
# A few dozen planted ones cannot show what is rarer than this.
_UNFORESEEN = 0.05
_PRIOR_ERRORS, _PRIOR_MISREADINGS = 0.5, 1.0  # Added to each group's counts.
_STEP = 0.1
_WEIGHTS = np.arange(0, 20, _STEP)  # The cache tells no heavier ones apart.
_COMPOUND = 4.0  # Nats: about the limit for a single letter more or less.
_MIN_PLANTED = 8
# For a difference with too few places in the book. The model may hardly see it, so they are light.
_USUAL_PLANTED = [0.5, 1.0, 2.0, 4.0, 6.0, 8.0]
# Of `Doubt.unlikeness`. Under a typist's error it is mostly below the first, and hardly ever
# above the second, which grows with the weight. Misreadings have about 8.
LIKE, UNLIKE, _UNLIKE_PER_NAT = 1.5, 3.0, 0.25
_NATS_PER_DEVIATION = 1.0
_MIN_REPEATS, _MIN_REPEATS_PER_LINE = 4, 0.005
_HABIT_PER_LINE = 0.02  # So many real errors in one pair of characters are the typist's habit.
_MOST_MISSED = 0.2  # If more planted errors pass, the model is too unsure to count errors with.


@dataclass(frozen=True)
class _Group:
    limit: float
    errors: float  # How many real errors of its sort the book has.
    missed: float  # The share of planted errors that would pass.
    is_planted: bool  # The book had enough places for them.

    @classmethod
    def fitted(cls, weights: Sequence[float], planted: Sequence[float]) -> "_Group":
        """Finds the mixture's shares by expectation-maximisation."""
        real = np.array([*planted, *_USUAL_PLANTED * (len(planted) < _MIN_PLANTED)])
        # An error with no weight is one that the reading shares, so it shows as no difference.
        visible = real[real > 0] if real.max() > 0 else np.zeros(1)
        apart = (_WEIGHTS[:, None] - visible.clip(max=_WEIGHTS[-1])) / _SMOOTHING
        if_real = (np.cosh(apart / 2) ** -2).mean(axis=1) / (4 * _SMOOTHING)
        if_real = (1 - _UNFORESEEN) * if_real + _UNFORESEEN / _WEIGHTS[-1]
        if_misread = np.exp(-_WEIGHTS / _MISREADING) / _MISREADING
        bins = (np.clip(weights, 0, _WEIGHTS[-1]) / _STEP).astype(int)
        counts, errors = np.bincount(bins, minlength=len(_WEIGHTS)), len(weights) / 2
        for _ in range(20):
            odds = (errors + _PRIOR_ERRORS) / (len(weights) - errors + _PRIOR_MISREADINGS)
            risks = odds * if_real / (odds * if_real + if_misread)
            errors = float(risks @ counts)
        limit = _WEIGHTS[np.argmax(np.append(risks[:-1], 1) > _RISK)]
        return cls(
            float(limit),
            errors * len(real) / len(visible),
            float(np.mean(real <= limit)),
            len(planted) >= _MIN_PLANTED,
        )


class Limits:
    """Decides which of a book's doubts are misreadings."""

    def __init__(self, doubts: Sequence[Doubt], lines: int, planter: Planter) -> None:
        open_doubts = [d for d in doubts if math.isfinite(d.weight) and not _is_typefaces_habit(d)]
        fewest = max(_MIN_REPEATS, _MIN_REPEATS_PER_LINE * lines)
        counts = Counter(doubt.edit for doubt in open_doubts)
        self._recurring = {edit for edit, count in counts.items() if count >= fewest}
        members = defaultdict(list)
        for doubt in open_doubts:
            members[self._key(doubt)].append(doubt)
        self._groups = {
            key: _Group.fitted(list(map(_evidence, some)), planter.weights([d.edit for d in some]))
            for key, some in members.items()
        }
        many = max(_MIN_REPEATS - 1, _HABIT_PER_LINE * lines)
        self.typists_habits: set[Edit] = {
            some[0].edit
            for key, some in members.items()
            if key in self._recurring
            and self._groups[key].errors >= many
            and _are_typed_wrongly(some, self._groups[key])
        }

        # Printed marks that the text often lacks, and that the model often overlooks.
        self.overlooked = {
            some[0].read
            for key, some in members.items()
            if key in self._recurring
            and some[0].reason == Reason.MARKS
            and not some[0].typed
            and self._groups[key].errors * self._groups[key].missed >= many
        }

    def passes(self, doubt: Doubt) -> bool:
        if doubt.unchecked or _is_typefaces_habit(doubt):
            return True
        if doubt.edit in self.typists_habits or not math.isfinite(doubt.weight):
            return False
        limit = self._groups[self._key(doubt)].limit
        # A real letter more or less beside a misread one weighs much less than two real errors.
        is_compound = doubt.typed and doubt.read and len(doubt.typed) != len(doubt.read)
        return _evidence(doubt) <= (min(limit, _COMPOUND) if is_compound else limit)

    def errors_missed(self) -> float | None:
        """How many real errors are likely to have passed, if that can be told."""
        groups = [group for key, group in self._groups.items() if key not in self.typists_habits]
        if any(group.errors > 1 and group.missed > _MOST_MISSED for group in groups):
            return None
        return sum(group.errors * group.missed for group in groups)

    def _key(self, doubt: Doubt) -> Hashable:
        if doubt.edit in self._recurring:
            return doubt.edit
        kind = CLASS_OF.get(doubt.typed or doubt.read, doubt.reason)
        return kind, bool(doubt.typed), bool(doubt.read)


def _evidence(doubt: Doubt) -> float:
    """The network's weight against the label, and what the glyph's looks add or take away."""
    if doubt.unlikeness is None:
        return doubt.weight
    return doubt.weight + _NATS_PER_DEVIATION * min(LIKE - doubt.unlikeness, 2 * LIKE)


def _are_typed_wrongly(doubts: Sequence[Doubt], group: _Group) -> bool:
    """Whether a recurring swap is the typist's: by its glyphs, or else by most of its weights."""
    if not doubts[0].is_swap:
        return False
    known = [doubt.unlikeness for doubt in doubts if doubt.unlikeness is not None]
    usual = median(known) if 2 * len(known) > len(doubts) else LIKE
    is_mostly_real = group.is_planted and 2 * group.errors > len(doubts)
    return usual < LIKE / 2 or (is_mostly_real and usual < UNLIKE)


def _is_typefaces_habit(doubt: Doubt) -> bool:
    least = UNLIKE + _UNLIKE_PER_NAT * doubt.weight
    return doubt.unlikeness is not None and doubt.unlikeness > least
