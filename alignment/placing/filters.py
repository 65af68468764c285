"""The reasons to drop a placed line that need no image."""

import math

from rapidfuzz.distance import Levenshtein

from alignment.placing.corpus import compact, skeleton
from alignment.placing.search import Placement
from alignment.reasons import Reason
from alignment.settings import AlignSettings
from truth_order import fold, is_pointed, strip_marks


def score(label: str, reading: str) -> float:
    """Edit similarity of the letters, less vav and yod, with look-alikes as one."""
    return Levenshtein.normalized_similarity(skeleton(label), skeleton(reading))


def similarity(label: str, reading: str) -> float:
    """Edit similarity of all but the marks."""
    return Levenshtein.normalized_similarity(strip_marks(fold(label)), strip_marks(fold(reading)))


def first_failed(
    placement: Placement,
    reading: str,
    score: float,
    similarity: float,
    height: float,
    settings: AlignSettings,
) -> Reason | None:
    """The first filter that the line fails. Its height is in the page's median lines."""
    label = placement.label
    faults = {
        Reason.RUNNING_HEAD: placement.repeated,
        Reason.POINTED: settings.niqqud == "none" and (is_pointed(label) or is_pointed(reading)),
        Reason.LATIN: not settings.latin and any(c.isalpha() and c < "\u0590" for c in label),
        Reason.LOW_SCORE: score < settings.min_score,
        Reason.LOW_SIMILARITY: similarity < settings.min_similarity,
        Reason.TOO_TALL: height > (settings.max_height or math.inf),
        Reason.NO_LETTERS: not any(map(str.isalpha, label)),
        # The check sees for itself what is at a line's ends.
        Reason.UNCERTAIN_ENDS: not settings.check
        and (placement.loose_end or not _ends_agree(label, reading)),
    }
    return next((reason for reason, holds in faults.items() if holds), None)


def _ends_agree(label: str, reading: str) -> bool:
    """Whether the label's first and last words are in the reading, with nothing beyond them."""
    words = [word for word in map(_letters, label.split()) if word] or [""]
    seen = _letters(compact(reading))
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
