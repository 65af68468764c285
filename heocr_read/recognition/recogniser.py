"""Reading line images with a model: in this process if its network is supported."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_read.model import Model
from heocr_read.model.alphabet import Alphabet
from heocr_read.recognition import decoding, program
from heocr_read.recognition.language_model import LanguageModel
from heocr_read.recognition.network import Network
from heocr_read.recognition.search import Search
from truth_order import ACCENTS, MARKS, to_truth_order

_MARK_CLASSES = re.compile(f"[{ACCENTS}]"), re.compile(f"[{MARKS}]")
# On typeset lines, nine in ten false lone marks have more doubt, and nine in ten true ones less.
_DOUBTFUL_MARK = 0.1


@dataclass(frozen=True, eq=False)
class Recognition:
    """One line's characters from the left. Each array has a value for each of them."""

    label: str
    positions: np.ndarray  # As shares of the image's width.
    doubts: np.ndarray  # The probability, by the image alone, that it is wrong.
    surprisals: np.ndarray | None = None  # The nats that the language model charges, if one ran.
    probabilities: np.ndarray | None = None  # The network's [step, code], if it ran in process.

    @property
    def certainty(self) -> float:
        return 1 - float(self.doubts.mean()) if self.label.strip() else 0.0


class Recogniser:
    """Without a language model it reads literally. It may be used from several threads."""

    def __init__(self, model: Path, language: LanguageModel | None = None) -> None:
        self.path, self._network, self._search = model, _network_of(model), None
        self._literal = language is None
        if self._network and language:
            self._search = Search(self._network.model.alphabet, language)

    @property
    def alphabet(self) -> Alphabet | None:
        """What the codes of `Recognition.probabilities` stand for, if the model runs in process."""
        return self._network.model.alphabet if self._network else None

    def recognise(self, crops: Sequence[Pixels], *, literal: bool = False) -> list[Recognition]:
        if not self._network:
            readings = program.read_lines(crops, self.path, literal=self._literal)
            return list(map(_from_words, readings, crops))
        return self.decode(self._network.probabilities(crops), literal=literal)

    def decode(
        self, probabilities: Sequence[np.ndarray], *, literal: bool = False
    ) -> list[Recognition]:
        """Reads lines from this model's outputs for them, each as [step, code]."""
        assert self._network
        blank = self._network.model.alphabet.blank
        paths = [decoding.best_path(line, blank) for line in probabilities]
        if self._search and not literal:
            paths = self._search.settled(probabilities, paths)
        lines = map(self._described, probabilities, paths)
        return list(lines if literal or self._literal else map(_without_specks, lines))

    def _described(self, probabilities: np.ndarray, path: decoding.Path) -> Recognition:
        assert self._network
        alphabet = self._network.model.alphabet
        texts = list(alphabet.decode_each(path.codes.tolist()))
        if not texts:
            return Recognition("", np.zeros(0), np.zeros(0), None, probabilities)
        each = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        return Recognition(
            "".join(texts),
            (path.steps[each] + 0.5) / len(probabilities),
            decoding.doubts(probabilities, path, alphabet.blank)[each],
            self._search.surprisal(path)[each] if self._search else None,
            probabilities,
        )


def _without_specks(line: Recognition) -> Recognition:
    """A line's only mark, or only accent, is taken for a speck unless the network is sure."""
    for pattern in _MARK_CLASSES:
        places = [mark.start() for mark in pattern.finditer(line.label)]
        if len(places) == 1 and line.doubts[place := places[0]] > _DOUBTFUL_MARK:
            line = replace(
                line,
                label=line.label[:place] + line.label[place + 1 :],
                positions=np.delete(line.positions, place),
                doubts=np.delete(line.doubts, place),
                surprisals=None if line.surprisals is None else np.delete(line.surprisals, place),
            )
    return line


def _network_of(path: Path) -> Network | None:
    """None for a model that only Tesseract itself can run."""
    try:
        return Network(Model.load(path))
    except InputError:
        if program.can_load(path):
            return None
        raise


def _from_words(reading: program.Reading, crop: Pixels) -> Recognition:
    label, positions, doubts = "", [], []  # type: tuple[str, list[float], list[float]]
    for word in sorted(reading.words, key=lambda word: word.box[0]):
        label += to_truth_order(word.text) + " "
        positions += np.linspace(word.box[0], word.box[2], len(word.text) + 2)[1:].tolist()
        doubts += [(1 - word.confidence / 100) / len(word.text)] * len(word.text) + [0]
    return Recognition(label, np.array(positions) / crop.shape[1], np.clip(doubts, 1e-6, 1))
