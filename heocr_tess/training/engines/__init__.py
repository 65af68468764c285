"""The two trainers, lstmtraining and torch, behind one protocol."""

from importlib import import_module
from importlib.util import find_spec
from typing import Protocol, cast

from heocr_base import tesseract
from heocr_base.errors import InputError, ToolError
from heocr_read.model import Model
from heocr_tess.choices import EngineName
from heocr_tess.training.job import Checkpoint, Job
from heocr_tess.training.settings import TrainSettings

_MODULES = {"lstmtraining": ".lstmtraining", "torch": ".pytorch.engine"}


class Engine(Protocol):
    """What an engine's module provides. Each function resumes from the files in `job.folder`."""

    SCORER: str  # The name of what scores its checkpoints.
    READINGS_PER_ITERATION: int  # Lines that can be read in about half the time of an iteration.

    def prepare(self, job: Job) -> None:
        """Write the lines in the form that the engine reads."""

    def train(self, job: Job) -> list[Checkpoint]:
        """Train, and return the checkpoints, of which the first is the untrained base."""

    def score(self, job: Job, checkpoints: list[Checkpoint]) -> list[Checkpoint]:
        """Return the checkpoints with their scores on the selection lines, all by one scorer."""

    def load(self, job: Job, checkpoint: Checkpoint) -> Model:
        """Return one of the checkpoints as a model."""


def load_engine(name: EngineName) -> Engine:
    """Import an engine only when it is used, since PyTorch is optional and slow to import."""
    return cast(Engine, import_module(_MODULES[name], __name__))


def choose_engine(settings: TrainSettings, *, typesets: bool = False) -> EngineName:
    """Return the engine asked for, or else the fastest installed, once it is known to be usable.

    `typesets` says that training lines are to be typeset from text as training goes.
    """
    has_torch = find_spec("torch") is not None
    if settings.engine == "torch" and not has_torch:
        raise ToolError(
            "The torch engine needs PyTorch. Install the `fast` extra (`make setup` does), "
            "or use --engine lstmtraining."
        )
    engine = settings.engine or ("torch" if has_torch else "lstmtraining")
    if typesets and engine != "torch":
        raise InputError("Only the torch engine typesets lines as it trains. Use --engine torch.")
    if settings.device != "cpu" and engine != "torch":
        raise InputError("Only the torch engine can use a GPU. Use --engine torch or --device cpu.")
    tesseract.require("tesseract", "lstmeval", *["lstmtraining"] * (engine == "lstmtraining"))
    return engine
