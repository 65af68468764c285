"""What the command line offers, kept apart from all that is slow to import."""

from enum import StrEnum
from typing import Literal

EngineName = Literal["lstmtraining", "torch"]
Device = Literal["cpu", "cuda"]


class Stage(StrEnum):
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
