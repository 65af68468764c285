"""The choices that the command line offers, in a module that is quick to import."""

from enum import StrEnum
from typing import Literal

EngineName = Literal["lstmtraining", "torch"]
Device = Literal["cpu", "cuda"]


class Stage(StrEnum):
    """A stage of the pipeline, as `run --until` and the make targets name it."""

    FETCH = "fetch"
    ALIGN = "align"
    LSTMF = "lstmf"
    CHECKPOINTS = "checkpoints"
    SELECT = "select"
    TRAINEDDATA = "traineddata"
    EVAL = "eval"

    @property
    def writes_model(self) -> bool:
        return self in (Stage.TRAINEDDATA, Stage.EVAL)
