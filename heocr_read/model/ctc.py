"""Connectionist temporal classification (CTC), by the forward-backward algorithm.

Probabilities are divided by the blank's at each step. A blank then multiplies by one, and no step
needs a logarithm.
"""

from collections.abc import Sequence

import numpy as np

Labels = Sequence[Sequence[int]]
_MAX_LOG_ODDS = 40  # Log-odds are clipped, so that twice `_RESCALE_EVERY` in a row fit a float.
_RESCALE_EVERY = 8
_UNDERFLOW = 600  # Nats. A double underflows at about 700, and less likely paths are lost.


def log_likelihoods(lines: Sequence[np.ndarray], labels: Labels, blank: int) -> np.ndarray:
    """The log-likelihood of each label, given its line's probabilities as [step, code].

    A label or a line may be empty.
    """
    (codes, sizes), lengths = _padded(labels, blank), np.array(list(map(len, lines)))
    probabilities = np.concatenate([*lines, np.eye(lines[0].shape[1])[[blank]]]) + 1e-20
    # Past a line's end comes the last row, which is blank.
    steps = np.arange(lengths.max() + 1)[:, None]
    rows = np.where(steps < lengths, lengths.cumsum() - lengths + steps, -1)
    blank_probabilities = probabilities[rows, blank]
    odds = probabilities[rows[:, None], codes] / blank_probabilities[:, None] * (codes != blank)
    odds[np.broadcast_to(rows[:, None] < 0, odds.shape)] = 0
    letters, blanks, scales = _forward(odds, codes, np.zeros_like(sizes))
    return (
        _log_totals(letters[-1], blanks, sizes)
        + scales[-1]
        + np.log(blank_probabilities).sum(axis=0)
    )


def targets(
    scores: np.ndarray, lengths: np.ndarray, labels: Labels, blank: int
) -> np.ndarray | None:
    """The posterior probability of each code, given the labels, as [step, line, code].

    The gradient of the CTC loss is the softmax of `scores` less this. Past a line's end the target
    is the blank. Returns None if a label is too long for its line, or so unlikely as to underflow.
    """
    (codes, sizes), count = _padded(labels, blank), len(labels)
    odds = np.exp(
        (scores - scores[:, :, blank, None]).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS), dtype=float
    )
    odds[:, :, blank] = odds[np.arange(len(scores))[:, None] >= lengths] = 0
    rows = np.arange(0, odds.size, odds.shape[2]).reshape(len(odds), 1, count)
    places = rows + codes
    label_odds = odds.take(places)
    # The backward pass is the forward pass of the reversed line, so one call does both.
    letters, blanks, scales = _forward(
        np.concatenate([label_odds, label_odds[::-1, ::-1]], axis=2),
        np.hstack([codes, codes[::-1]]),
        np.concatenate([0 * sizes, len(codes) - sizes]),
    )
    totals = (_log_totals(letters[-1], blanks, np.tile(sizes, 2)) + scales[-1])[:count]
    gaps = scales[:, :count] + scales[::-1, count:] - totals
    if gaps.max() > _UNDERFLOW:
        return None
    occupancy = np.multiply(letters[:, 1:, :count], letters[::-1, :0:-1, count:], out=label_odds)
    found = np.bincount(places.ravel(), occupancy.ravel(), odds.size).reshape(odds.shape)
    found = (found * np.exp(gaps)[:, :, None] / (odds + 1e-300)).astype(np.float32)
    found[:, :, blank] = 1 - found.sum(axis=2)
    return found


def _padded(labels: Labels, blank: int) -> tuple[np.ndarray, np.ndarray]:
    """The labels as [position, label], padded with the blank, and each label's length."""
    sizes = np.array(list(map(len, labels)), int)
    codes = np.full((sizes.max(initial=1), len(labels)), blank)
    for column, label in zip(codes.T, labels, strict=True):
        column[: len(label)] = label
    return codes, sizes


def _forward(
    odds: np.ndarray, codes: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The forward variables of the labels, which begin at the positions `starts`.

    Returns those of the letters as [step, position, label], those of the blank after each letter
    at the last step, and the logarithm of each step's scale. Positions count from 1.
    """
    length, places, count = odds.shape
    letters, blanks = np.zeros((length, places + 1, count)), np.zeros((places + 1, count))
    blanks[starts, np.arange(count)] = 1
    differs = (codes != np.roll(codes, 1, axis=0)).astype(float)  # A repeat needs a blank between.
    before, peaks = np.zeros_like(blanks), np.ones((length, count))
    for step, now in enumerate(letters):
        reached = np.multiply(before[:-1], differs, out=now[1:])
        reached += blanks[:-1]
        reached += before[1:]
        reached *= odds[step]
        blanks += before
        if step % _RESCALE_EVERY == 0:
            peaks[step] = (now + blanks).max(axis=0)
            now /= peaks[step]
            blanks /= peaks[step]
        before = now
    return letters, blanks, np.log(peaks).cumsum(axis=0)


def _log_totals(letters: np.ndarray, blanks: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.log(np.maximum((letters + blanks)[sizes, np.arange(len(sizes))], 1e-300))
