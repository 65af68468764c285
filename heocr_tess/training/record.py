"""RUN/run.json: what went in, what was chosen and how it scored."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from heocr_base import tesseract
from heocr_tess.training.job import Checkpoint
from heocr_tess.training.settings import BASE, TrainSettings
from heocr_tess.training.split import Split

FILE = "run.json"
Record = dict[str, Any]


def of_selection(settings: TrainSettings, held: Split, checkpoints: Sequence[Checkpoint]) -> Record:
    """The first checkpoint is the base."""

    def merit(point: Checkpoint) -> tuple[object, ...]:
        """In a tie the base wins, and then whichever has learnt longest."""
        assert point.score
        return point.score.rank(settings.select_by), point.arm != BASE, -point.iteration

    winner, unit = asdict(min(checkpoints, key=merit)), held.held_out_by
    packages = ["heocr-tess", *["torch"] * (settings.engine == "torch")]
    parts = {"train": held.train, "select": held.select, "test": held.test}
    return {
        "versions": {
            "tesseract": tesseract.version(),
            **{name: version(name) for name in packages},
        },
        "settings": settings.model_dump(),
        "held_out_by": unit,
        "split": {
            name: {
                "lines": len(part),
                f"{unit}s": list(dict.fromkeys(getattr(s, unit) for s in part)),
            }
            for name, part in parts.items()
        },
        "checkpoints": list(map(asdict, checkpoints)),
        "chosen": winner,
        "improved": winner["arm"] != BASE,
        "selection": {"base": asdict(checkpoints[0])["score"], "model": winner["score"]},
    }


def describe(record: Record) -> str:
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
    if record.get("base_scored_by") == "torch":
        rows.append("The base's selection figures are the torch engine's; the rest, lstmeval's.")
    return "\n".join(rows)
