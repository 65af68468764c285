"""Commands that run the whole pipeline."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from heocr_tess.choices import Stage
from heocr_tess.commands.options import (
    Base,
    DeviceChoice,
    EngineChoice,
    ExactMarks,
    Fonts,
    Iterations,
    Range,
    ReplaceRun,
    given,
    report_damage,
)


def run(
    recipe: Annotated[str | None, Argument(help="A .toml file, or r6, nli or print.")] = None,
    pages: Annotated[Path | None, Option(help="With no recipe: images or a PDF.")] = None,
    text: Annotated[
        Path | None,
        Option(
            help="Their transcription, or the text to typeset. With none, a book teaches itself."
        ),
    ] = None,
    name: Annotated[str | None, Option(help="What `tesseract -l` will call the model.")] = None,
    out: Annotated[Path | None, Option(help="[default: build/NAME]")] = None,
    until: Annotated[Stage, Option(help="The last stage to run.")] = Stage.TRAINEDDATA,
    engine: EngineChoice = None,
    device: DeviceChoice = None,
    iterations: Iterations = None,
    base: Base = None,
    rounds: Annotated[
        int | None, Option(help="Times to align and train.  [default: while they pay]")
    ] = None,
    page_range: Range = None,
    exact_marks: ExactMarks = False,
    fonts: Fonts = None,
    force: ReplaceRun = False,
) -> None:
    """Fetch, align, train and select, as a recipe says."""
    from heocr_tess.pipeline import Pipeline
    from heocr_tess.recipe import from_options

    training = given(engine=engine, device=device, iterations=iterations, base=base)
    training |= given(fonts=fonts and [str(folder.absolute()) for folder in fonts])
    changes = given(name=name, rounds=rounds) | {f"train.{key}": training[key] for key in training}
    changes |= {"align.niqqud": "exact"} if exact_marks else {}
    chosen, home, provenance = from_options(
        recipe, pages=pages, text=text, page_range=page_range, changes=changes
    )
    pipeline = Pipeline(chosen, out or chosen.default_folder, home, provenance, force)
    for outcome in pipeline.run(until):
        print(outcome, flush=True)
    report_damage(list(pipeline.damaged), "The other pages were used.")


def demo(
    out: Annotated[Path, Option(help="The folder to work in.")] = Path("build/demo"),
    engine: EngineChoice = None,
    force: ReplaceRun = False,
) -> None:
    """Run the whole pipeline on a small typeset book, with no network."""
    from heocr_tess.demo import run_demo

    for outcome in run_demo(out, engine, force=force):
        print(outcome, flush=True)
