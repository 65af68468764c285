"""Pages that have been read, kept on disk so that an interrupted `read` resumes."""

import base64
import gzip
import json
import zlib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from heocr_base import files
from heocr_read.document import Line, Page, Word
from heocr_read.pages import PageImage
from heocr_read.reader import Reader

SUFFIX = ".json.gz"
_CLASSES: dict[str, type] = {kind.__name__: kind for kind in (Page, Line, Word)}
_NOT_STORED = ("image", "origin", "placement")  # They are the same for every fresh reading.


class ReadingCache:
    """Reads each page once. A page is known by its content, and a reading by its reader too."""

    def __init__(self, folder: Path, reader: Reader) -> None:
        self._folder, self._reader = folder / reader.fingerprint, reader

    def read(self, image: PageImage) -> Page:
        """As `Reader.read`."""
        path = self._folder / f"{files.fingerprint(image.checksum(), image.frame)}{SUFFIX}"
        try:
            page = json.loads(gzip.decompress(path.read_bytes()), object_hook=_decoded)
            return replace(page, image=image)
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
            page = self._reader.read(image)  # It is new, or its entry is damaged.
        files.write(path, gzip.compress(json.dumps(page, default=_encoded).encode(), 1))
        return page


def _encoded(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        content = base64.b64encode(value.astype("<f4").tobytes()).decode()
        return {"array": content, "shape": value.shape}
    names = (field.name for field in fields(value) if field.name not in _NOT_STORED)
    return {"class": type(value).__name__, **{name: getattr(value, name) for name in names}}


def _decoded(record: dict[str, Any]) -> Any:
    if "array" in record:
        return np.frombuffer(base64.b64decode(record["array"]), "<f4").reshape(record["shape"])
    kind = _CLASSES[record.pop("class")]
    values = {name: _with_tuples(value) for name, value in record.items()}
    if kind is Page:
        values["image"] = None  # The caller knows where the file is now.
    return kind(**values)


def _with_tuples(value: Any) -> Any:
    """Points, sizes and boxes are tuples, which JSON has made lists."""
    if not isinstance(value, list) or not value:
        return value
    return tuple(value) if isinstance(value[0], int | float) else list(map(_with_tuples, value))
