"""What can be told of a model without labels, from lines that it has not learnt from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from heocr_base.images import Pixels
from heocr_read.recognition import language_model
from heocr_read.recognition.recogniser import Recogniser, Recognition
from heocr_tess.scoring.metrics import percent
from heocr_tess.self_training.characters import CLASSES
from heocr_tess.self_training.labels import reframed
from heocr_tess.self_training.pool import BookLine, each_page
from heocr_tess.training.record import Evidence

_SURE = 0.05  # The doubt under which a character is taken to be on the page.
_MAX_NATS = 8  # For one letter, as in the search, so that a few names do not outweigh the rest.
_LEGIBLE = 0.6  # A line that the first model is less certain of is likely dirt or show-through.


class Readings(NamedTuple):
    """Two readings of one line by one model."""

    line: BookLine
    literal: Recognition
    again: str  # With the language model, from an image with other margins.


@dataclass(frozen=True)
class Judge:
    """Compares later models with the first, on the same lines."""

    first: Sequence[Readings]

    @classmethod
    def of(cls, model: Path, lines: Sequence[BookLine]) -> "Judge":
        """Read the lines with the model that self-training starts from."""
        return cls([line for line in read(model, lines) if line.literal.certainty >= _LEGIBLE])

    def read(self, model: Path) -> list[Readings]:
        """Return a model's readings of the judge's lines, in the order of `first`."""
        return read(model, [readings.line for readings in self.first])

    def evidence(self, readings: Sequence[Readings]) -> Evidence:
        """Sum up a model's readings of the judge's lines."""
        changed = sum(Levenshtein.distance(line.literal.label, line.again) for line in readings)
        nats = np.concatenate([[], *(_surprisals(line.literal) for line in readings)])
        sure, lost = Counter[str](), Counter[str]()
        for before, after in zip(self.first, readings, strict=True):
            certain = _sure_characters(before.literal)
            for name, pattern in CLASSES.items():
                sure[name] += (count := len(pattern.findall(certain)))
                lost[name] += max(0, count - len(pattern.findall(after.literal.label)))
        return Evidence(
            unsteady=percent(changed, sum(len(line.literal.label) for line in self.first)),
            perplexity=float(np.exp(nats.mean())) if len(nats) else 0,
            sure=+sure,
            lost=+lost,
        )


def read(model: Path, lines: Sequence[BookLine]) -> list[Readings]:
    """Return the model's readings of the lines, grouped by page."""
    recogniser = Recogniser(model, language_model.bundled())

    def read_page(page: Sequence[BookLine], crops: list[Pixels]) -> list[Readings]:
        literal = recogniser.recognise(crops, literal=True)
        again = recogniser.recognise(list(map(reframed, crops)))
        return [
            Readings(line, first, second.label)
            for line, first, second in zip(page, literal, again, strict=True)
        ]

    return each_page(read_page, lines, "Checking")


def _sure_characters(line: Recognition) -> str:
    return "".join(c for c, doubt in zip(line.label, line.doubts, strict=True) if doubt < _SURE)


def _surprisals(line: Recognition) -> np.ndarray:
    nats = np.zeros(0) if line.surprisals is None else line.surprisals
    return np.minimum(nats[~np.isnan(nats)], _MAX_NATS)
