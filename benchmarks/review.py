"""Whether the 50 lines that `review` offers first teach more than 50 taken at random.

Each book is typeset and worn in a held-out face. Its reference stands in for the person, and the
models are tested on other pages of the book. Trainings are short, and alike but for their lines.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from alignment import align_book
from alignment.lines import store
from alignment.lines.cache import Cache
from alignment.lines.records import LineRecord, read_lines
from alignment.lines.stored_pages import stored_pages
from alignment.review import orders
from alignment.review.readings import best_readings
from benchmarks.harness import Figure, corpus
from heocr_base import files, images, tesseract
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.scoring.metrics import percent
from heocr_tess.training.preparation import Lines
from heocr_tess.training.run import Run, train
from heocr_tess.training.settings import TrainSettings
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.wear import Wear
from truth_order import fold, from_truth_order, is_pointed

SEEDS = range(1, 9)
LINES, ITERATIONS = 50, 1000
POOL_PAGES, TEST_PAGES = 20, 12
_WEAR = Wear(170, spread=0.3, softness=1.5, roughness=0.16, breaks=1, specks=0.3, ink=50, paper=225)


def measure(folder: Path) -> Iterator[Figure]:
    results = []
    for seed in SEEDS:
        results.append(rates := compare(folder / str(seed), seed))
        beside = f"{rates['random']:.2f} from random lines, {rates['base']:.2f} before"
        yield Figure(f"CER of book {seed} after {LINES} chosen lines", rates["chosen"], "%", beside)
    mean = {arm: fmean(rates[arm] for rates in results) for arm in results[0]}
    beside = f"{mean['random']:.2f} from random lines, {mean['as long']:.2f} from as much text"
    yield Figure("Mean CER after chosen lines", mean["chosen"], "%", beside, most=mean["random"])


def compare(folder: Path, seed: int) -> dict[str, float]:
    """The literal CER on the test pages: of the base, and after each way of picking lines."""
    pages = typeset(folder / "pages", seed)
    align_book(pages, None, home := folder / "lines")
    base, lines = tesseract.find_model(tesseract.DEFAULT_MODEL), read_lines(home)
    truth = {line.id: text for line in lines if (text := printed(line, folder / "pages"))}
    in_pool = {page.stem for page in pages[:POOL_PAGES]}
    pool = [line for line in lines if line.page in in_pool]
    test = [line for line in lines if line.page not in in_pool and line.id in truth]
    readings = best_readings(home, pool, stored_pages(store.about(home)), base)
    chosen = orders.by_teaching_value(pool, readings)[:LINES]
    shuffled = orders.at_random(pool, str(seed))
    # Chosen lines are longer, so a third arm has random lines with as many characters.
    lengths = np.cumsum([len(truth.get(name, "")) for name in shuffled])
    as_long = 1 + lengths.searchsorted(sum(len(truth.get(name, "")) for name in chosen))
    picks = {"chosen": chosen, "random": shuffled[:LINES], "as long": shuffled[:as_long]}
    models, by_id = {"base": base}, {line.id: line for line in pool}
    for arm, ids in picks.items():
        # A line that is not print costs its turn, as it would a person's time.
        picked = [by_id[name] for name in ids if name in truth]
        for line, crop in zip(picked, Cache(home).images(picked), strict=True):
            files.write(folder / arm / f"{line.id}.png", images.png(crop))
            files.write(folder / arm / f"{line.id}.gt.txt", truth[line.id])
        settings = TrainSettings(iterations=ITERATIONS, seed=seed)
        run = Run("model", folder / f"{arm}-run", Lines([folder / arm]), settings)
        train(run)
        models[arm] = run.model if run.model.exists() else base
    crops, labels = Cache(home).images(test), [fold(truth[line.id]) for line in test]
    return {arm: error_rate(model, crops, labels) for arm, model in models.items()}


def typeset(folder: Path, seed: int) -> list[Path]:
    design = replace(BookDesign.random(seed), wear=_WEAR)
    prose = [work for work in corpus() if len(work) > 80_000 and not is_pointed(work[:5000])]
    pages = write_book(prose[seed % len(prose)][:70_000], design, folder)
    return pages[: POOL_PAGES + TEST_PAGES]


def printed(line: LineRecord, pages: Path) -> str | None:
    """The line of the page's reference that this one shows, if any."""
    reference = (pages / f"{line.page}.ref.txt").read_text("utf-8").splitlines()
    found = process.extractOne(line.ocr, reference, scorer=fuzz.ratio, score_cutoff=60)
    return found[0] if found else None


def error_rate(model: Path, crops: list[images.Pixels], labels: list[str]) -> float:
    read = (fold(from_truth_order(line.label)) for line in Recogniser(model).recognise(crops))
    return percent(sum(map(Levenshtein.distance, labels, read)), sum(map(len, labels)))
