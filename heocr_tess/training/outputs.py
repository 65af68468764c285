"""What a finished run leaves: the model in float and int8, its record, report and card."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from heocr_base import files
from heocr_base.errors import InputError
from heocr_tess.model import Model, origin
from heocr_tess.scoring.evaluate import TRAINING_TEXT
from heocr_tess.training import lstmtraining, report
from heocr_tess.training.job import START, Job
from heocr_tess.training.lstmeval import Exam
from heocr_tess.training.split import Split

RECORD = "run.json"


def refuse_foreign(model: Path) -> None:
    if model.exists() and not origin.is_ours(model):
        raise InputError(f"{model} was not made by heocr-tess. Move it, or use another --out.")


def are_whole(folder: Path, record: dict[str, Any]) -> bool:
    made = record.get("files", {})
    return all(
        (folder / name).exists() and files.sha256(folder / name) == made[name] for name in made
    )


def finish(
    folder: Path, job: Job, held: Split, exam: Exam, record: dict[str, Any]
) -> dict[str, Any]:
    name, start = record["name"], job.folder / START
    chosen = job.folder / record["chosen"]["file"]
    model = (
        Model.load(chosen)
        if chosen.suffix == ".traineddata"
        else lstmtraining.convert(chosen, start)
    )
    model = origin.signed(model, name)
    paths = [folder / f"{name}.traineddata", folder / "int8" / f"{name}.traineddata"]
    for path, int8 in zip(paths, (False, True), strict=True):
        model.save(path, int8=int8)

    # Whatever scored the checkpoints, the figures that are reported are Tesseract's own.
    ((score, readings),) = exam.sit(paths[:1], start)
    record["selection"]["model"] = asdict(score)
    if held.test:
        results = Exam(held.test, job.folder, "test").sit([start, *paths], start)
        scores = (asdict(score) for score, _ in results)
        record["test"] = dict(zip(("base", "model", "int8"), scores, strict=True))
    record["model"] = {"network": model.spec, "alphabet": model.alphabet.characters()}

    words = (
        [" ".join(pool) for pool in (job.typeset.plain, job.typeset.pointed)] if job.typeset else []
    )
    files.write(folder / TRAINING_TEXT, "\n".join([*(sample.text for sample in job.train), *words]))
    paths += report.write(folder, record, job.select, readings)
    record["files"] = {path.relative_to(folder).as_posix(): files.sha256(path) for path in paths}
    files.write_record(folder / RECORD, record)
    return record


def describe(record: dict[str, Any]) -> str:
    """The outcome, for a terminal."""
    chosen = record["chosen"]
    rows = [
        f"Chose {chosen['arm']} at {chosen['iteration']:,} iterations."
        if record["improved"]
        else "No checkpoint beat the base, so this is NOT an improvement: the model is the base's."
    ]
    titles = {
        "selection": ("select", "Selection lines (they chose the checkpoint, so they flatter it)"),
        "test": ("test", "Test lines (neither trained nor selected on)"),
    }
    for key, (part, title) in titles.items():
        if key in record:
            before, after = record[key]["base"], record[key]["model"]
            rates = (f"{rate.upper()} {before[rate]:.2f}% -> {after[rate]:.2f}%" for rate in before)
            rows += [f"{title}: {record['split'][part]['lines']:,}", "  " + ", ".join(rates)]
    return "\n".join(rows)
