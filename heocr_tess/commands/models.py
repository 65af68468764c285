"""Commands about models."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from heocr_base import tesseract
from heocr_base.errors import ToolError
from heocr_tess.commands.options import (
    Base,
    DeviceChoice,
    EngineChoice,
    Fonts,
    Force,
    Iterations,
    Range,
    ReplaceRun,
    Seed,
    given,
)
from heocr_tess.typesetting.catalogue import FontSet


def synth(
    text: Annotated[list[Path], Argument(help="Hebrew texts, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for the lines.")],
    count: Annotated[int, Option(min=1, max=2_000_000, help="How many lines.")] = 1000,
    seed: Seed = 0,
    faces: Annotated[
        FontSet, Option(help="Which set of typefaces; no face is in two.")
    ] = FontSet.TRAIN,
    pointing: Annotated[
        Literal["plain", "partial", "pointed", "accented"] | None,
        Option(help="Which marks the lines have.  [default: all]"),
    ] = None,
    insertions: Annotated[
        Literal["none", "digits", "latin", "english"] | None,
        Option("--salt", help="What to insert into the text.  [default: all]"),
    ] = None,
    modern: Annotated[
        bool | None,
        Option("--modern/--old", help="Only modern type, or only old.  [default: both]"),
    ] = None,
    wear: Annotated[
        float | None, Option(min=0, max=1, help="From 0, a clean print, to 1.  [default: varied]")
    ] = None,
    genre: Annotated[
        Literal["modern", "rabbinic", "biblical", "yiddish"] | None,
        Option(help="The kind of text and print.  [default: all]"),
    ] = None,
    fonts: Fonts = None,
) -> None:
    """Typeset worn lines to train or test on."""
    from alignment.transcription import find_texts, read_work
    from heocr_tess.typesetting.corpus import Corpus
    from heocr_tess.typesetting.lines import Typesetter
    from heocr_tess.typesetting.synth import synthesise

    corpus = Corpus(map(read_work, find_texts(text)))
    synthesise(
        Typesetter(
            corpus, faces, pointing, insertions, modern, wear, genre=genre, fonts=tuple(fonts or ())
        ),
        out,
        count,
        seed,
    )
    print(f"Wrote {count:,} lines to {out}.")


def train(
    lines: Annotated[
        list[Path], Argument(help="Folders of lines, or of pages with ALTO or PAGE XML.")
    ],
    name: Annotated[
        str | None,
        Option(help="What `tesseract -l` will call the model.  [default: the folder's name]"),
    ] = None,
    out: Annotated[Path | None, Option(help="The run's folder.  [default: build/NAME]")] = None,
    base: Base = None,
    select_on: Annotated[
        list[Path] | None, Option(help="Lines on which to choose the best version of the model.")
    ] = None,
    test_on: Annotated[
        list[Path] | None, Option(help="Lines that only measure the result.")
    ] = None,
    engine: EngineChoice = None,
    device: DeviceChoice = None,
    iterations: Iterations = None,
    select_by: Annotated[
        Literal["bcer", "cer"],
        Option(help="Choose by the share of wrong characters: cer, or bcer to ignore their order."),
    ] = "bcer",
    replay: Annotated[
        float | None,
        Option(help="The share of typeset lines that the torch engine mixes in.  [default: 0.25]"),
    ] = None,
    precision: Annotated[
        Literal["auto", "float32", "bfloat16"], Option(help="The torch engine's arithmetic.")
    ] = "auto",
    seed: Seed = 0,
    force: ReplaceRun = False,
) -> None:
    """Fine-tune a model on labelled lines."""
    from heocr_tess.recipe import check_name, default_folder
    from heocr_tess.training import run
    from heocr_tess.training.preparation import Lines
    from heocr_tess.training.settings import TrainSettings

    name = run.default_name(lines[0]) if name is None else name
    check_name(name)
    chosen = given(base=base, engine=engine, device=device, iterations=iterations, replay=replay)
    settings = TrainSettings.checked(
        chosen | {"select_by": select_by, "precision": precision, "seed": seed}, ""
    )
    folders = Lines(lines, select_on or (), test_on or ())
    request = run.Run(name, out or default_folder(name), folders, settings, force=force)
    if record := run.train(request):
        for outcome in run.outcome(request, record):
            print(outcome, flush=True)


def evaluate(
    folders: Annotated[list[Path], Argument(help="Lines with .gt.txt, or pages with .ref.txt.")],
    model: Annotated[list[str] | None, Option(help="Repeat to compare with the first.")] = None,
    in_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    prepare: Annotated[bool, Option("--prepare", help="Read pages as `read` does.")] = False,
    strict: Annotated[
        bool, Option("--strict", help="Count marks, quote styles and line breaks.")
    ] = False,
    page_range: Range = None,
    seed: Seed = 0,
) -> None:
    """Measure models against references."""
    from heocr_tess.scoring.evaluate import evaluate
    from heocr_tess.scoring.table import as_json, as_table

    models = model or [tesseract.DEFAULT_MODEL]
    result = evaluate(
        folders, models, prepare=prepare, strict=strict, page_range=page_range, seed=seed
    )
    print(as_json(result) if in_json else as_table(result))


def install(
    model: Annotated[
        str, Argument(help="A .traineddata file, a run's folder or its recipe.")
    ] = tesseract.DEFAULT_MODEL,
    user: Annotated[bool, Option("--user", help="Into a folder of your own.")] = False,
    tessdata: Annotated[Path | None, Option(help="Into this folder.")] = None,
    force: Force = False,
) -> None:
    """Put a model where `tesseract -l NAME` finds it."""
    from heocr_tess.install import find_model, install

    print(install(find_model(model), into=tessdata, user=user, force=force))


def build(
    what: Annotated[Literal["line-finder", "language-model"], Argument(help="What to build.")],
    text: Annotated[list[Path], Argument(help="Hebrew and Yiddish texts, or folders of them.")],
    out: Annotated[Path, Option(help="The folder to work in.")] = Path("build/bundled"),
    fonts: Fonts = None,
    steps: Annotated[int | None, Option(min=1, help="How long to train the line finder.")] = None,
    force: Force = False,
) -> None:
    """Rebuild the bundled line finder or language model."""
    from heocr_tess import bundled

    if what == "language-model":
        built = bundled.build_language_model(text, out, force=force)
    else:
        built = bundled.build_line_finder(text, fonts or [], out, steps, force=force)
    print(f"Wrote {built}. To use it, copy it into {tesseract.BUNDLED}.")


def doctor() -> None:
    """Show what is installed, what is missing and how to mend it."""
    from heocr_tess.doctor import check_installation

    findings = list(check_installation())
    print(*findings, sep="\n")
    if any(finding.remedy and finding.essential for finding in findings):
        raise Exit(ToolError.exit_code)
