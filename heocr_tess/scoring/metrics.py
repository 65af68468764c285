"""Error counts that carry their denominators, so that they can be pooled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

from rapidfuzz.distance import Levenshtein


@dataclass(frozen=True)
class Errors:
    character_edits: int = 0
    characters: int = 0
    word_edits: int = 0
    words: int = 0
    bag_edits: int = 0

    @classmethod
    def between(cls, reference: str, reading: str) -> "Errors":
        words = reference.split()
        return cls(
            Levenshtein.distance(reference, reading),
            len(reference),
            Levenshtein.distance(words, reading.split()),
            len(words),
            max(_lacking(reference, reading), _lacking(reading, reference)),
        )

    @classmethod
    def pooled(cls, parts: Iterable["Errors"]) -> "Errors":
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))

    @property
    def cer(self) -> float:
        return percent(self.character_edits, self.characters)

    @property
    def wer(self) -> float:
        return percent(self.word_edits, self.words)

    @property
    def bag_error(self) -> float:
        """CER if order were free, which sets layout's mistakes aside."""
        return percent(self.bag_edits, self.characters)


@dataclass(frozen=True)
class Score:
    """Percentages on a set of lines. BCER and BWER are lstmeval's order-blind means over lines."""

    bcer: float
    bwer: float
    cer: float
    wer: float

    @classmethod
    def of(cls, labels: Sequence[str], readings: Sequence[str]) -> "Score":
        pairs = list(zip(labels, readings, strict=True))
        errors = Errors.pooled(Errors.between(*pair) for pair in pairs)
        bcer = sum(min(1, (_lacking(a, b) + _lacking(b, a)) / len(a)) for a, b in pairs)
        bwer = sum(_lacking(a.split(), b.split()) / len(a.split()) for a, b in pairs)
        return cls(percent(bcer, len(pairs)), percent(bwer, len(pairs)), errors.cer, errors.wer)

    def rank(self, by: str) -> tuple[float, float]:
        return (self.bcer, self.bwer) if by == "bcer" else (self.cer, self.wer)


def percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def confusions(pairs: Iterable[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """How often each printed character was read as each other; "" stands for nothing."""
    return Counter(
        (
            "" if edit.tag == "insert" else reference[edit.src_pos],
            "" if edit.tag == "delete" else reading[edit.dest_pos],
        )
        for reference, reading in pairs
        for edit in Levenshtein.editops(reference, reading)
    )


def _lacking(wanted: Sequence[str], given: Sequence[str]) -> int:
    return 0 if wanted == given else (Counter(wanted) - Counter(given)).total()
