"""The three passes over a book: deciding its marks, weighing mismatches, and judging each line."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from alignment.checking import findings, marks, thresholds
from alignment.checking.comparison import Span
from alignment.checking.explanations import explain
from alignment.checking.findings import Findings, Verdict
from alignment.checking.glyphs import Glyphs, is_split
from alignment.checking.likelihoods import Likelihoods, Replacement
from alignment.checking.marks import Decision, MarkCounts, MarkPolicy
from alignment.checking.mismatches import Mismatch, find_mismatches, reason_for
from alignment.checking.page import LazyPage
from alignment.checking.planting import Planter
from alignment.checking.stretches import stretches
from alignment.checking.thresholds import Thresholds
from alignment.lines.cache import Cache, FoundLine, FoundPage
from alignment.reasons import Fault, Reason
from heocr_base.parallel import each
from heocr_read.model.alphabet import Alphabet
from truth_order import ACCENTS, MARKS, VOWELS, is_pointed, strip_marks, to_truth_order

Result = TypeVar("Result")

_SAMPLE_LINES = 400  # Errors are planted in these, and glyphs taken from them. Bounds memory.
_MIN_POINTED_SHARE = 0.2  # If more plain labels have pointed print, the text lacks vowels.
_MIN_MARGIN_NATS = 6.0  # Nine misreadings in ten weigh less.
_MIN_ACCENTS = 3  # Read in one line. Fewer may be misread vowels.


class Checker:
    """Checks the labels of one book against the reader's cached outputs. Use it once.

    Args:
        pages: The book's pages.
        labels: For each page, the labels of the lines to check, by their places on it.
        alphabet: The reader's. Without one, only what was read exactly is kept.
        exact_marks: Take the text's marks as they are.
    """

    def __init__(
        self,
        pages: Sequence[FoundPage],
        labels: Sequence[dict[int, str]],
        cache: Cache,
        alphabet: Alphabet | None,
        *,
        exact_marks: bool = False,
    ) -> None:
        self._pages, self._labels, self._cache = pages, list(labels), cache
        self._likelihoods, self._exact_marks = Likelihoods(alphabet), exact_marks
        self._count = sum(map(len, labels))
        labelled = [index for index, of_page in enumerate(labels) if of_page]
        # Only these pages, from all through the book, stay in memory.
        self._sampled = {
            index: LazyPage(pages[index], labels[index], cache)
            for index in labelled[:: 1 + self._count // _SAMPLE_LINES]
        }
        self._glyphs = Glyphs(
            (page.comparison(number), page.ink(number)) for page, number in self._sample()
        )
        self._marks = self._decide_marks()
        self._mismatches = list(self._each(self._weigh, "Checking"))
        self._thresholds = Thresholds(
            [mismatch for page in self._mismatches for line in page.values() for mismatch in line],
            self._count,
            Planter([page.outputs(number) for page, number in self._sample()], self._likelihoods),
        )
        self._lacks_vowels = not exact_marks and self._text_lacks_vowels()

    def check(self) -> tuple[list[dict[int, Verdict]], Findings]:
        """Returns each page's verdicts, by the places of their lines, and the book's findings."""
        verdicts = list(self._each(self._judge, "Cutting"))
        return verdicts, self._findings([one for page in verdicts for one in page.values()])

    def _open(self, index: int) -> LazyPage:
        page = self._sampled.get(index)
        return page or LazyPage(self._pages[index], self._labels[index], self._cache)

    def _each(self, work: Callable[[int], Result], title: str) -> Iterator[Result]:
        return each(work, range(len(self._pages)), title, "page")

    def _sample(self) -> Iterator[tuple[LazyPage, int]]:
        return ((page, number) for page in self._sampled.values() for number in page.labels)

    def _decide_marks(self) -> MarkPolicy:
        """Decides on each class of marks, and takes those that are not printed off the labels."""

        def count(index: int) -> tuple[MarkCounts, set[int]]:
            page, counts, bare = self._open(index), MarkCounts(), set()
            for number, label in page.labels.items():
                if self._exact_marks or strip_marks(label) == label:
                    continue
                if marks.is_bare(page.comparison(number), partial(page.ink, number)):
                    counts.bare.update(label)
                    bare.add(number)
                else:
                    counts.add(page.comparison(number))
            return counts, bare

        counts, bare_lines = MarkCounts(), []
        for of_page, bare in self._each(count, "Counting marks"):
            counts.update(of_page)
            bare_lines.append(bare)
        policy = MarkPolicy(counts, self._glyphs, self._likelihoods.can_write)
        self._labels = [
            {n: policy.as_printed(label, bare=n in bare) for n, label in labels.items()}
            for labels, bare in zip(self._labels, bare_lines, strict=True)
        ]
        for index, page in self._sampled.items():
            page.relabel(self._labels[index])
        return policy

    def _weigh(self, index: int) -> dict[int, list[Mismatch]]:
        """Finds and weighs the mismatches of a page's lines, by their places."""
        page, unknown = self._open(index), self._marks.marks(Decision.UNKNOWN)
        disputed = [n for n, label in page.labels.items() if _is_disputed(label, page.lines[n])]
        outputs = list(map(page.outputs, disputed))
        found = dict(
            zip(
                disputed,
                find_mismatches(outputs, self._likelihoods, self._marks.unseen),
                strict=True,
            )
        )
        for number, mismatches in found.items():
            if self._exact_marks:
                mismatches[:] = (
                    mismatch for mismatch in mismatches if mismatch.reason != Reason.MARKS
                )
            for mismatch in mismatches:
                if mismatch.typed in unknown:
                    mismatch.weight = math.inf
                elif math.isfinite(mismatch.weight) and _is_one_glyph(mismatch):
                    mismatch.glyph_score = self._glyph_score(page, number, mismatch)
        return found

    def _glyph_score(self, page: LazyPage, number: int, mismatch: Mismatch) -> float | None:
        """The lowest `Glyphs.glyph_score` of the characters read, since one of two may be real."""
        positions = page.comparison(number).positions[slice(*mismatch.span[2:])]
        found = [
            self._glyphs.glyph_score(page.ink(number).patch(position), mismatch.typed, read)
            for position, read in zip(positions.tolist(), mismatch.read, strict=True)
        ]
        known = [one for one in found if one is not None]
        return min(known) if len(known) == len(found) else None

    def _text_lacks_vowels(self) -> bool:
        """Whether many lines whose labels are plain have ink below, and a vowel read in it."""

        def vowels(text: str) -> int:  # A label in Yiddish has some, and yet counts as plain.
            return sum(map(text.count, VOWELS))

        plain = [
            vowels(page.lines[number].label) > vowels(page.labels[number])
            and marks.is_inked_below(page.comparison(number), page.ink(number))
            for page, number in self._sample()
            if not is_pointed(page.labels[number])
        ]
        return sum(plain) > max(2, _MIN_POINTED_SHARE * len(plain))

    def _judge(self, index: int) -> dict[int, Verdict]:
        page = self._open(index)
        return {
            number: self._verdict(page, number, self._mismatches[index].get(number, []))
            for number in page.labels
        }

    def _verdict(self, page: LazyPage, number: int, mismatches: Sequence[Mismatch]) -> Verdict:
        label = page.labels[number]
        if not self._exact_marks and (fault := self._class_missing(page, number)):
            return Verdict(label, fault)
        errors = [mismatch for mismatch in mismatches if not self._thresholds.passes(mismatch)]
        if not (errors := errors + list(self._shared_errors(page, number))):
            return Verdict(label)
        line = page.comparison(number)
        return Verdict(label, explain(line, errors), stretches(line, errors, page.ink(number)))

    def _class_missing(self, page: LazyPage, number: int) -> Fault | None:
        """The fault of a line whose label lacks a whole class of the marks that are printed.

        It gives no stretches, since a word in which none was read is no likelier to lack them.
        """
        label, reading = page.labels[number], page.lines[number].ocr
        if not is_pointed(label) and (self._lacks_vowels or is_pointed(reading)):
            is_certain = self._lacks_vowels and is_pointed(reading)
            if is_certain or marks.is_inked_below(page.comparison(number), page.ink(number)):
                return findings.ONLY_PRINT_HAS_VOWELS
        accents = [sum(map(text.count, ACCENTS)) for text in (label, reading)]
        is_missing = not accents[0] and accents[1] >= _MIN_ACCENTS
        return findings.ONLY_PRINT_HAS_ACCENTS if is_missing else None

    def _shared_errors(self, page: LazyPage, number: int) -> Iterator[Mismatch]:
        """Places where the typist's habit may be, though the reading agrees with the label.

        A text that was corrected from OCR keeps the very errors that a recogniser makes.
        """
        for typed, printed in self._thresholds.typists_habits:
            line = page.comparison(number)
            for place, read in line.agreed.items():
                if line.label.bases[place] == typed:
                    span = Span(place, place + 1, read, read + 1)
                    mismatch = Mismatch(reason_for(typed, printed), typed, printed, span, -math.inf)
                    if not self._is_as_typed(page, number, mismatch):
                        yield mismatch

    def _is_as_typed(self, page: LazyPage, number: int, mismatch: Mismatch) -> bool:
        """Whether the print has the label's character: by its glyph, or else by the network."""
        glyph_score = self._glyph_score(page, number, mismatch)
        if (
            glyph_score is not None
            and not thresholds.LOOKS_AS_READ <= glyph_score < thresholds.LOOKS_AS_TYPED
        ):
            return glyph_score >= thresholds.LOOKS_AS_READ
        other = Replacement(page.outputs(number), *mismatch.span[2:], mismatch.read)
        return self._likelihoods.log_ratios([other])[0] > _MIN_MARGIN_NATS

    def _findings(self, verdicts: Sequence[Verdict]) -> Findings:
        mismatches = [
            mismatch for page in self._mismatches for line in page.values() for mismatch in line
        ]
        unchecked = {
            character
            for mismatch in mismatches
            if mismatch.unchecked
            for character in mismatch.typed
        }
        unwritable = {c for c in unchecked - set(MARKS) if not self._likelihoods.can_write(c)}
        notes = [*self._marks.notes(), *findings.notes(verdicts, self._thresholds, unwritable)]
        if self._exact_marks:
            notes.append("The transcription's marks were taken as exact, and were not checked.")
        is_all_checked = self._likelihoods.has_outputs and not (unchecked or self._exact_marks)
        return Findings(
            other_edition=findings.is_other_edition(verdicts),
            label_error=findings.label_error(verdicts, self._thresholds)
            if is_all_checked
            else None,
            notes=notes,
            unchecked=bool(unchecked),
        )


def _is_one_glyph(mismatch: Mismatch) -> bool:
    return mismatch.is_swap or (is_split(mismatch.span) and not mismatch.is_attached)


def _is_disputed(label: str, line: FoundLine) -> bool:
    return bool(line.unread) or to_truth_order(label) != line.label.strip()
