"""LINES/.cache: what the reader found on each page, so that no line is recognised twice."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from alignment.lines.points import Points
from alignment.lines.records import LineRecord
from heocr_base import files, images, tesseract
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_read.document import Box, Point
from heocr_read.layout import maps
from heocr_read.pages import PageImage
from heocr_read.reader import Reader, ReadLine
from heocr_read.recognition.recogniser import Recognition
from heocr_read.recognition.words import ink_gaps

FOLDER = ".cache"
_VERSION = 4  # Of line finding and of these entries: a change there makes old ones stale.
_PREVIEW_WIDTH, _PREVIEW_HEIGHT = (
    1600,
    4000,
)  # At most, in pixels: a folio's small type can be read.
_PICTURES = _CROPS, _PREVIEW, _OUTPUTS = ".png", ".jpg", ".outputs"  # The last is a PNG too.
_HELD_BYTES = 80_000_000  # Bounds memory.
_LEVELS_PER_NAT = 16  # So the least probability that is stored is about one in ten million.
_PROBABILITIES = np.append(0, np.exp(np.arange(-254, 1) / _LEVELS_PER_NAT)).astype(np.float32)
# As shares of a crop's height: how far before and after its ink a character may be read.
_NEAR = np.array([0.15, 0.25])
_LETTER_INK = 0.025  # Of the height squared. A vav has about this much, and a speck less.

Crop = tuple[str, int, int, int]  # A page's key, then top, height and width in its stack of crops.


@dataclass(frozen=True, slots=True)
class FoundLine:
    """A line as the reader found and read it, before it has a label."""

    box: Box
    baseline: Sequence[Point]
    block: int
    ocr: str
    crop: Crop
    polygon: Sequence[Point]
    label: str  # As the network read it, from the left.
    positions: Sequence[int]  # Of each character of `label`, in pixels from the crop's left.
    unread: Sequence[int] = ()  # Positions of ink that was read as nothing.
    steps: tuple[int, int] = (0, 0)  # Its first row in the page's network outputs, and how many.

    @classmethod
    def of(cls, row: dict[str, Any], key: str) -> "FoundLine":
        """From its stored form, in as little memory as may be."""
        row |= {name: Points(row[name]) for name in ("baseline", "polygon")}
        row |= {name: tuple(row[name]) for name in ("box", "unread", "steps")}
        row |= {"crop": (key, *row["crop"][1:]), "positions": array("I", row["positions"])}
        return cls(**row)


@dataclass(frozen=True)
class FoundPage:
    """A page's entry in the cache. `key` names it, and `size` is its width and height."""

    page: PageImage
    key: str
    size: tuple[int, int]
    lines: list[FoundLine]


def page_key(page: PageImage, model: Path, *, prepare: bool) -> str:
    """Names what this reader finds on this content, wherever the file lies."""
    return content_key(page.checksum(), page.frame, model, prepare=prepare)


def content_key(checksum: str, frame: int, model: Path, *, prepare: bool = True) -> str:
    """As `page_key`, from the checksum of the page's file."""
    reader = (
        files.cached_sha256(model),
        files.cached_sha256(maps.MODEL) if prepare else tesseract.version(),
    )
    return files.fingerprint(_VERSION, checksum, frame, reader, prepare)


