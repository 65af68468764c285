"""The demo, which typesets a small worn book and runs the whole pipeline on it, offline."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from heocr_base import files
from heocr_base.outputs import OutputFolder
from heocr_tess.choices import Stage
from heocr_tess.pipeline import Pipeline
from heocr_tess.recipe import Recipe
from heocr_tess.training.engines import choose_engine
from heocr_tess.training.record import load_run
from heocr_tess.training.settings import TrainSettings
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.wear import Wear

log = logging.getLogger(__name__)

STORY = Path(__file__).with_name("story.txt")
_NAME = "demo"
_BASE = "heb"  # The stock model, as most people start from, so that there is something to gain.
_HEAD = "סדר האותיות"
_PARTS = ("pages", "held-out")
_HELD_OUT_PAGES = 3
# Worn enough that the stock model misreads it visibly.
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
# Enough for a visible gain, and far fewer than a real book needs.
_ITERATIONS = {"torch": 5000, "lstmtraining": 700}


def typeset_demo(folder: Path) -> None:
    """Typeset the book into folder/pages and folder/held-out, unless it is there already."""
    present = [path for part in _PARTS for path in sorted((folder / part).glob("[!.]*"))]
    is_whole = sum(path.parent.name == "held-out" for path in present) >= 2 * _HELD_OUT_PAGES
    # Anything else in those folders would be taken for a page of the book.
    out = OutputFolder(folder, recognise=lambda path: is_whole and _is_demo_page(path))
    out.check(present)
    if is_whole:
        return
    log.info("Typesetting a worn book in %s.", folder)
    design = replace(
        BookDesign.random(1),
        wear=_WEAR,
        line_width=32 * LETTER_HEIGHT,
        lines_per_page=16,
        running_head=_HEAD,
    )
    with TemporaryDirectory() as scratch:
        pages = write_book(STORY.read_text("utf-8"), design, Path(scratch))
        for page in pages:
            part = "held-out" if page in pages[-_HELD_OUT_PAGES:] else "pages"
            for path in (page, page.with_suffix(".ref.txt")):
                out.write(folder / part / path.name, path.read_bytes())


def _is_demo_page(path: Path) -> bool:
    """Recognise by its running head a page of release 0.1.0's demo, which noted no checksums."""
    reference = path.with_name(path.name.partition(".")[0] + ".ref.txt")
    return reference.exists() and _HEAD.encode() in reference.read_bytes()


def _holds_a_demo(folder: Path) -> bool:
    last = load_run(folder)
    return last is not None and (last.name, last.inputs.base.name, last.settings["iterations"]) in [
        (_NAME, _BASE, iterations) for iterations in _ITERATIONS.values()
    ]


def run_demo(folder: Path, engine: str | None = None, *, force: bool = False) -> Iterator[str]:
    """Run the demo in `folder`, and yield its messages. An earlier demo there is replaced."""
    chosen = choose_engine(TrainSettings.checked({"engine": engine}, "the options"))
    book = folder / "book"
    with files.working_in(book):
        typeset_demo(book)
    recipe = {
        "name": _NAME,
        "rounds": 1,
        "books": [{"name": _NAME, "pages": book / "pages", "text": STORY}],
        "page_tests": [{"pages": str(book / "held-out")}],
        "train": {"base": _BASE, "engine": chosen, "iterations": _ITERATIONS[chosen]},
    }
    force = force or _holds_a_demo(folder)
    pipeline = Pipeline(Recipe.checked(recipe, "the demo"), folder, force=force)
    *trained, pages = pipeline.run(Stage.EVAL)
    yield from trained
    yield f"\nBefore and after, on typeset pages that were neither aligned nor trained on:\n{pages}"
