"""A RUN folder: lines in, a selected model out, with its record, report and card."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from alignment import store
from alignment.transcription import find_texts, read_work
from heocr_base import files, images, tesseract
from heocr_base.errors import InputError, ToolError
from heocr_tess.model import Model
from heocr_tess.model.word_lists import with_dictionary
from heocr_tess.stages import Stage
from heocr_tess.training import lstmtraining, outputs
from heocr_tess.training.job import BASE, START, Checkpoint, Job, Sample
from heocr_tess.training.lstmeval import Exam
from heocr_tess.training.samples import Inspector, learnable
from heocr_tess.training.settings import Engine, TrainSettings
from heocr_tess.training.split import Split, split
from heocr_tess.training.start import able_to_write, reshaped
from heocr_tess.typesetting.copytext import Copy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lines:
    train: Sequence[Path]
    select: Sequence[Path] = ()
    test: Sequence[Path] = ()
    typeset: Sequence[Path] = ()  # Text to typeset training lines from.

    @property
    def folders(self) -> list[Path]:
        return [*self.train, *self.select, *self.test]


@dataclass(frozen=True)
class Run:
    name: str
    folder: Path
    lines: Lines
    settings: TrainSettings = field(default_factory=TrainSettings)
    provenance: dict[str, Any] = field(default_factory=dict)  # Added to the record as it is.

    @property
    def model(self) -> Path:
        return self.folder / f"{self.name}.traineddata"


def chosen_engine(settings: TrainSettings) -> Engine:
    has_torch = find_spec("torch") is not None
    if settings.engine == "torch" and not has_torch:
        raise ToolError(
            "The torch engine needs PyTorch. Install the `fast` extra (`make setup` does), "
            "or use --engine lstmtraining."
        )
    engine = settings.engine or ("torch" if has_torch else "lstmtraining")
    tesseract.require("tesseract", "lstmeval", *["lstmtraining"] * (engine == "lstmtraining"))
    return engine


def train(run: Run, until: Stage = Stage.TRAINEDDATA) -> dict[str, Any]:
    """The run's record; empty when stopped before a checkpoint is chosen."""
    engine, base = chosen_engine(run.settings), tesseract.find_model(run.settings.base)
    if not run.settings.engine:
        why = (
            "the `fast` extra is installed"
            if engine == "torch"
            else "the `fast` extra is 10 times faster"
        )
        log.info("Using the %s engine (%s).", engine, why)
    run = replace(run, settings=run.settings.model_copy(update={"engine": engine}))
    if base.resolve() == run.model.resolve():
        raise InputError(f"{base} is both the base and the result. Use another --name or --out.")
    with files.working_in(run.folder):
        stamp, record = _stamp(run, base), files.read_record(run.folder / outputs.RECORD)
        if record.get("stamp") == stamp and outputs.are_whole(run.folder, record):
            return record
        outputs.refuse_foreign(run.model)
        job, held, inputs = _prepare(run, base)
        if engine == "lstmtraining":
            lstmtraining.pack(job)
        exam = Exam(job.select, job.folder, "select")
        if until == Stage.LSTMF:
            return {}
        checkpoints = _checkpoints(job)
        if until == Stage.CHECKPOINTS:
            return {}
        checkpoints = _scored(checkpoints, exam, job)
        record = _record(run, held, inputs, checkpoints)
        if until == Stage.SELECT:
            return record
        return outputs.finish(run.folder, job, held, exam, record | {"stamp": stamp})


def _stamp(run: Run, base: Path) -> str:
    kinds = (*images.SUFFIXES, ".txt", ".xml")
    given = [files.stamp(files.files_under(folder, kinds)) for folder in run.lines.folders]
    texts = files.stamp([base, *find_texts(run.lines.typeset)])
    return files.fingerprint(
        run.name, run.lines, given, texts, run.settings.model_dump(), run.provenance
    )


