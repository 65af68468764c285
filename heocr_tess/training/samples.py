"""Every line is checked here, so that no trainer can loop on it, skip it or misread it."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from alignment.lines.ground_truth import Labelled, read_ground_truth
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.parallel import chunks, each
from heocr_read.model import Model
from heocr_read.model.line_input import scaled_width
from heocr_tess.training.job import Sample
from heocr_tess.training.record import SkippedLine
from heocr_tess.typesetting.compose import CHARACTERS
from truth_order import MARKS, to_truth_order

log = logging.getLogger(__name__)

MAX_ASPECT = 100  # lstmtraining refuses 128; augmentation needs some room.
_MIN_HEIGHT = 8  # Pixels, in which no letter can be told from another.
MIN_LINES_PER_NEW_CHARACTER = 5  # A rarer character is more likely a slip of the typist's.
_MAX_WARNINGS = 5  # Skipped lines that get a warning of their own.
_MIN_DUPLICATE_LENGTH = 25  # Characters. Shorter labels, such as headings, recur by chance.
_LINES_AT_ONCE = 100


@dataclass
class LineChecker:
    """Reads folders of lines, listing the lines left out and each folder's digest."""

    model: Model
    scratch: Path
    skipped: list[SkippedLine] = field(default_factory=list)
    digests: dict[str, str] = field(default_factory=dict)

    def read(self, folders: Sequence[Path]) -> list[Sample]:
        """Return the usable lines in the folders. Raises InputError if there are none."""
        samples: list[Sample] = []
        for folder in map(Path.resolve, folders):
            lines = read_ground_truth(folder, self.scratch)
            batches, digests = list(map(list, chunks(lines, _LINES_AT_ONCE))), []
            del lines  # A batch is freed once it is checked, so that its samples take its place.
            checked = each(lambda some: list(map(self._check, some)), batches, "Loading", "batch")
            for batch, results in zip(batches, checked, strict=True):
                for line, (outcome, digest) in zip(batch, results, strict=True):
                    digests.append(digest)
                    if isinstance(outcome, str):
                        self._skip(line.source, outcome)
                    else:
                        samples.append(outcome)
                batch.clear()
            self.digests[str(folder)] = files.fingerprint(digests)
        if folders and not samples:
            last = self.skipped[-1]
            raise InputError(f"No line in {folders[0]} is usable. {last.file}: {last.reason}.")
        return samples

    def without_duplicates(
        self, held_out: Sequence[Sample], used: Sequence[Sample]
    ) -> list[Sample]:
        """Drop held-out lines whose text is in `used`, as when one book is given twice."""
        seen = {sample.text for sample in used if len(sample.text) >= _MIN_DUPLICATE_LENGTH}
        for sample in held_out:
            if sample.text in seen:
                reason = "it is held back for measuring, but its text is also learnt"
                self._skip(sample.label_file or sample.image, reason)
        return [sample for sample in held_out if sample.text not in seen]

    def within_alphabet(self, samples: Sequence[Sample], characters: set[str]) -> list[Sample]:
        """Drop the samples whose labels have a character that is not among these."""
        kept = []
        for sample in samples:
            if odd := set(sample.text) - characters:
                name = f"U+{ord(min(odd)):04X} {unicodedata.name(min(odd), '')}".strip()
                reason = f"its character {name} is too rare in the training lines to learn"
                self._skip(sample.label_file or sample.image, reason)
            else:
                kept.append(sample)
        return kept

    def _skip(self, path: Path | str, reason: str) -> None:
        self.skipped.append(SkippedLine(file=str(path), reason=reason))
        if len(self.skipped) <= _MAX_WARNINGS:
            log.warning("Leaving out %s: %s.", path, reason)
        elif len(self.skipped) == _MAX_WARNINGS + 1:
            log.warning("More lines are left out; run.json lists them all.")

    def _check(self, line: Labelled) -> tuple[Sample | str, str]:
        """Return the sample or what is wrong with it, and a digest of its content."""
        if not line.image:
            return "it has no image", ""
        if not line.text:
            return "its label is empty", ""
        if any(word[0] in MARKS for word in line.text.split()):
            return "a word of its label starts with a vowel mark", ""
        try:
            height, width = images.read_grey(line.image).shape
        except InputError:
            return "its image cannot be read", ""
        label = to_truth_order(line.text)
        steps = scaled_width((height, width), self.model.height) // self.model.stride
        if height < _MIN_HEIGHT or width > MAX_ASPECT * height:
            return f"its image, {width} by {height} pixels, is too thin for a line", ""
        # CTC needs a step for each character, and a blank between two that are the same.
        if steps < len(label) + sum(a == b for a, b in pairwise(label)) + 2:
            return (
                f"its image, {width} by {height} pixels, is too narrow for {len(label)} characters",
                "",
            )
        sample = Sample(
            str(line.image),
            line.text,
            width / height,
            line.book,
            line.page,
            str(line.source),
            line.origin,
        )
        return sample, files.fingerprint(files.sha256(line.image), line.text, line.page)


def characters_to_learn(samples: Sequence[Sample]) -> set[str]:
    """Return the characters that may join the alphabet. One stray Cyrillic letter may not."""
    lines = Counter(character for sample in samples for character in set(sample.text))
    return {
        c for c, count in lines.items() if c in CHARACTERS or count >= MIN_LINES_PER_NEW_CHARACTER
    }
