"""Wall time of the commands, on a page and on a 500-page book."""

import sys
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from alignment.lines.cache import Cache, page_key
from alignment.placing import Corpus, place
from benchmarks.harness import CLI, Figure, corpus, timed
from heocr_base import files, images, tesseract
from heocr_read.document import Line, Word, corners
from heocr_read.model import Model
from heocr_read.model.alphabet import Alphabet
from heocr_read.pages import find_pages
from heocr_read.reader import ReadLine
from heocr_read.recognition.recogniser import Recognition
from heocr_tess.demo import STORY
from truth_order import normalise, strip_marks, to_truth_order

_LINES_PER_PAGE = 30


def measure(folder: Path) -> Iterator[Figure]:
    python = min(timed(sys.executable, "-c", "pass").seconds for _ in range(3))
    for command in ("--help", "doctor"):
        seconds = min(timed(CLI, command).seconds for _ in range(3))
        yield Figure(command, seconds, "s", f"bare Python {python:.2f}", most=0.3)
    seconds = timed(CLI, "synth", STORY, "--out", folder / "synth", "--count", 3000).seconds
    yield Figure("synth", 3000 / seconds, "lines/s", least=200)
    yield Figure("demo", timed(CLI, "demo", "--out", folder / "demo").seconds, "s", most=180)

    yield from placing()
    yield from long_books(folder)


def placing() -> Iterator[Figure]:
    """Indexing the text and placing the lines, of which every tenth has a letter misread."""
    seconds = []
    for pages in (500, 5000):
        works, lines = _book(pages)
        readings = [line.replace("ב", "כ", int(row % 10 == 0)) for row, line in enumerate(lines)]
        start = time.process_time()
        place(readings, Corpus(works))
        seconds.append(time.process_time() - start)
    beside = f"{seconds[0]:.1f} s and {seconds[1]:.1f} s"
    yield Figure(
        "Placing 5,000 pages, against 500", seconds[1] / seconds[0], "times", beside, most=11
    )


def long_books(folder: Path) -> Iterator[Figure]:
    for pages in (500, 2000):
        book = _already_read(folder / str(pages), pages)
        align = CLI, "align", book / "pages", "--text", book / "text", "--out", book / "lines"
        timed(*align)
        cost = timed(*align, "--min-score", 0.8)
        yield Figure(f"align {pages} pages, OCR cached", cost.seconds, "s", most=pages / 50)
        yield Figure("  its memory", cost.megabytes, "MB", most=1000)
        if pages == 500:
            yield Figure(
                "  again, with nothing changed", timed(*align, "--min-score", 0.8).seconds, "s"
            )
            export = "export", book / "lines", "--format", "alto", "--out", book / "alto"
            yield Figure("  export", timed(CLI, *export).seconds, "s")


def _book(pages: int) -> tuple[list[str], list[str]]:
    """Works with 10,000 characters for each page, and the lines of the pages, from some of them.

    The text is the corpus's runs of words, shuffled, so that it has Hebrew's common sequences.
    """
    words, rng = strip_marks(normalise(" ".join(corpus()))).split(), Random(0)
    works = []
    for _ in range(pages // 10):
        starts = (rng.randrange(len(words)) for _ in range(8000))
        works.append(" ".join(w for start in starts for w in words[start : start + 3])[:100_000])
    printed = rng.sample(works, 1 + pages // 55)
    lines = [line for work in printed for line in textwrap.wrap(work, 55)]
    return works, lines[: pages * _LINES_PER_PAGE]


def _already_read(folder: Path, pages: int) -> Path:
    """A book whose cache is filled in directly."""
    works, lines = _book(pages)
    for number, work in enumerate(works):
        files.write(folder / f"text/{number}.txt", work)
    blank = np.full((30, 60), 255, np.uint8)
    for number in range(pages):
        # Pages are known by their content, and bytes after a PNG's end change no pixel.
        files.write(folder / f"pages/{number}.png", images.png(blank) + b"%d" % number)
    model = tesseract.find_model(tesseract.DEFAULT_MODEL)
    alphabet = Model.load(model).alphabet
    for number, page in enumerate(find_pages([folder / "pages"])):
        found = [
            _as_read(line, row, alphabet)
            for row, line in enumerate(lines[number * _LINES_PER_PAGE :][:_LINES_PER_PAGE])
        ]
        Cache(folder / "lines").store(page_key(page, model, prepare=True), blank, found)
    return folder


def _as_read(text: str, row: int, alphabet: Alphabet) -> tuple[ReadLine, Recognition]:
    """A blank line that was read as this text. In every tenth, a kaf just beats a bet."""
    reading, outputs = text.replace("ב", "כ", int(row % 10 == 0)), None
    if reading != text and not alphabet.missing(text):
        outputs = np.zeros((2 * len(text), alphabet.size), np.float32)
        outputs[1::2, alphabet.blank] = 1
        for version, share in ((reading, 0.6), (text, 0.4)):
            outputs[range(0, len(outputs), 2), alphabet.encode(to_truth_order(version))] += share
    else:
        reading = text
    box, positions = (0, row, 60, row + 1), (np.arange(len(text)) + 0.25) / len(text)
    line = Line(corners(box), [(0, row), (60, row)], 0, [Word(reading, 99, box)])
    read = Recognition(to_truth_order(reading), positions, 0 * positions, None, outputs)
    return ReadLine(line, np.full((12, 4 * len(text)), 255, np.uint8), read), read