def _prepare(run: Run, base: Path) -> tuple[Job, Split, dict[str, Any]]:
    settings, lines, checksum = run.settings, run.lines, files.sha256(base)
    if settings.base_sha256 not in (None, checksum):
        raise InputError(
            f"{base} has the checksum {checksum}, not the pinned {settings.base_sha256}."
        )
    if lines.typeset and settings.engine != "torch":
        raise InputError("Only the torch engine typesets lines as it trains. Use --engine torch.")
    start = reshaped(Model.load(base), settings)
    inspector = Inspector(start, run.folder / "cut-lines")
    given = [
        inspector.read(path.resolve() for path in paths)
        for paths in (lines.train, lines.select, lines.test)
    ]
    for purpose, folders, samples in (
        ("train", lines.train, given[0]),
        ("select", lines.select, given[1]),
    ):
        if folders and not samples:
            first = inspector.skipped[-1]
            raise InputError(
                f"No line to {purpose} on is usable. {first['file']}: {first['reason']}."
            )
    held = split(given[0], given[1], given[2], settings.seed)
    start = able_to_write(start, learnable(held.train))
    known = set(start.alphabet.codes)
    held = replace(
        held,
        train=inspector.writable(held.train, known),
        select=inspector.writable(held.select, known),
        test=inspector.writable(held.test, known),
    )
    if not held.select or not (held.train or lines.typeset):
        raise InputError("Too few usable lines are left to train and select on. Align more pages.")
    texts = find_texts(lines.typeset)
    inputs = {
        "base": {"name": base.stem, "sha256": checksum},
        "lines": {
            folder: {"digest": digest, **_terms(folder)}
            for folder, digest in inspector.digests.items()
        },
        "typeset_text": files.fingerprint(list(map(files.sha256, texts))) if texts else None,
        "skipped": inspector.skipped,
    }
    # A folder to each set of inputs, so that no old checkpoint can stand in for a new base.
    parts = list(map(len, (held.train, held.select, held.test))), list(inspector.digests.values())
    learning = settings.model_dump(exclude={"base", "select_by"})
    work = (
        run.folder
        / "checkpoints"
        / files.fingerprint(checksum, parts, inputs["typeset_text"], learning)
    )
    copy = Copy(map(read_work, texts)) if texts else None
    if copy and settings.fresh_alphabet:
        start = with_dictionary(start, copy.plain + copy.pointed)
    start.save(work / START)
    log.info("%d lines to train on, %d to select on, %d to test on.", *parts[0])
    return Job(start, held.train, held.select, work, settings, copy), held, inputs


def _terms(folder: str) -> dict[str, Any]:
    return files.read_record(Path(folder, store.ABOUT)).get("source", {})


def _checkpoints(job: Job) -> list[Checkpoint]:
    if job.settings.engine == "lstmtraining":
        return [Checkpoint(BASE, 0, START), *lstmtraining.train(job)]
    from heocr_tess.training.fast import engine

    return engine.train(job)


def _scored(checkpoints: list[Checkpoint], exam: Exam, job: Job) -> list[Checkpoint]:
    path = job.folder / "scores.json"
    known = files.read_record(path)
    waiting = [point for point in checkpoints if not point.score and point.file not in known]
    results = exam.sit([job.folder / point.file for point in waiting], job.folder / START)
    for point, (score, _) in zip(waiting, results, strict=True):
        known[point.file] = asdict(replace(point, score=score))
        files.write_record(path, known)
    return [
        point if point.score else Checkpoint.from_record(known[point.file]) for point in checkpoints
    ]


def _record(
    run: Run, held: Split, inputs: dict[str, Any], checkpoints: list[Checkpoint]
) -> dict[str, Any]:
    # The base comes first, so it wins a tie.
    winner = min(
        checkpoints,
        key=lambda point: point.score.rank(run.settings.select_by) if point.score else (),
    )
    packages = ["heocr-tess", *["torch"] * (run.settings.engine == "torch")]

    def described(samples: Sequence[Sample]) -> dict[str, Any]:
        groups = dict.fromkeys(getattr(sample, held.held_out_by) for sample in samples)
        return {"lines": len(samples), f"{held.held_out_by}s": list(groups)}

    return {
        "name": run.name,
        "versions": {
            "tesseract": tesseract.version(),
            **{name: version(name) for name in packages},
        },
        "settings": run.settings.model_dump(),
        **run.provenance,
        "inputs": inputs,
        "held_out_by": held.held_out_by,
        "split": {part: described(getattr(held, part)) for part in ("train", "select", "test")},
        "checkpoints": list(map(asdict, checkpoints)),
        "chosen": asdict(winner),
        "improved": winner.arm != BASE,
        "selection": {"base": asdict(checkpoints[0])["score"], "model": asdict(winner)["score"]},
    }
