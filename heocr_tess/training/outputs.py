"""What a finished run leaves: the model in float and int8, its record, report and card."""

from dataclasses import asdict
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError
from heocr_read.model import Model, origin
from heocr_tess.scoring.evaluate import SEEN_TEXT
from heocr_tess.scoring.metrics import Score
from heocr_tess.training import report
from heocr_tess.training.engines import lstmtraining
from heocr_tess.training.job import START, WORK, Job
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.record import FILE, Record
from heocr_tess.training.split import Split

_CLEAR_SHARE, _CLEAR_COUNT = 0.2, 100  # Errors mended, beyond any doubt between the two scorers.


def refuse_foreign(model: Path, last: Record) -> None:
    is_a_run = "stamp" in last or (model.parent / WORK).is_dir()
    theirs = [model.with_name(name) for name in (FILE, *report.FILES) if not is_a_run]
    theirs += [path for path in _both(model) if path.exists() and not origin.is_ours(path)]
    for path in filter(Path.exists, theirs):
        raise InputError(f"{path} is not from a training run. Move it, or use another --out.")


def are_whole(folder: Path, record: Record) -> bool:
    made = record["files"].items()
    return all(
        (folder / name).exists() and files.sha256(folder / name) == sha for name, sha in made
    )


def finish(
    path: Path, job: Job, held: Split, evaluation_set: EvaluationSet, record: Record
) -> Record:
    start, paths = job.folder / START, _both(path)
    readings = _confirm(job, evaluation_set, record)
    model = origin.signed(_chosen(job, record), path.stem)
    for each, int8 in zip(paths, (False, True), strict=True):
        model.save(each, int8=int8)
    if held.test:
        results = EvaluationSet(held.test, job.folder, "test").evaluate([start, *paths], start)
        scores = (asdict(score) for score, _ in results)
        record["test"] = dict(zip(("base", "model", "int8"), scores, strict=True))
    record["model"] = {"network": model.spec, "alphabet": model.alphabet.characters()}

    seen = [sample.text for sample in (*job.train, *job.select)]
    seen += map(" ".join, (job.typeset.plain, job.typeset.pointed)) if job.typeset else []
    files.write(path.with_suffix(SEEN_TEXT), "\n".join(seen))
    paths += report.write(path.parent, record, job.select, readings)
    record["files"] = {
        made.relative_to(path.parent).as_posix(): files.sha256(made) for made in paths
    }
    files.write_record(path.with_name(FILE), record)
    return record


def _both(model: Path) -> list[Path]:
    return [model, model.parent / "int8" / model.name]


def _chosen(job: Job, record: Record) -> Model:
    chosen = job.folder / record["chosen"]["file"]
    is_model = chosen.suffix == ".traineddata"
    return Model.load(chosen) if is_model else lstmtraining.convert(chosen, job.folder / START)


def _confirm(job: Job, evaluation_set: EvaluationSet, record: Record) -> list[str]:
    """Tesseract has the last word on the winner, and on a base near it. Returns the readings."""
    start, measure = job.folder / START, job.settings.select_by
    ((score, readings),) = evaluation_set.evaluate([job.folder / record["chosen"]["file"]], start)
    base = Score(**record["selection"]["base"]) if record["improved"] else score
    in_process = record["improved"] and job.settings.engine == "torch"
    close = in_process and not _clearly_lower(getattr(score, measure), getattr(base, measure), job)
    if close:
        ((base, base_readings),) = evaluation_set.evaluate([start], start)
        if base.rank(measure) <= score.rank(measure):
            record |= {"improved": False, "chosen": record["checkpoints"][0]}
            score, readings = base, base_readings
    record["selection"] = {"base": asdict(base), "model": asdict(score)}
    record["base_scored_by"] = "torch" if in_process and not close else "lstmeval"
    return readings


def _clearly_lower(rate: float, base_rate: float, job: Job) -> bool:
    gain, characters = base_rate - rate, sum(len(sample.text) for sample in job.select)
    return gain > _CLEAR_SHARE * base_rate and gain / 100 * characters > _CLEAR_COUNT
