"""An evaluation, for a terminal."""

import unicodedata
from collections.abc import Iterator
from typing import Any

_LEGEND = "CER is wrong characters, WER wrong words, and bag wrong characters ignoring their order."


def as_table(evaluation: dict[str, Any]) -> str:
    folding = (
        "every character counts" if evaluation["strict"] else "marks do not count on plain text"
    )
    heading = f"{evaluation['count']:,} {evaluation['unit']}; {folding}.\n{_LEGEND}"
    return "\n\n".join([heading, *("\n".join(_rows(model)) for model in evaluation["models"])])


def _rows(model: dict[str, Any]) -> Iterator[str]:
    yield model["model"]
    yield f"  {'':12} {'count':>6} {'characters':>11} {'CER':>7} {'WER':>7} {'bag':>7}"
    for name, part in model["slices"].items():
        rates = " ".join(f"{part[rate]:6.2f}%" for rate in ("cer", "wer", "bag_error"))
        yield f"  {name:12} {part['count']:6,} {part['characters']:11,} {rates}"
    if (latin := model["latin_words"])["count"]:
        yield "  Latin words read exactly: {exact:,} of {count:,} ({percent:.1f}%)".format(**latin)
    for unit, interval in model.get("against_first", {}).items():
        if interval:
            verdict = (
                "better"
                if interval[1] < 0
                else "worse"
                if interval[0] > 0
                else "no clear difference"
            )
            span = "{:+.2f} to {:+.2f}".format(*interval)
            yield f"  CER against the first, 95% by {unit}: {span} ({verdict})"
    for row in model["confusions"][:5]:
        yield f"  {row['count']:6,} × {_named(row['printed'])} read as {_named(row['read'])}"


def _named(character: str) -> str:
    """By name, since a terminal would reorder a line with Hebrew in it."""
    if not character or (character.isascii() and character.isalnum()):
        return character or "nothing"
    name = unicodedata.name(character, ascii(character)).lower()
    return name.removeprefix("hebrew ").removeprefix("letter ").removeprefix("point ")
