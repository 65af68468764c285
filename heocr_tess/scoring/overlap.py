"""Whether test text was also trained on, by a sketch of the training text inside the model.

A sketch is the smallest hashes of the text's runs of six words (a bottom-k sketch). It is exact
for a small text and an even sample of a large one, and it holds no text that could be read back.
A model has one for each training that it has been through.
"""

import io
from collections import deque
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from zipfile import is_zipfile

import numpy as np
import regex

from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_read.model.traineddata import Component
from truth_order import normalise, strip_marks

TEXT_SUFFIX = ".seen"  # Release 0.1.0 kept the text itself, in NAME.seen beside the model.
_WORD = regex.compile(r"\p{L}+")
_WORDS = 6  # As in R6's own check. Shorter runs of words recur by chance.
_MAX_HASHES = 32_768  # 256 KB, which hold a book of a hundred pages exactly.


def with_seen_text(model: Model, text: str) -> Model:
    """Return the model with a sketch of the text beside the sketches that it has."""
    np.savez(packed := io.BytesIO(), *_sketches(model), _hashes([text])[:_MAX_HASHES])
    return model.with_component(Component.SEEN_TEXT, packed.getvalue())


def seen_percent(texts: Iterable[str], model: Path) -> float | None:
    """Return the share of the texts' runs of words that a model has seen, or None if unknown."""
    tested, shares = _hashes(texts), []
    for sketch in _stored_sketches(model):
        sampled = tested[tested <= sketch[-1]] if len(sketch) == _MAX_HASHES else tested
        if len(sampled):
            shares.append(100 * float(np.isin(sampled, sketch).mean()))
    return max(shares, default=None)


def _stored_sketches(model: Path) -> list[np.ndarray]:
    """Return a model file's sketches, or else one of the text that an early release left by it."""
    try:
        sketches = _sketches(Model.load(model))
    except InputError:  # Tesseract reads with some models that are never trained here.
        return []
    beside = (folder / (model.stem + TEXT_SUFFIX) for folder in model.parents[:2])
    return sketches or [_hashes([path.read_text("utf-8")]) for path in beside if path.exists()]


def _sketches(model: Model) -> list[np.ndarray]:
    packed = model.components.get(Component.SEEN_TEXT, b"")
    is_ours = is_zipfile(io.BytesIO(packed))  # An old model can hold Cube's alphabet there.
    return list(np.load(io.BytesIO(packed)).values()) if is_ours else []


def _hashes(texts: Iterable[str]) -> np.ndarray:
    """Return the distinct hashes of the texts' runs of words, in ascending order."""
    digests = bytearray()
    for text in texts:
        shingle = deque[str](maxlen=_WORDS)
        for line in text.split(
            "\n"
        ):  # Line by line, since a run's text can have millions of words.
            for word in _WORD.findall(strip_marks(normalise(line))):
                shingle.append(word)
                if len(shingle) == _WORDS:
                    digests += blake2b(" ".join(shingle).encode(), digest_size=8).digest()
    return np.unique(np.frombuffer(digests, "<u8"))
