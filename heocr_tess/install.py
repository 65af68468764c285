"""Putting a model where `tesseract -l NAME` finds it."""

import os
import shlex
from pathlib import Path

from platformdirs import user_data_path

from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.outputs import CHECKSUMS, OutputFolder
from heocr_read.model import Model
from heocr_tess.recipe import find_recipe, load_recipe
from heocr_tess.training.record import FILE, RunRecord

# What `heocr-tess install` installed in release 0.1.0, which noted no checksums.
_FIRST_BUNDLED_MODEL = "32174c8088d61a106cba5eb2c37078ef630c7aa974b19b483e898bc03903abdf"


def find_model(given: str) -> Path:
    """Return the model that a file, a name, a run's folder or a recipe stands for."""
    path = Path(given)
    if path.suffix == ".toml":
        return _model_of_run(load_recipe(find_recipe(path)).default_folder)
    if path.suffix == ".traineddata" and not path.exists() and (path.parent / FILE).exists():
        _model_of_run(path.parent)  # It may be able to say why the model is missing.
    if (path / FILE).exists() or (path.is_dir() and len(path.parts) > 1):
        return _model_of_run(path)
    return tesseract.find_model(given)


def _model_of_run(folder: Path) -> Path:
    record = RunRecord.load(folder)
    if not record:
        raise InputError(f"{folder} is not a finished run. Train first, or give a .traineddata.")
    if not record.improved:
        raise InputError(
            f"The run in {folder} did not improve on {record.inputs.base.name}, so it has no model "
            "to install. Go on using that one."
        )
    return tesseract.find_model(folder / f"{record.name}.traineddata")


def install(
    model: Path, *, into: Path | None = None, user: bool = False, force: bool = False
) -> str:
    """Copy a model to Tesseract's folder, or else to the user's own, and say how to use it.

    Unless forced, it replaces only a copy that an earlier call made.
    """
    Model.load(model)
    system = tesseract.tessdata()
    own = user or not os.access(system, os.W_OK)
    folder = (into or (user_data_path("heocr-tess") / "tessdata" if own else system)).absolute()
    target = folder / model.name
    if not target.exists() or files.sha256(target) != files.sha256(model):
        ours = OutputFolder(folder, recognise=lambda old: files.sha256(old) == _FIRST_BUNDLED_MODEL)
        if os.path.lexists(target) and not (force or ours.owns(target)):
            raise InputError(
                f"{target} is a model of another origin. Rename yours, or replace it with --force."
            )
        files.copy(model, target)
        ours.adopt(target)
    usage = f"  tesseract page.png out -l {model.stem}"
    if folder.resolve() == system.resolve():
        return f"Installed {target}. Use it as:\n{usage}"
    # Another tessdata hides Tesseract's own, with the files that hOCR and PDF output need.
    for entry in system.iterdir():
        if entry.name != CHECKSUMS and not os.path.lexists(folder / entry.name):
            (folder / entry.name).symlink_to(entry)
    setting = f"  export TESSDATA_PREFIX={shlex.quote(str(folder))}"
    return f"Installed {target}. Add the first line to your shell's profile:\n{setting}\n{usage}"
