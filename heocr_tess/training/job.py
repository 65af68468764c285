"""What either engine is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alignment.lines.records import Origin
from heocr_read.model import Model
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.settings import TrainSettings
from heocr_tess.typesetting.corpus import Corpus

WORK = "checkpoints"  # In a run's folder: a folder for each job.
START = "start.traineddata"  # In the job's folder: the base, as floats, with the alphabet grown.


@dataclass(frozen=True, slots=True)
class Sample:
    """A labelled line that has passed every check. Its pixels stay on disk."""

    image: str  # A path, as a string to save memory.
    text: str  # In reading order.
    aspect: float  # The image's width over its height.
    book: str
    page: str
    label_file: str = ""  # The .gt.txt or XML file that holds the text.
    origin: Origin | None = None  # None for ground truth that was not made here.


@dataclass(frozen=True)
class Job:
    """What an engine needs to train. It keeps its working files in `folder`."""

    start: Model  # The base, able to write every character of the labels.
    train: Sequence[Sample]
    select: Sequence[Sample]
    folder: Path
    settings: TrainSettings
    typeset: Corpus | None = None  # Text for typeset lines, where it is not the training labels.


@dataclass(frozen=True)
class Checkpoint:
    """A model saved during training, with its score on the selection lines once that is known."""

    arm: str  # Which of the job's trainings it is from, or `settings.BASE` for the base.
    iteration: int  # Lines learnt from, counting repeats.
    file: str  # Within the job's folder.
    score: Score | None = None

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Checkpoint":
        """Rebuild a scored checkpoint from what `dataclasses.asdict` made of it."""
        return cls(record["arm"], record["iteration"], record["file"], Score(**record["score"]))
