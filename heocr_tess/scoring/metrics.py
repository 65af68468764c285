"""Error counts that carry their denominators, so that they can be pooled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

from rapidfuzz.distance import Levenshtein


@dataclass(frozen=True)
class Errors:
    """Levenshtein distances between references and readings, and the references' lengths."""

    character_edits: int = 0
    characters: int = 0
    word_edits: int = 0
    words: int = 0
    bag_edits: int = 0  # The character edits that are left if order is free.

    @classmethod
    def between(cls, reference: str, reading: str) -> "Errors":
        """Count the errors in one reading."""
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
        """Add up counts, so that a long text weighs more in the rates than a short one."""
        return cls(*map(sum, zip(*map(astuple, parts), strict=True)))

    @property
    def cer(self) -> float:
        """The character error rate, in percent."""
        return percent(self.character_edits, self.characters)

    @property
    def wer(self) -> float:
        """The word error rate, in percent."""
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
        """Score each reading against its label, which must not be empty."""
        pairs = list(zip(labels, readings, strict=True))
        errors = Errors.pooled(Errors.between(*pair) for pair in pairs)
        bcer = sum(min(1, (_lacking(a, b) + _lacking(b, a)) / len(a)) for a, b in pairs)
        bwer = sum(_lacking(a.split(), b.split()) / len(a.split()) for a, b in pairs)
        return cls(percent(bcer, len(pairs)), percent(bwer, len(pairs)), errors.cer, errors.wer)

    def rank(self, by: str) -> tuple[float, float]:
        """Return a sort key by "bcer" or "cer", in which the rate for words breaks a tie."""
        return (self.bcer, self.bwer) if by == "bcer" else (self.cer, self.wer)


def percent(part: float, whole: float) -> float:
    """Return the part as a percentage of the whole, and 0 for a part of nothing."""
    return 100 * part / whole if whole else 0.0


def confusions(pairs: Iterable[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """Count how often each printed character was read as each other; "" stands for nothing."""
    return Counter(
        (
            "" if edit.tag == "insert" else reference[edit.src_pos],
            "" if edit.tag == "delete" else reading[edit.dest_pos],
        )
        for reference, reading in pairs
        for edit in Levenshtein.editops(reference, reading)
    )


def _lacking(wanted: Sequence[str], given: Sequence[str]) -> int:
    """Count the items of `wanted` that `given` lacks, in any order."""
    return 0 if wanted == given else (Counter(wanted) - Counter(given)).total()
