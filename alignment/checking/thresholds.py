"""The weight under which a mismatch passes as a misreading, fitted to the whole book.

Mismatches are grouped: one that recurs is a group of its own, and the rest go by their kind. Each
group's weights are a mixture of two distributions: exponential for misreadings, and that of planted
errors for real ones. The threshold is where the posterior probability of a real error becomes too
high. A mismatch does not pass more easily for recurring, since a typist repeats errors too.

The constants were chosen on typeset books in the faces that are kept for selection.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from alignment.checking.marks import CLASS_OF
from alignment.checking.mismatches import Mismatch
from alignment.checking.planting import Edit, Planter
from alignment.reasons import Reason

_MAX_RISK = 0.15  # The most probability of being real that a difference may have and pass.
_MEAN_MISREADING_NATS = 2.0  # Their weights' distribution is about exponential.
_SMOOTHING = 1.0  # Nats by which each planted weight is blurred, since a few dozen are coarse.
# The share of real errors that may weigh anything, such as a letter dropped beside its look-alike.
# A few dozen planted ones cannot show what is rarer than this.
_OUTLIER_SHARE = 0.05
_PRIOR_ERRORS, _PRIOR_MISREADINGS = 0.5, 1.0  # Added to each group's counts.
_STEP = 0.1
_WEIGHTS = np.arange(0, 20, _STEP)  # The cache tells no heavier ones apart.
_MAX_COMPOUND_NATS = 4.0  # About the threshold for a single letter more or less.
_MIN_PLANTED = 8
# For a difference with too few places in the book. The model may hardly see it, so they are light.
_USUAL_PLANTED = [0.5, 1.0, 2.0, 4.0, 6.0, 8.0]
# Of `Mismatch.glyph_score`. Under a typist's error it is mostly below the first, and hardly ever
# above the second, which grows with the weight. Misreadings have about 8.
LOOKS_AS_READ, LOOKS_AS_TYPED, _GLYPH_SCORE_PER_NAT = 1.5, 3.0, 0.25
_NATS_PER_DEVIATION = 1.0
_MIN_REPEATS, _MIN_REPEATS_PER_LINE = 4, 0.005
_HABIT_PER_LINE = 0.02  # So many real errors in one pair of characters are the typist's habit.
_MAX_MISSED_SHARE = (
    0.2  # If more planted errors pass, the model is too unsure to count errors with.
)


@dataclass(frozen=True)
class _Mixture:
    threshold: float
    errors: float  # How many real errors of its sort the book has.
    missed: float  # The share of planted errors that would pass.
    is_planted: bool  # The book had enough places for them.

    @classmethod
    def fitted(cls, weights: Sequence[float], planted: Sequence[float]) -> "_Mixture":
        """Finds the mixture's shares by expectation-maximisation."""
        real = np.array([*planted, *_USUAL_PLANTED * (len(planted) < _MIN_PLANTED)])
        # An error with no weight is one that the reading shares, so it shows as no difference.
        visible = real[real > 0] if real.max() > 0 else np.zeros(1)
        apart = (_WEIGHTS[:, None] - visible.clip(max=_WEIGHTS[-1])) / _SMOOTHING
        if_real = (np.cosh(apart / 2) ** -2).mean(axis=1) / (4 * _SMOOTHING)
        if_real = (1 - _OUTLIER_SHARE) * if_real + _OUTLIER_SHARE / _WEIGHTS[-1]
        if_misread = np.exp(-_WEIGHTS / _MEAN_MISREADING_NATS) / _MEAN_MISREADING_NATS
        bins = (np.clip(weights, 0, _WEIGHTS[-1]) / _STEP).astype(int)
        counts, errors = np.bincount(bins, minlength=len(_WEIGHTS)), len(weights) / 2
        for _ in range(20):
            odds = (errors + _PRIOR_ERRORS) / (len(weights) - errors + _PRIOR_MISREADINGS)
            risks = odds * if_real / (odds * if_real + if_misread)
            errors = float(risks @ counts)
        threshold = _WEIGHTS[np.argmax(np.append(risks[:-1], 1) > _MAX_RISK)]
        return cls(
            float(threshold),
            errors * len(real) / len(visible),
            float(np.mean(real <= threshold)),
            len(planted) >= _MIN_PLANTED,
        )


