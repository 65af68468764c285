"""Ink that is not print, which a model must learn to pass over."""

from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import BODY
from heocr_tess.typesetting.wear import noise


def underline(canvas: Pixels, baseline: int, chance: Random) -> None:
    """A reader's pen, or a printed rule."""
    length = chance.uniform(0.15, 1) * canvas.shape[1]
    xs = np.linspace(0, length, 12) + chance.uniform(0, canvas.shape[1] - length)
    tremor = chance.choice((0, 0.8, 1.8))
    drift = np.cumsum([chance.gauss(0, tremor) for _ in xs])
    _stroke(
        canvas,
        xs,
        baseline + chance.uniform(-0.03, 0.45) * BODY + drift - drift.mean(),
        chance,
        255,
    )


def scribble(canvas: Pixels, chance: Random, darkest: int) -> None:
    """Loops and flourishes, as of a note in pencil."""
    height, width = canvas.shape
    for _ in range(chance.randint(1, 2 + width // 200)):
        along = np.linspace(0, chance.uniform(1, 7), 90)
        waves = [
            sum(np.sin(along * chance.uniform(1, 11) + chance.uniform(0, 7)) for _ in range(3))
            for _ in "xy"
        ]
        size, slope = chance.uniform(0.1, 0.35) * BODY, chance.gauss(0, 0.25)
        xs = chance.uniform(-BODY, width) + 2 * size * along + size * waves[0]
        ys = chance.uniform(0, height) + 2 * size * along * slope + size * waves[1]
        _stroke(canvas, xs, ys, chance, darkest)


def shadow(shape: tuple[int, int], chance: Random) -> Pixels:
    """A gutter, a page's edge or a patch of a picture."""
    mottle = noise(shape, chance.choice((1, 2, 2, 7)), chance) + noise(shape, 14, chance) / 2
    ink = mottle * chance.uniform(30, 220) + chance.uniform(-200, 220)
    return np.clip(ink, 0, 255).astype(np.uint8)


def with_page_edge(line: Pixels, chance: Random) -> Pixels:
    """With a column rule or a shadow beyond one end."""
    height = len(line)
    edge = np.zeros((height, round(chance.uniform(0.6, 3.5) * BODY)), np.uint8)
    if chance.random() < 0.5:
        edge[:, 2 : 2 + chance.randint(1, 7)] = chance.randint(150, 255)
    else:
        width = round(edge.shape[1] * chance.uniform(0.2, 0.7))
        edge[:, :width] = shadow((height, width), chance)
    return np.hstack([edge, line] if chance.random() < 0.5 else [line, edge[:, ::-1]])


def no_print(shape: tuple[int, int], chance: Random) -> Pixels:
    """What Tesseract's layout takes for a line in a margin or a picture."""
    canvas = shadow(shape, chance) if chance.random() < 0.45 else np.zeros(shape, np.uint8)
    if chance.random() < 0.55:
        scribble(canvas, chance, 255)
    if chance.random() < 0.3:
        underline(canvas, chance.randrange(shape[0]), chance)
    return with_page_edge(canvas, chance) if chance.random() < 0.3 else canvas


def _stroke(canvas: Pixels, xs: np.ndarray, ys: np.ndarray, chance: Random, darkest: int) -> None:
    pen, path = np.zeros_like(canvas), np.stack([xs, ys], axis=1).astype(np.int32)
    ink = (round(darkest * chance.uniform(0.6, 1)),)
    cv2.polylines(pen, [path], False, ink, chance.randint(2, 4), cv2.LINE_AA)
    np.maximum(canvas, pen, out=canvas)
