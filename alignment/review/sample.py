"""A model's error rate on a book, from a random sample of lines that a person has checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from rapidfuzz.distance import Levenshtein

from alignment.lines.records import LineRecord
from alignment.review.readings import Reading
from truth_order import fold

_RESAMPLES = 1000
_MIN_LINES = 10  # A bootstrap over fewer says little.


@dataclass(frozen=True)
class Measurement:
    checked: int  # Lines from the start of the sample, up to the first that is undecided.
    verdict: str  # The rate in a sentence, once there are lines enough.


def measure(sample: Iterable[LineRecord], readings: Mapping[str, Reading]) -> Measurement:
    """Compares the readings with a person's labels, with an interval by bootstrap over lines.

    It stops at the first undecided line, since a person who skips lines skips the hard ones.
    """
    checked = list(takewhile(lambda line: line.corrected, sample))
    pairs = [(fold(line.text), fold(readings[line.id].text)) for line in checked if line.kept]
    if len(pairs) < _MIN_LINES:
        return Measurement(len(checked), "")
    errors, lengths = np.array([(Levenshtein.distance(*pair), len(pair[0])) for pair in pairs]).T
    where = f"the {lengths.sum():,} characters in {len(pairs):,} lines taken at random"
    if errors.any():
        draws = np.random.default_rng(0).integers(len(pairs), size=(_RESAMPLES, len(pairs)))
        low, high = np.quantile(errors[draws].sum(1) / lengths[draws].sum(1), (0.025, 0.975))
        verdict = (
            f"The model misread {errors.sum() / lengths.sum():.2%} of {where}. "
            f"For the whole book, expect {low:.2%} to {high:.2%}."
        )
    else:
        verdict = f"The model misread none of {where}."
    if rejected := len(checked) - len(pairs):
        verdict += f" Rejected lines, which are not counted: {rejected}."
    return Measurement(len(checked), verdict)
