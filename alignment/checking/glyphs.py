"""The book's own letters, as evidence that owes nothing to the recogniser.

A typeface's habit and a typist's give the same counts: one letter read for another, again and
again. They differ in the image. Under a typist's error lies a letter like the book's others of the
kind that was read; under a misreading lies one that is unlike them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from alignment.checking.comparison import Comparison, Span
from alignment.checking.ink import PATCH_WIDTH, Ink
from truth_order import LETTERS

_MAX_EXAMPLES = 60
_MIN_EXAMPLES = 8  # Of the character that was read, to know how much its instances vary.
_NEAREST = 2
# The part of a patch that is compared, and how far it may be shifted to fit, in pixels.
_ROWS, _WIDTH, _SHIFT_X, _SHIFT_Y = slice(7, 43), 24, 6, 1
_FOCUS = np.exp(-0.5 * ((np.arange(_WIDTH) - _WIDTH / 2 + 1) / 5) ** 2).astype(np.float32)
_WIDE_LETTERS = set(LETTERS) - set("גוזיןנ")
_MIN_MARKED, _MAX_MARK_TESTS = 4, 6
_MARK_DARKNESS = 0.3  # What a printed mark adds to its letter's mean image, at the least.


class Instance(NamedTuple):
    """One printed character, by the label's word for it."""

    ink: Ink
    position: int
    marks: frozenset[str]
    agreed: bool  # The recogniser read the same character.

    @property
    def patch(self) -> np.ndarray:
        return self.ink.patch(self.position)


class Glyphs:
    """The characters of a sample of the book's lines."""

    def __init__(self, lines: Iterable[tuple[Comparison, Ink]]) -> None:
        self._instances: dict[str, list[Instance]] = defaultdict(list)
        self._tests: dict[tuple[str, str], _PairTest | None] = {}
        for line, ink in lines:
            positions = line.positions.tolist()
            for place, read in line.pairs.items():
                marks = frozenset(line.label.attached[place].replace(" ", ""))
                instance = Instance(ink, positions[read], marks, place in line.agreed)
                self._instances[line.label.bases[place]].append(instance)
            for span in filter(is_split, line.differences()):
                position = sum(positions[span.read_start : span.read_end]) // 2
                instance = Instance(ink, position, frozenset(), agreed=False)
                self._instances[line.label.bases[span.start]].append(instance)

    def unlikeness(self, patch: np.ndarray, typed: str, read: str) -> float | None:
        """How much more the glyph resembles the book's `typed` than the book's `read` do.

        It is in standard deviations of the latter, so a misprint of `read` has about 0. None if
        the book has too few of either.
        """
        if (typed, read) not in self._tests:
            ours = self._instances.get(typed, [])
            theirs = [instance for instance in self._instances.get(read, []) if instance.agreed]
            enough = len(ours) > _NEAREST and len(theirs) >= _MIN_EXAMPLES
            self._tests[typed, read] = _PairTest(ours, theirs) if enough else None
        test = self._tests[typed, read]
        return test.deviations(patch) if test else None

    def show(self, marks: str) -> bool | None:
        """Whether letters that the text gives these marks have more ink than the same without.

        None if the sample has too few letters of both sorts, or if they disagree.
        """
        groups = sorted(self._contrasts(set(marks)), key=lambda pair: -min(map(len, pair)))
        shown = [_has_more_ink(*pair) for pair in groups[:_MAX_MARK_TESTS]]
        if shown and 2 * sum(shown) >= len(shown):
            return True
        return False if len(shown) > 1 and 5 * sum(shown) < len(shown) else None

    def _contrasts(self, marks: set[str]) -> Iterator[tuple[list[Instance], list[Instance]]]:
        """Instances with one of the marks, beside those that differ from them only in that."""
        for letter in sorted(_WIDE_LETTERS & self._instances.keys()):
            groups = defaultdict(list)
            for instance in self._instances[letter]:
                groups[instance.marks].append(instance)
            for pointing, marked in groups.items():
                plain = groups.get(pointing - marks, [])
                if pointing & marks and min(len(marked), len(plain)) >= _MIN_MARKED:
                    yield _spread(marked), _spread(plain)


