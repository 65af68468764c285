"""Models compared on pages or lines, with Tesseract itself."""

import logging
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import regex

from heocr_base import images, tesseract
from heocr_base.parallel import chunks, cores, each
from heocr_base.ranges import within
from heocr_read.document import text_of
from heocr_read.reader import read_page
from heocr_read.recognition import program
from heocr_tess.scoring.bootstrap import paired_interval
from heocr_tess.scoring.metrics import Errors, confusions, percent
from heocr_tess.scoring.references import Reference, find_references
from truth_order import fold, is_pointed, strip_marks

log = logging.getLogger(__name__)

SEEN_TEXT = ".seen"  # A run leaves NAME.seen beside its model.
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_DIRECTION_MARKS = regex.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
_SHINGLE = 6
SLICES: dict[str, Callable[[str], object]] = {
    "all": lambda text: True,
    "plain": lambda text: not is_pointed(text),
    "pointed": is_pointed,
    "with digits": regex.compile(r"\d").search,
    "with Latin": _LATIN_WORD.search,
}


def evaluate(
    folders: Sequence[Path],
    models: Sequence[str | Path],
    *,
    prepare: bool = False,
    strict: bool = False,
    page_range: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Later models are compared with the first. `prepare` reads pages as `read` does."""
    paths = list(map(tesseract.find_model, models))
    with tempfile.TemporaryDirectory() as scratch:
        references = within(find_references(folders, Path(scratch)), page_range)
        readings = [_read(references, path, prepare) for path in paths]
    results: list[dict[str, Any]] = []
    first: list[Errors] = []
    for model, path, read in zip(models, paths, readings, strict=True):
        pairs = [
            comparable(ours.text, theirs, strict)
            for ours, theirs in zip(references, read, strict=True)
        ]
        errors = [Errors.between(*pair) for pair in pairs]
        result = {
            "model": str(model),
            **_measures(pairs, errors),
            "seen_in_training": _seen(references, path),
        }
        if first:
            groups = {
                unit: [getattr(ours, unit) for ours in references] for unit in ("page", "book")
            }
            result["against_first"] = {
                unit: paired_interval(first, errors, names, seed) for unit, names in groups.items()
            }
        results.append(result)
        first = first or errors
    unit = "lines" if references[0].is_line else "pages"
    return {
        "unit": unit,
        "count": len(references),
        "strict": strict,
        "prepared": prepare,
        "models": results,
    }


def comparable(reference: str, reading: str, strict: bool = False) -> tuple[str, str]:
    """Unless strict, marks count only on pointed text, and a printer's taste never."""
    if strict:
        return _tidied(reference), _tidied(reading)
    if is_pointed(reference):
        return fold(reference), fold(reading)
    return fold(strip_marks(fold(reference))), fold(strip_marks(fold(reading)))


def _tidied(text: str) -> str:
    lines = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def _read(references: Sequence[Reference], model: Path, prepare: bool) -> list[str]:
    def read(some: Sequence[Reference]) -> list[str]:
        lines = iter(
            program.read_lines([ours.image.grey() for ours in some if ours.is_line], model)
        )
        return [text_of(next(lines).words) if ours.is_line else page(ours) for ours in some]

    def page(ours: Reference) -> str:
        if prepare:
            return read_page(ours.image, model).text
        with images.opened(ours.image.path):  # Tesseract takes a non-image for a list of images.
            return program.page_text(ours.image.path, model)

    size = min(100, -(-len(references) // cores())) if references[0].is_line else 1
    return [text for some in each(read, chunks(references, size), model.stem) for text in some]


def _measures(pairs: Sequence[tuple[str, str]], errors: Sequence[Errors]) -> dict[str, Any]:
    slices = {}
    for name, belongs in SLICES.items():
        if chosen := [each for (text, _), each in zip(pairs, errors, strict=True) if belongs(text)]:
            pooled = Errors.pooled(chosen)
            rates = {"cer": pooled.cer, "wer": pooled.wer, "bag_error": pooled.bag_error}
            slices[name] = {"count": len(chosen), **rates, **asdict(pooled)}
    latin = [[Counter(_LATIN_WORD.findall(text)) for text in pair] for pair in pairs]
    words, exact = sum(ours.total() for ours, _ in latin), sum((a & b).total() for a, b in latin)
    commonest = confusions(pairs).most_common(10)
    return {
        "slices": slices,
        "latin_words": {"count": words, "exact": exact, "percent": percent(exact, words)},
        "confusions": [{"printed": a, "read": b, "count": count} for (a, b), count in commonest],
    }


def _seen(references: Sequence[Reference], model: Path) -> float | None:
    """The percentage of the references' runs of six words that the model was trained on."""
    places = (folder / f"{model.stem}{SEEN_TEXT}" for folder in (model.parent, model.parent.parent))
    trained_on = next(filter(Path.exists, places), None)
    if not trained_on:
        return None
    tested = {shingle for ours in references for shingle in _shingles(ours.text)}
    share = percent(len(tested.intersection(_shingles(trained_on.read_text("utf-8")))), len(tested))
    if share:
        log.warning(
            "%.1f%% of the test text also occurs in what %s was trained or selected on.",
            share,
            model.stem,
        )
    return share


def _shingles(text: str) -> Iterator[tuple[str, ...]]:
    words = regex.findall(r"\p{L}+", strip_marks(text))
    return zip(*(words[start:] for start in range(_SHINGLE)), strict=False)
