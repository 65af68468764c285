"""What a run leaves: the model in float and int8 if it beat its base, a report and a card."""

from collections.abc import Sequence
from pathlib import Path

from heocr_base import files, images
from heocr_base.parallel import chunks, each
from heocr_read.model import Model, origin
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.scoring import overlap
from heocr_tess.scoring.metrics import Score
from heocr_tess.training import report
from heocr_tess.training.engines import Engine
from heocr_tess.training.finished import model_files
from heocr_tess.training.job import START, Job, Sample
from heocr_tess.training.lstmeval import QUICK_LINES, EvaluationSet
from heocr_tess.training.record import Comparison, ModelFacts, RunRecord
from heocr_tess.training.split import Split
from heocr_tess.training.suspects import check_labels
from truth_order import to_truth_order

_LINES_AT_ONCE = 48  # To bound memory.


def write(
    folder: Path,
    record: RunRecord,
    job: Job,
    split: Split,
    engine: Engine,
    also_seen: Sequence[str] = (),
) -> None:
    """Write a run's files, and add to the record their checksums, the test and the label check.

    `also_seen` is text that the model has learnt from, besides the job's.
    """
    paths = []
    if record.improved:
        seen = [sample.text for sample in (*job.train, *job.select)] + list(also_seen)
        seen += [" ".join(job.typeset)] if job.typeset else []
        record.model = write_model(folder, record.name, engine.load(job, record.chosen), seen)
        paths = [folder / file for file in model_files(record.name)]
        if split.test:
            models = [job.folder / START, *paths]
            if engine.SCORER == "lstmeval" or len(split.test) <= QUICK_LINES:
                scores = EvaluationSet(split.test, job.folder, "test").scores(models, models[0])
                record.test_scored_by = "lstmeval"
            else:  # lstmeval would add a quarter to the run's time.
                scores = [literal_score(model, split.test) for model in models]
                record.test_scored_by = "onnxruntime"
            record.test = Comparison(base=scores[0], model=scores[1], int8=scores[2])
    if not record.label_check:
        samples = [*split.train, *split.select, *split.test]
        record.label_check = check_labels(job, samples, record.checkpoints, engine)
    record.files = checksums(folder, paths + report.write(folder, record))


def write_model(folder: Path, name: str, model: Model, seen: Sequence[str]) -> ModelFacts:
    """Write the model in float and int8, with its name and a sketch of the text it has seen."""
    model = overlap.with_seen_text(origin.signed(model, name), "\n".join(seen))
    for file, int8 in zip(model_files(name), (False, True), strict=True):
        model.save(folder / file, int8=int8)
    return ModelFacts(network=model.spec, alphabet=model.alphabet.characters())


def checksums(folder: Path, paths: Sequence[Path]) -> dict[str, str]:
    """Return the files' checksums, by their paths within the folder."""
    return {path.relative_to(folder).as_posix(): files.sha256(path) for path in paths}


def literal_score(model: Path, samples: Sequence[Sample]) -> Score:
    """Score a model in this process, with no language model."""
    labels = [to_truth_order(sample.text) for sample in samples]
    return Score.of(labels, readings(Recogniser(model), samples))


def readings(recogniser: Recogniser, samples: Sequence[Sample]) -> list[str]:
    """Return the reading of each sample, in label order."""

    def read(some: Sequence[Sample]) -> list[str]:
        crops = [images.read_grey(Path(sample.image)) for sample in some]
        return [line.label for line in recogniser.recognise(crops)]

    batches = each(read, chunks(samples, _LINES_AT_ONCE), "Testing", "batch")
    return [reading for batch in batches for reading in batch]
