"""Yield and precision of labels, on real scans and on typeset books with known errors."""

import math
import resource
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean

from rapidfuzz import fuzz

from alignment import AlignSettings, NothingMatches, Summary, align_book
from alignment.lines import store
from alignment.lines.records import LineRecord, read_lines
from alignment.lines.summary import letters
from alignment.transcription import read_work
from benchmarks import typists
from benchmarks.harness import CLI, DATA, SCANS, Figure, best_heb, timed, unseen_text
from benchmarks.reader import SHELF, scored
from heocr_base import files
from heocr_tess.recipe import SHIPPED, load_recipe
from heocr_tess.scoring.metrics import percent
from heocr_tess.training.record import RunRecord
from heocr_tess.typesetting.book import BookDesign, write_book
from truth_order import MARKS, is_pointed, normalise

BOOKS, TRANSCRIPTIONS = 8, 3
OTHER_EDITION = "ben-avigdor"
CONFUSED = ["נג", "בכ", "דר", "הח", "חת", "וי", "וז", "ון", "םס", "טמ", "עצ", ".,"]
WITHOUT_ACCENTS = SHIPPED / "bases/heocr_print-0.1.0.traineddata"
PSALMS, YIDDISH = SHELF / "psalms", SHELF / "yiddish-1917"


def measure(folder: Path) -> Iterator[Figure]:
    yield from typeset_books(folder)
    yield from estimates(folder)
    if DATA.exists():
        yield from real_scans(folder)
        yield from confused_pairs(folder)
        yield from yiddish_marks(folder)
        yield from psalms(folder, "heocr_print")
        yield from psalms(folder, str(best_heb()))


def typeset_books(folder: Path) -> Iterator[Figure]:
    totals = {False: Counter[str](), True: Counter[str]()}
    for number in range(BOOKS):
        book, text = _typeset(folder, number)
        for version in range(TRANSCRIPTIONS):
            typed = typists.mistyped(text, typists.any_error, 0.02, Random(f"{number} {version}"))
            lines = _aligned(book, typed, book / "lines")
            totals[is_pointed(text)] += typists.tally(lines, _printed(book), typed)
    both = totals[False] + totals[True]
    both["right"] = both["labels"] - both["wrong"]
    yield _share("Typeset, 2% of words altered: labels right", both, "right", "labels", 99.8)
    yield _share("  unaltered lines kept whole", both, "right lines kept", "right lines", 99)
    for name, total in (("plain", totals[False]), ("pointed", totals[True])):
        title = f"  of those found whole, {name}"
        yield _share(title, total, "right lines kept", "right lines found", 0)


def estimates(folder: Path) -> Iterator[Figure]:
    """Each figure is how far the estimate is from the truth, unless it is within three times."""
    plain, pointed = iter([0, 1, 2, 4, 5, 6, 8, 9]), iter([3, 7])
    for name, (error, share, needs_marks) in typists.KINDS.items():
        book, text = _typeset(folder, next(pointed if needs_marks else plain))
        labels, wrong, estimates = 0, 0, []
        for version in range(TRANSCRIPTIONS):
            typed = typists.mistyped(text, error, share, Random(f"{name} {version}"))
            wrong += len(
                typists.wrong_labels(_aligned(book, typed, book / "lines"), _printed(book))
            )
            summary = Summary(**store.about(book / "lines")["summary"])
            labels += summary.labels
            estimates += [] if summary.label_error is None else [summary.label_error]
        truth = percent(wrong, labels)
        if not estimates:
            yield Figure(f"Estimate, {name}: none is given", truth, "%", "are wrong")
            continue
        estimate = 100 * fmean(estimates)
        apart = 0 if truth / 3 <= estimate <= 3 * truth else abs(estimate - truth)
        beside = f"{estimate:.2f}% for {truth:.2f}% ({wrong} of {labels})"
        yield Figure(f"Estimate, {name}", apart, "points", beside, most=0.2)


def real_scans(folder: Path) -> Iterator[Figure]:
    r6 = load_recipe(SHIPPED / "r6.toml").align.model_copy(update={"model": str(best_heb())})
    for name, settings, least in (("Real", AlignSettings(), 1), ("R6's filters", r6, 0)):
        total = Counter[str]()
        for book in sorted(SCANS.iterdir()):
            text, printed = read_work(book / "transcription.txt"), _printed(book)
            lines = _aligned(book, text, folder / name / book.name, settings)
            total += typists.tally(lines, printed, text)
            if book.name == OTHER_EDITION:
                shared = [line for line in printed if _is_in(line, text)]
                total["shared"] = sum(map(letters, shared))
                total["kept"] = sum(letters(line.text) for line in lines if line.kept)
        title = f"{name}: lines that the text has right, kept whole"
        yield _share(title, total, "right lines kept", "right lines", 90 * least)
        yield _share("  another edition: shared letters kept", total, "kept", "shared", 75 * least)
        beside = f"of {total['labels']}"
        yield Figure("  wrong labels", total["wrong"], "", beside, most=0 if least else math.inf)


