"""From the network's probabilities to the codes that it read."""

from typing import NamedTuple

import numpy as np


class Path(NamedTuple):
    """A reading's codes from the left, each with the step at which the network gave it."""

    steps: np.ndarray
    codes: np.ndarray


def best_path(probabilities: np.ndarray, blank: int) -> Path:
    """The likeliest code at each step of [step, code], less repeats and blanks.

    As in Tesseract's search, a code that is second to the blank for several steps can still win.
    """
    rivals = probabilities.copy()
    rivals[:, blank] = 0
    codes = rivals.argmax(axis=1)
    odds = np.log(rivals[np.arange(len(codes)), codes] + 1e-30) - np.log(
        probabilities[:, blank] + 1e-30
    )
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    peaks = np.maximum.reduceat(odds, starts)
    together = np.add.reduceat(np.logaddexp(0, odds), starts)
    wins = odds > 0
    for run in np.flatnonzero((peaks <= 0) & (peaks + together > np.logaddexp(0, peaks))):
        start = starts[run]
        wins[start + np.argmax(odds[start:] == peaks[run])] = True
    steps = np.flatnonzero(wins & (np.diff(np.where(wins, codes, -1), prepend=-1) != 0))
    return Path(steps, codes[steps])


def doubts(probabilities: np.ndarray, path: Path, blank: int) -> np.ndarray:
    """For each code of the path, the probability that it is wrong or that one beside it is lost."""
    count = len(probabilities)
    every = np.arange(count)
    after = path.steps.searchsorted(every).clip(max=len(path.steps) - 1)
    before = (path.steps.searchsorted(every, "right") - 1).clip(min=0)
    nearest = np.where(every - path.steps[before] <= abs(path.steps[after] - every), before, after)
    own = probabilities[every, path.codes[nearest]]
    other = path.codes[before + after - nearest]
    explained = (
        probabilities[:, blank] + own + probabilities[every, other] * (other != path.codes[nearest])
    )
    absent = np.exp(np.bincount(nearest, np.log1p(1e-6 - own)))
    return np.maximum(absent, np.bincount(nearest, 1 - explained)).clip(1e-6, 1)
