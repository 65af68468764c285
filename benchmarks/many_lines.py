"""A brief training run on 500,000 lines: all that a run does besides learning, at full size."""

import os
import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.harness import CLI, Figure, book_lines, corpus, timed
from heocr_base import files, images
from heocr_tess.training.record import RunRecord
from truth_order import LETTERS

LINES = 500_000
_IMAGES = 200
_HEIGHT = 16  # Pixels. A line of the usual size takes about 0.3 ms longer to check.


def measure(folder: Path) -> Iterator[Figure]:
    lines = write_lines(folder, LINES)
    try:
        # Stock heb reads these lines so badly that the run improves on it, and writes a model.
        options = "--base", "heb", "--iterations", 1000, "--name", "m", "--out", folder / "run"
        cost = timed(CLI, "train", lines, *options)
        record = RunRecord.load(folder / "run")
        assert record and record.improved
        used = sum(part.lines for _, part in record.split)
        yield Figure("Lines used", used, least=0.99 * LINES)
        yield Figure("From lines to model, with 1,000 iterations", cost.seconds / 60, "min")
        yield Figure("Memory, all processes together", cost.megabytes, "MB", most=2000)
        yield Figure(
            "Again, with nothing changed", timed(CLI, "train", lines, *options).seconds, "s"
        )
    finally:
        shutil.rmtree(lines)  # A million files.


def write_lines(folder: Path, count: int) -> Path:
    """Write `count` lines into one folder, 25 to a page, and return it.

    The images are hard links to a few small ones. A made-up last word makes each label distinct.
    """
    originals = sorted(book_lines(folder / "originals", _IMAGES, corpus()).glob("*.png"))
    for image in originals:
        pixels = images.read_grey(image)
        files.write(image, images.png(images.scaled(pixels, _HEIGHT / len(pixels))))
    texts = [image.with_suffix(".gt.txt").read_text("utf-8") for image in originals]
    words = ["".join(letters) for letters in product(LETTERS, repeat=3)]
    (lines := folder / "lines").mkdir()
    for number in range(count):
        copy, original = divmod(number, _IMAGES)
        name = f"page{number // 25}-{number % 25}"
        os.link(originals[original], lines / f"{name}.png")
        (lines / f"{name}.gt.txt").write_text(f"{texts[original]} {words[copy]}", "utf-8")
    return lines
