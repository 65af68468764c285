"""RUN/report.html and RUN/MODEL_CARD.md of a self-trained run."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from heocr_base.images import Pixels
from heocr_read.recognition import language_model
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.self_training import summary
from heocr_tess.self_training.pool import SAMPLE_LINES, BookLine, Pool, each_page
from heocr_tess.training.finished import model_files
from heocr_tess.training.record import SelfTrainedRecord
from heocr_tess.training.report import FILES, render
from truth_order import from_truth_order

__all__ = ["FILES", "write"]

_LINES_COMPARED, _LINES_SHOWN = 100, 25


class Change(NamedTuple):
    """A line that the model reads otherwise than its base did."""

    line: str
    crop: Pixels
    before: str
    after: str


def write(folder: Path, record: SelfTrainedRecord, base: Path, pool: Pool) -> list[Path]:
    """Write the report and the card beside the run's model, and return their paths."""
    lines = pool.check[:_LINES_COMPARED] if record.improved else []
    changes = _changes(base, folder / model_files(record.name)[0], lines)
    facts = {
        "headline": summary.headline(record),
        "evidence": summary.evidence(record),
        "commands": summary.measuring_commands(record),
        "sample_lines": SAMPLE_LINES,
        "terms": summary.TERMS,
        "compared": len(lines),
        "changed": len(changes),
        "changes": changes[:_LINES_SHOWN],
    }
    return [render(f"self-trained/{name}", folder / name, record, facts) for name in FILES]


def _changes(base: Path, model: Path, lines: Sequence[BookLine]) -> list[Change]:
    readers = [Recogniser(path, language_model.bundled()) for path in (base, model)]

    def compare(page: Sequence[BookLine], crops: list[Pixels]) -> list[Change]:
        before, after = (
            [from_truth_order(line.label.strip()) for line in reader.recognise(crops)]
            for reader in readers
        )
        names = [line.record.id for line in page]
        return list(map(Change, names, crops, before, after))

    return [change for change in each_page(compare, lines) if change.before != change.after]
