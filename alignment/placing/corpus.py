"""A transcription, indexed by n-grams for finding lines in it."""

from collections.abc import Iterable

import numpy as np

from truth_order import MAQAF, MARKS, normalise

NGRAM = 8  # Letters. With 16 classes of letter, that many fill a 32-bit key.
BETWEEN_WORKS = "\n"
_PIECE = 100_000  # Characters that are indexed at once, so that the work stays in the CPU's cache.

# Spelling varies in vav and yod, so they are left out, and letters that OCR confuses are one.
_LOOK_ALIKE = ["א", "בכ", "גנ", "דרך", "החת", "ז", "ט", "ל", "מ", "םס", "ע", "פף", "צץ", "ק", "ש"]
_LOOK_ALIKE += ["0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"]
_NO_CLASS = 255
_CLASSES = np.full(0x10000, _NO_CLASS, np.uint8)
for _number, _members in enumerate(_LOOK_ALIKE):
    _CLASSES[list(map(ord, _members))] = _number
_IS_IN_COMPACT = np.ones(0x10000, bool)
_IS_IN_COMPACT[list(map(ord, MARKS + " "))] = False


def compact(text: str) -> str:
    """Returns the text without marks or spaces and with one dash, as OCR is unsure of all three."""
    return _compact(_codes(text))[0]


def skeleton(text: str) -> bytes:
    """Returns each letter's class. Look-alikes share one, and vav and yod have none."""
    classes = _CLASSES[_codes(text)]
    return classes[classes != _NO_CLASS].tobytes()


def ngrams(text: str) -> tuple[np.ndarray, np.ndarray]:
    """Each run of NGRAM letters of the skeleton as one number, and where in `text` it starts."""
    classes = _CLASSES[_codes(text)]
    starts = np.flatnonzero(classes != _NO_CLASS).astype(np.uint32)
    classes, count = classes[starts], max(0, len(starts) - NGRAM + 1)
    numbers = np.zeros(count, np.uint32)
    for offset in range(NGRAM):
        numbers <<= 4
        numbers |= classes[offset : offset + count]
    return numbers, starts[:count]


class Corpus:
    """The works of a transcription as one searchable text.

    Attributes:
        text: The works, normalised, with BETWEEN_WORKS around each.
        compact: The same as `compact` gives it. All places are offsets in this.
    """

    def __init__(self, works: Iterable[str]) -> None:
        self.text = BETWEEN_WORKS.join(["", *map(normalise, works), ""])
        # Filled piece by piece. Pages of these arrays that are never reached take no memory.
        places, index = np.empty(len(self.text), np.uint32), np.empty(len(self.text), np.uint64)
        pieces, placed, indexed = [], 0, 0
        for first in range(0, len(self.text), _PIECE):
            piece, offsets = _compact(_codes(self.text[first : first + _PIECE]))
            numbers, starts = ngrams(piece)
            places[placed : placed + len(piece)] = offsets + first
            keys = numbers.astype(np.uint64) << 32 | starts + placed
            index[indexed : indexed + len(keys)] = keys
            pieces.append(piece)
            placed, indexed = placed + len(piece), indexed + len(starts)
        self.compact, self._places, self._index = "".join(pieces), places[:placed], index[:indexed]
        self._index.sort()

    def occurrences(self, numbers: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
        """For each hit: which of `numbers` it is, its place in `compact`, and how many share it."""
        keys = numbers.astype(np.uint64) << 32
        first, last = (self._index.searchsorted(keys | low) for low in (0, 0xFFFFFFFF))
        counts = np.where(last - first > most, 0, last - first)
        which = np.repeat(np.arange(len(numbers)), counts)
        nth = np.arange(len(which)) - (counts.cumsum() - counts)[which]
        places = self._index[first[which] + nth] & 0xFFFFFFFF
        return which, places.astype(np.int64), counts[which]

    def between(self, start: int, end: int) -> str:
        """The text, marks and spaces included, of a span of `compact`."""
        return self.text[self._places[start] : self._places[end]].strip()

    def is_break(self, place: int) -> bool:
        """Whether a printed line may end before this place in `compact` without breaking a word."""
        around = self.compact[place - 1 : place + 1]
        return self.text[self._places[place] - 1] == " " or "-" in around or BETWEEN_WORKS in around


def _codes(text: str) -> np.ndarray:
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    return np.minimum(codes, 0xFFFD).astype(np.uint16)


def _compact(codes: np.ndarray) -> tuple[str, np.ndarray]:
    places = np.flatnonzero(_IS_IN_COMPACT[codes]).astype(np.uint32)
    text = codes[places].tobytes().decode("utf-16-le")
    return text.replace(MAQAF, "-").replace("–", "-"), places
