"""A finished run in a folder: whether it is the one asked for, and how another replaces it."""

from collections.abc import Iterable
from pathlib import Path

from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.outputs import OutputFolder
from heocr_tess.scoring import overlap
from heocr_tess.training import report
from heocr_tess.training.record import FinishedRun, Inputs, Parts, Provenance, RunRecord
from heocr_tess.training.settings import TrainSettings


def model_files(name: str) -> list[str]:
    """Return the paths of the float model and of the int8 one, within a run's folder."""
    return [f"{name}.traineddata", f"int8/{name}.traineddata"]


def request_difference(
    last: FinishedRun, name: str, settings: TrainSettings, base: Path, provenance: Provenance
) -> str | None:
    """Say how a request differs from the last run's, as far as shows without reading any lines."""
    if last.name != name:
        return f"another name, {last.name}"
    if last.inputs.base.sha256 != files.sha256(base):
        return "another base model"
    defaults = TrainSettings().model_dump(mode="json")
    for key, value in settings.model_dump(mode="json", exclude={"base", "device"}).items():
        if last.settings.get(key, defaults[key]) != value:
            return f"another setting of {key}"
    if last.books_digest and provenance.books_digest not in (None, last.books_digest):
        return "other books, pages or alignment settings"
    return None


def lines_difference(last: FinishedRun, inputs: Inputs, split: Parts) -> str | None:
    """Say so if the lines differ from the last run's in content, wherever they now are."""

    def content(inputs: Inputs, split: Parts) -> tuple[object, ...]:
        digests = [folder.digest for folder in inputs.lines.values()]
        return digests, inputs.typeset_text, split.train.lines, split.select.lines, split.test.lines

    is_same = isinstance(last, RunRecord) and (
        content(last.inputs, last.split) == content(inputs, split)
    )
    return None if is_same else "other lines"


def refuse_to_replace(folder: Path, difference: str | None) -> None:
    """Raise InputError if the request differs from the finished run in the folder."""
    if difference:
        raise InputError(
            f"{folder} holds a finished run with {difference}. Use another folder (--out or OUT=), "
            "or replace the run (--force or FORCE=1), as you should after correcting lines in it."
        )


def is_complete(folder: Path, record: FinishedRun) -> bool:
    """Whether a run's files are all there. Its report and card are the user's to edit."""
    ours = _ours(folder, record)
    return all(
        (folder / name).exists() if Path(name).name in report.FILES else ours.owns(folder / name)
        for name in record.files
    )


def refuse_base_as_result(folder: Path, name: str, base: Path) -> None:
    """Raise InputError if a run's model would replace its own base."""
    if base.resolve() in [(folder / file).resolve() for file in model_files(name)]:
        raise InputError(f"{base} is both the base and the result. Use another --name or --out.")


def refuse_to_overwrite(folder: Path, name: str, last: FinishedRun | None) -> None:
    """Raise InputError if a run would replace a file that the last run's record does not list."""
    _ours(folder, last).check(folder / file for file in (*model_files(name), *report.FILES))


def publish(
    record: FinishedRun,
    staged: Path,
    folder: Path,
    last: FinishedRun | None,
    inputs: Iterable[Path],
) -> None:
    """Move a run's files from `staged` into `folder`, in place of the last run's.

    The record goes in before the files, so that wherever this is killed it lists what is there.
    """
    refuse_to_overwrite(folder, record.name, last)
    if last:
        ours = _ours(folder, last, inputs)
        for file in (*model_files(last.name), *report.FILES, last.name + overlap.TEXT_SUFFIX):
            ours.remove(folder / file)
    record.save(folder)
    for file in record.files:
        files.copy(staged / file, folder / file)


def _ours(folder: Path, record: FinishedRun | None, inputs: Iterable[Path] = ()) -> OutputFolder:
    """Return the folder as one in which only the record's files, unchanged, may be replaced."""

    def is_listed(path: Path) -> bool:
        if not record:
            return False
        # Release 0.1.0 wrote NAME.seen without listing it.
        unlisted = path.name == record.name + overlap.TEXT_SUFFIX
        return unlisted or record.files.get(str(path.relative_to(folder))) == files.sha256(path)

    return OutputFolder(folder, inputs=inputs, recognise=is_listed)
