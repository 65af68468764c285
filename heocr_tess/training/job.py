"""What either engine is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heocr_read.model import Model
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.settings import TrainSettings
from heocr_tess.typesetting.corpus import Corpus

WORK = "checkpoints"  # In a run's folder: a folder for each job.
START = "start.traineddata"  # In the job's folder: the base, as floats, with the alphabet grown.


@dataclass(frozen=True, slots=True)
class Sample:
    """A line that has passed every check. Its pixels stay on disk."""

    image: str
    text: str
    aspect: float
    book: str
    page: str


@dataclass(frozen=True)
class Job:
    start: Model
    train: Sequence[Sample]
    select: Sequence[Sample]
    folder: Path
    settings: TrainSettings
    typeset: Corpus | None = None  # Text for typeset lines, where it is not the training labels.


@dataclass(frozen=True)
class Checkpoint:
    arm: str
    iteration: int
    file: str  # Within the job's folder.
    score: Score | None = None

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Checkpoint":
        return cls(record["arm"], record["iteration"], record["file"], Score(**record["score"]))
