"""Drawing what is not text on a page: rules, pictures, ornaments, handwriting and dirt."""

from itertools import pairwise

import cv2
import numpy as np

from heocr_base import images
from heocr_base.images import Pixels
from heocr_tess.typesetting import clutter
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.glyphs import stamp
from heocr_tess.typesetting.pages.sheet import Area, Sheet
from heocr_tess.typesetting.wear import noise

Point = tuple[float, float]


def rule(sheet: Sheet, start: Point, end: Point) -> None:
    weight = max(1, round(sheet.size * sheet.rng.choice((0.05, 0.08, 0.12, 0.25))))
    ends = [(round(x), round(y)) for x, y in (start, end)]
    cv2.line(sheet.ink, ends[0], ends[1], (sheet.rng.randint(150, 255),), weight, cv2.LINE_AA)


def frame(sheet: Sheet, area: Area) -> None:
    left, top, right, bottom = area
    for start, end in pairwise(
        [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
    ):
        rule(sheet, start, end)


def erase(sheet: Sheet, area: Area) -> None:
    _view(sheet, area)[:] = 0


def invert(sheet: Sheet, area: Area) -> None:
    view = _view(sheet, area)
    view[:] = (255 - view) * min(1, sheet.rng.uniform(0.7, 1.3))


def photograph(sheet: Sheet, area: Area) -> None:
    """Fill the area with smooth tones, a halftone screen, an engraving's hatching or noise."""
    rng, view = sheet.rng, _view(sheet, area)
    if min(view.shape) < 2:
        return
    tone = np.full(view.shape, rng.uniform(0.15, 0.85), np.float32)
    for _ in range(3):
        cell = sheet.size * rng.choice((0.3, 0.6, 1, 3, 8, 8, 16, 16))
        small = noise((2 + int(len(view) / cell), 2 + int(view.shape[1] / cell)), 0, rng)
        tone += cv2.resize(small, view.shape[::-1], interpolation=cv2.INTER_CUBIC) * rng.uniform(
            0, 0.25
        )
    y, x = np.ogrid[: len(view), : view.shape[1]]
    wave, angle = (
        6.28 / (2.5 * sheet.size ** rng.random()),
        rng.choice((0, 0, 0.78, 0.78, rng.uniform(0, 3))),
    )
    along, across = (
        (x * np.float32(wave * np.cos(turn)) + y * np.float32(wave * np.sin(turn))).astype(
            np.float32
        )
        for turn in (angle, angle + 1.57)
    )
    kind = rng.choice(("smooth", "screen", "screen", "screen", "screen", "hatching", "noise"))
    if kind == "screen":
        tone = (tone - 0.5 - (np.sin(along) + np.sin(across)) / 4) * 5 + 0.5
    elif kind == "hatching":
        tone = (tone - 0.6 - np.sin(across + 6 * tone) / 2) * 4 + 0.5
    elif kind == "noise":
        tone = tone * rng.random() + noise(view.shape, rng.choice((0, 1, 2)), rng) * rng.uniform(
            0.2, 2
        )
    view[:] = 255 * tone.clip(0, 1)


def contours(sheet: Sheet, area: Area) -> None:
    view = _view(sheet, area)
    if min(view.shape) > 2:
        land = cv2.resize(
            noise((12, 12), 1, sheet.rng), view.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        levels = (
            (land + 0.05 * noise(view.shape, 2, sheet.rng)) * sheet.rng.uniform(0.3, 1.5) + 9
        ).astype(np.uint8)
        view[:] = 255 * (
            cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
        )


def ornament(sheet: Sheet, area: Area) -> float:
    """Draw a printer's flower, alone or repeated in a row, and return the row under it."""
    rng, side = sheet.rng, max(4, round(sheet.size * sheet.rng.uniform(0.8, 3.5)))
    quarter = (noise((12, 12), rng.choice((1, 2)), rng) > rng.uniform(-0.3, 0.6)).astype(
        np.uint8
    ) * 255
    half = np.hstack([quarter, quarter[:, ::-1]])
    flower = np.vstack([half, half[::-1]]) * cv2.circle(
        np.zeros((24, 24), np.uint8), (12, 12), rng.randint(11, 16), (1,), -1
    )
    count = (
        1
        if side > 2 * sheet.size and sheet.happens(0.5)
        else max(1, int(area.width * rng.uniform(0.2, 1) / side))
    )
    row = np.tile(cv2.resize(flower, (side, side), interpolation=cv2.INTER_AREA), count)
    stamp(sheet.ink, row, round((area.left + area.right - row.shape[1]) / 2), round(area.top))
    return area.top + side + sheet.size / 2


def handwriting(sheet: Sheet, area: Area) -> None:
    """Draw a reader's note of a few rows, in pen or pencil."""
    rng = sheet.rng
    scale, darkest = (
        sheet.size / LETTER_HEIGHT * rng.uniform(0.7, 1.8),
        rng.choice((90, 140, 200, 255)),
    )
    note = np.zeros(
        (
            LETTER_HEIGHT * rng.randint(2, 9),
            max(LETTER_HEIGHT, min(900, round(area.width / scale))),
        ),
        np.uint8,
    )
    for top in range(0, len(note) - LETTER_HEIGHT, 2 * LETTER_HEIGHT):
        for _ in range(2):
            clutter.scribble(note[top : top + 2 * LETTER_HEIGHT], rng, darkest)
    stamp(
        sheet.ink,
        images.scaled(note, scale),
        round(area.left),
        round(rng.uniform(area.top, area.bottom)),
    )


def dust(sheet: Sheet) -> None:
    """Draw specks in rough rows, as where spacing material or the facing page has printed."""
    rng, (height, width) = sheet.rng, sheet.ink.shape
    for _ in range(rng.randint(2, 14)):
        x, y, length = (
            rng.uniform(0, width),
            rng.uniform(0, height),
            sheet.size * rng.uniform(1, 25),
        )
        for _ in range(rng.randint(3, 40)):
            centre = round(x + rng.uniform(0, length)), round(rng.gauss(y, 0.3 * sheet.size))
            axes = rng.choice((0, 0, 1, 1, 2)), rng.choice((0, 0, 1))
            cv2.ellipse(sheet.ink, centre, axes, 0, 0, 360, (rng.randint(150, 255),), -1)


def underlines(sheet: Sheet) -> None:
    rng = sheet.rng
    for line in rng.sample(sheet.lines, len(sheet.lines) // rng.randint(3, 12)):
        ends = [
            rng.choice((rng.uniform(line.left, line.right), end)) for end in (line.left, line.right)
        ]
        xs = np.linspace(min(ends), max(ends), 9)
        ys = line.middle + line.size * (
            rng.uniform(0.5, 0.95) + np.cumsum([rng.gauss(0, 0.06) for _ in xs])
        )
        path = np.stack([xs, ys], axis=1).astype(np.int32)
        cv2.polylines(
            sheet.ink, [path], False, (rng.randint(140, 255),), rng.randint(1, 2), cv2.LINE_AA
        )


def _view(sheet: Sheet, area: Area) -> Pixels:
    left, top, right, bottom = (max(0, round(edge)) for edge in area)
    return sheet.ink[top:bottom, left:right]
