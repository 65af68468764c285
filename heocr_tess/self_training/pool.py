"""The lines that nobody has labelled, parted into those to learn from and those held back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import NamedTuple, Self, TypeVar

from alignment.lines import store
from alignment.lines.cache import Cache
from alignment.lines.records import LineRecord, read_lines
from alignment.review.orders import at_random
from heocr_base import files
from heocr_base.images import Pixels
from heocr_base.parallel import each
from heocr_tess.training.samples import MAX_ASPECT

Result = TypeVar("Result")

SAMPLE_LINES = 30  # What a person is asked to check for a true error rate.
_MAX_SAMPLE_LINES = 100  # A book that can spare them keeps this many, for a keener measurement.
_CHECK_LINES, _CHECK_SHARE = 300, 0.2  # To judge a round on: about 15,000 characters, if spare.
MIN_LINES = 120  # Besides the sample. Fewer leave under 25 to judge a round on.
_MIN_ASPECT = 2  # A shorter line is a page number or a speck, of which a language says nothing.
_PAGES_PER_DRAW = 150  # A page's crops are decoded together, so this bounds a round's time.


class BookLine(NamedTuple):
    """A line and the LINES folder that holds it."""

    folder: Path
    record: LineRecord

    @property
    def aspect(self) -> float:
        """The width of its image over its height."""
        _, _, height, width = self.record.crop
        return width / height


@dataclass(frozen=True)
class Pool:
    """The unlabelled lines of some books."""

    train: list[BookLine]
    check: list[BookLine]  # Never learnt from, so that they can show what a round did.
    sample: list[BookLine]  # Neither learnt from nor judged on: `review --sample` offers these.
    reader: Path  # The model whose sample that is.

    @classmethod
    def of(cls, folders: Iterable[Path], reader: Path) -> Self:
        """Part the lines of LINES folders. `reader` aligned them, and so seeds their sample."""
        free, sample = [], []
        for folder in folders:
            store.catch_up(folder)
            records = read_lines(folder)
            by_id, partly_labelled = {r.id: r for r in records}, {r.stretch_of for r in records}
            lines = [
                BookLine(folder, by_id[name])
                for name in at_random(records, files.cached_sha256(reader))
            ]
            size = min(_MAX_SAMPLE_LINES, max(SAMPLE_LINES, len(lines) // 20))
            sample += lines[:size]
            free += [
                line
                for line in lines[size:]
                if not (line.record.kept or line.record.corrected)
                and line.record.id not in partly_labelled
                and _MIN_ASPECT <= line.aspect <= MAX_ASPECT
            ]
        free.sort(key=lambda line: files.fingerprint(line.folder.name, line.record.id))
        size = min(_CHECK_LINES, round(_CHECK_SHARE * len(free)))
        return cls(free[size:], free[:size], sample, reader)

    @property
    def size(self) -> int:
        """How many lines there are besides the sample."""
        return len(self.train) + len(self.check)

    def without(self, pages: Set[tuple[str, str]], books: Set[str]) -> Self:
        """Return a pool that learns from none of these pages or books. A book goes by its name."""
        train = [
            line
            for line in self.train
            if line.folder.name not in books and (line.folder.name, line.record.page) not in pages
        ]
        return replace(self, train=train)

    def digest(self) -> str:
        """Return a hash of the images that are learnt from and judged on."""
        return files.fingerprint([line.record.crop for line in (*self.train, *self.check)])

    def draw(self, length: float, rng: Random) -> list[BookLine]:
        """Return random training lines, until their aspect ratios add up to `length`."""
        pages = _by_page(self.train)
        lines = [
            line for page in rng.sample(pages, min(len(pages), _PAGES_PER_DRAW)) for line in page
        ]
        rng.shuffle(lines)
        return [line for line in lines if (length := length - line.aspect) + line.aspect > 0]


def each_page(
    work: Callable[[Sequence[BookLine], list[Pixels]], list[Result]],
    lines: Sequence[BookLine],
    title: str | None = None,
) -> list[Result]:
    """Call `work` with each page's lines and their images, on all cores, and join the results."""

    def on_page(page: list[BookLine]) -> list[Result]:
        # Copies, so that a line does not keep all its page's crops in memory.
        crops = Cache(page[0].folder).images([line.record for line in page])
        return work(page, [crop.copy() for crop in crops])

    return [result for page in each(on_page, _by_page(lines), title, "page") for result in page]


def _by_page(lines: Iterable[BookLine]) -> list[list[BookLine]]:
    pages = defaultdict(list)
    for line in lines:
        pages[line.folder, line.record.crop[0]].append(line)
    return list(pages.values())
