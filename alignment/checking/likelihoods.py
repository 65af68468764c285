"""Log-likelihood ratios between a reading and other versions of its line, in nats, by CTC."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alignment.checking.comparison import Comparison, folded
from alignment.lines import cache
from heocr_base.images import Pixels
from heocr_base.parallel import chunks
from heocr_read.model.alphabet import Alphabet
from heocr_read.model.ctc import log_likelihoods
from truth_order import MARKS

_CONTEXT = 2  # Characters on each side of a difference that are weighed with it.
_BLANK = 0
_BATCH = 400  # Replacements, to bound memory.
_MIN_PROBABILITY = 1e-7  # The cache keeps no smaller probability.


class Outputs:
    """The network's outputs for one line. `page` loads those of its page."""

    def __init__(self, line: Comparison, page: Callable[[], Pixels]) -> None:
        self.line, self._page = line, page

    def probabilities(self, start: int, end: int) -> np.ndarray:
        """[step, code], between two of the line's steps."""
        first, count = self.line.line.steps
        return cache.probabilities(self._page()[first : first + count][start:end])

    @cached_property
    def steps(self) -> list[int]:
        """The step of each character of the reading, between one before the first and the end."""
        found = self.line.line
        count, width = found.steps[1], found.crop[3]
        return [-1, *((self.line.positions + 0.5) * count // width).astype(int).tolist(), count]


class Replacement(NamedTuple):
    """Other characters in the place of some that were read."""

    outputs: Outputs
    start: int
    end: int
    text: str


class Likelihoods:
    """Weighs versions of lines for one model. With no alphabet it can weigh nothing."""

    def __init__(self, alphabet: Alphabet | None) -> None:
        self.has_outputs = alphabet is not None
        codes = alphabet.codes if alphabet else {}
        single = [
            (folded(text), code[0]) for text, code in codes.items() if len(text) == len(code) == 1
        ]
        # Marks and spaces are weighed apart, so to the other characters they count as blanks.
        self._attached = {text: code for text, code in single if text in MARKS + " "}
        bases = sorted({text for text, _ in single} - self._attached.keys())
        self._columns = {text: column for column, text in enumerate(bases, 1)}
        self._writable = {*self._columns, *self._attached}
        self._writable |= {text for text in codes if folded(text) in self._columns}
        self._folding = np.zeros((alphabet.size if alphabet else 1, len(bases) + 1), np.float32)
        self._folding[:, _BLANK] = 1
        for text, code in single:
            self._folding[code] = np.arange(len(bases) + 1) == self._columns.get(text, _BLANK)

    def can_write(self, characters: str) -> bool:
        """Whether the model can write all these, as they are or as folded forms of its own."""
        return not self.has_outputs or self._writable.issuperset(characters)

    def can_weigh(self, characters: str) -> bool:
        """Whether the network's outputs are cached, and cover these characters."""
        return self.has_outputs and self.can_write(characters)

    def log_ratios(self, replacements: Sequence[Replacement]) -> list[float]:
        """Returns log P(reading) − log P(replacement) for each. All must pass `can_weigh`."""
        return [
            weight for some in chunks(replacements, _BATCH) for weight in self._log_ratios(some)
        ]

    def attached_log_ratios(
        self, outputs: Outputs, changes: Sequence[tuple[str, str, int, int]]
    ) -> list[float]:
        """As `log_ratios`, for marks and spaces.

        A change has what is typed, what was read instead, and the start and end of the characters
        of the reading that they are attached to. Either of the first two may be nothing.
        """
        weights = []
        for typed, read, start, end in changes:
            window = outputs.probabilities(outputs.steps[start] + 1, outputs.steps[end] + 1)
            odds = [sign * self._log_odds(window, c) for c, sign in ((read, 1), (typed, -1)) if c]
            weights.append(sum(odds) / len(odds))
        return weights

    def _log_odds(self, window: np.ndarray, character: str) -> float:
        """The log-odds that the character is at any of these steps."""
        own, totals = window[:, self._attached[character]].tolist(), window.sum(axis=1, dtype=float)
        absent = math.prod(
            1 - part / total for part, total in zip(own, totals.tolist(), strict=True)
        )
        return math.log((1 - absent + _MIN_PROBABILITY) / (absent + _MIN_PROBABILITY))

    def _log_ratios(self, replacements: Sequence[Replacement]) -> list[float]:
        windows, labels = [], []
        for outputs, start, end, text in replacements:
            read, steps = outputs.line.reading.bases, outputs.steps
            first, last = max(0, start - _CONTEXT), min(len(read), end + _CONTEXT)
            low = (steps[first] + steps[first + 1] + 1) // 2 if first else 0
            high = (steps[last] + steps[last + 1] + 1) // 2 if last < len(read) else steps[-1]
            windows += [outputs.probabilities(low, high) @ self._folding + _MIN_PROBABILITY] * 2
            for version in (read[first:last], read[first:start] + text + read[end:last]):
                labels.append([self._columns[each] for each in version if each in self._columns])
        totals = log_likelihoods(windows, labels, _BLANK)
        return (totals[::2] - totals[1::2]).tolist()
