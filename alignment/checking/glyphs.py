"""Nearest-neighbour comparison of the book's own glyphs, which is independent of the recogniser.

A letter that the model keeps misreading and one that the typist keeps mistyping give the same
counts. The image tells them apart: where the typist erred, the glyph resembles the book's other
instances of the letter that was read, and where the model erred it does not.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from alignment.checking.comparison import Comparison, Span
from alignment.checking.ink import PATCH_WIDTH, Ink
from truth_order import LETTERS

_MAX_EXAMPLES = 48  # Of each character. Bounds time, which grows with its square.
_MIN_EXAMPLES = 8  # Of the character that was read, to know how much its instances vary.
_NEIGHBOURS = 2
_MIN_SEPARATION = 2.5  # Standard deviations by which two characters must differ to be told apart.
_SEPARATION_SAMPLE = 10  # Instances on which that is measured.
# The part of a patch that is compared, and how far it may be shifted to fit, in pixels.
_ROWS, _WIDTH, _SHIFT_X, _SHIFT_Y = slice(7, 43), 24, 6, 1
_SHIFTS = (2 * _SHIFT_X + 1) * (2 * _SHIFT_Y + 1)
_TAPER = np.exp(-0.5 * ((np.arange(_WIDTH) - _WIDTH / 2 + 1) / 5) ** 2).astype(np.float32)
_WIDE_LETTERS = set(LETTERS) - set("גוזיןנ")
_MIN_MARKED = 4  # Instances of a letter with a mark, and as many without, to compare their ink.
_MAX_MARK_TESTS = 6  # Such comparisons for each class of marks. Bounds time.
_MARK_DARKNESS = 0.3  # What a printed mark adds to its letter's mean image, at the least.


class Instance(NamedTuple):
    """One printed glyph, filed under the character that the label has for it."""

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
        self._test, self._examples = cache(self._new_test), cache(self._new_examples)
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

    def glyph_score(self, patch: np.ndarray, typed: str, read: str) -> float | None:
        """Returns a z-score of how much nearer the glyph is to the book's `typed` than to `read`.

        The scale is that of the book's instances of `read`, so one of them scores about 0. None if
        the book has too few of either character, or if the two are too alike to tell apart.
        """
        test = self._test(typed, read)
        if not test:
            return None
        deviations = test.deviations(patch)
        return deviations if deviations > _MIN_SEPARATION or test.tells_apart else None

    def marks_are_inked(self, marks: str) -> bool | None:
        """Whether letters that the text gives these marks have more ink than the same without.

        None if the sample has too few letters of both sorts, or if they disagree.
        """
        groups = sorted(self._contrasts(set(marks)), key=lambda pair: -min(map(len, pair)))
        shown = [_has_more_ink(*pair) for pair in groups[:_MAX_MARK_TESTS]]
        if shown and 2 * sum(shown) >= len(shown):
            return True
        return False if len(shown) > 1 and 5 * sum(shown) < len(shown) else None

    def _new_test(self, typed: str, read: str) -> "_PairTest | None":
        ours, theirs = self._examples(typed, False), self._examples(read, True)
        agreed = [one for one in self._instances.get(typed, []) if one.agreed]
        return (
            _PairTest(ours, theirs, _subsample(agreed, _SEPARATION_SAMPLE))
            if ours and theirs
            else None
        )

    def _new_examples(self, character: str, only_agreed: bool) -> "_Examples | None":
        found = [one for one in self._instances.get(character, []) if one.agreed or not only_agreed]
        fewest = _MIN_EXAMPLES if only_agreed else _NEIGHBOURS + 1
        return _Examples(found) if len(found) >= fewest else None

    def _contrasts(self, marks: set[str]) -> Iterator[tuple[list[Instance], list[Instance]]]:
        """Instances with one of the marks, beside those that differ from them only in that."""
        for letter in sorted(_WIDE_LETTERS & self._instances.keys()):
            groups = defaultdict(list)
            for instance in self._instances[letter]:
                groups[instance.marks].append(instance)
            for pointing, marked in groups.items():
                plain = groups.get(pointing - marks, [])
                if pointing & marks and min(len(marked), len(plain)) >= _MIN_MARKED:
                    yield _subsample(marked), _subsample(plain)


def is_split(span: Span) -> bool:
    """Whether one character was read as two, as a broken letter is."""
    return (span.end - span.start, span.read_end - span.read_start) == (1, 2)


class _Examples:
    """Some instances of one character, ready to be compared."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self._patches = [instance.patch for instance in _subsample(instances)]
        self._centred = np.array([_shifted_windows(patch)[_SHIFTS // 2] for patch in self._patches])

    @cached_property
    def views(self) -> np.ndarray:
        return np.array(list(map(_shifted_windows, self._patches)))

    @cached_property
    def own_distances(self) -> np.ndarray:
        return self.distances(self.views)

    def distances(self, views: np.ndarray) -> np.ndarray:
        """From each glyph to the nearest examples, each at its best shift, but not to itself."""
        rows, examples = views.reshape(-1, views.shape[2]), self._centred
        squares = np.einsum("ij,ij->i", rows, rows)[:, None] - 2 * (rows @ examples.T)
        squares = squares.reshape(len(views), _SHIFTS, -1).min(axis=1) + (examples**2).sum(axis=1)
        squares[squares < 1e-3] = np.inf
        nearest = np.sort(squares)[:, :_NEIGHBOURS]
        # Clean type can give the very same image again, and then there is no other.
        return np.where(np.isinf(nearest), 0, nearest).mean(axis=1) + 0.1


class _PairTest:
    """Nearest neighbours between the instances of two characters.

    The typed character's instances may hold the typist's errors. That only makes the test more
    cautious, because the other character's instances, which set its scale, then resemble them too.
    """

    def __init__(self, typed: _Examples, read: _Examples, sure: Sequence[Instance]) -> None:
        """`sure` has instances of the typed character that were also read as it."""
        self._typed, self._read = typed, read
        usual = np.log(read.own_distances / typed.distances(read.views))
        self._mean, self._deviation = usual.mean(), usual.std(ddof=1) + 1e-3
        self._sure = sure

    @cached_property
    def tells_apart(self) -> bool:
        """Whether known instances score clearly high. True if too few were read right to tell."""
        found = [self.deviations(instance.patch) for instance in self._sure]
        return len(found) <= _NEIGHBOURS or bool(np.median(found) > _MIN_SEPARATION)

    def deviations(self, patch: np.ndarray) -> float:
        views = _shifted_windows(patch)[None]
        (leaning,) = np.log(self._read.distances(views) / self._typed.distances(views))
        return float((leaning - self._mean) / self._deviation)


def _shifted_windows(patch: np.ndarray) -> np.ndarray:
    """The patch's middle at each shift, as rows, with the neighbouring letters faded."""
    margin = (PATCH_WIDTH - _WIDTH) // 2 - _SHIFT_X
    area = patch[_ROWS.start - _SHIFT_Y : _ROWS.stop + _SHIFT_Y, margin:-margin]
    views = sliding_window_view(cv2.GaussianBlur(area, (3, 3), 0), (len(patch[_ROWS]), _WIDTH))
    return (views[:, :, ::2] * _TAPER).reshape(_SHIFTS, -1)


def _subsample(instances: Sequence[Instance], most: int = _MAX_EXAMPLES) -> list[Instance]:
    """At most so many of the instances, evenly spaced through the book."""
    return list(instances[:: max(1, -(-len(instances) // most))])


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
