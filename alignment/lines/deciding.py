"""Finding the line that each correction is about, and applying it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from alignment.lines.corrections import Correction
from alignment.lines.records import LineRecord, by_page
from alignment.reasons import Fault, Reason
from truth_order import fold, normalise, strip_marks

_MIN_LIKENESS = 55  # Percent, between two readings of a line. Other lines of a book have about 35.
# As shares of a line's thickness, which is about 2.4 letters. Within the first, two cuts are of one
# row and not its neighbour; the second is about a letter; under the third no letter fits.
_MAX_ROW_OFFSET, _MIN_SHARED_LENGTH, _MAX_END_OFFSET = 0.4, 0.5, 0.25


def overlaps(row: Correction, line: LineRecord) -> bool:
    """Whether the line has some of the print that was corrected, if perhaps with other ends."""
    ours, theirs = row.box, line.box
    shared = [min(ours[n + 2], theirs[n + 2]) - max(ours[n], theirs[n]) for n in (0, 1)]
    if row.page != line.page or min(shared) < 0:
        return False
    if (row.box, row.ocr) == (tuple(line.box), line.ocr):
        return True
    along, thickness = _axis_and_thickness(line)
    lengths = (box[along + 2] - box[along] for box in (ours, theirs))
    if shared[along] < _MIN_SHARED_LENGTH * min(thickness, *lengths):
        return False
    # On a skewed page, a line's middle depends on how far along it one looks.
    across, (start, *_, end) = 1 - along, line.baseline
    apart = [(ours[n] + ours[n + 2] - theirs[n] - theirs[n + 2]) / 2 for n in (0, 1)]
    slope = (end[across] - start[across]) / (end[along] - start[along] or 1)
    if abs(apart[across] - slope * apart[along]) > _MAX_ROW_OFFSET * thickness:
        return False
    return not row.ocr or fuzz.partial_ratio(plain(row.ocr), plain(line.ocr)) >= _MIN_LIKENESS


def same_crop(row: Correction, lines: Iterable[LineRecord]) -> LineRecord | None:
    """The line whose ends agree too. Another would have a word more or less than the label."""

    def end_offset(line: LineRecord) -> float:
        along, thickness = _axis_and_thickness(line)
        return max(abs(row.box[n] - line.box[n]) for n in (along, along + 2)) / max(thickness, 1)

    nearest = min((line for line in lines if overlaps(row, line)), key=end_offset, default=None)
    return nearest if nearest and end_offset(nearest) <= _MAX_END_OFFSET else None


def plain(reading: str) -> str:
    """A reading without what models most often differ in: marks, and styles of dash and stop."""
    return strip_marks(fold(reading))


def _axis_and_thickness(line: LineRecord) -> tuple[int, float]:
    """0 if the line runs along x and 1 if along y, and its height, which a skewed box exceeds."""
    spans = [max(values) - min(values) for values in zip(*line.baseline, strict=True)]
    thickness = max(line.box[n + 2] - line.box[n] - spans[n] for n in (0, 1))
    return int(spans[1] > spans[0]), thickness


def decided(
    rows: Sequence[Correction], lines: Sequence[LineRecord], earlier: Sequence[LineRecord] = ()
) -> tuple[list[LineRecord], int]:
    """As `decided_page`, for a whole book."""
    pages, rows_of, earlier_of, strays = by_page(lines), by_page(rows), by_page(earlier), 0
    for name in pages.keys() | rows_of.keys():
        pages[name], unmatched = decided_page(
            rows_of.get(name, ()), pages.get(name, ()), earlier_of.get(name, ())
        )
        strays += unmatched
    return [line for page in pages.values() for line in page], strays


def decided_page(
    rows: Sequence[Correction], lines: Sequence[LineRecord], earlier: Sequence[LineRecord] = ()
) -> tuple[list[LineRecord], int]:
    """Applies a page's corrections to its lines, in place of any that were applied before.

    Args:
        rows: The corrections, in the order in which they were decided.
        earlier: The page's lines as they were once cut. A corrected line that is now cut
            otherwise gives way to its old self.

    Returns:
        The lines, and how many of the corrections found no line.
    """
    page = [line.uncorrected() for line in lines]
    strays = sum(not _apply(row, page, earlier) for row in _standing(rows, page))
    return page, strays


def _standing(rows: Sequence[Correction], page: Sequence[LineRecord]) -> list[Correction]:
    """The rows that no later one withdraws."""
    standing: list[Correction] = []
    for row in rows:
        if row.withdrawn:
            line = same_crop(row, page)
            standing = [
                old
                for old in standing
                if old.box != row.box and not (line and _is_about(old, line, page))
            ]
        else:
            standing.append(row)
    return standing


def _is_about(row: Correction, line: LineRecord, page: Sequence[LineRecord]) -> bool:
    """A rejection that has no line of its own falls on all that it overlaps."""
    if not overlaps(row, line):
        return False
    own = same_crop(row, page)
    return own is line or not (own or row.text)


def _apply(row: Correction, page: list[LineRecord], earlier: Sequence[LineRecord]) -> bool:
    """Changes the page's lines as the correction says, and returns whether it found its line."""
    text, target = normalise(row.text or ""), same_crop(row, page)
    if page and text and not target and (old := same_crop(row, earlier)):
        name = f"{old.page}-at-{old.box[0]}-{old.box[1]}"
        page.append(target := replace(old, id=name, corrected=True, aligned=None).uncorrected())
    fault = Fault.of(Reason.REPLACED if text else Reason.REJECTED)
    places = [place for place, line in enumerate(page) if overlaps(row, line)]
    for place, line in ((place, page[place]) for place in places):
        if line is target and text:
            page[place] = line.confirmed(text, hard=row.hard)
        elif line is target or line.kept or not (target or text):
            page[place] = line.overruled(fault)
    return bool(target if text else places)
