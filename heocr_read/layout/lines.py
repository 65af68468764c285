"""Letters chained into lines, and each line cut out straight."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_read.layout.columns import blocks
from heocr_read.layout.prepare import Sheet

# In letter heights.
_ABOVE, _BELOW, _SIDE = 1.12, 1.18, 0.25  # The crop, from the line's middle and ends.
_MAX_SPACE = 4  # A wider blank parts two lines that share a row.
_MAX_GAP_TO_SIGN = 1.3
_MAX_CROP_WIDTH = 30_000  # Pixels: OpenCV and Tesseract count in 16 bits.


@dataclass(frozen=True)
class Strip:
    crop: Pixels
    block: int
    size: float
    middle: np.ndarray  # x and y on the sheet, for each column of the crop.
    to_scan: np.ndarray

    def points(self, columns: np.ndarray, down: float) -> np.ndarray:
        """On the scan: points `down` letter heights below the line's middle."""
        on_sheet = self.middle[np.clip(columns, 0, len(self.middle) - 1)] + (0, down * self.size)
        return on_sheet @ self.to_scan[:2, :2].T + self.to_scan[:2, 2]

    def lies_on(self, other: "Strip") -> bool:
        x, y = self.middle[len(self.middle) // 2]
        column = int(x - other.middle[0, 0])
        return (
            0 <= column < len(other.middle) and abs(other.middle[column, 1] - y) < 0.7 * other.size
        )


@dataclass(frozen=True)
class _Chain:
    letters: np.ndarray
    size: float
    knots: np.ndarray
    heights: np.ndarray

    @classmethod
    def through(cls, letters: np.ndarray) -> "_Chain":
        """A smooth curve through the letters that neither ascend nor descend."""
        size = float(np.sort(letters[:, 3])[(len(letters) - 1) * 9 // 20])
        x, y = letters[abs(letters[:, 3] - size) < 0.2 * size, :2].T
        ends = letters[:, 0].min() - size, letters[:, 0].max() + size
        knots = np.linspace(*ends, 2 + int((ends[1] - ends[0]) / (2 * size)))
        offsets = (x - knots[:, None]) / size
        weights = 1 / (1 + (offsets / 3.5) ** 2) ** 3
        weights /= weights.sum(axis=1, keepdims=True)
        centre, level = (weights * offsets).sum(axis=1), weights @ y
        spread = offsets - centre[:, None]
        slope = (weights * spread) @ y / ((weights * spread**2).sum(axis=1) + 1)
        return cls(letters, size, knots, level - slope * centre)

    def y_at(self, x: np.ndarray) -> np.ndarray:
        return np.interp(x, self.knots, self.heights)

    def runs_into(self, left: "_Chain") -> bool:
        """As two parts of a line do, where it curls too steeply for its words to be joined."""
        gap = self.knots[0] - left.knots[-1]
        alike = (
            0.75 < self.size / left.size < 1.33 and min(len(self.letters), len(left.letters)) > 1
        )
        step = abs(self.heights[0] - left.heights[-1])
        return alike and -3 * self.size < gap < self.size and step < 0.7 * self.size


def find_strips(sheet: Sheet) -> list[Strip]:
    """In reading order."""
    if not len(sheet.letters):
        return []
    words = _word_numbers(sheet.letters, sheet.size)
    in_word = np.bincount(words)[words] >= 3
    limits = np.full((len(words), 2), (-np.inf, np.inf))
    letters = np.column_stack([sheet.letters, in_word, limits, words])
    strips = []
    for number, block in enumerate(blocks(letters, sheet.size)):
        chains = _without_debris([_Chain.through(row) for row in _rows(block)])
        found: list[Strip] = []
        for strip in (strip for chain in chains for strip in _cut(sheet, chain, number)):
            found += [] if any(map(strip.lies_on, found)) else [strip]
        strips += _in_order(found)
    return strips


def _word_numbers(letters: np.ndarray, size: float) -> np.ndarray:
    """Letters share a number where thin bars through their centres touch."""
    scale = 10 / size
    centres = (letters[:, :2] - letters[:, :2].min(axis=0)) * scale
    reach = (
        np.stack([letters[:, 2] / 2 + 0.25 * letters[:, 3], 0.13 * letters[:, 3]], axis=1) * scale
    )
    canvas = np.zeros(centres.max(axis=0).astype(int)[::-1] + 2, np.uint8)
    for low, high in (
        np.rint(np.stack([centres - reach, centres + reach], axis=1)).astype(int).tolist()
    ):
        cv2.rectangle(canvas, low, high, (1,), -1)
    x, y = np.rint(centres).astype(int).T
    return cv2.connectedComponents(canvas, connectivity=4)[1][y, x]


def _rows(block: np.ndarray) -> list[np.ndarray]:
    """Words joined from the right, each to the row that it best continues."""
    block = block[np.lexsort((-block[:, 0], block[:, -1]))]
    words = np.split(block, np.flatnonzero(np.diff(block[:, -1])) + 1)
    rows: list[list[np.ndarray]] = []
    tips = np.zeros((len(words), 3))  # Each row's left end: x, y and letter size.
    for word in sorted(words, key=lambda word: -word[0, 0]):
        y, size = _level(word[:5])
        tip_x, tip_y, tip_size = tips[: len(rows)].T
        larger, gap = np.maximum(tip_size, size), tip_x - word[0, 0]
        cost = abs(tip_y - y) / larger + 0.015 * abs(gap) / larger
        cost[(larger > 1.9 * np.minimum(tip_size, size)) | (gap < -2 * larger)] = np.inf
        if len(rows) and cost.min() < 0.55:
            row = int(cost.argmin())
            rows[row].append(word)
        else:
            row = len(rows)
            rows.append([word])
        tips[row] = word[-1, 0], *_level(np.concatenate(rows[row][-4:])[-7:])
    return [np.concatenate(row) for row in rows]


def _level(letters: np.ndarray) -> tuple[float, float]:
    middle = (len(letters) - 1) // 2
    return sorted(letters[:, 1].tolist())[middle], sorted(letters[:, 3].tolist())[middle]


def _without_debris(chains: list[_Chain]) -> list[_Chain]:
    """Clumps of niqqud, broken letters and blots make chains that lie within a real line's."""
    kept: list[_Chain] = []
    for chain in sorted(chains, key=lambda chain: -chain.letters[:, 2] @ chain.letters[:, 3]):
        parts = (n for n, line in enumerate(kept) if line.runs_into(chain) or chain.runs_into(line))
        if (part := next(parts, None)) is not None:
            kept[part] = _Chain.through(np.vstack([kept[part].letters, chain.letters]))
            continue
        x, y = chain.letters[:, :2].T
        within = np.zeros(len(x), bool)
        for line in kept:
            if (
                line.heights.min() - line.size < y.max()
                and y.min() < line.heights.max() + line.size
            ):
                alongside = (x > line.knots[0] - line.size) & (x < line.knots[-1] + line.size)
                within |= alongside & (abs(y - line.y_at(x)) < line.size)
        if within.mean() < 0.4:
            kept.append(chain)
    return kept


def _cut(sheet: Sheet, chain: _Chain, block: int) -> Iterator[Strip]:
    size, letters = chain.size, chain.letters
    lefts, rights = letters[:, 0] - letters[:, 2] / 2, letters[:, 0] + letters[:, 2] / 2
    start = max(lefts.min() - 8 * size, letters[:, 5].max())
    stop = min(rights.max() + 8 * size, letters[:, 6].min())
    x = np.arange(int(start), int(stop))[:_MAX_CROP_WIDTH]
    if len(x) < 2:
        return
    middle = np.stack([x, chain.y_at(x)], axis=1)
    band = _straightened(sheet.ink, sheet, middle, np.arange(-0.6 * size, 0.7 * size, 2), 0)
    inked = np.flatnonzero(band.any(axis=0))
    centres = letters[:, 0] - x[0]
    for piece in np.split(inked, np.flatnonzero(np.diff(inked) > _MAX_SPACE * size) + 1):
        held = centres[(centres >= piece[0]) & (centres <= piece[-1])] if len(piece) else piece
        if not len(held):
            continue
        # Past its outer letters a line takes in signs that follow closely, and words worn to bits.
        groups = np.split(piece, np.flatnonzero(np.diff(piece) > _MAX_GAP_TO_SIGN * size) + 1)
        faded = [group[0] for group in groups if band[:, group].sum() > 0.15 * size**2]
        first, last = min([held.min(), *faded]), max([held.max(), *faded])
        groups = [group for group in groups if group[-1] >= first and group[0] <= last]
        if groups:
            side = round(_SIDE * size)
            span = middle[max(0, groups[0][0] - side) : groups[-1][-1] + side + 1]
            rows = np.arange(-_ABOVE * size, _BELOW * size)
            yield Strip(
                _straightened(sheet.grey, sheet, span, rows, 255), block, size, span, sheet.to_scan
            )


def _straightened(
    image: Pixels, sheet: Sheet, middle: np.ndarray, rows: np.ndarray, outside: int
) -> Pixels:
    turn = sheet.to_grey[:2, :2].astype(np.float32)
    x, y = turn @ middle.T.astype(np.float32) - 0.5
    down = rows.astype(np.float32)[:, None]
    maps = x + turn[0, 1] * down, y + turn[1, 1] * down
    return cv2.remap(image, *maps, cv2.INTER_LINEAR, borderValue=(outside,))


def _in_order(strips: list[Strip]) -> list[Strip]:
    """Down the block, and from the right where lines share a row."""
    rows: list[list[Strip]] = []
    for strip in sorted(strips, key=lambda strip: strip.middle[:, 1].mean()):
        last = rows[-1][-1] if rows else None
        if last and strip.middle[:, 1].mean() - last.middle[:, 1].mean() < 0.7 * min(
            strip.size, last.size
        ):
            rows[-1].append(strip)
        else:
            rows.append([strip])
    return [strip for row in rows for strip in sorted(row, key=lambda strip: -strip.middle[0, 0])]