def is_split(span: Span) -> bool:
    """Whether one character was read as two, as a broken letter is."""
    return (span.end - span.start, span.read_end - span.read_start) == (1, 2)


class _PairTest:
    """Nearest neighbours between the instances of two characters.

    The typed character's instances may hold the typist's errors. That only makes the test more
    cautious, because the other character's instances, which set its scale, then resemble them too.
    """

    def __init__(self, typed: Sequence[Instance], read: Sequence[Instance]) -> None:
        patches = [instance.patch for instance in _spread(read)]
        self._typed = np.array([_views(one.patch)[_CENTRE] for one in _spread(typed)])
        self._read = np.array([_views(patch)[_CENTRE] for patch in patches])
        usual = [self._leaning(patch) for patch in patches]
        self._mean, self._deviation = np.mean(usual), np.std(usual, ddof=1) + 1e-3

    def deviations(self, patch: np.ndarray) -> float:
        return float((self._leaning(patch) - self._mean) / self._deviation)

    def _leaning(self, patch: np.ndarray) -> float:
        """The logarithm of how much nearer the patch is to the typed character."""
        views = _views(patch)
        return float(np.log(_distance(views, self._read) / _distance(views, self._typed)))


_CENTRE = (2 * _SHIFT_X + 1) * (2 * _SHIFT_Y + 1) // 2


def _views(patch: np.ndarray) -> np.ndarray:
    """The patch's middle at each shift, as rows, with the neighbouring letters faded."""
    margin = (PATCH_WIDTH - _WIDTH) // 2 - _SHIFT_X
    area = patch[_ROWS.start - _SHIFT_Y : _ROWS.stop + _SHIFT_Y, margin:-margin]
    views = sliding_window_view(cv2.GaussianBlur(area, (3, 3), 0), (len(patch[_ROWS]), _WIDTH))
    return (views[:, :, ::2] * _FOCUS).reshape(2 * _CENTRE + 1, -1)


def _distance(views: np.ndarray, examples: np.ndarray) -> float:
    """To the nearest examples, each at its best shift. The glyph itself does not count."""
    squares = (views**2).sum(axis=1)[:, None] + (examples**2).sum(axis=1) - 2 * views @ examples.T
    distances = np.sort(squares.min(axis=0))
    return float(distances[int(distances[0] < 1e-3) :][:_NEAREST].mean()) + 0.1


def _spread(instances: Sequence[Instance]) -> list[Instance]:
    return list(instances[:: -(-len(instances) // _MAX_EXAMPLES)])


def _has_more_ink(marked: Sequence[Instance], plain: Sequence[Instance]) -> bool:
    """Whether some spot in the letter's own columns is clearly darker in the marked instances."""
    stack = _registered([instance.patch for instance in (*plain, *marked)])
    without, with_mark = stack[: len(plain)], stack[len(plain) :]
    gain = with_mark.mean(axis=0) - without.mean(axis=0)
    error = np.sqrt(sum(part.var(axis=0, ddof=1) / len(part) for part in (without, with_mark)))
    # A letter's own strokes are in every instance, and its neighbours' only in some.
    is_own = np.minimum(with_mark.mean(axis=0), without.mean(axis=0)).max(axis=0) > 0.6
    return bool(((gain > _MARK_DARKNESS) & (gain > 4 * error))[:, is_own].any())


def _registered(patches: Sequence[np.ndarray]) -> np.ndarray:
    """The patches' middles, each shifted to fit the mean of all."""
    reach = (PATCH_WIDTH - _WIDTH) // 2
    blurred = [cv2.GaussianBlur(patch, (3, 3), 0) for patch in patches]
    lefts = [reach] * len(patches)
    for _ in range(3):
        stack = np.array([p[:, x : x + _WIDTH] for p, x in zip(blurred, lefts, strict=True)])
        letter = stack.mean(axis=0)[12:35]
        fits = (cv2.matchTemplate(p[12:35, 4:-4], letter, cv2.TM_SQDIFF) for p in blurred)
        lefts = [4 + int(fit.argmin()) for fit in fits]
    return np.array([p[:, x : x + _WIDTH] for p, x in zip(blurred, lefts, strict=True)])
