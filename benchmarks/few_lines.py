"""Training on 40 real lines, as after a short review, tested by Tesseract on other pages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from rapidfuzz import fuzz, process

from alignment import align_book
from alignment.lines.records import LineRecord, read_lines
from benchmarks.harness import CLI, DATA, Figure, cer, timed
from heocr_base import files, images
from heocr_read import Reader
from heocr_tess.scoring.evaluate import evaluate

SHELF = DATA / "shelf"


def measure(folder: Path) -> Iterator[Figure]:
    psalms, aligned = SHELF / "psalms", folder / "aligned"
    align_book(psalms / "pages", psalms / "transcription.txt", aligned, page_range="21-32")
    lines = [line for line in read_lines(aligned) if line.kept and len(line.text) > 25]
    pages = list(dict.fromkeys(line.page for line in lines))
    first = [line for line in lines if line.page in pages[: len(pages) // 2]]
    train = _copied(Random(0).sample(first, 40), aligned, folder / "psalms")
    yield from _gain("Psalms", train, _copied(lines[len(first) :], aligned, folder / "psalms-test"))
    train, test = (_cut(SHELF / "rashi-1837" / name, folder) for name in ("wrapped", "long-lines"))
    yield from _gain("Rashi script", train, test)


def _gain(name: str, train: Path, test: Path) -> Iterator[Figure]:
    run = train.with_suffix(".run")
    cost = timed(CLI, "train", train, "--name", "m", "--out", run)
    before, after = cer(evaluate([test], ["heocr_print", run / "m.traineddata"]))
    yield Figure(f"{name}, CER", after, "%", f"base {before:.2f}")
    yield Figure("  time to train", cost.seconds, "s")


def _copied(lines: Sequence[LineRecord], source: Path, folder: Path) -> Path:
    for name in (line.id + suffix for line in lines for suffix in (".png", ".gt.txt")):
        files.copy(source / name, folder / name)
    return folder


def _cut(source: Path, home: Path) -> Path:
    """Write the lines of a folder's one page, each labelled with the nearest of its reference."""
    (page,), folder = source.glob("*.png"), home / source.name
    printed = page.with_suffix(".ref.txt").read_text("utf-8").splitlines()
    for number, found in enumerate(Reader().read_lines(images.read_grey(page)), 1):
        if match := process.extractOne(
            found.line.text, printed, scorer=fuzz.ratio, score_cutoff=80
        ):
            files.write(folder / f"p-{number}.png", images.png(found.crop))
            files.write(folder / f"p-{number}.gt.txt", match[0])
    return folder
