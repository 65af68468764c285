"""Models compared on pages or lines, with Tesseract itself."""

import logging
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import compress
from pathlib import Path
from typing import Any, Literal, get_args

import regex

from heocr_base import images, tesseract
from heocr_base.errors import InputError
from heocr_base.parallel import chunks, cores, each
from heocr_base.ranges import select_pages
from heocr_read.document import text_of
from heocr_read.pages import find_pages
from heocr_read.reader import Reader
from heocr_read.recognition import program
from heocr_tess.scoring import overlap
from heocr_tess.scoring.bootstrap import paired_interval
from heocr_tess.scoring.metrics import Errors, confusions, percent
from heocr_tess.scoring.references import Reference, find_references
from truth_order import LETTERS, fold, is_pointed, strip_marks

log = logging.getLogger(__name__)

_LATIN_WORD = regex.compile(r"\p{Latin}+")
_DIRECTION_MARKS = regex.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")
# Pasekh and komets alef, pasekh tsvey yudn, and veys and fey with rafe.
_YIDDISH_LETTER = regex.compile("א[\u05b7\u05b8]|יי\u05b7|[בפ]\u05bf")
# They are about a tenth of the letters of Yiddish with marks, and nine tenths of its marks.
# In pointed Hebrew they are about a hundredth of each.
_MIN_YIDDISH_SHARE = 0.02
Kind = Literal["plain", "pointed", "Yiddish"]


def evaluate(
    folders: Sequence[Path],
    models: Sequence[str | Path],
    *,
    prepare: bool = False,
    strict: bool = False,
    page_range: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Score models on folders of pages or lines, and return what `eval --json` prints.

    Args:
        folders: Each holds pages with .ref.txt files, or labelled lines.
        models: Paths or names. The later ones are compared with the first.
        prepare: Read pages as `heocr-tess read` does, rather than with plain Tesseract.
        strict: Count every character, marks on plain text and styles of quote included.
        page_range: Only these references, as in "1-20,35".
        seed: Of the bootstrap.

    Raises:
        InputError: A model cannot be found, or the references hold no text.
    """
    paths = list(map(tesseract.find_model, models))
    with tempfile.TemporaryDirectory() as scratch:
        references = select_pages(find_references(folders, Path(scratch)), page_range)
        _check_empty(references)
        readings = [_read(references, path, prepare) for path in paths]
    kinds = _kinds(references)
    results: list[dict[str, Any]] = []
    first: list[Errors] = []
    for model, path, read in zip(models, paths, readings, strict=True):
        pairs = [
            comparable(ours.text, theirs, strict, kind)
            for ours, theirs, kind in zip(references, read, kinds, strict=True)
        ]
        errors = [Errors.between(*pair) for pair in pairs]
        result = {
            "model": str(model),
            **_measures(pairs, errors, kinds),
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


def comparable(
    reference: str, reading: str, strict: bool = False, kind: Kind | None = None
) -> tuple[str, str]:
    """Return both texts as they are compared.

    Unless strict, styles of quote and dash do not count, and nor do marks on plain text.
    """
    if strict:
        return _tidied(reference), _tidied(reading)
    if (kind or _kind(reference, _is_yiddish(reference))) != "plain":
        return fold(reference), fold(reading)
    return fold(strip_marks(fold(reference))), fold(strip_marks(fold(reading)))


def _kinds(references: Sequence[Reference]) -> list[Kind]:
    """Return whether each reference is plain, pointed or Yiddish."""
    # A line of Yiddish can have too few marks to tell it by, so its whole page decides.
    pages = defaultdict(list)
    for reference in references:
        pages[reference.page].append(reference.text)
    is_yiddish = {page: _is_yiddish(" ".join(texts)) for page, texts in pages.items()}
    return [_kind(reference.text, is_yiddish[reference.page]) for reference in references]


def _kind(text: str, is_yiddish: bool) -> Kind:
    return "Yiddish" if is_yiddish else "pointed" if is_pointed(fold(text)) else "plain"


def _is_yiddish(text: str) -> bool:
    """Whether it has the marked letters of Yiddish, and they are not just part of full pointing."""
    text = fold(text)
    found, marks = len(_YIDDISH_LETTER.findall(text)), len(text) - len(strip_marks(text))
    return found > _MIN_YIDDISH_SHARE * sum(map(text.count, LETTERS)) and 2 * found > marks


def _check_empty(references: Sequence[Reference]) -> None:
    """Raise InputError if no reference has text, and warn of each that has none."""
    empty = [reference.image.path for reference in references if not fold(reference.text)]
    if len(empty) == len(references):
        raise InputError(
            f"The reference of {empty[0]} is empty, and no other has any text, so there is nothing "
            "to measure against. Type in what is printed."
        )
    for path in empty:
        log.warning("The reference of %s is empty, so all that is read there is an error.", path)


def _tidied(text: str) -> str:
    lines = _DIRECTION_MARKS.sub("", unicodedata.normalize("NFC", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def _read(references: Sequence[Reference], model: Path, prepare: bool) -> list[str]:
    """Return the model's reading of each reference's image."""
    reader = Reader(model) if prepare else None

    def read(some: Sequence[Reference]) -> list[str]:
        lines = iter(
            program.read_lines([ours.image.grey() for ours in some if ours.is_line], model)
        )
        return [text_of(next(lines).words) if ours.is_line else page(ours) for ours in some]

    def page(ours: Reference) -> str:
        if reader:
            frames = find_pages([ours.image.path])  # A TIFF's reference is of all its pages.
            return "\n".join(reader.read(frame).text for frame in frames)
        with images.opened(ours.image.path):  # Tesseract takes a non-image for a list of images.
            return program.page_text(ours.image.path, model)

    size = min(100, -(-len(references) // cores())) if references[0].is_line else 1
    return [text for some in each(read, chunks(references, size), model.stem) for text in some]


def _measures(
    pairs: Sequence[tuple[str, str]], errors: Sequence[Errors], kinds: Sequence[Kind]
) -> dict[str, Any]:
    """Return one model's rates for each kind of text, and its commonest confusions."""
    members: dict[str, Sequence[object]] = {
        "all": [True] * len(pairs),
        **{name: [kind == name for kind in kinds] for name in get_args(Kind)},
        "with digits": [regex.search(r"\d", text) for text, _ in pairs],
        "with Latin": [_LATIN_WORD.search(text) for text, _ in pairs],
    }
    slices = {}
    for name, belongs in members.items():
        chosen = list(compress(errors, belongs))
        if any(each.characters for each in chosen):  # Blank pages alone have no rate.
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
    """Return the percentage of the test text that the model was trained on, and warn of any."""
    share = overlap.seen_percent((reference.text for reference in references), model)
    if share:
        log.warning(
            "%.1f%% of the test text also occurs in what %s was trained or selected on, "
            "so its score is too good. Test on other pages.",
            share,
            model.stem,
        )
    return share
