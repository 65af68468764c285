"""Keep a line or drop it, and say why."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

from rapidfuzz.distance import Levenshtein

from alignment.checking import UNREADABLE, Doubt, Evidence
from alignment.corpus import dense, skeleton
from alignment.differences import Kind
from alignment.placing import Placement
from alignment.settings import AlignSettings
from truth_order import fold, is_pointed, strip_marks

UNPLACED = "not in the text"
UNCERTAIN_ENDS = "uncertain ends"
UNCHECKED = "cannot be checked"

# The weight that a difference may have and pass as a misreading, as a share of the weight that
# planted errors have in the same book. Editions differ most in vav and yod, so least passes there.
_ALLOWED = {
    Kind.WORDS: 0.36,
    Kind.FOOTNOTE: 0.25,
    Kind.SPELLING: 0.27,
    Kind.LETTER: 0.42,
    Kind.PUNCTUATION: 0.38,
    Kind.SPACING: 0.55,
    Kind.NIQQUD: 0.5,
}
_USUAL_PLANTED = [14.0] * 3  # Steadies the median in a book with few disputed lines.
_PER_DOUBLING, _MOST_FOR_HABIT = 0.08, 0.3
_STRAY_MARKS_PRINTED = 2  # Nats in favour of the transcription as typed.


def score(label: str, reading: str) -> float:
    """Likeness of the letters, less vav and yod, with look-alikes as one."""
    return Levenshtein.normalized_similarity(skeleton(label), skeleton(reading))


def similarity(label: str, reading: str) -> float:
    """Likeness of all but the marks."""
    return Levenshtein.normalized_similarity(strip_marks(fold(label)), strip_marks(fold(reading)))


def filtered(
    placement: Placement,
    reading: str,
    score: float,
    similarity: float,
    height: float,
    settings: AlignSettings,
) -> str | None:
    """A reason to drop the line that needs no image. Height is in the page's median lines."""
    label = placement.label
    faults = {
        "running head": placement.repeated,
        "pointed": settings.niqqud == "none" and (is_pointed(label) or is_pointed(reading)),
        "Latin letters": not settings.latin and any(c.isalpha() and c < "\u0590" for c in label),
        "low score": score < settings.min_score,
        "low similarity": similarity < settings.min_similarity,
        "too tall": height > (settings.max_height or math.inf),
        "no letters": not any(map(str.isalpha, label)),
        UNCERTAIN_ENDS: placement.loose_end or not (settings.check or _ends_agree(label, reading)),
    }
    return next((reason for reason, holds in faults.items() if holds), None)


def _ends_agree(label: str, reading: str) -> bool:
    """Whether the label's first and last words are in the reading, with nothing beyond them."""
    words = [word for word in map(_letters, label.split()) if word] or [""]
    seen = _letters(dense(reading))
    for word, following, end in (
        (words[0], "".join(words[1:]), seen),
        (words[-1][::-1], "".join(words[:-1])[::-1], seen[::-1]),
    ):
        stretch = (word + following)[: len(word) + 4]
        edits = Levenshtein.editops(stretch, end[: len(stretch)])
        shifts = [edit for edit in edits if edit.tag != "replace" and edit.src_pos <= len(word)]
        if shifts or sum(edit.src_pos < len(word) for edit in edits) > (len(word) + 1) // 2:
            return False
    return True


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


class Judge:
    """Sets its limits from the whole book's evidence."""

    def __init__(self, book: Sequence[Evidence]) -> None:
        self._planted = [evidence.planted for evidence in book if evidence.planted]
        self._unit = median([doubt.weight for doubt in self._planted] + _USUAL_PLANTED)
        # One letter taken for another again and again is the typeface's doing, not a typist's.
        swaps = (_swap(doubt) for evidence in book for doubt in evidence.as_typed)
        self._habits = Counter(filter(None, swaps))

    def verdict(self, label: str, evidence: Evidence) -> tuple[str, str | None]:
        """The label, with its marks only if they are printed, and the reason to drop it if any."""
        doubts = evidence.as_typed
        if any(doubt.weight == UNREADABLE for doubt in doubts):
            return label, UNCHECKED
        if _total(evidence.unpointed) + _STRAY_MARKS_PRINTED < _total(doubts):
            label, doubts = strip_marks(label), evidence.unpointed
        worst = max(doubts, key=self._excess, default=None)
        return label, worst.kind if worst and self._excess(worst) > 0 else None

    def miss_rate(self) -> float | None:
        """The share of planted errors that would have passed; never quite none."""
        missed = sum(self._excess(doubt) <= 0 for doubt in self._planted)
        return (missed + 0.5) / (len(self._planted) + 1) if self._planted else None

    def _excess(self, doubt: Doubt) -> float:
        habit = _PER_DOUBLING * math.log2(max(1, self._habits[_swap(doubt)] / 2))
        return doubt.weight - self._unit * (
            _ALLOWED[Kind(doubt.kind)] + min(habit, _MOST_FOR_HABIT)
        )


def _swap(doubt: Doubt) -> str:
    pair = strip_marks(doubt.label), strip_marks(doubt.reading)
    one_for_one = all(len(side) == 1 and side.isalpha() for side in pair)
    return "".join(pair) if one_for_one and doubt.kind in (Kind.LETTER, Kind.WORDS) else ""


def _total(doubts: Iterable[Doubt]) -> float:
    return sum(doubt.weight for doubt in doubts)
