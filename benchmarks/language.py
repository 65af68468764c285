"""The language model and the words' confidence, on worn typeset lines in held-out faces.

Every tenth work is left out of a language model built for the purpose, and typeset. Lines in the
`select` faces give the calibration to put in the code, and lines in the `test` faces the figures.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from rapidfuzz.distance import Levenshtein

from alignment.transcription import find_texts, read_work
from benchmarks.harness import DATA, SCANS, Figure, logistic_regression, unseen_text
from heocr_base import files, images, tesseract
from heocr_base.images import Pixels
from heocr_base.parallel import chunks, each
from heocr_read import Reader, find_pages
from heocr_read.pages import PageImage
from heocr_read.recognition import words
from heocr_read.recognition.language_model import LanguageModel
from heocr_read.recognition.recogniser import Recogniser, Recognition
from heocr_tess.scoring.metrics import Errors, percent
from heocr_tess.typesetting import random_text
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import Corpus, Genre
from heocr_tess.typesetting.lines import Typesetter
from truth_order import ACCENTS, MARKS, fold, from_truth_order, strip_marks

LINES = 600
# Places and people of the kind that a memorial book lists.
_NAMES = (
    "זלוטשוב פשמישל דרוהוביץ סטשלצה קוז'ניץ ווהלין בז'ז'ני חשאנוב יאנובסקי מינקובצי שצ'וצ'ין "
    "גרינשפאן פיינגולד טננבוים זילברשץ אפשטיין רפפורט הורודנקה טשרניחובסקי וינוגרדוב קלצקין "
    "מלמדוביץ בוסקילה אבוטבול אלמושנינו קאפח דנגור סולומוניקה פרנקפורטר לוקסמבורג ניסנבוים"
)


@dataclass(frozen=True)
class Words(Corpus):
    """Stands in for a corpus, and gives exactly the words that `draw` does."""

    draw: Callable[[Random], Iterator[str]]

    def words(self, rng: Random, genre: Genre, marks: str, insertions: str) -> Iterator[str]:
        while True:
            yield from self.draw(rng)


def measure(folder: Path) -> Iterator[Figure]:
    if not DATA.exists():
        return
    works = list(map(read_work, find_texts([DATA / "text", DATA / "corpus"])))
    language = LanguageModel.of(work for number, work in enumerate(works) if number % 10)
    model, corpus = tesseract.find_model("heocr_print"), Corpus(works[::10])
    literal, helped = Recogniser(model), Recogniser(model, language)
    for name, text in kinds_of_text(corpus).items():
        crops, labels = typeset(text, FontSet.TEST)
        before, after = (cer(labels, read(recogniser, crops)) for recogniser in (literal, helped))
        most = 0 if name == "ordinary text" else 0.1
        yield Figure(
            f"CER added on {name}", after - before, "pts", f"{before:.2f} to {after:.2f}", most=most
        )

    chosen, tested = (
        typeset(kinds_of_text(corpus)["ordinary text"], font_set, None)
        for font_set in (FontSet.SELECT, FontSet.TEST)
    )
    for uses_language, recogniser in ((False, literal), (True, helped)):
        fitted = logistic_regression(*judged_words(chosen[1], read(recogniser, chosen[0])))
        features, right = judged_words(tested[1], read(recogniser, tested[0]))
        logits = features @ words.CALIBRATION[uses_language]
        flagged = np.argsort(logits)[: len(logits) // 20]
        name = f"Wrong words among the 5% flagged, {'by default' if uses_language else 'literally'}"
        wrong = f"{np.mean(~right):.1%} are wrong, {np.mean(1 / (1 + np.exp(logits))):.1%} expected"
        caught = percent((~right[flagged]).sum(), (~right).sum())
        yield Figure(name, caught, "%", f"{wrong}; fit {fitted.round(2)}")

    yield flagged_on("whole worn pages", worn_pages(folder), least=80)
    for book in (SCANS, DATA / "shelf/rashi-1837/long-lines"):
        yield flagged_on(f"the real pages of {book.name}", referenced(book))

    for pointing, marks in (("plain", MARKS), ("pointed", ACCENTS)):
        crops, _ = typeset(corpus, FontSet.TEST, pointing, 2 * LINES)
        gained = sum(bool(set(line.label) & set(marks)) for line in read(helped, crops))
        name = (
            f"Worn {pointing} lines in 300 that gain {'a mark' if marks == MARKS else 'an accent'}"
        )
        yield Figure(name, 300 * gained / len(crops), "", f"{gained} of {len(crops)}", most=1)


def worn_pages(folder: Path) -> Iterator[PageImage]:
    """Of a text that the bundled language model has not seen."""
    for seed in range(12):
        design = BookDesign.random(200 + seed, severity=1)
        yield from find_pages(write_book(unseen_text()[0][:4500], design, folder / str(seed)))


def flagged_on(name: str, pages: Iterable[PageImage], least: float = 0) -> Figure:
    confidences, right = [], []
    for page in each(Reader().read, list(pages)):
        found = [word for line in page.lines for word in line.words if word.text.strip(".,:;!?")]
        printed = page.image.path.with_suffix(".ref.txt").read_text("utf-8")
        right += _matches([word.text for word in found], printed)
        confidences += [word.confidence for word in found]
    wrong = ~np.array(right)
    caught = percent(wrong[np.argsort(confidences)[: len(wrong) // 20]].sum(), wrong.sum())
    expected = 1 - np.mean(confidences) / 100
    beside = f"{wrong.mean():.1%} of {len(wrong)} are wrong, {expected:.1%} expected"
    return Figure(f"The same on {name}", caught, "%", beside, least=least)


def referenced(folder: Path) -> list[PageImage]:
    scans = files.files_under(folder, images.SUFFIXES)
    return find_pages([scan for scan in scans if scan.with_suffix(".ref.txt").exists()])


def _matches(read: Sequence[str], printed: str) -> list[bool]:
    blocks = Levenshtein.opcodes(list(map(fold, read)), fold(printed).split())
    return [block.tag == "equal" for block in blocks for _ in range(block.src_start, block.src_end)]


def kinds_of_text(corpus: Corpus) -> dict[str, Corpus]:
    def ordinary(rng: Random) -> Iterator[str]:
        pool = rng.choice([pool for pool in corpus.pools.values() if len(pool) > 10_000])
        start = rng.randrange(len(pool) - 30)
        return iter(pool[start : start + 30])

    def defective(rng: Random) -> Iterator[str]:
        return (re.sub(r"(?<=\w)[וי](?=\w\w)", "", strip_marks(word)) for word in ordinary(rng))

    return {
        "ordinary text": Words(ordinary),
        "names": Words(lambda rng: iter(rng.sample(_NAMES.split(), 9))),
        "nonsense words": Words(lambda rng: iter([random_text.nonsense_word(rng)])),
        "defective spelling": Words(defective),
    }


def typeset(
    corpus: Corpus, font_set: FontSet, pointing: str | None = "plain", count: int = LINES
) -> tuple[list[Pixels], list[str]]:
    typesetter = Typesetter(corpus, font_set, pointing, "none", severity=0.8)
    if pointing == "plain" and isinstance(corpus, Words):
        typesetter = replace(
            typesetter, corpus=Words(lambda rng: map(strip_marks, corpus.draw(rng)))
        )
    crops, labels = zip(
        *each(lambda n: typesetter.line(f"language {font_set} {n}", 16), range(count)), strict=True
    )
    return list(crops), list(labels)


def read(recogniser: Recogniser, crops: Sequence[Pixels]) -> list[Recognition]:
    return [line for page in each(recogniser.recognise, chunks(crops, 50)) for line in page]


def cer(labels: Sequence[str], lines: Sequence[Recognition]) -> float:
    pairs = zip(labels, lines, strict=True)
    return Errors.pooled(
        Errors.between(fold(label), fold(from_truth_order(line.label))) for label, line in pairs
    ).cer


def judged_words(
    labels: Sequence[str], lines: Sequence[Recognition]
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's features, and whether it is right."""
    features, right = [], []
    for label, line in zip(labels, lines, strict=True):
        if spans := [word.span() for word in re.finditer(r"\S+", line.label)]:
            read = [fold(from_truth_order(line.label[start:end])) for start, end in spans][::-1]
            right += _matches(read, label)
            features.append(words.word_features(line, spans)[::-1])
    return np.vstack(features), np.array(right)