def confused_pairs(folder: Path) -> Iterator[Figure]:
    """Each pair, each way round, is confused in up to half the lines of the scans' references."""
    totals = {}
    for printed, typed in map(tuple, [*CONFUSED, *(pair[::-1] for pair in CONFUSED)]):
        total = totals[f"{typed} for {printed}"] = Counter[str]()
        for book in sorted(SCANS.iterdir()):
            truth = _printed(book)
            text = typists.confused(truth, printed, typed, Random(printed + typed))
            total += typists.tally(_aligned(book, text, folder / "pairs" / book.name), truth, text)
    worst = max(totals, key=lambda pair: totals[pair]["wrong"] / totals[pair]["labels"])
    for name, total in (("all", sum(totals.values(), Counter())), (worst, totals[worst])):
        wrong, beside = percent(total["wrong"], total["labels"]), f"{total['wrong']} of "
        title = f"Real, one pair confused: labels wrong, {name}"
        yield Figure(title, wrong, "%", beside + str(total["labels"]), most=1)


def yiddish_marks(folder: Path) -> Iterator[Figure]:
    pages, text = sorted(YIDDISH.glob("*.png")), "\n".join(_printed(YIDDISH))
    for name, model in (("bundled", "heocr_print"), ("0.1.0", WITHOUT_ACCENTS), ("heb", "heb")):
        settings = AlignSettings(model=str(model))
        lines = _aligned(pages, text, folder / f"yiddish-{name}", settings)
        kept = [line for line in lines if line.kept]
        # A label that has lost a mark is no longer words of its printed line.
        total = Counter(labels=len(kept), whole=len(kept))
        total["whole"] -= len(typists.wrong_labels(lines, _printed(YIDDISH)))
        total.update(kept=sum(_marks(line.text) for line in kept), printed=_marks(text))
        yield _share(f"Yiddish, {name}: labels with all their marks", total, "whole", "labels", 98)
        yield _share("  printed marks that are in a label", total, "kept", "printed", 0)


def psalms(folder: Path, base: str) -> Iterator[Figure]:
    """`make train` on another edition's text as it is, with one model as reader and base."""
    out = folder / f"psalms-{Path(base).stem}"
    recipe = (
        f"name = 'psalms'\nalign.model = 'base'\ntrain.base = '{base}'\n"
        "[[books]]\nname = 'psalms'\n"
        f"pages = '{PSALMS / 'pages'}'\ntext = '{PSALMS / 'transcription.txt'}'\n"
    )
    files.write(out.with_suffix(".toml"), recipe)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = timed(CLI, "run", out.with_suffix(".toml"), "--out", out).seconds
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    beside = f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.0f} s of CPU"
    yield Figure(f"Psalms from {Path(base).stem}: time", seconds / 60, "min", beside, most=5)
    yield from psalms_results(out)


def psalms_results(out: Path) -> Iterator[Figure]:
    record = RunRecord.load(out)
    assert record
    total = Counter(placed=store.about(out / "lines/psalms")["summary"]["placed_letters"])
    for part, name in zip(dict(record.split).values(), ("used", "used", "tested"), strict=True):
        lines = read_lines(Path(part.books[0]))
        total[name] += sum(letters(x.text) for x in lines if x.kept and x.page in part.pages)
    yield _share("  placed letters trained or selected on", total, "used", "placed", 75)
    yield _share("  and those held out to test on", total, "tested", "placed", 0)
    command = f"{CLI} read {{}} --model {out / record.name}.traineddata"
    ((_, (plain, marked)),) = scored(PSALMS / "psalms-test", command)
    yield Figure("  CER on the test page, letters", plain, "%", most=0.3)
    yield Figure("  with marks", marked, "%", most=2)


def _typeset(folder: Path, number: int) -> tuple[Path, str]:
    """A book in a held-out face, and its text. Every fourth is pointed."""
    paragraphs = [line for text in unseen_text() for line in text.splitlines()]
    text = "\n".join(filter(is_pointed, paragraphs)) if number % 4 == 3 else unseen_text()[0]
    if not (book := folder / f"typeset{number}").exists():
        write_book(text, replace(BookDesign.random(100 + number), running_head="ספר הבדיקה"), book)
    return book, normalise(text)


def _aligned(
    pages: Path | Sequence[Path], text: str, out: Path, settings: AlignSettings | None = None
) -> list[LineRecord]:
    with suppress(NothingMatches):
        align_book(pages, text, out, settings=settings)
    return read_lines(out)


def _printed(book: Path) -> list[str]:
    references = sorted(book.glob("*.ref.txt"), key=files.natural_order)
    return [line for path in references for line in path.read_text("utf-8").splitlines() if line]


def _is_in(line: str, text: str) -> bool:
    return letters(line) > 5 and fuzz.partial_ratio(typists.words(line), typists.words(text)) > 80


def _marks(text: str) -> int:
    return sum(character in MARKS for character in text)


def _share(name: str, counts: Counter[str], part: str, whole: str, least: float) -> Figure:
    share, beside = percent(counts[part], counts[whole]), f"{counts[part]} of {counts[whole]}"
    return (
        Figure(name, share, "%", beside, least=least) if least else Figure(name, share, "%", beside)
    )
