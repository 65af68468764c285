"""A recognised line's words, in reading order, each with its place and confidence."""

import re

import numpy as np

from heocr_base.images import Pixels
from heocr_read.document import Box, Word
from heocr_read.layout.strip import Strip
from heocr_read.recognition.recogniser import Recognition
from truth_order import MARKS, Marks, normalise, reading_positions, with_marks

_WORD = re.compile(r"\S+")
_PLAIN = re.compile("[\u05d0-\u05ea0-9A-Za-z.,:;!?\"'()-]*")  # Text that needs no normalising.
_STRAY_MARKS = re.compile(f"(?<![\u05d0-\u05ea{MARKS}])[{MARKS}]+")
# A logistic regression from `word_features` to a word's being right, without and with the language
# model. It was fitted on worn typeset lines in held-out faces; see `make bench BENCH=language`.
CALIBRATION = {False: (-1.04, -1.22, 0, 0), True: (0.95, -1.05, -0.56, 0.01)}

_MIN_DOUBT = 1e-4  # Keeps the logarithm finite.
# The rows of a crop, as shares of its height, that lie between the letters' tops and the baseline.
_LETTER_TOP, _LETTER_BOTTOM = 0.27, 0.72
# In crop heights, each about 2.4 letters. The network emits a character at its middle or later,
# so the gap after a word may start this far before its last character's position.
_EMISSION_DELAY = 0.15


def words_of(
    line: Recognition, crop: Pixels, strip: Strip, *, right_to_left: bool, marks: Marks
) -> list[Word]:
    """Splits a recognised line into words, in reading order.

    Args:
        line: What the recogniser read, in label order.
        crop: The image that it read.
        strip: Where that image lay on the page.
        right_to_left: The direction of the line's paragraph.
        marks: Which marks to keep.
    """
    spans = [word.span() for word in _WORD.finditer(line.label)]
    if not spans:
        return []
    confidences = word_confidences(line, spans).tolist()
    boxes = _boxes(_edges(line.positions, spans, crop), strip)
    order = reading_positions(line.label, right_to_left=right_to_left)
    details = np.column_stack([100 - 100 * line.doubts, strip.points(line.positions)]).astype("f4")[
        order
    ]
    span_of = np.searchsorted([start for start, _ in spans], order, "right") - 1
    words = []
    for found in _WORD.finditer("".join([line.label[position] for position in order])):
        text, own_details = found[0], details[found.start() : found.end()]
        if not _PLAIN.fullmatch(text):
            text, own_details = _normalised(text, own_details, marks)
        if text:
            span = span_of[(found.start() + found.end()) // 2]
            words.append(Word(text, confidences[span], boxes[span], own_details))
    return words


def word_confidences(line: Recognition, spans: list[tuple[int, int]]) -> np.ndarray:
    """For the word at each span of the label, the likelihood that it is right, from 0 to 100."""
    logits = word_features(line, spans) @ CALIBRATION[line.surprisals is not None]
    return 100 / (1 + np.exp(-logits))


def word_features(line: Recognition, spans: list[tuple[int, int]]) -> np.ndarray:
    """For each word: 1, the logarithm of its doubt, and its mean and greatest surprisal.

    A misread space spoils both its words. So a word's doubt includes that of the space on its
    right, and half that of the space on its left.
    """
    starts = np.array([start for start, _ in spans])
    doubt = np.add.reduceat(line.doubts, starts) + line.doubts[starts - 1] * (starts > 0) / 2
    surprisals = np.zeros(len(line.label)) if line.surprisals is None else line.surprisals
    counts = np.add.reduceat(~np.isnan(surprisals), starts, dtype=float)
    surprisals = np.nan_to_num(surprisals)
    mean, most = (
        np.add.reduceat(surprisals, starts) / np.maximum(counts, 1),
        np.maximum.reduceat(surprisals, starts),
    )
    return np.column_stack([np.ones(len(spans)), np.log(doubt + _MIN_DOUBT), mean, most])


def _boxes(edges: np.ndarray, strip: Strip) -> list[Box]:
    """The upright box on the page round each word's piece of the strip."""
    outlines = [strip.points(edges.ravel(), depth) for depth in (-strip.above, strip.below)]
    corners = np.reshape(outlines, (2, -1, 2, 2))  # Top or bottom, word, left or right, x or y.
    boxes = np.rint(np.hstack([corners.min(axis=(0, 2)), corners.max(axis=(0, 2))]))
    return [tuple(box) for box in boxes.astype(int).tolist()]


def _normalised(text: str, details: np.ndarray, marks: Marks) -> tuple[str, np.ndarray]:
    """The word normalised, with only the marks wanted, and the details of what is left."""
    normal = with_marks(normalise(_STRAY_MARKS.sub("", text)), marks)
    if normal == text:
        return text, details
    sources, letter = [], 0
    for character in normal:
        place = text.find(character, letter)
        sources.append(place if place >= 0 else min(letter, len(text) - 1))
        letter = letter if character in MARKS else sources[-1] + 1
    return normal, details[sources]


def ink_gaps(crop: Pixels) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of columns with no ink at the letters' height starts, and where it ends."""
    darkest = crop[round(_LETTER_TOP * len(crop)) : round(_LETTER_BOTTOM * len(crop)) + 1].min(
        axis=0
    )
    is_ink = darkest < (int(darkest.min()) + int(darkest.max())) / 2
    changes = np.flatnonzero(np.diff(is_ink, prepend=True, append=True))
    return changes[::2], changes[1::2]


def _edges(positions: np.ndarray, spans: list[tuple[int, int]], crop: Pixels) -> np.ndarray:
    """Each word's left and right edge, as shares of the crop's width.

    Two words are parted by the widest gap in the ink between their characters' positions, or
    else halfway.
    """
    height, width = crop.shape
    starts, ends = ink_gaps(crop)
    firsts = positions[[start for start, _ in spans]] * width
    lasts = positions[[end - 1 for _, end in spans]] * width
    lows, highs = (
        np.append(-height, lasts - _EMISSION_DELAY * height),
        np.append(firsts, width + height),
    )
    edges = np.stack([(lows + highs) / 2] * 2, axis=1)
    edges[0], edges[-1] = 0, width
    if len(starts):
        overlaps = np.minimum(ends, highs[:, None]) - np.maximum(starts, lows[:, None])
        gap, found = overlaps.argmax(axis=1), overlaps.max(axis=1) > 0
        edges[found] = np.stack([starts[gap], ends[gap]], axis=1)[found]
    # Leaders or dirt may lie between a word and the widest gap.
    left = np.maximum(edges[:-1, 1], firsts - height)
    right = np.minimum(edges[1:, 0], lasts + height)
    return np.stack([left, np.maximum(right, left + 1)], axis=1).clip(0, width) / width
