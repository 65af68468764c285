"""A RUN folder: lines in, a selected model out."""

import logging
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from alignment.lines import corrections
from alignment.lines.in_use import in_use
from alignment.transcription import find_texts
from heocr_base import files, images, tesseract
from heocr_base.errors import NoImprovementError
from heocr_tess.choices import Stage
from heocr_tess.training import finished, outputs, report, selection, summary
from heocr_tess.training.engines import Engine, choose_engine, load_engine
from heocr_tess.training.job import START, WORK, Checkpoint, Job
from heocr_tess.training.preparation import Lines, prepare
from heocr_tess.training.record import (
    Comparison,
    FinishedRun,
    Inputs,
    Parts,
    Provenance,
    RunRecord,
    load_run,
)
from heocr_tess.training.settings import BASE, ENGINE_KEYS, TrainSettings
from heocr_tess.training.split import Split

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A request to train the model `name` on some lines, with `folder` for its work and results."""

    name: str
    folder: Path
    lines: Lines
    settings: TrainSettings = field(default_factory=TrainSettings)
    provenance: Provenance = field(default_factory=Provenance)
    force: bool = False  # Replace a finished run that has other inputs.

    @property
    def model(self) -> Path:
        """Where the float model is written."""
        return self.folder / f"{self.name}.traineddata"


def default_name(lines: Path) -> str:
    """Return a name for the model of a folder of lines, in the characters that a name may have."""
    return "_".join(re.findall(r"\w+", lines.resolve().name))[:80] or "model"


def train(run: Run, until: Stage = Stage.TRAINEDDATA) -> RunRecord | None:
    """Train, choose a checkpoint and write the results, resuming from wherever the run had got.

    Returns the record, or None if `until` comes before the choice. A model is written only if
    `record.improved`. Raises InputError rather than replace another finished run, unless forced.
    """
    run, base = with_engine(run), tesseract.find_model(run.settings.base)
    finished.refuse_base_as_result(run.folder, run.name, base)
    with files.working_in(run.folder), in_use(run.lines.folders):
        stamp, last = _stamp(run, base), load_run(run.folder)
        is_complete = last and finished.is_complete(run.folder, last)
        if isinstance(last, RunRecord) and is_complete and last.stamp == stamp:
            return last
        difference = check_request(run, until)
        job, split, inputs = prepare(run.lines, base, run.settings, run.folder)
        if last and not difference:
            difference = finished.lines_difference(last, inputs, Parts.of(split))
            if isinstance(last, RunRecord) and is_complete and not difference:
                return last
        if until.writes_model:
            finished.refuse_to_replace(run.folder, None if run.force else difference)
            finished.refuse_to_overwrite(run.folder, run.name, last)

        engine = load_engine(choose_engine(run.settings))
        job.start.save(job.folder / START)
        engine.prepare(job)
        if until == Stage.LSTMF:
            return None
        checkpoints = engine.train(job)
        if until == Stage.CHECKPOINTS:
            return None
        record = _select(run, job, split, engine, engine.score(job, checkpoints), inputs, stamp)
        if until.writes_model:
            outputs.write(staged := job.folder / "result", record, job, split, engine)
            publish(run, record, staged, last, base)
        return record


def adopt(run: Run, source: Path, record: RunRecord) -> RunRecord:
    """Make the finished run in the folder `source` this run's result, and return its record."""
    with files.working_in(run.folder):
        last = load_run(run.folder)
        if last == record and finished.is_complete(run.folder, record):
            return record
        staged = run.folder / WORK / "result"
        for file in record.files:
            files.copy(source / file, staged / file)
        record = record.model_copy()
        publish(run, record, staged, last, tesseract.find_model(run.settings.base))
        return record


def check_request(run: Run, until: Stage) -> str | None:
    """Refuse at once what would replace a finished run. Otherwise return how it differs, if so."""
    last = load_run(run.folder)
    if not last:
        return None
    settings = run.settings.model_copy(update={"engine": choose_engine(run.settings)})
    base = tesseract.find_model(settings.base)
    difference = finished.request_difference(last, run.name, settings, base, run.provenance)
    if until.writes_model and not run.force:
        finished.refuse_to_replace(run.folder, difference)
    return difference


