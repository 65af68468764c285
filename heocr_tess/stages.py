"""Where a run can be told to stop."""

from enum import StrEnum


class Stage(StrEnum):
    FETCH = "fetch"
    ALIGN = "align"
    LSTMF = "lstmf"
    CHECKPOINTS = "checkpoints"
    SELECT = "select"
    TRAINEDDATA = "traineddata"
    EVAL = "eval"
