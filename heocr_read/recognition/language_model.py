"""A character n-gram model of Hebrew and Yiddish, which runs from the left as labels do.

It knows letters, spaces, geresh and gershayim. To it, marks, digits, Latin letters and
punctuation are not there, so it can have no opinion of them.
"""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from heocr_base import files
from heocr_base.tesseract import BUNDLED
from truth_order import DASHES, LETTERS, normalise

FILE = BUNDLED / "language_model.npy"
ORDER = 6
SYMBOLS = "\0 \"'" + LETTERS  # The first stands for what the model does not see.
UNSEEN, SPACE = 0, 1
BITS = 5  # For each symbol of an n-gram, the latest lowest.
HISTORY = (1 << BITS * (ORDER - 1)) - 1

_MAX_SLOTS = 2_900_000  # Of four bytes: a check, a log-probability and a back-off weight.
_STEP = 1 / 16  # Nats, in which both are stored.
_MASKS = (1 << BITS * np.arange(1, ORDER + 1, dtype=np.int64)) - 1
_MIXERS = np.array([[0x9E3779B97F4A7C15], [0xC2B2AE3D27D4EB4F]], np.uint64)
# What is looked up for a gram: its last one to six symbols, then the one to five before its last.
_SHIFTS = np.array([0] * ORDER + [BITS] * (ORDER - 1))[:, None]
_KEY_MASKS = np.append(_MASKS, _MASKS[:-1])[:, None]
_SHORTER_HISTORIES = np.append(0, _MASKS[:-2])[:, None]

_SYMBOL_OF = np.zeros(0x10000, np.uint8)
_SYMBOL_OF[list(map(ord, SYMBOLS))] = range(len(SYMBOLS))
_SYMBOL_OF[list(map(ord, DASHES))] = SPACE


def symbols(text: str) -> np.ndarray:
    """The model's symbol for each character of normalised text."""
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    return _SYMBOL_OF[np.minimum(codes, 0xFFFF)]


def grams_of(sequence: np.ndarray) -> np.ndarray:
    """Each symbol with those before it, as one number."""
    grams = np.zeros(len(sequence), np.int64)
    for back in range(min(ORDER, len(sequence))):
        grams[back:] |= sequence[: len(sequence) - back].astype(np.int64) << BITS * back
    return grams


def visible(sequence: np.ndarray) -> np.ndarray:
    """The positions of the symbols that count: not the unseen, nor a space after a space."""
    seen = np.flatnonzero(sequence)
    is_space = sequence[seen] == SPACE
    return seen[~(is_space & np.append(False, is_space[:-1]))]


@dataclass(frozen=True)
class LanguageModel:
    """An equal mixture of Witten-Bell models, each a hash table of n-grams."""

    tables: Sequence[np.ndarray]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "LanguageModel":
        """Counts the texts, which are in reading order. The rarest n-grams go if over 12 MB."""
        parts = [symbols(f" {normalise(text)}")[::-1] for text in texts]
        sequence = np.concatenate([np.array([SPACE], np.uint8), *parts])
        return cls([_table(*_estimate(grams_of(sequence[visible(sequence)])))])

    def with_texts(self, texts: Iterable[str]) -> "LanguageModel":
        """This model mixed with one of the texts, however short they are."""
        return LanguageModel([*self.tables, *LanguageModel.of(texts).tables])

    def save(self, path: Path) -> None:
        (table,) = self.tables
        np.save(packed := io.BytesIO(), table)
        files.write(path, packed.getvalue())

    def log_probabilities(self, grams: np.ndarray) -> np.ndarray:
        """Of each gram's latest symbol, after the others."""
        first, *others = (_look_up(table, grams) for table in self.tables)
        return np.logaddexp.reduce([first, *others]) - np.log(len(self.tables)) if others else first


@cache
def bundled() -> LanguageModel:
    return LanguageModel([np.load(FILE)])


def _estimate(grams: np.ndarray) -> tuple[np.ndarray, ...]:
    """Every n-gram, with how much it is worth keeping, its probability and its back-off weight."""
    longest, longest_counts = np.unique(grams, return_counts=True)
    keys, worths, probabilities, backoffs = (list[np.ndarray]() for _ in range(4))
    for length, mask in enumerate(_MASKS):
        whole = (longest & mask) >> BITS * length > 0
        key, inverse = np.unique(longest[whole] & mask, return_inverse=True)
        counts = np.bincount(inverse, longest_counts[whole])
        history, of_key = np.unique(key >> BITS, return_inverse=True)
        total, kinds = np.bincount(of_key, counts), np.bincount(of_key)
        # Thrice Witten and Bell's share goes to the shorter history, since OCR meets new texts.
        backoff = 3 * kinds / (total + 3 * kinds)
        shorter = (
            probabilities[-1][keys[-1].searchsorted(key & mask >> BITS)]
            if length
            else 1 / len(SYMBOLS)
        )
        if length:
            backoffs[-1][keys[-1].searchsorted(history)] = backoff
        keys.append(key)
        probabilities.append(
            (1 - backoff[of_key]) * counts / total[of_key] + backoff[of_key] * shorter
        )
        backoffs.append(np.ones(len(key)))
        worths.append(counts + 0.1 * (ORDER - length))
    return tuple(map(np.concatenate, (keys, worths, probabilities, backoffs)))


def _table(keys: np.ndarray, worths: np.ndarray, *values: np.ndarray) -> np.ndarray:
    """Each n-gram has two slots to choose from, and gives way to one that is worth more."""
    table = np.zeros(min(_MAX_SLOTS, 24 * len(keys)), np.uint32)
    probability, backoff = (
        np.rint(-np.log(part) / _STEP).clip(0, 255).astype(np.uint32) for part in values
    )
    for batch in np.array_split(np.argsort(-worths, kind="stable")[: len(table)], 200):
        slots, checks = _hashed(keys[batch], len(table))
        entries = checks << 16 | probability[batch] << 8 | backoff[batch]
        for choice in (0, 1):
            waiting = (table[slots] != entries).all(axis=0) & (table[slots[choice]] == 0)
            table[slots[choice][waiting][::-1]] = entries[waiting][::-1]
    return table


def _hashed(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Both slots of each key, and a check that is never zero."""
    mixed = keys.view(np.uint64) * _MIXERS
    return ((mixed >> 32) * np.uint64(size) >> 32).view(np.int64), (
        mixed[0] >> 16 & 0xFFFF | 1
    ).astype(np.uint32)


def _look_up(table: np.ndarray, grams: np.ndarray) -> np.ndarray:
    """The longest known n-gram's log-probability, with the back-off weights of the longer ones."""
    slots, checks = _hashed((grams >> _SHIFTS & _KEY_MASKS).ravel(), len(table))
    found = table[slots]
    found *= found >> 16 == checks
    entries = np.maximum(*found).reshape(len(_SHIFTS), -1)
    # Where a line has only begun, its longer grams repeat its longest, and have no history.
    backoffs = (entries[ORDER:] & 255) * (grams >> BITS > _SHORTER_HISTORIES)
    owed = np.zeros((ORDER, len(grams)), np.int64)
    owed[:-1] = backoffs[::-1].cumsum(axis=0)[::-1]
    longest = ORDER - 1 - (entries[ORDER - 1 :: -1] > 0).argmax(axis=0)
    costs = np.where(entries[:ORDER], entries[:ORDER] >> 8 & 255, 255) + owed
    return costs[longest, np.arange(len(grams))] * -_STEP