def outcome(run: Run, record: RunRecord) -> Iterator[str]:
    """Yield what to tell the user of a run. Raises NoImprovementError if it left no model."""
    yield summary.describe(record)
    if not record.files:
        return
    page = run.folder / next(file for file in record.files if file.endswith(report.PAGE))
    if record.label_check and (suspects := record.label_check.suspects):
        yield f"{summary.counted(len(suspects), 'label')} may be wrong; see {page}."
    if not record.improved:
        raise NoImprovementError(
            f"Training did not improve on {record.inputs.base.name}, so this run gives no model. "
            f"Go on using that one, or train on more lines. The report is {page}."
        )
    yield f"Wrote {run.model}, with {' and '.join(report.FILES)} beside it."


def with_engine(run: Run) -> Run:
    """Return the run with its engine chosen, and warn of settings that the engine ignores."""
    engine = choose_engine(run.settings, typesets=bool(run.lines.typeset))
    if not run.settings.engine and engine == "lstmtraining":
        log.info(
            "Training with Tesseract's own program. PyTorch, which `make setup` or the `fast` "
            "extra installs, would be about ten times as fast."
        )
    changed = run.settings.model_dump(exclude_defaults=True)
    for other, keys in ENGINE_KEYS.items():
        for key in changed.keys() & keys if other != engine else ():
            log.warning("%s is a setting of the %s engine, and does nothing here.", key, other)
    return replace(run, settings=run.settings.model_copy(update={"engine": engine}))


def recorded_request(run: Run) -> dict[str, Any]:
    """Return the keys of run.json that say what was asked for, and of which programs."""
    packages = ["heocr-tess", *["torch"] * (run.settings.engine == "torch")]
    return dict(run.provenance) | {
        "name": run.name,
        "versions": {
            "tesseract": tesseract.version(),
            **{name: version(name) for name in packages},
        },
        "settings": run.settings.model_dump(mode="json"),
    }


def _stamp(run: Run, base: Path) -> str:
    """Return a fingerprint of the request and of its files' sizes and times."""
    lines, kinds = run.lines, (*images.SUFFIXES, ".txt", ".xml", corrections.FILE)
    stamps = [files.stamp(files.files_under(folder, kinds)) for folder in lines.folders]
    stamps.append(files.stamp([base, *find_texts(lines.typeset)]))
    settings, books = run.settings.model_dump(), run.provenance.books_digest
    return files.fingerprint(run.name, lines, stamps, settings, books)


def _select(
    run: Run,
    job: Job,
    split: Split,
    engine: Engine,
    checkpoints: list[Checkpoint],
    inputs: Inputs,
    stamp: str,
) -> RunRecord:
    """Choose among scored checkpoints, and return the record of the run so far."""
    base, chosen = checkpoints[0], selection.best(checkpoints, run.settings.select_by)
    confirmation = None
    if chosen.arm != BASE and engine.SCORER != "lstmeval":
        agrees, confirmation = selection.confirm(job, chosen)
        chosen = chosen if agrees else base
    assert base.score and chosen.score
    return RunRecord(
        **recorded_request(run),
        stamp=stamp,
        inputs=inputs,
        held_out_by=split.select_unit,
        split=Parts.of(split),
        checkpoints=checkpoints,
        chosen=chosen,
        improved=chosen.arm != BASE,
        selection=Comparison(base=base.score, model=chosen.score),
        base_scored_by=engine.SCORER,
        confirmation=confirmation,
    )


def publish(
    run: Run, record: FinishedRun, staged: Path, last: FinishedRun | None, base: Path
) -> None:
    """Put the results in the run's folder, unless that would trade a model for none."""
    if last and last.improved and not record.improved:
        log.warning("The earlier run in %s is kept, since this one gives no model.", run.folder)
        record.save(staged)
        home = staged.relative_to(run.folder)
        record.files = {str(home / file): checksum for file, checksum in record.files.items()}
    else:
        finished.publish(record, staged, run.folder, last, inputs=[base])
        shutil.rmtree(staged)
