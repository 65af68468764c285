"""Real paragraphs and stanzas to set."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from statistics import median

from heocr_base.parallel import chunks
from heocr_tess.typesetting.corpus import genre_of
from truth_order import PATAH, is_pointed, normalise, strip_marks

_MOST_WORDS = 110  # A longer paragraph is cut at a sentence's end, so that a page has several.
_SENTENCE_END = re.compile(r"[.:!?][\"')\]]*$")
_NOT_A_PARAGRAPH = re.compile("[A-Za-z<>&_@#↩*]")  # Credits, notes and markup.


class Texts:
    """The works' paragraphs by genre, and the stanzas of those that are poems."""

    def __init__(self, works: Iterable[str]) -> None:
        self._paragraphs: dict[str, list[list[str]]] = defaultdict(list)
        self.stanzas: list[Sequence[str]] = []
        for work in works:
            lines = [line for line in map(_mended, work.splitlines()) if line]
            lengths = [len(line.split()) for line in lines]
            if is_pointed(work) and median(lengths) < 8:
                self.stanzas += _stanzas(work)
            if sum(length for length in lengths if length > 20) < sum(lengths) / 4:
                continue  # Its lines are verses, or were wrapped, and so are no paragraphs.
            genre = genre_of(work)
            usable = (line for line in lines if not _NOT_A_PARAGRAPH.search(line))
            for line in usable:
                words = (line if genre == "yiddish" else strip_marks(line)).split()
                ends = [n for n, w in enumerate(words[:_MOST_WORDS], 1) if _SENTENCE_END.search(w)]
                # A short line with no stop is a title or a verse. A long one is a true paragraph.
                if ends or 20 < len(words) <= _MOST_WORDS:
                    is_whole = 20 < len(words) <= _MOST_WORDS
                    self._paragraphs[genre].append(words if is_whole else words[: ends[-1]])

    def paragraphs(self, genre: str, rng: Random) -> Iterator[list[str]]:
        """The words of successive paragraphs, from a random place and without end."""
        pool = self._paragraphs[genre] or self._paragraphs["modern"]
        return islice(cycle(pool), rng.randrange(len(pool)), None)


def _mended(line: str) -> str:
    """Some Yiddish files have a space and a patah before the two yods that the patah is under."""
    return normalise(line).replace(f" {PATAH}יי", f"יי{PATAH}")


def _stanzas(poem: str) -> Iterator[Sequence[str]]:
    """Where the text marks no stanzas, a poem is cut into runs of up to eight lines."""
    for passage in re.split(r"\n\s*\n", poem):
        lines = [line for line in map(normalise, passage.splitlines()) if line]
        for stanza in chunks(lines, 4 + len(lines) % 5):
            if len(stanza) > 1 and not _NOT_A_PARAGRAPH.search("".join(stanza)):
                yield stanza
