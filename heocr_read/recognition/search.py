"""A CTC beam search in which the language model settles the letters that the image leaves in doubt.

All the lines of a page advance together, so that NumPy does the work. Marks, digits, Latin letters
and punctuation are kept as the network read them, and no others are added.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heocr_read.document import HYPHENS
from heocr_read.model.alphabet import Alphabet
from heocr_read.recognition.decoding import Path
from heocr_read.recognition.language_model import (
    BITS,
    HISTORY,
    SPACE,
    SYMBOLS,
    UNSEEN,
    LanguageModel,
    grams_of,
    symbols,
    visible,
)
from truth_order import DASHES, MARKS


@dataclass(frozen=True)
class Weights:
    """The defaults did best on typeset lines in held-out faces; see `make bench BENCH=language`."""

    language: float = 0.6
    bonus: float = 2.0  # Nats for each symbol, about what the language model charges for one.
    doubt: float = 7.0  # A letter that is this many nats less likely than the reading is no rival.
    harshest: float = 8.0  # The most nats that an unusual letter can cost.
    # Mean nats a letter. Between these a line is ever less like the language, and trusted less.
    strange: tuple[float, float] = (2.9, 3.7)
    sure: float = 0.8  # The probability over which a letter helps to tell how strange its line is.
    beam: float = 5.0  # Nats behind a line's best hypothesis.
    width: int = 6  # The most hypotheses kept for a line.


class Search:
    def __init__(
        self, alphabet: Alphabet, language: LanguageModel, weights: Weights | None = None
    ) -> None:
        self._language, self._weights, self._blank = language, weights or Weights(), alphabet.blank
        single = {
            codes[0]: text for text, codes in alphabet.codes.items() if len(codes) == len(text) == 1
        }
        texts = [single.get(code, "\0") for code in range(alphabet.size)]
        self._symbols = symbols("".join(texts))
        self._is_mark = np.array([text in MARKS for text in texts])
        self._is_hyphen = np.array([text in HYPHENS for text in texts])
        self._is_open = (self._symbols != UNSEEN) & np.array([text not in DASHES for text in texts])
        # The code for each symbol, and for the first the blank.
        self._codes = np.full(len(SYMBOLS), alphabet.blank)
        self._codes[self._symbols[self._is_open]] = np.flatnonzero(self._is_open)

    def surprisal(self, path: Path) -> np.ndarray:
        """For each code of the path, the nats that the language model charges; NaN if none."""
        sequence = self._symbols[path.codes]
        seen, nats = visible(sequence), np.full(len(sequence), np.nan)
        nats[seen] = -self._language.log_probabilities(
            grams_of(np.append(SPACE, sequence[seen]))[1:]
        )
        return nats

    def settled(self, probabilities: Sequence[np.ndarray], literal: Sequence[Path]) -> list[Path]:
        """Each line's best reading, given its [step, code] and its literal reading."""
        lattices = [self._lattice(*line) for line in zip(probabilities, literal, strict=True)]
        in_doubt = [
            n for n, (_, scores) in enumerate(lattices) if np.isfinite(scores).sum() > len(scores)
        ]
        trust = np.array([self._trust(probabilities[n], literal[n]) for n in in_doubt])
        starts = np.array([UNSEEN if self._ends_in_hyphen(literal[n]) else SPACE for n in in_doubt])
        paths = list(literal)
        for n, chosen in zip(
            in_doubt, self._beam([lattices[n][1] for n in in_doubt], trust, starts), strict=True
        ):
            if chosen is not None:
                paths[n] = self._merged(lattices[n][0], chosen, literal[n])
        return paths

    def _ends_in_hyphen(self, path: Path) -> bool:
        """Such a line may end inside a word, where a final letter is no likelier than another."""
        return len(path.codes) > 1 and bool(self._is_hyphen[path.codes[0]])

    def _trust(self, probabilities: np.ndarray, path: Path) -> float:
        """The language model's weight, which is less for names, nonsense and other languages."""
        # A misreading makes any line look strange, so letters after a doubtful one are left out.
        unsure = probabilities[path.steps, path.codes] < self._weights.sure
        judged = np.convolve(np.append(unsure, False), np.ones(3))[: len(unsure)] == 0
        nats = self.surprisal(path)
        nats = np.minimum(nats[judged & ~np.isnan(nats)], self._weights.harshest)
        usual = self._weights.bonus  # A short line is given the benefit of the doubt.
        mean = (nats.sum() + 4 * usual) / (len(nats) + 4)
        return float(np.interp(mean, self._weights.strange, (self._weights.language, 0)))

    def _lattice(self, probabilities: np.ndarray, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """The steps at which something may be read, and each symbol's log-probability there."""
        chances = probabilities[:, self._codes] * (self._codes != self._blank)
        chances[:, UNSEEN] = probabilities[:, self._blank] + probabilities @ self._is_mark.astype(
            "f4"
        )
        best = probabilities.argmax(axis=1)
        best[path.steps] = path.codes
        signs = np.flatnonzero(~self._is_open[best] & ~self._is_mark[best] & (best != self._blank))
        chances[signs] = 0
        chances[signs, self._symbols[best[signs]]] = 1
        if self._ends_in_hyphen(path):
            hyphen = signs[signs < path.steps[1]]
            chances[hyphen, SPACE], chances[hyphen, UNSEEN] = 0, 1
        chances *= chances > chances.max(axis=1, keepdims=True) * np.exp(-self._weights.doubt)
        # A step that is surely blank matters only in that it parts two like letters.
        busy = chances[:, 1:].any(axis=1)
        could_repeat = np.zeros_like(busy)
        steps = np.flatnonzero(busy)
        twins = (chances[steps[:-1], 1:] * chances[steps[1:], 1:]).any(axis=1)
        could_repeat[steps[:-1][twins] + 1] = True
        steps = np.flatnonzero(busy | could_repeat)
        with np.errstate(divide="ignore"):
            return steps, np.log(chances[steps])

    def _beam(
        self, lattices: list[np.ndarray], trust: np.ndarray, starts: np.ndarray
    ) -> list[np.ndarray | None]:
        """The symbol that each line's best hypothesis emits at each step; None where untrusted."""
        if not lattices:
            return []
        weights, lengths = self._weights, np.array(list(map(len, lattices))) * (trust > 0)
        grid = np.full((lengths.max(), len(lattices), len(SYMBOLS)), -np.inf, np.float32)
        for number, length in enumerate(lengths):
            grid[:length, number] = lattices[number][:length]
        line = np.flatnonzero(lengths)
        history, last, score = (
            starts[line],
            np.zeros(len(line), int),
            np.zeros(len(line)),
        )
        trail, winners = [], np.zeros(len(lattices), int)
        for candidates in grid:
            parent, symbol = np.nonzero(candidates[line] > -np.inf)
            line, history = line[parent], history[parent]
            score = score[parent] + candidates[line, symbol]
            emitted = symbol * (symbol != last[parent])
            grows = np.flatnonzero(
                (emitted != UNSEEN) & ((emitted != SPACE) | (history & (1 << BITS) - 1 != SPACE))
            )
            grams = history[grows] << BITS | emitted[grows]
            gain = (
                np.maximum(self._language.log_probabilities(grams), -weights.harshest)
                + weights.bonus
            )
            score[grows] += trust[line[grows]] * gain
            history[grows] = grams & HISTORY
            # Hypotheses that end alike have the same future, so they are summed into the best.
            state = (line << 32 | history) << BITS | symbol
            order = np.lexsort((-score, state))
            firsts = np.flatnonzero(np.append(True, state[order[1:]] != state[order[:-1]]))
            score, kept = np.logaddexp.reduceat(score[order], firsts), order[firsts]
            order = np.lexsort((-score, line[kept]))
            score, kept = score[order], kept[order]
            leader = line[kept].searchsorted(line[kept])
            close = (score > score[leader] - weights.beam) & (
                np.arange(len(kept)) < leader + weights.width
            )
            score, kept = score[close], kept[close]
            line, history, last = line[kept], history[kept], symbol[kept]
            winners[line] = line.searchsorted(line)
            trail.append((parent[kept], emitted[kept]))
        chosen = np.zeros((len(lattices), len(trail)), int)
        for step, (parent, emitted) in reversed(list(enumerate(trail))):
            alive = lengths > step
            chosen[alive, step], winners[alive] = emitted[winners[alive]], parent[winners[alive]]
        return [
            row[:length] if length else None for row, length in zip(chosen, lengths, strict=True)
        ]

    def _merged(self, steps: np.ndarray, chosen: np.ndarray, literal: Path) -> Path:
        """The chosen letters and spaces, among the marks and signs of the literal reading."""
        fixed = ~self._is_open[literal.codes]
        is_sign = fixed & ~self._is_mark[literal.codes]
        new = (chosen != UNSEEN) & ~np.isin(steps, literal.steps[is_sign])
        all_steps = np.append(literal.steps[fixed], steps[new])
        order = all_steps.argsort(kind="stable")
        return Path(
            all_steps[order], np.append(literal.codes[fixed], self._codes[chosen[new]])[order]
        )
