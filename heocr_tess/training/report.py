"""A run's record for people: in the terminal, in RUN/report.html and in RUN/MODEL_CARD.md."""

import base64
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from rapidfuzz.distance import Levenshtein

from alignment.lines.highlighting import marked
from heocr_base import files, images
from heocr_tess.scoring.metrics import Score
from heocr_tess.training.job import Checkpoint, Sample
from heocr_tess.training.record import RunRecord
from heocr_tess.training.settings import BASE
from truth_order import MARKS, from_truth_order

PAGE, CARD = FILES = ("report.html", "MODEL_CARD.md")
MEASURES = {
    "cer": "Wrong characters (CER)",
    "wer": "Wrong words (WER)",
    "bcer": "Wrong characters, ignoring order (BCER)",
    "bwer": "Wrong words, ignoring order (BWER)",
}
_HELD_OUT = {
    "book": "are whole books, where each folder of lines counts as a book",
    "page": "are whole pages",
    "line": "are runs of neighbouring lines, whose pages may also have been trained on",
    "given": "were given for that purpose",
}
_SCORERS = {"torch": "the torch engine", "lstmeval": "Tesseract's lstmeval"}
_WORST = 25  # Lines shown.
_PLOT = (640, 280)  # Width and height.


def describe(record: RunRecord) -> str:
    """Return the errors before and after training, for a terminal."""
    chosen, rows = record.chosen, [_verdict(record)]
    # From the checkpoints, since in release 0.1.0 `selection` could mix two scorers.
    selection = record.checkpoints[0].score, chosen.score
    parts = [(record.split.select, "selection lines, which chose it and so flatter it", *selection)]
    if test := record.test:
        title = "test lines, which it was neither trained nor chosen on"
        parts.append((record.split.test, title, test.base, test.model))
    for part, title, before, after in parts if record.improved else ():
        rows.append(f"Before and after, on {part.lines:,} {title}:")
        for key in dict.fromkeys(("cer", "wer", record.settings["select_by"])):
            change = f"{getattr(before, key):6.2f}% -> {getattr(after, key):.2f}%"
            rows.append(f"  {MEASURES[key]:40}{change}")
    return "\n".join([*rows, *_test_warning(record)])


def write(
    folder: Path, record: RunRecord, select: Sequence[Sample], readings: Sequence[str]
) -> list[Path]:
    """Write the report and, if there is a model, its card. Return their paths."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["code"] = _code
    alphabet = record.model.alphabet if record.model else ""
    facts = {
        "run": record,
        "verdict": _verdict(record),
        "measures": MEASURES,
        "scores": _scores(record),
        "notes": _notes(record),
        "books": _books(record),
        "plot": _plot(record),
        "worst": _worst(select, readings),
        "marks": sum(character in MARKS for character in alphabet),
        "signs": "".join(character for character in alphabet if character not in MARKS + " "),
    }
    paths = [folder / name for name in (FILES if record.improved else [PAGE])]
    for path in paths:
        files.write(path, environment.get_template(path.name).render(facts))
    return paths


def _code(text: object) -> str:
    """Return Markdown in which a title or a path stays text."""
    flat = " ".join(str(text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}" if "`" in flat else f"`{flat}`"


def _verdict(record: RunRecord) -> str:
    base, check = record.inputs.base.name, record.confirmation
    if record.improved:
        arm = f", in the arm {record.chosen.arm}" * (record.settings["engine"] == "lstmtraining")
        return (
            f"The best model came after learning from {record.chosen.iteration:,} lines, "
            f"counting repeats{arm}."
        )
    if check:
        return (
            f"One checkpoint seemed to beat the base, {base}, but not when Tesseract itself read "
            f"the {check.lines:,} selection lines."
        )
    return (
        f"No checkpoint beat the base, {base}, which gets {record.selection.base.cer:.2f}% of the "
        f"characters wrong on the {record.split.select.lines:,} selection lines."
    )


def _test_warning(record: RunRecord) -> list[str]:
    is_worse = record.test and record.test.model.cer > record.test.base.cer
    return ["On the test lines it gets more characters wrong than its base."] if is_worse else []


def _scores(record: RunRecord) -> list[tuple[str, str, Score]]:
    """Return the table's rows: which lines, which model and its score."""
    parts = [(f"{record.split.select.lines:,} selection", record.selection)]
    parts += [(f"{record.split.test.lines:,} test", record.test)] if record.test else []
    return [
        (lines, model, score)
        for lines, comparison in parts
        for model, score in comparison
        if score and (record.improved or model == "base")
    ]


def _notes(record: RunRecord) -> list[str]:
    """Return the sentences that say how the table's figures came about."""
    notes = [
        f"The selection lines {_HELD_OUT[record.held_out_by]}.",
        "They chose the checkpoint, so they flatter it.",
        f"Every figure for them is from {_SCORERS[record.base_scored_by]}, with no dictionary.",
    ]
    if record.test and (unit := record.split.test.held_out_by):
        notes.append(f"The test lines {_HELD_OUT[unit]}.")
        notes.append(f"Every figure for them is from {_SCORERS['lstmeval']}, with no dictionary.")
    elif not record.split.test.lines:
        notes.append("No lines were set aside for a separate test.")
    if any(map(record.settings.get, ("height", "widths", "fresh_alphabet"))):
        notes.append("The base was reshaped for this run, and its figures are from after that.")
    return notes + _test_warning(record)


def _books(record: RunRecord) -> list[tuple[str, dict[str, Any]]]:
    """Return each book's title and terms, once however many rounds aligned it."""
    books = []
    for folder, lines in record.inputs.lines.items():
        terms = lines.model_extra or {}
        if (book := (terms.get("title", Path(folder).name), terms)) not in books:
            books.append(book)
    return books


def _plot(record: RunRecord) -> dict[str, Any]:
    """Lay out the learning curves on a logarithmic scale, where the last gains still show."""
    measure, points = record.settings["select_by"], record.checkpoints
    errors = [max(getattr(point.score, measure), 0.01) for point in points]
    low, high = math.log(min(errors) / 1.3), math.log(max(errors) * 1.3)
    last = max(1, *(point.iteration for point in points))

    def height(error: float) -> float:
        return round(_PLOT[1] * (high - math.log(max(error, 0.01))) / (high - low), 1)

    def place(point: Checkpoint) -> tuple[float, float]:
        x = round(_PLOT[0] * point.iteration / last, 1)
        return x, height(getattr(point.score, measure))

    arms = dict.fromkeys(point.arm for point in points if point.arm != BASE)
    ticks = (math.exp(low + (high - low) * step / 4) for step in range(5))
    return {
        "size": _PLOT,
        "last": last,
        "ticks": [(height(error), f"{error:.2f}%") for error in ticks],
        "curves": {
            arm: [place(point) for point in points if point.arm in (arm, BASE)] for arm in arms
        },
        "base": place(points[0]),
        "chosen": place(record.chosen),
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
