"""Running `tesseract` on pages and on lines."""

import shlex
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex
from PIL import Image

from heocr_base import tesseract
from heocr_base.errors import InputError, ToolError
from heocr_base.images import Pixels
from heocr_read.document import Box, Word
from truth_order import normalise, reading_positions

_PAGE, _RAW_LINE = 3, 13
# The LSTM box file alone has characters in the order in which the network gave them.
_DETAILED = "-c tessedit_create_tsv=1 -c tessedit_create_lstmbox=1"
# A dictionary would pull the printed spelling toward the usual one.
_LITERAL = "-c load_system_dawg=0 -c load_punc_dawg=0 -c load_number_dawg=0"


@dataclass(frozen=True)
class Reading:
    words: list[Word]  # In reading order.
    box: Box = (0, 0, 0, 0)
    block: int = 0


def page_text(page: Path | Pixels, model: Path) -> str:
    """What plain `tesseract --psm 3` prints."""
    from pytesseract import pytesseract

    tesseract.require("tesseract")
    pytesseract.environ = tesseract.ENVIRONMENT  # It takes no environment as an argument.
    image = str(page) if isinstance(page, Path) else page
    try:
        return pytesseract.image_to_string(image, model.stem, shlex.join(_loading(model)[:2]))
    except pytesseract.TesseractError as error:
        raise ToolError(f"tesseract failed with the model {model}: {error.message}") from error


def can_load(model: Path) -> bool:
    """Whether Tesseract is installed and reads with this model."""
    try:
        read_lines([np.full((16, 16), 255, np.uint8)], model)
    except ToolError:
        return False
    return True


def read_page(page: Pixels, model: Path) -> list[Reading]:
    """The lines that Tesseract's own layout finds."""
    return _recognised([page], model, f"--psm {_PAGE}")[0]


def read_lines(lines: Sequence[Pixels], model: Path, *, literal: bool = False) -> list[Reading]:
    options = (
        f"--psm {_RAW_LINE} -c thresholding_method=0 -c tessedit_do_invert=0 {_LITERAL * literal}"
    )
    found = _recognised(lines, model, options) if lines else {}
    return [next(iter(found[number]), Reading([])) for number in range(len(lines))]


def _loading(model: Path) -> list[str]:
    if regex.search("[+~]", model.stem):
        raise InputError(f"Tesseract cannot load {model}, for the + or ~ in its name. Rename it.")
    return ["--tessdata-dir", str(model.parent), "-l", model.stem]


def _recognised(images: Sequence[Pixels], model: Path, options: str) -> dict[int, list[Reading]]:
    """All in one run, as the pages of a TIFF, so that the model is loaded once."""
    with tempfile.TemporaryDirectory() as scratch:
        first, *rest = map(Image.fromarray, images)
        stack, output = Path(scratch, "images.tif"), Path(scratch, "output")
        first.save(stack, save_all=True, append_images=rest)
        tesseract.run(
            "tesseract", stack, output, *_loading(model), *f"{options} {_DETAILED}".split()
        )
        return _parse(output)


def _parse(output: Path) -> dict[int, list[Reading]]:
    """Each image's lines."""
    labels: dict[int, str] = defaultdict(str)
    for row in output.with_suffix(".box").read_text("utf-8").split("\n")[:-1]:
        symbol, *_, image = row.rsplit(" ", 5)
        labels[int(image)] += symbol
    lines: dict[int, list[Reading]] = defaultdict(list)
    for row in output.with_suffix(".tsv").read_text("utf-8").split("\n")[1:-1]:
        *numbers, confidence, text = row.split("\t")
        level, page, block, _, _, _, left, top, width, height = map(int, numbers)
        box = left, top, left + width, top + height
        if level == 4:
            lines[page - 1].append(Reading([], box, block))
        elif level == 5 and text.strip():
            lines[page - 1][-1].words.append(Word(text, float(confidence), box))
    for number in lines:
        spoken = [line for line in lines[number] if line.words]
        in_label_order = filter(None, map(str.strip, labels[number].split("\t")))
        lines[number] = list(map(_in_reading_order, spoken, in_label_order))
    return lines


def _in_reading_order(line: Reading, label: str) -> Reading:
    """Tesseract guesses each paragraph's direction, and on short mixed lines it guesses wrong."""
    places = reading_positions(label)
    from_left = sorted(line.words, key=lambda word: word.box[0] + word.box[2])
    words = []
    for word in regex.finditer(r"\S+", "".join(label[place] for place in places)):
        middle = places[(word.start() + word.end()) // 2]
        seen = from_left[min(len(label[: middle + 1].split()), len(from_left)) - 1]
        words.append(Word(normalise(word[0]), seen.confidence, seen.box))
    return Reading([word for word in words if word.text], line.box, line.block)
