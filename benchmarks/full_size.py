"""A job of R6's size with default settings, on typeset lines, beside one three times as long."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CLI, Figure, book_lines, corpus, timed
from heocr_base import files
from heocr_tess.training.fast.engine import default_iterations

TRAIN, SELECT = 13_648, 7_092


def measure(folder: Path) -> Iterator[Figure]:
    train = book_lines(folder / "train", TRAIN, corpus()[::2])
    select = book_lines(folder / "select", SELECT, corpus()[-1::-2])
    command = CLI, "train", train, "--select-on", select, "--name", "m", "--out"

    def error(run: str, model: str = "model") -> float:
        return files.read_record(folder / run / "run.json")["selection"][model]["cer"]

    cost = timed(*command, folder / "default")
    yield Figure("From lines to model", cost.seconds / 60, "min", most=20)
    yield Figure("Memory", cost.megabytes, "MB", most=2000)
    yield Figure(
        "Again, with nothing changed", timed(*command, folder / "default").seconds, "s", most=3
    )
    yield Figure("Selection CER", error("default"), "%", f"base {error('default', 'base'):.2f}")
    timed(*command, folder / "longer", "--iterations", 3 * default_iterations(TRAIN))
    beside = f"which reaches {error('longer'):.2f}%"
    yield Figure(
        "Against a run three times as long",
        error("default") / error("longer"),
        "times",
        beside,
        most=1.1,
    )
