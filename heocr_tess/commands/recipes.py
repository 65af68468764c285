"""Commands that run the whole pipeline."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from heocr_base import files
from heocr_base.errors import InputError
from heocr_tess.choices import Stage
from heocr_tess.commands.options import Base, DeviceChoice, EngineChoice, Iterations, Range, given


def run(
    recipe: Annotated[str | None, Argument(help="A .toml file, or r6, nli or print.")] = None,
    pages: Annotated[Path | None, Option(help="With no recipe: images or a PDF.")] = None,
    text: Annotated[
        Path | None, Option(help="Their transcription, or the text to typeset.")
    ] = None,
    name: Annotated[str | None, Option(help="What `tesseract -l` will call the model.")] = None,
    out: Annotated[Path | None, Option(help="[default: build/NAME]")] = None,
    until: Annotated[Stage, Option(help="The last stage to run.")] = Stage.TRAINEDDATA,
    engine: EngineChoice = None,
    device: DeviceChoice = None,
    iterations: Iterations = None,
    base: Base = None,
    rounds: Annotated[int | None, Option(help="Times to align and train.")] = None,
    page_range: Range = None,
) -> None:
    """Fetch, align, train and select, as a recipe says."""
    from heocr_tess import recipe as recipes
    from heocr_tess.pipeline import Pipeline

    path = recipes.find_recipe(recipe) if recipe else None
    if path and not pages:
        written = recipes.load_recipe(path)
    elif pages and text and name and not path:
        book = {"name": name, "pages": pages, "text": text}
        written, text = recipes.Recipe.checked({"name": name, "books": [book]}, "the options"), None
    else:
        raise InputError("Give either a recipe, or all of --pages, --text and --name.")
    if text and not written.typeset:
        raise InputError(f"{path} names its own texts. Give --text with --pages and no recipe.")
    is_file = base and base.endswith(".traineddata")
    changes = {
        "name": name,
        "rounds": rounds,
        "typeset.text": text and text.absolute(),
        "train.engine": engine,
        "train.device": device,
        "train.iterations": iterations,
        "train.base": str(Path(str(base)).absolute()) if is_file else base,
        "books": page_range
        and [book.model_dump() | {"range": page_range} for book in written.books],
    }
    chosen = recipes.changed(written, given(**changes))
    recipes.check_name(chosen.name, path)
    provenance = {}
    if path:
        original = (
            recipes.load_recipe(recipes.SHIPPED / "r6.toml")
            if chosen.name == recipes.R6
            else written
        )
        about = {"file": path.name, "sha256": files.sha256(path)}
        provenance = {"recipe": about, "overrides": recipes.overrides(chosen, original)}
    home = path.parent if path else Path()
    for outcome in Pipeline(chosen, out or Path("build", chosen.name), home, provenance).run(until):
        print(outcome, flush=True)


def demo(
    out: Annotated[Path, Option(help="The folder to work in.")] = Path("build/demo"),
    engine: EngineChoice = None,
) -> None:
    """Run the whole pipeline on a small typeset book, with no network."""
    from heocr_tess.demo import run_demo

    print(*run_demo(out, engine), sep="\n")
