"""RUN/report.html and RUN/MODEL_CARD.md: a run's record, for people."""

import base64
import math
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from alignment.lines.highlighting import marked
from alignment.reasons import name_of
from heocr_base import files, images
from heocr_base.images import Pixels
from heocr_tess.training import summary
from heocr_tess.training.job import Checkpoint
from heocr_tess.training.record import FinishedRun, RunRecord, Suspect
from heocr_tess.training.settings import BASE, BLEND
from truth_order import MARKS, strip_marks

PAGE, CARD = FILES = ("report.html", "MODEL_CARD.md")
_CHART = (640, 220)  # Width and height.
_LINE_HEIGHT = 64  # Pixels, at which vowel marks are still clear.


def write(folder: Path, record: RunRecord) -> list[Path]:
    """Write the report and, if there is a model, its card. Return their paths."""
    suspects = record.label_check.suspects if record.label_check else []
    facts = {
        "headline": summary.headline(record),
        "base": summary.base_name(record),
        "measures": summary.MEASURES,
        "terms": summary.TERMS,
        "scores": summary.score_rows(record),
        "method": summary.method(record),
        "origins": summary.label_origins(record),
        "labels": sum(sum((part.origins or {}).values()) for _, part in record.split),
        "is_blend": record.chosen.arm == BLEND,
        "chart": _chart(record),
        "suspects": suspects,
        "review_commands": review_commands,
    }
    names = FILES if record.improved else [PAGE]
    return [render(name, folder / name, record, facts) for name in names]


def render(template: str, path: Path, record: FinishedRun, facts: dict[str, Any]) -> Path:
    """Fill a template with these facts and those that every run has, and write it to `path`."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        mark_differences=_mark_differences,
        code=_code,
        plain=_plain,
        counted=summary.counted,
        picture=_picture,
        marked=marked,
    )
    alphabet = record.model.alphabet if record.model else ""
    common = {
        "run": record,
        "books": _books(record),
        "marks": sum(character in MARKS for character in alphabet),
        "signs": "".join(character for character in alphabet if character not in MARKS + " "),
    }
    files.write(path, environment.get_template(template).render(common | facts))
    return path


def review_commands(suspects: Sequence[Suspect]) -> list[str]:
    """Return, for each LINES folder, the shell command that opens its suspects for review."""
    options = defaultdict[Path, list[str]](list)
    for suspect in suspects:
        if suspect.line_id:
            options[Path(suspect.file).parent] += "--line", suspect.line_id
    return [shlex.join(["heocr-tess", "review", str(lines), *options[lines]]) for lines in options]


def _mark_differences(suspect: Suspect) -> list[str]:
    """Name the vowels and accents that only the label or the reading has, as they are hard to see.

    Where letters differ too, those show the place, and nothing is named.
    """
    if strip_marks(suspect.label) != strip_marks(suspect.reading):
        return []
    label, reading = Counter(suspect.label), Counter(suspect.reading)
    return [
        f"Only the {side} has the {', '.join(map(name_of, marks))}."
        for side, marks in (("label", label - reading), ("reading", reading - label))
        if marks
    ]


def _picture(image: str | Pixels) -> str:
    """Return a line's image as a data URL, so that the report can be passed round alone."""
    pixels = images.read_grey(Path(image)) if isinstance(image, str) else image
    jpeg = images.jpeg(images.scaled(pixels, _LINE_HEIGHT / len(pixels)))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _code(text: object) -> str:
    """Return Markdown in which a title or a path stays text."""
    flat = " ".join(str(text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}" if "`" in flat else f"`{flat}`"


def _plain(text: str) -> str:
    """Escape what Markdown would take for markup. An underscore within a word is none."""
    return re.sub(r"[\\`*\[\]<>|&#~]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _books(record: FinishedRun) -> list[tuple[str, dict[str, Any]]]:
    """Return each book's title and terms, once however many rounds aligned it."""
    books = []
    for folder, lines in (record.inputs.lines | (record.inputs.unlabelled or {})).items():
        terms = lines.model_extra or {}
        if (book := (terms.get("title", Path(folder).name), terms)) not in books:
            books.append(book)
    return books


def _chart(record: RunRecord) -> dict[str, Any]:
    """Lay out the learning curves on a logarithmic scale, where the last gains still show."""
    measure, points = record.settings["select_by"], record.checkpoints
    errors = [getattr(point.score, measure) for point in points]
    # A logarithmic scale has no zero, so a perfect score is drawn below the least of the others.
    floor = min(filter(None, errors), default=1) / (1 if all(errors) else 2)
    low, high = math.log(floor / 1.3), math.log(max(floor, *errors) * 1.3)
    last = max(1, *(point.iteration for point in points))

    def height(error: float) -> float:
        return round(_CHART[1] * (high - math.log(max(error, floor))) / (high - low), 1)

    def place(point: Checkpoint) -> tuple[float, float]:
        x = round(_CHART[0] * point.iteration / last, 1)
        return x, height(getattr(point.score, measure))

    arms = dict.fromkeys(point.arm for point in points if point.arm not in (BASE, BLEND))
    highest = math.log(max(floor, *errors) / floor)
    ticks = {floor * math.exp(highest * step / 4) for step in range(5)}
    return {
        "size": _CHART,
        "last": last,
        "ticks": [
            (height(tick), f"{tick if tick > floor or all(errors) else 0:.2f}%")
            for tick in sorted(ticks)
        ],
        "curves": {
            arm: [place(point) for point in points if point.arm in (arm, BASE)] for arm in arms
        },
        "base": place(points[0]),
        "chosen": place(record.chosen),
    }
