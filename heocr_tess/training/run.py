"""A RUN folder: lines in, a selected model out."""

import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from alignment.transcription import find_texts
from heocr_base import files, images, tesseract
from heocr_base.errors import InputError
from heocr_tess.choices import Stage
from heocr_tess.training import outputs, record
from heocr_tess.training.engines import choose_engine, load_engine
from heocr_tess.training.job import START, Checkpoint, Job
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.preparation import Lines, prepare
from heocr_tess.training.record import Record
from heocr_tess.training.settings import ENGINE_KEYS, TrainSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    lines: Lines
    settings: TrainSettings = field(default_factory=TrainSettings)
    provenance: Record = field(default_factory=dict)  # Added to the record as it is.

    @property
    def model(self) -> Path:
        return self.folder / f"{self.name}.traineddata"

    def where(self) -> str:
        return f"Wrote {self.model}, with report.html and MODEL_CARD.md beside it."


def train(run: Run, until: Stage = Stage.TRAINEDDATA) -> Record:
    """The run's record; empty when stopped before a checkpoint is chosen."""
    run, base = _with_engine(run), tesseract.find_model(run.settings.base)
    if base.resolve() == run.model.resolve():
        raise InputError(f"{base} is both the base and the result. Use another --name or --out.")
    with files.working_in(run.folder):
        stamp, last = _stamp(run, base), files.read_record(run.folder / record.FILE)
        if last.get("stamp") == stamp and outputs.are_whole(run.folder, last):
            return last
        outputs.refuse_foreign(run.model, last)
        job, held, inputs = prepare(run.lines, base, run.settings, run.folder)
        engine = load_engine(choose_engine(run.settings))
        engine.prepare(job)
        evaluation_set = EvaluationSet(job.select, job.folder, "select")
        if until == Stage.LSTMF:
            return {}
        checkpoints = engine.train(job)
        if until == Stage.CHECKPOINTS:
            return {}
        facts = {"name": run.name, **run.provenance, "inputs": inputs, "stamp": stamp}
        facts |= record.of_selection(run.settings, held, _scored(checkpoints, evaluation_set, job))
        return (
            facts
            if until == Stage.SELECT
            else outputs.finish(run.model, job, held, evaluation_set, facts)
        )


def _with_engine(run: Run) -> Run:
    engine = choose_engine(run.settings, typesets=bool(run.lines.typeset))
    if not run.settings.engine:
        why = "is installed" if engine == "torch" else "is ten times faster"
        log.info("Using the %s engine (the `fast` extra %s).", engine, why)
    changed = run.settings.model_dump(exclude_defaults=True)
    for other, keys in ENGINE_KEYS.items():
        for key in changed.keys() & keys if other != engine else ():
            log.warning("%s is a setting of the %s engine, and does nothing here.", key, other)
    return replace(run, settings=run.settings.model_copy(update={"engine": engine}))


def _stamp(run: Run, base: Path) -> str:
    lines, kinds = run.lines, (*images.SUFFIXES, ".txt", ".xml")
    folders = (*lines.train, *lines.select, *lines.test)
    stamps = [files.stamp(files.files_under(folder, kinds)) for folder in folders]
    stamps.append(files.stamp([base, *find_texts(lines.typeset)]))
    return files.fingerprint(run.name, lines, stamps, run.settings.model_dump(), run.provenance)


def _scored(
    checkpoints: list[Checkpoint], evaluation_set: EvaluationSet, job: Job
) -> list[Checkpoint]:
    path = job.folder / "scores.json"
    known = files.read_record(path)
    waiting = [point for point in checkpoints if not point.score and point.file not in known]
    results = evaluation_set.evaluate(
        [job.folder / point.file for point in waiting], job.folder / START
    )
    for point, (score, _) in zip(waiting, results, strict=True):
        known[point.file] = asdict(replace(point, score=score))
        files.write_record(path, known)
    return [
        point if point.score else Checkpoint.from_record(known[point.file]) for point in checkpoints
    ]
