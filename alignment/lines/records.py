"""One row of LINES/lines.jsonl."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from alignment.lines.points import Points
from alignment.reasons import Fault, Reason
from heocr_base import files
from heocr_base.errors import InputError
from heocr_read.document import Origin, Point, bounding_box, corners, scaled_box, scaled_points
from heocr_read.layout.strip import Strip
from heocr_read.pages import LINE_RECORDS

RECORDS = LINE_RECORDS
LABEL_SUFFIX = ".gt.txt"
# In letter heights above and below the baseline: what release 0.1.0 boxed, and what it cropped.
_BOXED, _CROPPED = (1.4, 0.45), (1.62, 0.68)

_VERDICT = ("text", "kept", "reason", "explanation")  # The fields that a correction overrules.


@dataclass(frozen=True, slots=True)
class LineRecord:
    """A printed line, or a stretch of one. docs/formats.md describes the fields."""

    id: str
    page: str
    box: tuple[int, int, int, int]
    baseline: Sequence[Point]
    block: int
    crop: tuple[str, int, int, int]
    ocr: str
    text: str = ""
    score: float = 0
    similarity: float = 0
    kept: bool = False
    reason: str | None = None
    corrected: bool = False
    polygon: Sequence[Point] | None = None  # Absent from lines stored by release 0.1.0.
    explanation: str | None = None  # The reason as a sentence, with the words at fault.
    stretch_of: str | None = None  # For a stretch, the id of the line that it was cut from.
    crop_left: int | None = None  # For a stretch, where it starts in that line's crop.
    aligned: dict[str, Any] | None = None  # For a corrected line, the aligner's own verdict.
    hard: bool | None = None  # True if it was offered to a person because the model doubted it.

    @property
    def origin(self) -> Origin | None:
        """Where the label comes from. None for a line that is not kept."""
        if not self.kept:
            return None
        return Origin.PERSON if self.corrected else Origin.TRANSCRIPTION

    @property
    def cut(self) -> tuple[object, ...]:
        """What its image is made from."""
        return *self.crop, self.crop_left or 0

    def dropped(self, fault: Fault) -> "LineRecord":
        return replace(self, kept=False, reason=fault.reason, explanation=fault.explanation)

    def confirmed(self, text: str, *, hard: bool = False) -> "LineRecord":
        """The line, kept with a person's label."""
        verdict = {"text": text, "kept": True, "reason": None, "explanation": None}
        return replace(self._corrected(), hard=hard or None, **verdict)  # type: ignore[arg-type]

    def overruled(self, fault: Fault) -> "LineRecord":
        """The line, dropped because of a person's decision."""
        return replace(self._corrected().dropped(fault), hard=None)

    def _corrected(self) -> "LineRecord":
        aligned = self.aligned or {name: getattr(self, name) for name in _VERDICT}
        return replace(self, corrected=True, aligned=aligned)

    def uncorrected(self) -> "LineRecord":
        """The line as the aligner left it. Where that is not known, it has no label."""
        if not self.corrected:
            return self
        line = replace(self, corrected=False, aligned=None, hard=None)
        if self.aligned:
            return replace(line, **self.aligned)
        return replace(line, text="").dropped(Fault.of(Reason.WITHDRAWN))

    def stretch(self, number: int, left: int, right: int) -> "LineRecord":
        """The part of the line between two columns of its crop, as a kept line of its own."""
        key, top, height, width = self.crop
        outline = self.outline()
        half = len(outline) // 2
        upper, lower, baseline = (
            _part(np.array(points), left / width, right / width)
            for points in (outline[:half], outline[half:][::-1], self.baseline)
        )
        return replace(
            self,
            id=f"{self.id}-{number}",
            box=bounding_box(upper + lower),
            baseline=Points(baseline),
            polygon=Points(upper + lower[::-1]),
            crop=(key, top, height, right - left),
            kept=True,
            reason=None,
            explanation=None,
            stretch_of=self.id,
            crop_left=left,
        )

    def outline(self) -> list[Point]:
        """The line's polygon, which for a line without one is worked out from its box."""
        if self.polygon:
            return list(self.polygon)
        if len(self.baseline) == 2:  # Tesseract's own layout, whose crops are their boxes.
            return corners(self.box)
        baseline, box = np.array(self.baseline, float), np.reshape(self.box, (2, 2))
        down = Strip(baseline, 0, 0).down
        axis = np.argmax(abs(down))
        margins = baseline[:, axis].min() - box[0, axis], box[1, axis] - baseline[:, axis].max()
        above, below = np.array(margins if down[axis] > 0 else margins[::-1]) / max(
            abs(down).max(), 0.5
        )
        # The page's edge may have cut either margin short. The lower is known only to a pixel.
        letter = max((above + below) / sum(_BOXED), above / _BOXED[0], (below - 1) / _BOXED[1])
        strip = Strip(baseline, _CROPPED[0] * letter, _CROPPED[1] * letter)
        return [(round(x), round(y)) for x, y in strip.outline(steps=len(baseline))]

    def scaled(self, factors: tuple[float, float]) -> "LineRecord":
        """The line on its page once that is stretched by these factors in x and y."""
        return replace(
            self,
            box=scaled_box(self.box, factors),
            baseline=scaled_points(self.baseline, factors),
            polygon=scaled_points(self.outline(), factors),
        )

    def record(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in (*self.__slots__, "origin"))
        return {
            name: list(value) if isinstance(value, Points) else value
            for name, value in values
            if value is not None
        }

    @classmethod
    def of(cls, record: dict[str, Any]) -> "LineRecord":
        record.pop("origin", None)  # It follows from the rest, so release 0.1.0's rows have it too.
        for name in record.keys() & {"baseline", "polygon"}:
            record[name] = Points(record[name])
        return cls(**record)


def _part(points: np.ndarray, start: float, end: float) -> list[Point]:
    """The part of a path between two shares of its length."""
    shares = np.linspace(start, end, max(2, round(len(points) * (end - start)) + 1))
    return [(round(x), round(y)) for x, y in Strip(points, 0, 0).points(shares).tolist()]


class _OnPage(Protocol):
    @property
    def page(self) -> str: ...


_Item = TypeVar("_Item", bound=_OnPage)


def by_page(items: Iterable[_Item]) -> dict[str, list[_Item]]:
    """Groups lines or corrections by the name of their page, keeping their order."""
    pages = defaultdict(list)
    for item in items:
        pages[item.page].append(item)
    return dict(pages)


def read_lines(folder: Path) -> list[LineRecord]:
    """Returns the rows of a folder's lines.jsonl, and none if it has no such file."""
    try:
        return list(map(LineRecord.of, files.read_records(folder / RECORDS)))
    except TypeError as error:
        raise InputError(
            f"{folder / RECORDS} was not written by `heocr-tess align`. Use another folder."
        ) from error
