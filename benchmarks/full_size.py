"""A job of R6's size with default settings, on typeset lines."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CLI, Figure, book_lines, corpus, timed
from heocr_tess.training.record import RunRecord

TRAIN, SELECT = 13_648, 7_092


def measure(folder: Path) -> Iterator[Figure]:
    train = book_lines(folder / "train", TRAIN, corpus()[::2])
    select = book_lines(folder / "select", SELECT, corpus()[-1::-2])
    command = CLI, "train", train, "--select-on", select, "--name", "m", "--out"

    cost, ended = timed(*command, folder / "default"), time.time()
    trained = next(folder.glob("default/checkpoints/*/state.pt")).stat().st_mtime
    yield Figure("From lines to model", cost.seconds / 60, "min", most=20)
    yield Figure(
        "  of which confirming, checking labels and reporting", (ended - trained) / 60, "min"
    )
    yield Figure("Memory, all processes together", cost.megabytes, "MB", most=2000)
    yield Figure(
        "Again, with nothing changed", timed(*command, folder / "default").seconds, "s", most=3
    )
    record = RunRecord.load(folder / "default")
    assert record
    before, ours = record.selection.base.cer, record.selection.model.cer
    yield Figure("Selection CER", ours, "%", f"base {before:.2f}")
