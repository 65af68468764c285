"""The whole pipeline with no network, on a small worn book typeset on the spot."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from heocr_base import files
from heocr_tess.choices import Stage
from heocr_tess.pipeline import Pipeline
from heocr_tess.recipe import Recipe
from heocr_tess.training.engines import choose_engine
from heocr_tess.training.settings import TrainSettings
from heocr_tess.typesetting.book import Design, write_book
from heocr_tess.typesetting.faces import BODY
from heocr_tess.typesetting.wear import Wear

log = logging.getLogger(__name__)

STORY = Path(__file__).with_name("story.txt")
_HELD_OUT_PAGES = 3
_WEAR = Wear(
    180,
    spread=0.3,
    softness=1.4,
    roughness=0.14,
    breaks=0.9,
    specks=0.3,
    show_through=0.15,
    ink=50,
    paper=225,
)
_ITERATIONS = {"torch": 5000, "lstmtraining": 700}


def typeset_demo(folder: Path) -> None:
    """Into folder/pages and folder/held-out."""
    design = replace(
        Design.random(1), wear=_WEAR, measure=32 * BODY, lines_per_page=16, head="סדר האותיות"
    )
    pages = write_book(STORY.read_text("utf-8"), design, folder / "pages")
    (folder / "held-out").mkdir(exist_ok=True)
    for page in pages[-_HELD_OUT_PAGES:]:
        for path in (page, page.with_suffix(".ref.txt")):
            path.replace(folder / "held-out" / path.name)


def run_demo(folder: Path, engine: str | None = None) -> Iterator[str]:
    """From the stock model, as most people start, so that there is something to gain."""
    chosen = choose_engine(TrainSettings.checked({"engine": engine}, "the options"))
    book = folder / "book"
    with files.working_in(book):
        if len(list(book.glob("held-out/*"))) < 2 * _HELD_OUT_PAGES:
            log.info("Typesetting a worn book in %s.", book)
            typeset_demo(book)
    recipe = {
        "name": "demo",
        "books": [{"name": "demo", "pages": book / "pages", "text": STORY}],
        "page_tests": [{"pages": str(book / "held-out")}],
        "train": {"base": "heb", "engine": chosen, "iterations": _ITERATIONS[chosen]},
    }
    *trained, pages = Pipeline(Recipe.checked(recipe, "the demo"), folder).run(Stage.EVAL)
    yield from trained
    yield f"\nBefore and after, on typeset pages that were neither aligned nor trained on:\n{pages}"
