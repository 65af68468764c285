"""Putting a model where `tesseract -l NAME` finds it."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.outputs import CHECKSUMS, OutputFolder
from heocr_read.model import Model
from heocr_tess.recipe import find_recipe, load_recipe
from heocr_tess.training.record import FILE, load_run

# What `heocr-tess install` installed in release 0.1.0, which noted no checksums.
_FIRST_BUNDLED_MODEL = "32174c8088d61a106cba5eb2c37078ef630c7aa974b19b483e898bc03903abdf"


@dataclass(frozen=True)
class Installation:
    """Where a model was put. As a string, it says how to use the model."""

    path: Path
    needs_prefix: bool  # Tesseract finds it only if TESSDATA_PREFIX names its folder.

    def __str__(self) -> str:
        usage = f"  tesseract page.png out -l {shlex.quote(self.path.stem)}"
        if not self.needs_prefix:
            return f"Installed {self.path}. Use it as:\n{usage}"
        setting = f"  export TESSDATA_PREFIX={shlex.quote(str(self.path.parent))}"
        advice = "Add the first line to your shell's profile:"
        return f"Installed {self.path}. {advice}\n{setting}\n{usage}"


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
    record = load_run(folder)
    if not record:
        raise InputError(f"{folder} is not a finished run. Train first, or give a .traineddata.")
    if not (record.improved or record.model):
        raise InputError(
            f"The run in {folder} did not improve on {record.inputs.base.name}, so it has no model "
            "to install. Go on using that one."
        )
    return tesseract.find_model(folder / f"{record.name}.traineddata")


def install(
    model: Path, *, into: Path | None = None, user: bool = False, force: bool = False
) -> Installation:
    """Copy a model into Tesseract's folder or, if that is not writable, into the user's own.

    Args:
        model: A .traineddata file.
        into: The folder to use instead of either.
        user: Use the user's own folder even if Tesseract's is writable.
        force: Replace a model of the same name that this function did not install.

    Raises:
        InputError: The file is not a model, or another model of that name is in the way.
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
    needs_prefix = folder.resolve() != system.resolve()
    if needs_prefix:
        # Another tessdata hides Tesseract's own, with the files that hOCR and PDF output need.
        for entry in system.iterdir():
            if entry.name != CHECKSUMS and not os.path.lexists(folder / entry.name):
                (folder / entry.name).symlink_to(entry)
    return Installation(target, needs_prefix)
