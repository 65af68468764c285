"""Scoring with Tesseract's own `lstmeval`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from heocr_base import tesseract
from heocr_base.errors import ToolError
from heocr_base.parallel import each
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.job import Sample
from heocr_tess.training.lstmf import write_list, write_lstmf
from truth_order import to_truth_order

# lstmeval reads about 20 lines a second on two slow cores. So many lines take it seconds, and at
# about 15,000 characters they show a clear gain.
QUICK_LINES = 300
# After any of these the tools would skip the line, or try it again for ever.
_BAD_LINE = re.compile(
    "Compute CTC targets failed|Encoding of string failed|not trainable|Deserialize"
)
_MAX_LINES_PER_FILE = 250  # About ten seconds of work, so that progress shows and cores share it.


class EvaluationSet:
    """A set of lines, packed in parts so that one model alone keeps every core busy."""

    def __init__(self, samples: Sequence[Sample], folder: Path, name: str) -> None:
        self._labels = [to_truth_order(sample.text) for sample in samples]
        parts = write_lstmf(samples, folder, name, min(_MAX_LINES_PER_FILE, -(-len(samples) // 2)))
        self._lists = [write_list([part], part.with_suffix(".list")) for part in parts]

    def evaluate(self, models: Sequence[Path], starter: Path) -> Iterator[tuple[Score, list[str]]]:
        """Yield each model's score and readings. `starter` supplies a checkpoint's alphabet."""
        tasks = [(model, listing) for model in models for listing in self._lists]
        results = each(lambda task: _evaluate(*task, starter), tasks, "Measuring", "part")
        for _ in models:
            parts = [next(results) for _ in self._lists]
            readings = [reading for _, some in parts for reading in some]
            sizes = [len(some) for _, some in parts]
            bcer, bwer = np.average([rates for rates, _ in parts], axis=0, weights=sizes).tolist()
            yield replace(Score.of(self._labels, readings), bcer=bcer, bwer=bwer), readings
        results.close()

    def scores(self, models: Sequence[Path], starter: Path) -> list[Score]:
        """Return each model's score."""
        return [score for score, _ in self.evaluate(models, starter)]


def stop_on_bad_line(printed: str) -> None:
    """Raise ToolError if this line of a tool's output says that it cannot use a sample."""
    if _BAD_LINE.search(printed):
        raise ToolError(f"Tesseract cannot use a line: {printed.strip()} Remove it and run again.")


def _evaluate(model: Path, listing: Path, starter: Path) -> tuple[list[float], list[str]]:
    arguments = (
        "--model",
        model,
        "--traineddata",
        starter,
        "--eval_listfile",
        listing,
        "--verbosity",
        2,
    )
    printed = tesseract.run("lstmeval", *arguments, on_line=stop_on_bad_line)
    rates = re.search(r"BCER eval=([\d.]+), BWER eval=([\d.]+)", printed)
    if not rates:
        raise ToolError(f"lstmeval gave no score for {model}: {printed[-200:]}")
    return list(map(float, rates.groups())), re.findall(r"(?m)^OCR +:(.*)$", printed)
