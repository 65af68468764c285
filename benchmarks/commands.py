"""Wall time of the commands, on a page and on a 500-page book."""

import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from alignment.lines.cache import Cache, FoundLine, page_key
from benchmarks.harness import CLI, Figure, corpus, timed
from heocr_base import files, images, tesseract
from heocr_read.pages import find_pages
from heocr_tess.demo import STORY
from heocr_tess.typesetting.book import Design, write_book
from truth_order import strip_marks

_LINES_PER_PAGE = 30


def measure(folder: Path) -> Iterator[Figure]:
    python = min(timed(sys.executable, "-c", "pass").seconds for _ in range(3))
    for command in ("--help", "doctor"):
        seconds = min(timed(CLI, command).seconds for _ in range(3))
        yield Figure(command, seconds, "s", f"bare Python {python:.2f}", most=0.3)
    seconds = timed(CLI, "synth", STORY, "--out", folder / "synth", "--count", 3000).seconds
    yield Figure("synth", 3000 / seconds, "lines/s", least=200)
    page = write_book(STORY.read_text("utf-8"), Design.random(0), folder / "book")[0]
    yield Figure("read, one page", timed(CLI, "read", page).seconds, "s")
    yield Figure("demo", timed(CLI, "demo", "--out", folder / "demo").seconds, "s", most=180)

    seconds = 0.0
    for pages, characters in ((500, 5_000_000), (5000, 50_000_000)):
        book = _already_read(folder / str(pages), pages, characters)
        align = CLI, "align", book / "pages", "--text", book / "text", "--out", book / "lines"
        timed(*align)
        cost = timed(*align, "--min-score", 0.8)
        name = f"align {pages} pages in {characters:,} characters, OCR cached"
        yield Figure(name, cost.seconds, "s", f"{cost.megabytes:.0f} MB", most=12 * seconds or 10)
        if not seconds:
            yield Figure("  its memory", cost.megabytes, "MB", most=1000)
            yield Figure(
                "  again, with nothing changed", timed(*align, "--min-score", 0.8).seconds, "s"
            )
            export = "export", book / "lines", "--format", "alto", "--out", book / "alto"
            yield Figure("  export", timed(CLI, *export).seconds, "s")
        seconds = cost.seconds


def _already_read(folder: Path, pages: int, characters: int) -> Path:
    """A book whose cache is filled in directly, with a letter misread in every tenth line.

    The text is the corpus's runs of words, shuffled, so that it has Hebrew's common sequences.
    """
    words, chance = strip_marks(" ".join(corpus())).split(), Random(0)
    works = []
    for number in range(characters // 100_000):
        starts = (chance.randrange(len(words)) for _ in range(8000))
        works.append(
            " ".join(word for start in starts for word in words[start : start + 3])[:100_000]
        )
        files.write(folder / f"text/{number}.txt", works[-1])
    lines = [
        line for work in chance.sample(works, 1 + pages // 55) for line in textwrap.wrap(work, 55)
    ]
    blank = np.full((30, 60), 255, np.uint8)
    for number in range(pages):
        # Pages are known by their content, and bytes after a PNG's end change no pixel.
        files.write(folder / f"pages/{number}.png", images.png(blank) + b"%d" % number)
    model = tesseract.find_model(tesseract.DEFAULT_MODEL)
    for number, page in enumerate(find_pages([folder / "pages"])):
        key, found = page_key(page, model, prepare=True), []
        for row, line in enumerate(lines[number * _LINES_PER_PAGE :][:_LINES_PER_PAGE]):
            reading = line.replace("ב", "כ", int(row % 10 == 0))
            found.append(
                FoundLine(
                    (0, row, 60, row + 1), [(0, row), (60, row)], 0, reading, (key, 0, 12, 60)
                )
            )
        Cache(folder / "lines").store(key, blank, blank, found)
    return folder
