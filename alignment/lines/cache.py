"""LINES/.cache: each page's lines, crops and evidence, so that changing a filter takes seconds."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alignment.checking import Doubt, Evidence, weigh
from heocr_base import files, images, tesseract
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_read.document import Box
from heocr_read.layout import maps
from heocr_read.pages import PageImage
from heocr_read.reader import Reader

FOLDER = ".cache"
_VERSION = 3  # Of line finding and checking: a change there makes old entries stale.
_PREVIEW_WIDTH, _PREVIEW_HEIGHT = 900, 4000  # At most, in pixels.
_PICTURES = (".png", ".jpg")  # The stack of crops, and the preview.

Crop = tuple[str, int, int, int]  # A page's key, then top, height and width in its stack of crops.


@dataclass(frozen=True)
class FoundLine:
    box: Box
    baseline: list[tuple[int, int]]
    block: int
    ocr: str
    crop: Crop
    polygon: list[tuple[int, int]] | None = None


@dataclass(frozen=True)
class FoundPage:
    page: PageImage
    key: str
    size: tuple[int, int]
    lines: list[FoundLine]


def page_key(page: PageImage, model: Path, *, prepare: bool) -> str:
    """Names what this reader finds on this content, wherever the file lies."""
    reader = (
        files.cached_sha256(model),
        files.cached_sha256(maps.MODEL) if prepare else tesseract.version(),
    )
    return files.fingerprint(_VERSION, page.checksum(), page.frame, reader, prepare)


class Cache:
    def __init__(self, lines: Path) -> None:
        self._folder = lines / FOLDER

    def page(self, page: PageImage, reader: Reader) -> FoundPage:
        """The page's lines. An entry that is missing or damaged is made again."""
        key = page_key(page, reader.recogniser.path, prepare=reader.layout == "learned")
        record = self._record(f"{key}.json")
        if record.get("pictures") != self._checksums(key):
            self._recognise(page, reader, key)
            record = self._record(f"{key}.json")
        return FoundPage(
            page, key, tuple(record["size"]), [FoundLine(**row) for row in record["lines"]]
        )

    def store(self, key: str, scan: Pixels, stack: Pixels, lines: Sequence[FoundLine]) -> None:
        """Writes a page's entry. `stack` holds the lines' crops, one under another."""
        height, width = scan.shape
        preview = images.scaled(scan, min(1, _PREVIEW_WIDTH / width, _PREVIEW_HEIGHT / height))
        files.write(self._folder / f"{key}.jpg", images.jpeg(preview, 60))
        files.write(self._folder / f"{key}.png", images.png(stack))
        record = {"size": (width, height), "lines": list(map(asdict, lines))}
        files.write_record(
            self._folder / f"{key}.json", record | {"pictures": self._checksums(key)}
        )

    def has(self, crop: Crop) -> bool:
        """Whether the page's stack of crops is there, and is not empty."""
        path = self._folder / f"{crop[0]}.png"
        return path.exists() and path.stat().st_size > 0

    def crops(self, crops: Sequence[Crop]) -> list[Pixels]:
        try:
            stacks = {
                key: images.read_grey(self._folder / f"{key}.png") for key in {c[0] for c in crops}
            }
        except InputError as error:
            raise InputError(
                f"{self._folder} is damaged or gone. Run `heocr-tess align` again to rebuild it."
            ) from error
        return [stacks[key][top : top + height, :width] for key, top, height, width in crops]

    def preview(self, key: str) -> Pixels | None:
        try:
            return images.read_grey(self._folder / f"{key}.jpg")
        except InputError:
            return None

    def evidence(self, disputes: Sequence[tuple[FoundLine, str]], reader: Reader) -> list[Evidence]:
        """For lines of one page, each with its label."""
        path = self._folder / f"{disputes[0][0].crop[0]}-evidence.json"
        known = self._record(path.name)
        named = {f"{line.crop[1]} {label}": (line, label) for line, label in disputes}
        if new := [name for name in named if name not in known]:
            crops = self.crops([named[name][0].crop for name in new])
            weighed = weigh(
                crops, [(named[name][1], named[name][0].ocr) for name in new], reader.recogniser
            )
            known |= dict(zip(new, map(astuple, weighed), strict=True))
            files.write_record(path, known)
        return [
            Evidence(
                [Doubt(*d) for d in typed], [Doubt(*d) for d in bare], planted and Doubt(*planted)
            )
            for typed, bare, planted in map(known.__getitem__, named)
        ]

    def _record(self, name: str) -> dict[str, Any]:
        """Empty if it is missing or damaged."""
        try:
            return files.read_record(self._folder / name)
        except InputError:
            return {}

    def _checksums(self, key: str) -> list[str]:
        paths = (self._folder / f"{key}{suffix}" for suffix in _PICTURES)
        return [files.sha256(path) if path.exists() else "" for path in paths]

    def _recognise(self, page: PageImage, reader: Reader, key: str) -> None:
        scan = page.grey()
        found = [(read.line, read.crop) for read in reader.read_lines(scan)]
        tops = np.cumsum([0, *(len(crop) for _, crop in found)]).tolist()
        width = max((crop.shape[1] for _, crop in found), default=1)
        stack, lines = np.full((tops[-1] + 1, width), 255, np.uint8), []
        for (line, crop), top in zip(found, tops, strict=False):
            stack[top : top + len(crop), : crop.shape[1]] = crop
            place = key, top, len(crop), crop.shape[1]
            lines.append(
                FoundLine(line.box, line.baseline, line.block, line.text, place, line.polygon)
            )
        self.store(key, scan, stack, lines)
