"""Options and helpers that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from heocr_base.errors import DamagedPagesError
from heocr_tess.choices import Device, EngineName

Pages = Annotated[list[Path], Argument(help="Images, folders, PDFs or a fetched book.")]
Model = Annotated[str, Option(help="A .traineddata file, or an installed or bundled model's name.")]
Base = Annotated[str | None, Option(help="The model to start from.  [default: heocr_print]")]
Range = Annotated[str | None, Option("--range", help="Only these pages, as in 1-20,35.")]
Force = Annotated[bool, Option("--force", help="Replace what is already there.")]
ReplaceRun = Annotated[bool, Option("--force", help="Replace a finished run in the same folder.")]
Iterations = Annotated[
    int | None, Option(help="How long to train, in lines seen.  [default: by the number of lines]")
]
EngineChoice = Annotated[
    EngineName | None,
    Option("--engine", help="The program that trains.  [default: torch, if installed]"),
]
DeviceChoice = Annotated[
    Device | None, Option("--device", help="Where torch trains; cuda is untested.  [default: cpu]")
]
Prepare = Annotated[bool, Option(help="Use the bundled line finder, or Tesseract's own layout.")]
ExactMarks = Annotated[
    bool, Option("--exact-marks", help="Take the text's vowels and accents as printed, unchecked.")
]
Fonts = Annotated[list[Path] | None, Option(help="A folder of more fonts to typeset in.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]


def given(**options: Any) -> dict[str, Any]:
    """Return the options that the user gave, which are those that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def report_damage(causes: list[str], outcome: str) -> None:
    """Raise DamagedPagesError if any page was damaged, with `outcome` and the first cause."""
    if causes:
        count = "1 page is" if len(causes) == 1 else f"{len(causes):,} pages are"
        raise DamagedPagesError(f"{count} damaged. {outcome} {causes[0]}")