class Cache:
    """A LINES folder's cache. Each page has its lines, crops, network outputs and a picture."""

    def __init__(self, lines: Path) -> None:
        self._folder = lines / FOLDER
        # The first pictures that are stored stay in memory too, since each is used several times.
        self._held: dict[str, Pixels] = {}
        self._room = _HELD_BYTES

    def page(self, page: PageImage, reader: Reader) -> FoundPage:
        """The page's lines. An entry that is missing or damaged is made again."""
        key = page_key(page, reader.recogniser.path, prepare=reader.layout == "learned")
        record = self._record(f"{key}.json")
        if record.get("pictures") != self._checksums(key):
            scan = page.grey()
            lines = reader.read_lines(scan)
            # Tesseract's own layout gives words, but not the network's outputs.
            rest = iter(reader.recogniser.recognise([x.crop for x in lines if not x.recognition]))
            self.store(key, scan, [(line, line.recognition or next(rest)) for line in lines])
            record = self._record(f"{key}.json")
        return FoundPage(
            page, key, tuple(record["size"]), [FoundLine.of(row, key) for row in record["lines"]]
        )

    def store(self, key: str, scan: Pixels, lines: Sequence[tuple[ReadLine, Recognition]]) -> None:
        """Writes a page's entry."""
        found, outputs, top, step = [], [], 0, 0
        for read, recognition in lines:
            crop = key, top, len(read.crop), read.crop.shape[1]
            found.append(_found(read, recognition, crop, step))
            top, step = top + len(read.crop), sum(found[-1].steps)
            if recognition.probabilities is not None:
                outputs.append(_levels(recognition.probabilities))
        height, width = scan.shape
        preview = images.scaled(scan, min(1, _PREVIEW_WIDTH / width, _PREVIEW_HEIGHT / height))
        files.write(self._folder / f"{key}{_PREVIEW}", images.jpeg(preview, 60))
        crops = [read.crop for read, _ in lines]
        for suffix, stack in ((_CROPS, _stacked(crops, 255)), (_OUTPUTS, _stacked(outputs, 0))):
            files.write(self._folder / f"{key}{suffix}", images.png(stack))
            if stack.nbytes <= self._room:
                self._held[key + suffix], self._room = stack, self._room - stack.nbytes
        record = {
            "size": (width, height),
            "lines": [{name: getattr(line, name) for name in line.__slots__} for line in found],
        }
        files.write_records(
            self._folder / f"{key}.json", [record | {"pictures": self._checksums(key)}]
        )

    def has(self, crop: Crop) -> bool:
        """Whether the page's stack of crops is there, and is not empty."""
        path = self._folder / f"{crop[0]}{_CROPS}"
        return path.exists() and path.stat().st_size > 0

    def crops(self, crops: Sequence[Crop], lefts: Sequence[int] = ()) -> list[Pixels]:
        """The images. `lefts` has the columns at which they start, if not all at the first."""
        stacks = {key: self._stack(key + _CROPS) for key in {crop[0] for crop in crops}}
        return [
            stacks[key][top : top + height, left : left + width]
            for (key, top, height, width), left in zip(
                crops, lefts or [0] * len(crops), strict=True
            )
        ]

    def images(self, lines: Sequence[LineRecord]) -> list[Pixels]:
        """The images of these lines or stretches."""
        return self.crops([line.crop for line in lines], [line.crop_left or 0 for line in lines])

    def probabilities(self, lines: Sequence[LineRecord]) -> list[np.ndarray] | None:
        """The network's [step, code] for whole lines of one page. None if any is not stored."""
        key = lines[0].crop[0]
        rows = self._record(f"{key}.json").get("lines", ())
        steps = {tuple(row["crop"]): row["steps"] for row in rows}
        spans = [steps.get(tuple(line.crop), (0, 0)) for line in lines]
        if not all(count for _, count in spans):
            return None
        outputs = self.outputs(key)
        return [probabilities(outputs[first : first + count]) for first, count in spans]

    def outputs(self, key: str) -> Pixels:
        """The network's outputs for all of a page's lines, for `probabilities` to unpack."""
        return self._stack(key + _OUTPUTS)

    def copy_crops(self, key: str, source: "Cache") -> None:
        """Takes over a page's crops from the cache of another folder."""
        files.copy(source._folder / f"{key}{_CROPS}", self._folder / f"{key}{_CROPS}")

    def holds(self, key: str) -> bool:
        """Whether `key` names a page whose pictures lie in the cache itself, behind no link."""
        paths = (self._folder / f"{key}{suffix}" for suffix in (_CROPS, _PREVIEW))
        return key.isalnum() and not any(map(Path.is_symlink, paths))

    def all_crops(self, key: str) -> Pixels:
        """A page's crops, one under another."""
        return self._stack(key + _CROPS)

    def preview_file(self, key: str) -> bytes:
        """A small picture of the page, as JPEG."""
        return (self._folder / f"{key}{_PREVIEW}").read_bytes()

    def preview(self, key: str) -> Pixels | None:
        try:
            return images.read_grey(self._folder / f"{key}{_PREVIEW}")
        except InputError:
            return None

    def _stack(self, name: str) -> Pixels:
        if name in self._held:
            return self._held[name]
        path = self._folder / name
        # OpenCV decodes in a third less time than Pillow.
        content = np.fromfile(path, np.uint8) if path.exists() else np.zeros(0, np.uint8)
        stack = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE) if content.size else None
        if stack is None:
            raise InputError(
                f"{self._folder} is damaged or gone. Run `heocr-tess align` again to rebuild it."
            )
        return stack

    def _record(self, name: str) -> dict[str, Any]:
        """Empty if it is missing or damaged."""
        try:
            return files.read_record(self._folder / name)
        except InputError:
            return {}

    def _checksums(self, key: str) -> list[str]:
        paths = (self._folder / f"{key}{suffix}" for suffix in _PICTURES)
        return [files.sha256(path) if path.exists() else "" for path in paths]


def probabilities(rows: Pixels) -> np.ndarray:
    """[step, code], from some rows of `Cache.outputs`."""
    return _PROBABILITIES.take(rows)


def _found(read: ReadLine, recognition: Recognition, crop: Crop, first_step: int) -> FoundLine:
    line, positions = read.line, recognition.positions * read.crop.shape[1]
    steps = 0 if recognition.probabilities is None else len(recognition.probabilities)
    return FoundLine(
        line.box,
        line.baseline,
        line.block,
        line.text,
        crop,
        line.polygon,
        recognition.label,
        positions.astype(int).tolist(),
        _unread(read.crop, positions),
        (first_step, steps),
    )


def _unread(crop: Pixels, positions: np.ndarray) -> list[int]:
    """The middles of the letter-sized runs of ink near which no character was read."""
    gap_starts, gap_ends = ink_gaps(crop)
    starts, ends = np.append(0, gap_ends), np.append(gap_starts, crop.shape[1])
    early, late = _NEAR * len(crop)
    is_unread = positions.searchsorted(starts - early) == positions.searchsorted(ends + late)
    middle = crop[round(0.27 * len(crop)) : round(0.72 * len(crop))]
    return [
        (start + end) // 2
        for start, end in zip(starts[is_unread].tolist(), ends[is_unread].tolist(), strict=True)
        if (middle[:, start:end] < (int(middle.min()) + int(middle.max())) / 2).sum()
        > _LETTER_INK * len(crop) ** 2
    ]


def _stacked(pictures: Sequence[Pixels], filler: int) -> Pixels:
    """One under another, from the left edge."""
    width = max((picture.shape[1] for picture in pictures), default=1)
    stack, top = np.full((sum(map(len, pictures)) + 1, width), filler, np.uint8), 0
    for picture in pictures:
        stack[top : top + len(picture), : picture.shape[1]] = picture
        top += len(picture)
    return stack


def _levels(probabilities: np.ndarray) -> Pixels:
    """Logarithms in a byte each. Most are 0, so they compress well."""
    nats = np.log(np.maximum(probabilities, _PROBABILITIES[1] / 2))
    return cv2.convertScaleAbs(np.maximum(nats * _LEVELS_PER_NAT + 255, 0))
