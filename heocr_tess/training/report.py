"""RUN/report.html and RUN/MODEL_CARD.md."""

import base64
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from rapidfuzz.distance import Levenshtein

from alignment.differences import marked
from heocr_base import files, images
from heocr_tess.training.job import Sample
from heocr_tess.training.settings import BASE
from truth_order import MARKS, from_truth_order

FILES = ("report.html", "MODEL_CARD.md")
_WORST = 25
_PLOT = (640, 280)


def write(
    folder: Path, record: dict[str, Any], select: Sequence[Sample], readings: Sequence[str]
) -> list[Path]:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["code"] = _code
    alphabet = record["model"]["alphabet"]
    facts = {
        "run": record,
        "plot": _plot(record),
        "worst": _worst(select, readings),
        "marks": sum(character in MARKS for character in alphabet),
        "signs": "".join(character for character in alphabet if character not in MARKS + " "),
    }
    paths = [folder / name for name in FILES]
    for path in paths:
        files.write(path, environment.get_template(path.name).render(facts))
    return paths


def _code(text: object) -> str:
    """Markdown in which a title or a path stays text."""
    flat = " ".join(str(text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}" if "`" in flat else f"`{flat}`"


def _plot(record: dict[str, Any]) -> dict[str, Any]:
    """On a logarithmic scale, where the last gains still show beside the first."""
    measure, points = record["settings"]["select_by"], record["checkpoints"]
    errors = [max(point["score"][measure], 0.01) for point in points]
    low, high = math.log(min(errors) / 1.3), math.log(max(errors) * 1.3)
    last = max(1, *(point["iteration"] for point in points))

    def height(error: float) -> float:
        return round(_PLOT[1] * (high - math.log(max(error, 0.01))) / (high - low), 1)

    def place(point: dict[str, Any]) -> tuple[float, float]:
        return round(_PLOT[0] * point["iteration"] / last, 1), height(point["score"][measure])

    arms = dict.fromkeys(point["arm"] for point in points if point["arm"] != BASE)
    ticks = (math.exp(low + (high - low) * step / 4) for step in range(5))
    return {
        "size": _PLOT,
        "last": last,
        "ticks": [(height(error), f"{error:.2f}%") for error in ticks],
        "curves": {
            arm: [place(point) for point in points if point["arm"] in (arm, BASE)] for arm in arms
        },
        "base": place(points[0]),
        "chosen": place(record["chosen"]),
    }


def _worst(select: Sequence[Sample], readings: Sequence[str]) -> list[dict[str, Any]]:
    pairs = zip(select, map(from_truth_order, readings), strict=True)
    wrong = [(Levenshtein.distance(sample.text, read), sample, read) for sample, read in pairs]
    worst = []
    for edits, sample, read in sorted(wrong, key=lambda row: -row[0])[:_WORST]:
        if edits:
            pixels = images.read_grey(Path(sample.image))
            picture = base64.b64encode(
                images.jpeg(images.scaled(pixels, 56 / len(pixels)))
            ).decode()
            texts = {"label": marked(sample.text, read), "reading": marked(read, sample.text)}
            worst.append({"file": sample.image, "edits": edits, "picture": picture, **texts})
    return worst
