"""What a run leaves: the model in float and int8 if it beat its base, a report and a card."""

from pathlib import Path

from heocr_base import files
from heocr_read.model import Model, origin
from heocr_tess.scoring import overlap
from heocr_tess.training import report
from heocr_tess.training.engines import Engine
from heocr_tess.training.finished import model_files
from heocr_tess.training.job import START, Job
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.record import Comparison, ModelFacts, RunRecord
from heocr_tess.training.split import Split


def write(folder: Path, record: RunRecord, job: Job, split: Split, engine: Engine) -> None:
    """Write a run's files, and add them, the model's facts and its test scores to the record."""
    paths = []
    if record.improved:
        model = _labelled(engine.load(job, record.chosen), record.name, job)
        paths = [folder / file for file in model_files(record.name)]
        for path, int8 in zip(paths, (False, True), strict=True):
            model.save(path, int8=int8)
        record.model = ModelFacts(network=model.spec, alphabet=model.alphabet.characters())
        if split.test:
            start = job.folder / START
            scores = EvaluationSet(split.test, job.folder, "test").scores([start, *paths], start)
            record.test = Comparison(base=scores[0], model=scores[1], int8=scores[2])
    paths += report.write(folder, record, job.select, engine.read(job, record.chosen))
    record.files = {path.relative_to(folder).as_posix(): files.sha256(path) for path in paths}


def _labelled(model: Model, name: str, job: Job) -> Model:
    """Return the model with its name, and with a sketch of the text that it has seen."""
    seen = [sample.text for sample in (*job.train, *job.select)]
    seen += [" ".join(job.typeset)] if job.typeset else []
    return overlap.with_seen_text(origin.signed(model, name), "\n".join(seen))
