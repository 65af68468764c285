"""How many of ten planted wrong labels the training report shows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from alignment import align_book
from benchmarks import typists
from benchmarks.harness import DATA, Figure, book_lines, corpus
from heocr_base import files
from heocr_tess.training.preparation import Lines
from heocr_tess.training.run import Run, train
from heocr_tess.training.settings import Arm, TrainSettings
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.catalogue import FontSet
from truth_order import LETTERS, is_pointed

_FIRST = 20  # Places in the list that a person is sure to look at.
_PSALMS = DATA / "shelf/psalms"


def measure(folder: Path) -> Iterator[Figure]:
    book = _aligned_book(folder / "book", seed=21)
    yield _shown("A worn book", book)
    yield _shown("Another, from stock heb", _aligned_book(folder / "stock", seed=22), base="heb")
    yield _shown(
        "A third, from stock heb with lstmtraining",
        _aligned_book(folder / "lstmtraining", seed=23),
        base="heb",
        engine="lstmtraining",
        arms=(Arm(name="lrdef"),),
    )
    # Three passes, about as many as a large set gets by default.
    many = book_lines(folder / "faces/lines", 1000, corpus()[1::2])
    yield _shown("Worn lines in many faces", many, iterations=2400)
    if _PSALMS.exists():
        lines = folder / "psalms/lines"
        align_book(_PSALMS / "pages", _PSALMS / "transcription.txt", lines, page_range="21-32")
        yield _shown("Real pages of the Psalms", lines)


def plant(lines: Path, rng: Random) -> set[Path]:
    """Make ten of the folder's labels wrong, and return their files."""
    labels = [path for path in sorted(lines.glob("*.gt.txt")) if len(_words(path)) > 3]
    rng.shuffle(labels)
    first, second = labels.pop(), labels.pop()
    texts = first.read_bytes(), second.read_bytes()
    files.write(first, texts[1])
    files.write(second, texts[0])
    planted = {first, second}
    for error in (*[typists.look_alike] * 3, *[typists.shorter_spelling] * 3, *[_lost_word] * 2):
        while not _mistype(label := labels.pop(), error, rng):
            pass
        planted.add(label)
    return planted


def _mistype(label: Path, error: typists.Error, rng: Random) -> bool:
    """Make the error in one word of the label. Return False if it fits none."""
    words = _words(label)
    for place in rng.sample(range(len(words)), len(words)):
        word = words[place]
        if set(word) & set(LETTERS) and (typed := error(word, rng)) != word:
            files.write(label, " ".join([*words[:place], *typed.split(), *words[place + 1 :]]))
            return True
    return False


def _lost_word(word: str, rng: Random) -> str:
    return ""


def _words(label: Path) -> list[str]:
    return label.read_text("utf-8").split()


def _aligned_book(folder: Path, seed: int) -> Path:
    """Return the lines of a badly worn book in a held-out face, about 150 of them."""
    works = [work for work in corpus() if len(work) > 20_000 and not is_pointed(work)]
    text = " ".join(Random(seed).choice(works).split()[:1400])
    design = replace(BookDesign.random(seed, FontSet.TEST, severity=1), lines_per_page=14)
    write_book(text, design, folder / "pages")
    files.write(folder / "text.txt", text)
    align_book(folder / "pages", folder / "text.txt", folder / "lines")
    return folder / "lines"


def _shown(name: str, lines: Path, **settings: Any) -> Figure:
    planted = plant(lines, Random(name))
    record = train(Run("m", lines.with_name("run"), Lines([lines]), TrainSettings(**settings)))
    assert record and record.label_check
    listed = [Path(suspect.file) for suspect in record.label_check.suspects]
    # The report also lists the lines that it left out, as a label too long for its image is.
    left_out = planted & {Path(line.file) for line in record.inputs.skipped}
    beside = (
        f"{len(planted.intersection(listed[:_FIRST]))} in the first {_FIRST} of {len(listed)} "
        f"listed, {len(left_out)} left out; {record.label_check.lines:,} lines"
    )
    return Figure(name, len(planted.intersection(listed) | left_out), "of 10", beside, least=9)
