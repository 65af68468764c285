"""The job of section full_size beside one three times as long. It takes up to an hour."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import full_size
from benchmarks.harness import Figure
from heocr_tess.choices import Stage
from heocr_tess.training.engines.pytorch.schedule import default_iterations
from heocr_tess.training.preparation import Lines
from heocr_tess.training.record import RunRecord
from heocr_tess.training.run import Run, train
from heocr_tess.training.settings import TrainSettings


def measure(folder: Path) -> Iterator[Figure]:
    job = folder.with_name("full_size")
    if not RunRecord.load(job / "default"):
        yield from full_size.measure(job)
    default = RunRecord.load(job / "default")
    assert default
    iterations = 3 * default_iterations(full_size.TRAIN, default.selection.base.cer)
    lines = Lines([job / "train"], [job / "select"])
    longer = train(Run("m", folder, lines, TrainSettings(iterations=iterations)), Stage.SELECT)
    assert longer
    ours, theirs = default.selection.model.cer, longer.selection.model.cer
    beside = f"{ours:.2f}% against {theirs:.2f}%"
    yield Figure("CER against a run three times as long", ours / theirs, "times", beside, most=1.1)
