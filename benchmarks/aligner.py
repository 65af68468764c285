"""Yield and precision of labels, beside R6's filters."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

from alignment import AlignSettings, NothingMatches, align_book
from alignment.lines.records import read_lines
from alignment.transcription import read_work
from benchmarks.harness import CLI, SCANS, Figure, best_heb, plain_tesseract, timed, unseen_text
from heocr_base import files, tesseract
from heocr_tess.recipe import SHIPPED, load_recipe
from heocr_tess.scoring.evaluate import comparable
from heocr_tess.scoring.metrics import percent
from heocr_tess.typesetting.book import Design, write_book
from truth_order import LETTERS, LOOK_ALIKES, fold, is_pointed, normalise, strip_marks

BOOKS = 8
OTHER_EDITION = "ben-avigdor"


def measure(folder: Path) -> Iterator[Figure]:
    if SCANS.exists():
        real = {
            book.name: _both(book, book / "transcription.txt", folder / book.name)
            for book in SCANS.iterdir()
        }
        other = real.pop(OTHER_EDITION)
        same = _summed(list(real.values()))
        everything = _summed([same, other])
        yield _share("Real scans: right lines kept", same, "right kept", "right", 90)
        yield _share(
            "Real scans, other edition: right lines kept", other, "right kept", "right", 70
        )
        wrong = [tally["kept"] - tally["letters"] for tally in everything]
        yield Figure(
            "Real scans: kept lines with other letters", wrong[0], "", f"R6 {wrong[1]}", most=0
        )
        yield _share("Real scans: kept labels that match whole", everything, "whole", "kept", 97)

    tallies = []
    for seed in range(BOOKS):
        book = folder / f"typeset{seed}"
        # Every fourth book is pointed.
        paragraphs = [line for text in unseen_text() for line in text.splitlines() if line.strip()]
        text = (
            "\n".join(p for p in paragraphs if is_pointed(p)) if seed % 4 == 3 else unseen_text()[0]
        )
        write_book(text, replace(Design.random(100 + seed), head="ספר הבדיקה"), book)
        files.write(book / "text.txt", _altered(normalise(text), Random(seed)))
        tallies.append(_both(book, book / "text.txt", book / "lines"))
    typeset = _summed(tallies)
    yield _share("Typeset, 2% of words altered: kept labels exact", typeset, "exact", "kept", 99.5)
    yield _share("Typeset: unaltered lines kept", typeset, "right kept", "right", 95)

    books = [folder / f"typeset{seed}" for seed in range(4)]
    texts = [part for book in books for part in ("--text", book / "text.txt")]
    ours = timed(CLI, "align", *books, *texts, "--out", folder / "timed").seconds
    pages = [page for book in books for page in book.glob("*.png")]
    theirs = plain_tesseract(pages, tesseract.find_model("heocr_print"))
    beside = f"{ours:.1f} s for {len(pages)} pages"
    yield Figure(
        "align, against plain tesseract on all cores", ours / theirs, "times", beside, most=1.5
    )


def _altered(text: str, chance: Random) -> str:
    def alter(word: str) -> str:
        at, kind = chance.choice([at for at, c in enumerate(word) if c in LETTERS]), chance.random()
        alike = "".join(group for group in LOOK_ALIKES if word[at] in group).replace(word[at], "")
        if kind < 0.1:
            return chance.choice(("", f"{word} של", f"{word},"))
        if kind < 0.5:
            return word[:at] + chance.choice("וי") + word[at:]
        rest = re.sub("^[\u0591-\u05bd\u05c1\u05c2]+", "", word[at + 1 :])
        return word[:at] + ("" if kind < 0.7 else chance.choice(alike or LETTERS)) + rest

    words = text.split()
    return " ".join(
        alter(w) if chance.random() < 0.02 and re.search("[א-ת]", w) else w for w in words
    )


def _both(pages: Path, text: Path, out: Path) -> list[Counter[str]]:
    r6 = load_recipe(SHIPPED / "r6.toml").align.model_copy(update={"model": str(best_heb())})
    return [_tally(pages, text, out / "ours", AlignSettings()), _tally(pages, text, out / "r6", r6)]


def _tally(pages: Path, text: Path, out: Path, settings: AlignSettings) -> Counter[str]:
    with suppress(NothingMatches):
        align_book(pages, text, out, settings=settings)
    printed = [
        line for ref in pages.glob("*.ref.txt") for line in ref.read_text("utf-8").splitlines()
    ]
    kept = [line.text for line in read_lines(out) if line.kept]
    typed = _letters(read_work(text)) if pages.parent == SCANS else fold(read_work(text))
    # Real references are right where their letters are; typeset ones only to the last sign.
    key = _letters if pages.parent == SCANS else lambda line: fold(line).removesuffix("-")
    right = Counter(key(line) for line in printed if len(_letters(line)) > 1 and key(line) in typed)
    letters, exact = set(map(_letters, printed)), set(map(fold, printed))
    whole = {comparable(line, line)[0] for line in printed}
    return Counter(
        {
            "kept": len(kept),
            "right": right.total(),
            "right kept": (right & Counter(map(key, kept))).total(),
            "letters": sum(_letters(label) in letters for label in kept),
            "whole": sum(comparable(label, label)[0] in whole for label in kept),
            "exact": sum(fold(label) in exact for label in kept),
        }
    )


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, strip_marks(normalise(text))))


def _summed(pairs: list[list[Counter[str]]]) -> list[Counter[str]]:
    return [sum(tallies, Counter[str]()) for tallies in zip(*pairs, strict=True)]


def _share(name: str, pair: list[Counter[str]], part: str, whole: str, least: float) -> Figure:
    ours, r6 = (percent(tally[part], tally[whole]) for tally in pair)
    beside = (
        f"{pair[0][part]} of {pair[0][whole]}; R6 {r6:.1f} ({pair[1][part]} of {pair[1][whole]})"
    )
    return Figure(name, ours, "%", beside, least=least)
