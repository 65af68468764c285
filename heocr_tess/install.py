"""Putting a model where `tesseract -l NAME` finds it."""

import os
import shlex
from pathlib import Path

from platformdirs import user_data_path

from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_read.model import Model, origin


def install(
    model: Path, *, into: Path | None = None, user: bool = False, force: bool = False
) -> str:
    """Returns how to use it. Where Tesseract's folder is not writable, the user's own is used."""
    Model.load(model)
    system = tesseract.tessdata()
    own = user or not os.access(system, os.W_OK)
    folder = (into or (user_data_path("heocr-tess") / "tessdata" if own else system)).absolute()
    target = folder / model.name
    differs = not target.exists() or files.sha256(target) != files.sha256(model)
    if target.exists() and differs and not (force or origin.is_ours(target)):
        raise InputError(
            f"{target} is a model of another origin. Rename yours, or replace it with --force."
        )
    if differs:
        files.copy(model, target)
    usage = f"  tesseract page.png out -l {model.stem}"
    if folder.resolve() == system.resolve():
        return f"Installed {target}. Use it as:\n{usage}"
    # Another tessdata hides Tesseract's own, with the files that hOCR and PDF output need.
    for entry in system.iterdir():
        if not os.path.lexists(folder / entry.name):
            (folder / entry.name).symlink_to(entry)
    setting = f"  export TESSDATA_PREFIX={shlex.quote(str(folder))}"
    return f"Installed {target}. Add the first line to your shell's profile:\n{setting}\n{usage}"
