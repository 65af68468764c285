"""Where a label and a reading part ways, and what kind of difference each is."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import regex
from rapidfuzz.distance import Levenshtein

from truth_order import LOOK_ALIKES, strip_marks

_CLUSTER = regex.compile(r"\P{M}\p{M}*|\p{M}+")


class Kind(StrEnum):
    """Each value is also the reason given for dropping a line over such a difference."""

    WORDS = "other words"
    FOOTNOTE = "footnote mark"
    SPELLING = "other spelling"
    LETTER = "other letter"
    PUNCTUATION = "other punctuation"
    SPACING = "other spacing"
    NIQQUD = "other niqqud"


@dataclass(frozen=True)
class Difference:
    kind: Kind
    label: str
    reading: str
    as_labelled: str  # The whole reading, with this one place as the label has it.


def differences(label: str, reading: str) -> list[Difference]:
    """Both are folded."""
    wanted, seen = _CLUSTER.findall(label), _CLUSTER.findall(reading)
    found = []
    for start, end, seen_start, seen_end in _spans(wanted, seen):
        ours, theirs = "".join(wanted[start:end]), "".join(seen[seen_start:seen_end])
        before, after = "".join(seen[:seen_start]), "".join(seen[seen_end:])
        beside_sign = not (strip_marks(before)[-1:] + after[:1]).isalnum()
        if (ours + theirs).strip() or not beside_sign:  # A space by a sign is the printer's taste.
            found.append(Difference(_kind(ours, theirs), ours, theirs, before + ours + after))
    return found


def marked(label: str, reading: str) -> list[str]:
    """The label in pieces, of which every second differs from the reading."""
    wanted = _CLUSTER.findall(label)
    cuts = [cut for span in _spans(wanted, _CLUSTER.findall(reading)) for cut in span[:2]]
    return ["".join(wanted[a:b]) for a, b in zip([0, *cuts], [*cuts, len(wanted)], strict=True)]


def _spans(wanted: list[str], seen: list[str]) -> Iterator[tuple[int, int, int, int]]:
    pending: tuple[int, int, int, int] | None = None
    opcodes = Levenshtein.opcodes(_bases(wanted), _bases(seen)).as_list()
    for tag, start, end, seen_start, seen_end in opcodes:
        if tag != "equal":
            first, _, first_seen, _ = pending or (start, end, seen_start, seen_end)
            pending = first, end, first_seen, seen_end
            continue
        yield from [pending] if pending else []
        pending = None
        for ours, theirs in zip(range(start, end), range(seen_start, seen_end), strict=True):
            if wanted[ours] != seen[theirs]:
                yield ours, ours + 1, theirs, theirs + 1
    yield from [pending] if pending else []


def _bases(clusters: list[str]) -> str:
    return "".join(cluster[0] for cluster in clusters).replace("\u05be", "-").replace("–", "-")


def _kind(label: str, reading: str) -> Kind:
    label, reading = strip_marks(label), strip_marks(reading)
    ours, theirs = ("".join(filter(str.isalnum, text)) for text in (label, reading))
    if label == reading:
        return Kind.NIQQUD
    if not ours and regex.fullmatch(r"[\d*]+", theirs + "*" * ("*" in reading)):
        return Kind.FOOTNOTE
    if ours == theirs:
        return Kind.SPACING if label.strip() == reading.strip() else Kind.PUNCTUATION
    if len(ours) == len(theirs) == 1 and any(
        ours in pair and theirs in pair for pair in LOOK_ALIKES
    ):
        return Kind.SPELLING if {ours, theirs} == {"ו", "י"} else Kind.LETTER
    return Kind.WORDS if (ours + theirs).strip("וי") else Kind.SPELLING
