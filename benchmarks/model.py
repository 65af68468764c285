"""The bundled model under plain `tesseract --psm 3`, beside the stock ones."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import (
    SCANS,
    Figure,
    best_heb,
    book_lines,
    cer,
    plain_tesseract,
    unseen_text,
)
from heocr_base import files, images, tesseract
from heocr_read import Reader
from heocr_read.document import text_of
from heocr_read.recognition import program
from heocr_tess.scoring.evaluate import comparable, evaluate
from heocr_tess.scoring.metrics import Errors
from heocr_tess.scoring.references import find_references
from heocr_tess.typesetting.catalogue import font_files
from truth_order import MARKS, is_pointed, normalise, strip_marks

LICENCE = Path(__file__).parent.parent / "LICENSE"


def measure(folder: Path) -> Iterator[Figure]:
    ours, stock = tesseract.find_model("heocr_print"), [best_heb(), tesseract.find_model("heb")]
    if SCANS.exists():
        scans = evaluate([SCANS], [ours, *stock])
        for part, target in (("plain", 3.0), ("pointed", 6.0)):
            error, *theirs = cer(scans, part)
            yield Figure(
                f"Real {part} pages, CER", error, "%", f"stock {min(theirs):.2f}", most=target
            )
        error, *theirs = (_on_halves(model, folder) for model in (ours, *stock))
        name = "Real plain pages, spreads cut in two, CER"
        yield Figure(name, error, "%", f"stock {min(theirs):.2f}", most=min(theirs) / 3)

    words = strip_marks(normalise(" ".join(unseen_text()))).split()
    _shaped_pages(
        words,
        ("NachlieliCLM-Light", "NachlieliCLM-Bold", "LinuxBiolinum-Regular"),
        folder / "modern",
    )
    error, *theirs = cer(evaluate([folder / "modern"], [ours, *stock]))
    name = "Clean modern type, held-out faces, CER"
    yield Figure(name, error, "%", f"stock {min(theirs):.2f}", most=min(theirs) / 2)

    latin, rng = sorted(set(re.findall(r"\b[A-Za-z]{3,}\b", LICENCE.read_text()))), Random(0)
    mixed = [rng.choice(latin) if number % 6 == 3 else word for number, word in enumerate(words)]
    _shaped_pages(
        mixed,
        ("LinuxLibertine-Regular", "LinuxLibertine-Bold", "LinuxBiolinum-Regular"),
        folder / "latin",
    )
    found, theirs_found = (
        m["latin_words"] for m in evaluate([folder / "latin"], [ours, "Hebrew"])["models"]
    )
    beside = f"of {found['count']}; Debian's Hebrew {theirs_found['percent']:.1f}"
    yield Figure(
        "Latin words in Hebrew lines, held-out faces, exact",
        found["percent"],
        "%",
        beside,
        least=98,
    )

    worn = book_lines(folder / "worn", 600, unseen_text()[:1])
    readings = program.read_lines([images.read_grey(line) for line in worn.glob("*.png")], ours)
    invented = sum(bool(re.search(f"[A-Za-z{MARKS}]", text_of(r.words))) for r in readings)
    yield Figure("Worn plain lines given a mark or a Latin letter", invented / 6, "%", "of 600")

    pages = 3 * files.files_under(SCANS if SCANS.exists() else folder / "modern", images.SUFFIXES)
    ratio = plain_tesseract(pages, ours) / plain_tesseract(pages, stock[0])
    yield Figure("Time for a page, against tessdata_best heb", ratio, "times", most=1.2)


def _on_halves(model: Path, scratch: Path) -> float:
    errors = []
    for reference in find_references([SCANS], scratch):
        if not is_pointed(reference.text):
            reading = "\n".join(
                program.page_text(half, model) for half in _halves(reference.image.grey())
            )
            errors.append(Errors.between(*comparable(reference.text, reading)))
    return Errors.pooled(errors).cer


def _halves(scan: np.ndarray) -> list[np.ndarray]:
    """Cut straight down between the right page's lines and the left page's; otherwise untouched."""
    boxes = np.array([found.line.box for found in Reader().read_lines(scan)])
    spans = boxes[boxes[:, 2] - boxes[:, 0] > scan.shape[1] / 4, ::2]
    on_right = spans.mean(axis=1) > scan.shape[1] / 2
    if (spans[:, 1] - spans[:, 0]).max() > 0.55 * scan.shape[1]:
        return [scan]
    cut = int((np.median(spans[on_right, 0]) + np.median(spans[~on_right, 1])) / 2)
    return [scan[:, cut:], scan[:, :cut]]


def _shaped_pages(words: list[str], faces: tuple[str, ...], folder: Path) -> None:
    """Set by Pillow and Raqm, so they owe nothing to the simulator that the model learnt from."""
    lines = textwrap.wrap(" ".join(words), 62)
    for number, first in enumerate(range(0, len(lines), 20)):
        size, page = (18, 42, 22, 28)[number % 4], lines[first : first + 20]
        font = ImageFont.truetype(font_files()[faces[number % len(faces)]], size)
        image = Image.new("L", (40 * size, 34 * size), 255)
        for row, line in enumerate(page):
            place = 38 * size, (2 + 1.5 * row) * size
            ImageDraw.Draw(image).text(place, line, 0, font, anchor="rs", direction="rtl")
        files.write(folder / f"{number}.png", images.png(np.asarray(image)))
        files.write(folder / f"{number}.ref.txt", "\n".join(page))
