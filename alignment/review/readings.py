"""A model's best reading of each line, with the language model, for a person to start from.

A record's `ocr` stays the literal reading of the model that aligned it, since corrections know
their lines by that. These readings are stored apart, and may be deleted.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alignment.lines import cache
from alignment.lines.cache import Cache
from alignment.lines.records import LineRecord
from alignment.lines.stored_pages import StoredPage
from heocr_base import files
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_base.parallel import each
from heocr_read.layout.strip import Strip
from heocr_read.recognition import language_model
from heocr_read.recognition.recogniser import Recogniser, Recognition
from heocr_read.recognition.words import words_of
from truth_order import direction

FOLDER = ".review"
_DOUBTED = 0.2  # As for `read --flag-below 80`, which the manual suggests.


class Reading(NamedTuple):
    text: str
    doubts: Sequence[float]  # For each word, the probability that it is wrong.

    def doubted_words(self) -> list[int]:
        """The positions of the words that a person should look at first."""
        return [place for place, doubt in enumerate(self.doubts) if doubt > _DOUBTED]


def best_readings(
    folder: Path,
    lines: Sequence[LineRecord],
    pages: Mapping[str, StoredPage],
    model: Path,
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Reading]:
    """Returns the model's reading of each whole line, by id. A page is read once for each model.

    Raises:
        InputError: The model or the folder's cache is damaged.
    """
    by_key = defaultdict(list)
    for line in lines:
        if not line.stretch_of:
            by_key[line.crop[0]].append(line)
    recogniser, crops_of = Recogniser(model, language_model.bundled()), Cache(folder)
    home = folder / FOLDER / files.cached_sha256(model)[:16]
    # Where this model found the lines, the network's outputs are cached and need only decoding.
    decodable = {cache.content_key(page.sha256, page.frame, model) for page in pages.values()}

    def read(key: str) -> dict[str, Reading]:
        places = {line.id: f"{line.crop[1]} {line.crop_left or 0}" for line in by_key[key]}
        stored = _stored(home / f"{key}.json")
        if unread := [line for line in by_key[key] if places[line.id] not in stored]:
            crops = crops_of.images(unread)
            outputs = crops_of.probabilities(unread) if key in decodable else None
            found = recogniser.decode(outputs) if outputs else recogniser.recognise(crops)
            for line, crop, recognition in zip(unread, crops, found, strict=True):
                stored[places[line.id]] = _reading(recognition, crop)
            files.write_records(home / f"{key}.json", [{"lines": stored}])
        return {name: stored[place] for name, place in places.items()}

    readings: dict[str, Reading] = {}
    for done, page in enumerate(each(read, list(by_key), "Reading", "page"), 1):
        readings |= page
        progress(done / len(by_key))
    return readings


def _stored(path: Path) -> dict[str, Reading]:
    """A page's readings by their places in its crops. Empty if the file is missing or damaged."""
    try:
        return {place: Reading(*row) for place, row in files.read_record(path)["lines"].items()}
    except (InputError, KeyError):
        return {}


def _reading(recognition: Recognition, crop: Pixels) -> Reading:
    height, width = crop.shape
    whole_crop = Strip(np.array([(0, height), (width, height)]), height, 0)
    right_to_left = direction(recognition.label) >= 0
    words = words_of(recognition, crop, whole_crop, right_to_left=right_to_left, marks="all")
    doubts = [round(1 - word.confidence / 100, 3) for word in words]
    return Reading(" ".join(word.text for word in words), doubts)
