"""A job of R6's size with default settings, on typeset lines, beside one three times as long."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CLI, Figure, book_lines, corpus, timed
from heocr_tess.choices import Stage
from heocr_tess.training import run as training
from heocr_tess.training.engines.pytorch.schedule import default_iterations
from heocr_tess.training.preparation import Lines
from heocr_tess.training.record import RunRecord
from heocr_tess.training.settings import TrainSettings

TRAIN, SELECT = 13_648, 7_092


def measure(folder: Path) -> Iterator[Figure]:
    train = book_lines(folder / "train", TRAIN, corpus()[::2])
    select = book_lines(folder / "select", SELECT, corpus()[-1::-2])
    command = CLI, "train", train, "--select-on", select, "--name", "m", "--out"

    cost = timed(*command, folder / "default")
    yield Figure("From lines to model", cost.seconds / 60, "min", most=20)
    yield Figure("Memory, all processes together", cost.megabytes, "MB", most=2000)
    yield Figure(
        "Again, with nothing changed", timed(*command, folder / "default").seconds, "s", most=3
    )
    record = RunRecord.load(folder / "default")
    assert record
    before, ours = record.selection.base.cer, record.selection.model.cer
    yield Figure("Selection CER", ours, "%", f"base {before:.2f}")
    settings = TrainSettings(iterations=3 * default_iterations(TRAIN, before))
    longer = training.Run("m", folder / "longer", Lines([train], [select]), settings)
    record = training.train(longer, Stage.SELECT)
    assert record
    theirs = record.selection.model.cer
    beside = f"{ours:.2f}% against {theirs:.2f}%"
    yield Figure("CER against a run three times as long", ours / theirs, "times", beside, most=1.1)
