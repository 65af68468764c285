"""RUN/run.json: what went into a run, which checkpoint was chosen and how it scored."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from alignment.lines.records import LABEL_SUFFIX, Origin
from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.tesseract import DEFAULT_MODEL
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.job import Checkpoint, Sample
from heocr_tess.training.split import Split, Unit

FILE = "run.json"
IMPORTED = "imported"  # Stands for the origin of ground truth that was not made here.


class BaseFile(BaseModel):
    """The model that training started from."""

    name: str
    sha256: str


class RecipeFile(BaseModel):
    """The recipe that asked for the run."""

    file: str
    sha256: str


class Provenance(BaseModel):
    """What a recipe adds to the record."""

    recipe: RecipeFile | None = None
    overrides: dict[str, Any] | None = None
    books_digest: str | None = None  # Of the recipe's books and of how they are aligned.


class LinesFolder(BaseModel):
    """A digest of a folder's lines. The other keys are its book's title, origin and rights."""

    model_config = ConfigDict(extra="allow")
    digest: str
    hard: int | None = None  # How many of its lines a person was offered for being hard to read.


class SkippedLine(BaseModel):
    """A line that failed a check and was left out."""

    file: str
    reason: str


class Inputs(BaseModel):
    """What the run was made from. `lines` is by folder."""

    base: BaseFile
    lines: dict[str, LinesFolder]
    unlabelled: dict[str, LinesFolder] | None = None  # Books that also gave model labels.
    typeset_text: str | None = None  # A digest.
    skipped: list[SkippedLine]


class Part(BaseModel):
    """The training, selection or test lines."""

    lines: int
    held_out_by: Unit | None = None
    books: list[str] | None = None
    pages: list[str] | None = None
    origins: dict[str, int] | None = None  # How many labels have each `Origin`, or are IMPORTED.

    @classmethod
    def of(cls, samples: Sequence[Sample], unit: Unit, *, is_held_out: bool = True) -> Self:
        """Describe the samples, which were parted from the others by `unit`."""
        places = dict.fromkeys((sample.book, sample.page) for sample in samples)
        return cls(
            lines=len(samples),
            held_out_by=unit if is_held_out and samples else None,
            books=list(dict.fromkeys(book for book, _ in places)),
            pages=[page for _, page in places] if unit in ("page", "line") else None,
            origins=Counter(str(sample.origin or IMPORTED) for sample in samples) or None,
        )


class Parts(BaseModel):
    """The split of the lines."""

    train: Part
    select: Part
    test: Part

    @classmethod
    def of(cls, split: Split) -> Self:
        return cls(
            train=Part.of(split.train, split.select_unit, is_held_out=False),
            select=Part.of(split.select, split.select_unit),
            test=Part.of(split.test, split.test_unit),
        )


class Comparison(BaseModel):
    """The base and the model on the same lines."""

    base: Score
    model: Score
    int8: Score | None = None


class Confirmation(Comparison):
    """Tesseract's own check of a winner that another scorer chose, on some selection lines."""

    lines: int


class Suspect(BaseModel):
    """A line whose label may be wrong."""

    image: str
    file: str  # The one that holds the label.
    line_id: str | None = None  # For a line of a LINES folder, which can be reviewed.
    label: str
    reading: str
    evidence: float  # A log-likelihood ratio against the label, in nats.

    @classmethod
    def of(cls, sample: Sample, reading: str, evidence: float) -> Self:
        """Describe a sample that is read otherwise than it is labelled."""
        is_aligned = sample.origin in (Origin.TRANSCRIPTION, Origin.PERSON)
        return cls(
            image=sample.image,
            file=sample.label_file or sample.image,
            line_id=Path(sample.label_file).name[: -len(LABEL_SUFFIX)] if is_aligned else None,
            label=sample.text,
            reading=reading,
            evidence=round(evidence, 1),
        )


class LabelCheck(BaseModel):
    """How many labels were checked against their images, and the most suspect, worst first."""

    lines: int
    suspects: list[Suspect]


class ModelFacts(BaseModel):
    """The model's network, in Tesseract's VGSL notation, and the characters that it can write."""

    network: str
    alphabet: str


class Evidence(BaseModel):
    """What a model's readings of unlabelled lines show. None of it is an error rate."""

    # The percentage of characters that change when a line is read again, with other margins and
    # with the language model.
    unsteady: float
    perplexity: float  # Of the literal readings, per letter, under the language model.
    sure: dict[str, int]  # By class, the characters that the first model read beyond doubt.
    lost: dict[str, int]  # Of those, how many this model no longer reads.


class SelfTrainingRound(BaseModel):
    """How many model labels a round learnt from, and what its model then showed."""

    labels: int
    evidence: Evidence


Ending = Literal[
    "few lines", "illegible", "well read", "unlearning", "no gain", "little gain", "last round"
]


class SelfTraining(BaseModel):
    """How a model learnt from lines that have no label."""

    lines: int  # That it could learn from.
    check_lines: int  # Held back for the evidence.
    before: Evidence | None = None
    rounds: list[SelfTrainingRound] = Field(default_factory=list)
    chosen: int = 0  # The number of the round whose model is the result, or 0 for none.
    ending: Ending  # Why there were no more rounds.

    def ended(self, ending: Ending) -> Self:
        """Return a copy with this ending."""
        return self.model_copy(update={"ending": ending})


class FinishedRun(Provenance):
    """The keys that every run.json has. Those with a default may be absent."""

    name: str
    stamp: str  # Of the inputs, to see quickly that nothing has changed.
    inputs: Inputs
    versions: dict[str, str]
    settings: dict[str, Any]  # Not validated, since another release may have written them.
    improved: bool
    test: Comparison | None = None
    model: ModelFacts | None = None  # Absent if the run gave no model.
    files: dict[str, str] = Field(default_factory=dict)  # Checksums, by path within the folder.

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Return the record of the finished run in a folder, or None if there is no run.json."""
        if not (folder / FILE).exists():
            return None
        try:
            return cls.model_validate(files.read_record(folder / FILE))
        except ValidationError:
            raise InputError(
                f"{folder / FILE} is not from a training run. Move it, or use another folder."
            ) from None

    def save(self, folder: Path) -> None:
        """Write the record to run.json in the folder."""
        files.write_record(folder / FILE, self.model_dump(exclude_none=True))


class RunRecord(FinishedRun):
    """A run that chose its model on labelled lines."""

    held_out_by: Unit
    split: Parts
    checkpoints: list[Checkpoint]  # The first is the base.
    chosen: Checkpoint
    selection: Comparison
    base_scored_by: str = "lstmeval"
    confirmation: Confirmation | None = None
    test_scored_by: str | None = None
    label_check: LabelCheck | None = None
    self_training: SelfTraining | None = None  # If the model also learnt from unlabelled lines.


class SelfTrainedRecord(FinishedRun):
    """A run that had too few labelled lines to choose on. `test` is from the checked sample."""

    self_training: SelfTraining
    labels: dict[str, int]  # How many were learnt from, by origin.
    test_lines: int
    reader: str = DEFAULT_MODEL  # The name or path of the model whose sample was held back.
    alignment: str | None = None  # A digest of the lines as they are without people's decisions.


def load_run(folder: Path) -> RunRecord | SelfTrainedRecord | None:
    """Return the record of the finished run in a folder, of whichever kind it is."""
    is_self_trained = "labels" in files.read_record(folder / FILE)
    return (SelfTrainedRecord if is_self_trained else RunRecord).load(folder)
