"""An evaluation as text: a table for a terminal, or JSON for a program."""

import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heocr_base import files

_CONFUSIONS_SHOWN = 5
_COLUMNS = {"cer": "wrong characters", "wer": "wrong words", "bag_error": "ignoring order"}
_LEGEND = (
    "Wrong characters (CER) and wrong words (WER) are those to change, add or remove to make the "
    "reading right.\nIgnoring order counts the characters again, but forgives lines and words that "
    "are only out of place."
)


def as_json(evaluation: dict[str, Any]) -> str:
    """Return what `evaluate` found as JSON, stamped with the format's version."""
    return json.dumps({"format": files.FORMAT, **evaluation}, indent=1)


def as_table(evaluation: dict[str, Any]) -> str:
    """Return what `evaluate` found, with a table and a few sentences for each model."""
    counting = (
        "Every character counts."
        if evaluation["strict"]
        else "Vowels and accents count only in text that has them throughout."
    )
    unit, models = evaluation["unit"], evaluation["models"]
    count = f"{evaluation['count']:,} {unit if evaluation['count'] != 1 else unit[:-1]}"
    first = Path(models[0]["model"]).stem
    tables = ("\n".join(_rows(model, unit, first)) for model in models)
    return "\n\n".join([f"Measured on {count}. {counting}\n{_LEGEND}", *tables])


def _rows(model: dict[str, Any], unit: str, first: str) -> Iterator[str]:
    yield model["model"]
    yield f"  {'':12} {unit:>6} {'characters':>11}  {'  '.join(_COLUMNS.values())}"
    for name, part in model["slices"].items():
        rates = "  ".join(f"{part[key]:.2f}%".rjust(len(title)) for key, title in _COLUMNS.items())
        yield f"  {name:12} {part['count']:6,} {part['characters']:11,}  {rates}"
    if (latin := model["latin_words"])["count"]:
        yield "  Latin words read exactly: {exact:,} of {count:,} ({percent:.1f}%)".format(**latin)
    for group, interval in model.get("against_first", {}).items():
        if interval:
            yield f"  {_comparison(interval, group, first)}"
    if model["confusions"]:
        yield "  The commonest errors:"
    for row in model["confusions"][:_CONFUSIONS_SHOWN]:
        yield f"  {row['count']:6,} × {_confusion(row['printed'], row['read'])}"


def _comparison(interval: tuple[float, float], group: str, first: str) -> str:
    """Put in words the 95% interval of a model's CER less the first model's."""
    low, high = interval
    if high < 0:
        verdict, change = "Better than", f"{-high:.2f} to {-low:.2f} fewer"
    elif low > 0:
        verdict, change = "Worse than", f"{low:.2f} to {high:.2f} more"
    else:
        verdict, change = (
            "No clear difference from",
            f"from {abs(low):.2f} fewer to {high:.2f} more",
        )
    return (
        f"{verdict} {first}: on other such {group}s, expect {change} wrong characters in 100 "
        "(95% confidence)."
    )


def _confusion(printed: str, read: str) -> str:
    if printed and read:
        return f"{_named(printed)} read as {_named(read)}"
    return f"{_named(printed)} missed" if printed else f"{_named(read)} added"


def _named(character: str) -> str:
    """Return a character's name, since a terminal would reorder a line with Hebrew in it."""
    if character.isascii() and character.isalnum():
        return character
    name = "line break" if character == "\n" else unicodedata.name(character, ascii(character))
    return name.lower().removeprefix("hebrew ").removeprefix("letter ").removeprefix("point ")
