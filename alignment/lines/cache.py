"""LINES/.cache: each page's lines, crops and evidence, so that changing a filter takes seconds."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from alignment.checking import Doubt, Evidence, Scorer, weigh
from heocr_base import files, images, tesseract
from heocr_base.images import Pixels
from heocr_read.document import Box
from heocr_read.pages import PageImage
from heocr_read.reader import recognise

FOLDER = ".cache"
_VERSION = 2  # Of line finding and checking: a change there makes old entries stale.
_PREVIEW_WIDTH = 900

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
    reader = _checksum(model, files.stamp([model])), tesseract.version()
    return files.fingerprint(_VERSION, files.stamp([page.path]), page.frame, reader, prepare)


@lru_cache(8)
def _checksum(model: Path, stamp: str) -> str:
    return files.sha256(model)


class Cache:
    def __init__(self, lines: Path) -> None:
        self._folder = lines / FOLDER

    def page(self, page: PageImage, model: Path, *, prepare: bool) -> FoundPage:
        key = page_key(page, model, prepare=prepare)
        path = self._folder / f"{key}.json"
        if not (path.exists() and path.with_suffix(".png").exists()):
            self._recognise(page, model, key, prepare)
        record = files.read_record(path)
        return FoundPage(
            page, key, tuple(record["size"]), [FoundLine(**row) for row in record["lines"]]
        )

    def has(self, crop: Crop) -> bool:
        return (self._folder / f"{crop[0]}.png").exists()

    def crops(self, crops: Sequence[Crop]) -> list[Pixels]:
        stacks = {
            key: images.read_grey(self._folder / f"{key}.png") for key in {c[0] for c in crops}
        }
        return [stacks[key][top : top + height, :width] for key, top, height, width in crops]

    def evidence(
        self, disputes: Sequence[tuple[FoundLine, str]], scorer: Scorer | None
    ) -> list[Evidence]:
        """For lines of one page, each with its label."""
        if not scorer:
            return weigh([], [(label, line.ocr) for line, label in disputes], None)
        path = self._folder / f"{disputes[0][0].crop[0]}-{files.fingerprint(repr(scorer))}.json"
        known = files.read_record(path)
        named = {f"{line.crop[1]} {label}": (line, label) for line, label in disputes}
        if new := [name for name in named if name not in known]:
            crops = self.crops([named[name][0].crop for name in new])
            weighed = weigh(crops, [(named[name][1], named[name][0].ocr) for name in new], scorer)
            known |= dict(zip(new, map(astuple, weighed), strict=True))
            files.write_record(path, known)
        return [
            Evidence(
                [Doubt(*d) for d in typed], [Doubt(*d) for d in bare], planted and Doubt(*planted)
            )
            for typed, bare, planted in map(known.__getitem__, named)
        ]

    def _recognise(self, page: PageImage, model: Path, key: str, prepare: bool) -> None:
        scan = page.grey()
        found = recognise(scan, model, prepare=prepare)
        tops = np.cumsum([0, *(len(crop) for _, crop in found)]).tolist()
        width = max((crop.shape[1] for _, crop in found), default=1)
        stack, lines = np.full((tops[-1] + 1, width), 255, np.uint8), []
        for (line, crop), top in zip(found, tops, strict=False):
            stack[top : top + len(crop), : crop.shape[1]] = crop
            place = key, top, len(crop), crop.shape[1]
            lines.append(
                asdict(
                    FoundLine(line.box, line.baseline, line.block, line.text, place, line.polygon)
                )
            )
        preview = images.scaled(scan, min(1, _PREVIEW_WIDTH / scan.shape[1]))
        files.write(self._folder / f"{key}.jpg", images.jpeg(preview, 60))
        files.write(self._folder / f"{key}.png", images.png(stack))
        files.write_record(self._folder / f"{key}.json", {"size": scan.shape[::-1], "lines": lines})