class Thresholds:
    """Decides which of a book's mismatches are misreadings.

    Attributes:
        typists_habits: Substitutions that the transcription makes again and again.
        overlooked: Printed marks that the text often lacks, and that the model often misses.
    """

    def __init__(self, mismatches: Sequence[Mismatch], lines: int, planter: Planter) -> None:
        weighed = [d for d in mismatches if math.isfinite(d.weight) and not _is_typefaces_habit(d)]
        fewest = max(_MIN_REPEATS, _MIN_REPEATS_PER_LINE * lines)
        counts = Counter(mismatch.edit for mismatch in weighed)
        self._recurring = {edit for edit, count in counts.items() if count >= fewest}
        members = defaultdict(list)
        for mismatch in weighed:
            members[self._key(mismatch)].append(mismatch)
        self._groups = {
            key: _Mixture.fitted(
                list(map(_evidence, some)), planter.weights([d.edit for d in some])
            )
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
        self.overlooked = {
            some[0].read
            for key, some in members.items()
            if key in self._recurring
            and some[0].reason == Reason.MARKS
            and not some[0].typed
            and self._groups[key].errors * self._groups[key].missed >= many
        }

    def passes(self, mismatch: Mismatch) -> bool:
        """Whether the mismatch is taken for a misreading, so that the label stands."""
        if mismatch.unchecked or _is_typefaces_habit(mismatch):
            return True
        if mismatch.edit in self.typists_habits or not math.isfinite(mismatch.weight):
            return False
        threshold = self._groups[self._key(mismatch)].threshold
        # A real letter more or less beside a misread one weighs much less than two real errors.
        is_compound = mismatch.typed and mismatch.read and len(mismatch.typed) != len(mismatch.read)
        return _evidence(mismatch) <= (
            min(threshold, _MAX_COMPOUND_NATS) if is_compound else threshold
        )

    def errors_missed(self) -> float | None:
        """How many real errors are likely to have passed, if that can be told."""
        groups = [group for key, group in self._groups.items() if key not in self.typists_habits]
        if any(group.errors > 1 and group.missed > _MAX_MISSED_SHARE for group in groups):
            return None
        return sum(group.errors * group.missed for group in groups)

    def _key(self, mismatch: Mismatch) -> Hashable:
        if mismatch.edit in self._recurring:
            return mismatch.edit
        kind = CLASS_OF.get(mismatch.typed or mismatch.read, mismatch.reason)
        return kind, bool(mismatch.typed), bool(mismatch.read)


def _evidence(mismatch: Mismatch) -> float:
    """The mismatch's weight, raised if its glyph looks as read and lowered if as typed."""
    if mismatch.glyph_score is None:
        return mismatch.weight
    return mismatch.weight + _NATS_PER_DEVIATION * min(
        LOOKS_AS_READ - mismatch.glyph_score, 2 * LOOKS_AS_READ
    )


def _are_typed_wrongly(mismatches: Sequence[Mismatch], group: _Mixture) -> bool:
    """Whether a recurring swap is the typist's: by its glyphs, or else by most of its weights."""
    if not mismatches[0].is_swap:
        return False
    known = [mismatch.glyph_score for mismatch in mismatches if mismatch.glyph_score is not None]
    usual = median(known) if 2 * len(known) > len(mismatches) else LOOKS_AS_READ
    is_mostly_real = group.is_planted and 2 * group.errors > len(mismatches)
    return usual < LOOKS_AS_READ / 2 or (is_mostly_real and usual < LOOKS_AS_TYPED)


def _is_typefaces_habit(mismatch: Mismatch) -> bool:
    """Whether the glyph is so clearly the typed character that the model must have misread it."""
    least = LOOKS_AS_TYPED + _GLYPH_SCORE_PER_NAT * mismatch.weight
    return mismatch.glyph_score is not None and mismatch.glyph_score > least
