"""Whether the image shows the label, or only misled the recogniser.

Each difference is weighed by how much likelier the network finds its own reading than the label's
version of that place. A misreading is a near thing; a real difference is not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from alignment.differences import differences
from heocr_base.images import Pixels
from heocr_read.recognition.recogniser import Recogniser
from truth_order import LETTERS, LOOK_ALIKES, fold, strip_marks

UNREADABLE = 999.0  # The weight of a difference that cannot be weighed.


@dataclass(frozen=True)
class Doubt:
    kind: str
    label: str
    reading: str
    weight: float  # In nats, against the label.


@dataclass(frozen=True)
class Evidence:
    as_typed: list[Doubt]
    unpointed: list[Doubt]
    planted: Doubt | None = None  # What an error put into this line on purpose would weigh.


def is_disputed(label: str, reading: str) -> bool:
    return fold(label) != fold(reading)


def weigh(
    crops: Sequence[Pixels], pairs: Sequence[tuple[str, str]], recogniser: Recogniser
) -> list[Evidence]:
    """Pairs are label and reading."""
    questions = []
    for label, reading in ((fold(label), fold(reading)) for label, reading in pairs):
        wordings = label, strip_marks(label), _with_planted_error(reading)
        questions.append((reading, [differences(wording, reading) for wording in wordings]))
    texts = [
        list(dict.fromkeys([reading, *(d.as_labelled for found in versions for d in found)]))
        for reading, versions in questions
    ]
    likelihoods = list(map(recogniser.likelihoods, recogniser.recognise(crops), texts))
    evidence = []
    for (_, versions), asked, answers in zip(questions, texts, likelihoods, strict=True):
        weights = {text: answers[0] - answer for text, answer in zip(asked, answers, strict=False)}
        as_typed, unpointed, planted = (
            [
                Doubt(
                    d.kind,
                    d.label,
                    d.reading,
                    min(UNREADABLE, weights.get(d.as_labelled, UNREADABLE)),
                )
                for d in found
            ]
            for found in versions
        )
        evidence.append(Evidence(as_typed, unpointed, planted[0] if planted else None))
    return evidence


def _with_planted_error(reading: str) -> str:
    """As a typist or another edition would have it: a vav or yod more or less, or a like letter."""
    chance = Random(reading)
    inner = [at for at in range(1, len(reading)) if reading[at] in LETTERS]
    if not inner:
        return reading
    at = chance.choice(inner)
    alike = "".join(group for group in LOOK_ALIKES if reading[at] in group).replace(reading[at], "")
    options = ["", "ו" + reading[at]] if reading[at] in "וי" else [c + reading[at] for c in "וי"]
    return reading[:at] + chance.choice(options + list(alike[:1])) + reading[at + 1 :]
