"""Model labels: the lines and stretches that a model is surest of, with its reading of them.

They are working files of one round. Each row names its origin, and none is written as a .gt.txt,
so that nothing can take them for ground truth.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from alignment.checking.ink import Ink
from alignment.lines.records import Origin
from heocr_base import files, images
from heocr_base.images import Pixels
from heocr_read.recognition.recogniser import Recogniser, Recognition
from heocr_read.recognition.words import word_confidences
from heocr_tess.self_training.characters import classes_in
from heocr_tess.self_training.pool import BookLine, each_page
from heocr_tess.training.job import Sample
from truth_order import MARKS, from_truth_order, to_truth_order

FILE = "model-labels.jsonl"
# The share of each kind of word that is learnt from, at most. On typeset books in the selection
# faces 0.9 ended with fewer errors than 0.85: the words that are nearly sure teach most.
_SUREST = 0.9
_MIN_CERTAINTY = 0.7  # Of a line's characters, on average. The reader doubts a line under this too.
_MIN_LENGTH = 8  # Characters. A shorter stretch has too little context to trust.
_WORD = re.compile(r"\S+")


@dataclass(frozen=True)
class _Reading:
    line: BookLine
    crop: Pixels
    label: str  # From the left.
    positions: np.ndarray  # Of its characters, in pixels.
    words: list[tuple[int, int]]  # Where each starts and ends in the label.
    confidences: np.ndarray  # Of each word, and 0 for one that is not to be trusted at all.

    def kinds(self) -> list[frozenset[str]]:
        """The classes of characters in each word."""
        return [classes_in(self.label[start:end]) for start, end in self.words]


def reframed(crop: Pixels) -> Pixels:
    """Return a line with wider margins and narrower letters, as another scan of it might be."""
    margin, paper = round(0.07 * len(crop)), int(np.percentile(crop[::3, ::5], 80))
    taller = cv2.copyMakeBorder(crop, margin, margin, 0, 0, cv2.BORDER_CONSTANT, value=(paper,))
    return cv2.resize(taller, None, fx=0.92 * len(taller) / len(crop), fy=1)


def write_labels(recogniser: Recogniser, lines: Sequence[BookLine], folder: Path) -> list[Sample]:
    """Read the lines, store the surest parts of them in the folder, and return those as samples."""
    readings = each_page(partial(_read, recogniser), lines, "Reading")
    thresholds = _thresholds(readings)
    samples, rows = list[Sample](), list[dict[str, object]]()
    for reading in readings:
        least = [thresholds[kind] for kind in reading.kinds()]
        is_sure = (reading.confidences >= least) & (reading.confidences > 0)
        for text, left, right in _stretches(reading, is_sure):
            (book, record), path = reading.line, folder / f"{len(rows)}.png"
            files.write(path, images.png(reading.crop[:, left:right]))
            aspect = (right - left) / len(reading.crop)
            samples.append(
                Sample(str(path), text, aspect, str(book), record.page, origin=Origin.MODEL)
            )
            place = {"book": book.name, "line": record.id, "left": left, "right": right}
            rows.append({"origin": Origin.MODEL, "text": text, **place})
    files.write_records(folder / FILE, rows)
    return samples


def _read(recogniser: Recogniser, lines: Sequence[BookLine], crops: list[Pixels]) -> list[_Reading]:
    first, second = recogniser.recognise(crops), recogniser.recognise(list(map(reframed, crops)))
    return [
        _compared(*both)
        for both in zip(lines, crops, first, second, strict=True)
        if both[2].certainty >= _MIN_CERTAINTY
    ]


def _compared(line: BookLine, crop: Pixels, first: Recognition, second: Recognition) -> _Reading:
    """Trust only the words that come out alike in two readings of the line."""
    words = [word.span() for word in _WORD.finditer(first.label)]
    is_stable = np.zeros(len(words))
    for start, _, size in Levenshtein.editops(
        first.label.split(), second.label.split()
    ).as_matching_blocks():
        is_stable[start : start + size] = 1
    confidences = word_confidences(first, words) * is_stable
    return _Reading(line, crop, first.label, first.positions * crop.shape[1], words, confidences)


def _thresholds(readings: Sequence[_Reading]) -> dict[frozenset[str], float]:
    """Return the confidence that each kind of word must reach.

    A model is less sure of words with vowels, digits or brackets. With one threshold for all, the
    labels would have too few of these, and it would learn that they are rare.
    """
    by_kind: dict[frozenset[str], list[float]] = {}
    for reading in readings:
        for kind, confidence in zip(reading.kinds(), reading.confidences, strict=True):
            by_kind.setdefault(kind, []).append(confidence)
    return {kind: float(np.quantile(all_, 1 - _SUREST)) for kind, all_ in by_kind.items()}


def _stretches(reading: _Reading, is_sure: np.ndarray) -> Iterator[tuple[str, int, int]]:
    """Yield each run of sure words that can be cut out: its text, and its left and right edge."""
    words, ink = reading.words, Ink(reading.crop)

    @cache
    def cut_before(word: int) -> tuple[int, int] | None:
        if word in (0, len(words)):
            return reading.crop.shape[1], 0
        return ink.cuts_between(*reading.positions[[words[word - 1][1] - 1, words[word][0]]])

    for first, end in np.flatnonzero(np.diff(is_sure, prepend=False, append=False)).reshape(-1, 2):
        cuts = [(word, cut) for word in range(first, end + 1) if (cut := cut_before(word))]
        if len(cuts) < 2:
            continue
        (first, (_, left)), (end, (right, _)) = cuts[0], cuts[-1]
        label = " ".join(reading.label[words[first][0] : words[end - 1][1]].split())
        text = from_truth_order(label)
        has_stray_mark = any(word[0] in MARKS for word in text.split())
        # A cut through Latin words or numbers could change the order that they are read in.
        if len(label) >= _MIN_LENGTH and to_truth_order(text) == label and not has_stray_mark:
            yield text, left, right
