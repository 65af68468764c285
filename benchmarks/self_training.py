"""Books that teach themselves: real ones, hard typeset ones, and ones that must come to no harm."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from random import Random

from rapidfuzz.distance import Levenshtein

from alignment.transcription import read_work
from benchmarks.harness import CLI, DATA, Figure, timed, unseen_text
from benchmarks.reader import SHELF, scored
from heocr_base import files, tesseract
from heocr_base.parallel import each
from heocr_read import read_pages
from heocr_read.recognition import language_model
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.scoring.metrics import Errors, confusions, percent
from heocr_tess.self_training.characters import CLASSES
from heocr_tess.training.record import SelfTrainedRecord
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.faces import typefaces
from heocr_tess.typesetting.lines import Typesetter
from heocr_tess.typesetting.style import Style
from heocr_tess.typesetting.wear import Wear
from truth_order import FINALS, LETTERS, fold, from_truth_order, strip_marks, with_marks

BASE = tesseract.DEFAULT_MODEL
_EASY, _HARD = (0, 1), (2, 20)  # The bundled model's CER on a book's trial page, in percent.
_TEST_EVERY = 5  # Every fifth page is kept out of the run, to measure it.

Pairs = list[tuple[str, str]]  # What each page has, and what was read.


def measure(folder: Path) -> Iterator[Figure]:
    if not SHELF.exists():
        return
    yield from real_books(folder)
    yield from hard_books(folder)
    yield from easy_books(folder)


def real_books(folder: Path) -> Iterator[Figure]:
    rashi = SHELF / "rashi-1837"
    model, seconds = _taught(rashi / "pages", folder / "rashi", "--range", "1-40")
    yield Figure("Rashi script, 40 pages, time", seconds / 60, "min", _account(model), most=6)
    yield from _on_shelf(rashi, model, 0, {"long-lines": 0.8, "wrapped": 1.5})
    plain = f"tesseract {{}} - --tessdata-dir {model.parent} -l {model.stem}"
    for book, (letters, _) in scored(rashi / "long-lines", plain):
        yield Figure(f"{book}, plain tesseract", letters, "%", most=2)
    yield from _other_type(model)
    model, _ = _taught(SHELF / "psalms/pages", folder / "psalms")
    yield from _on_shelf(SHELF / "psalms/psalms-test", model, 1, {}, added=0)
    model, _ = _taught(SHELF / "yiddish-1917", folder / "yiddish")
    yield from _on_shelf(SHELF / "yiddish-1917", model, 1, {}, added=0.05)


def hard_books(folder: Path) -> Iterator[Figure]:
    text, removed, spelling = strip_marks(_text()), [], Counter[str]()
    designs = list(islice(_tried(map(_hard_design, count()), _HARD, folder / "trial"), 5))
    for number, design in enumerate(designs):
        before, after, beside = _compared(text, design, folder / f"hard{number}")
        removed.append(100 * (1 - _cer(after) / _cer(before)))
        yield Figure(f"Hard typeset book {number + 1}, CER", _cer(after), "%", beside)
        for name, pairs in (("before", before), ("after", after)):
            spelling[name] += sum(confusions(pairs)["", letter] for letter in "וי")
    yield Figure("Hard books, errors removed, mean", sum(removed) / 5, "%", least=50)
    beside = f"before {spelling['before']}"
    yield Figure("Vavs and yods added", spelling["after"], "", beside, most=spelling["before"])
    before, after, beside = _compared(_enciphered(text), designs[0], folder / "hard-cipher")
    yield Figure("Hard, in no known language, CER", _cer(after), "%", beside, most=_cer(before))


def easy_books(folder: Path) -> Iterator[Figure]:
    plain, rng = strip_marks(_text()), Random(0)
    words = Corpus([plain]).words
    mixed = (
        " ".join(islice(words(rng, "modern", "plain", rng.choice(("digits", "latin"))), 12))
        for _ in range(500)
    )
    texts = {
        "plain": plain,
        "pointed": with_marks(_psalms()[:60_000], "vowels"),
        "accented": _psalms()[:70_000],
        "with digits and Latin": " ".join(mixed),
        "in no known language": _enciphered(plain),
    }
    designs = _tried(map(BookDesign.random, count()), _EASY, folder / "trial")
    for number, (name, text) in enumerate(texts.items()):
        before, after, beside = _compared(text, next(designs), folder / f"easy{number}")
        added = _cer(after) - _cer(before)
        yield Figure(f"Easy typeset book, {name}, CER added", added, "pt", beside, most=0.05)


def _psalms() -> str:
    return " ".join(read_work(DATA / "shelf/psalms/transcription.txt").split())


def _text() -> str:
    """About 800 lines that neither model has seen: prose, and Psalms in its defective spelling."""
    return "\n".join([*unseen_text(), _psalms()[:45_000]])


def _enciphered(text: str) -> str:
    """The text with its letters exchanged, which stands for a language of other letter patterns."""
    letters = [letter for letter in LETTERS if letter not in FINALS.values()]
    exchanged = Random(0).sample(letters, len(letters))
    return text.translate(str.maketrans("".join(letters), "".join(exchanged)))


def _hard_design(seed: int) -> BookDesign:
    """Hand-set type in a held-out face, worn beyond what the model was trained on."""
    rng = Random(f"hard {seed}")
    style = Style.random(typefaces(FontSet.TEST), rng, hand_set=True)
    style = replace(style, wide_gaps=0, second_face_share=0)
    return BookDesign(style, Wear.random(rng, 1.2, lowest_dpi=90))


def _tried(
    designs: Iterator[BookDesign], band: tuple[float, float], folder: Path
) -> Iterator[BookDesign]:
    """The designs whose trial page is cut into the right lines, and read with a CER in the band."""
    for design in designs:
        page = write_book(strip_marks(_text())[3000:3800], design, folder)[0]
        ((printed, read),) = pairs = _read([page], BASE, joined=False)
        if printed.count("\n") == read.count("\n") and band[0] <= _cer(pairs) < band[1]:
            yield design


def _compared(text: str, design: BookDesign, folder: Path) -> tuple[Pairs, Pairs, str]:
    """The base's and the taught model's readings of the test pages, and an account of the run."""
    pages = write_book(text, design, folder / "all")
    test = pages[2::_TEST_EVERY]
    for page in set(pages) - set(test):
        files.copy(page, folder / "pages" / page.name)
    model, _ = _taught(folder / "pages", folder / "run")
    before, after = _read(test, BASE), _read(test, model)
    return before, after, f"before {_cer(before):.2f}; {_account(model)}"


def _taught(pages: Path, out: Path, *options: str) -> tuple[Path, float]:
    cost = timed(CLI, "run", "--pages", pages, "--name", "book", "--out", out, *options)
    return out / "book.traineddata", cost.seconds


def _account(model: Path) -> str:
    record = SelfTrainedRecord.load(model.parent)
    assert record
    account = record.self_training
    evidence = [account.before, *(done.evidence for done in account.rounds)]
    unsteady = " ".join(f"{one.unsteady:.2f}" for one in evidence if one)
    return f"round {account.chosen}, {account.ending}; unsteady {unsteady or 'not measured'}"


def _read(pages: list[Path], model: Path | str, *, joined: bool = True) -> Pairs:
    printed = (page.with_suffix(".ref.txt").read_text("utf-8") for page in pages)
    pairs = zip(printed, (page.text for page in read_pages(pages, model=model)), strict=True)
    return [(fold(a), fold(b)) if joined else (a, b) for a, b in pairs]


def _cer(pairs: Pairs) -> float:
    return Errors.pooled(Errors.between(fold(a), fold(b)) for a, b in pairs).cer


def _on_shelf(
    book: Path, model: Path, measure: int, floors: dict[str, float], added: float = 0
) -> Iterator[Figure]:
    """`measure` is 0 for errors in letters, and 1 for those with marks."""
    before = dict(scored(book, f"{CLI} read {{}}"))
    for name, rates in scored(book, f"{CLI} read --model {model} {{}}"):
        was = before[name][measure]
        title, beside = f"{name}, {('letters', 'with marks')[measure]}", f"before {was:.2f}"
        most = floors.get(name, was + added)
        yield Figure(title, rates[measure], "%", f"{beside}; {_account(model)}", most=most)


def _other_type(model: Path) -> Iterator[Figure]:
    """What the model still reads of the characters that its book has few of, in other faces."""
    typesetter = Typesetter(Corpus([*unseen_text(), _psalms()]), FontSet.TEST, severity=0.6)
    crops, texts = zip(*each(typesetter.line, list(map(str, range(800)))), strict=True)
    missed = []
    for path in (tesseract.find_model(BASE), model):
        lines = Recogniser(path, language_model.bundled()).recognise(crops)
        wrong = (
            text[edit.src_pos]
            for text, line in zip(texts, lines, strict=True)
            for edit in Levenshtein.editops(text, from_truth_order(line.label.strip()))
            if edit.tag != "insert"
        )
        missed.append("".join(wrong))
    for name, pattern in CLASSES.items():
        total = len(pattern.findall("".join(texts)))
        before, after = (100 - percent(len(pattern.findall(text)), total) for text in missed)
        beside = f"before {before:.2f}, of {total:,}"
        yield Figure(f"Other faces, {name} read", after, "%", beside, least=before - 2)
