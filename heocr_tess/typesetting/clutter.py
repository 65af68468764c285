"""Marks in a line's image that are not print, which a model must learn to ignore."""

from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.wear import noise


def underline(canvas: Pixels, baseline: int, rng: Random) -> None:
    """Draw a pen stroke or a printed rule under part of the line."""
    length = rng.uniform(0.15, 1) * canvas.shape[1]
    xs = np.linspace(0, length, 12) + rng.uniform(0, canvas.shape[1] - length)
    tremor = rng.choice((0, 0.8, 1.8))
    drift = np.cumsum([rng.gauss(0, tremor) for _ in xs])
    _stroke(
        canvas,
        xs,
        baseline + rng.uniform(-0.03, 0.45) * LETTER_HEIGHT + drift - drift.mean(),
        rng,
        255,
    )


def scribble(canvas: Pixels, rng: Random, darkest: int) -> None:
    """Draw loops and flourishes, like a note in pencil."""
    height, width = canvas.shape
    for _ in range(rng.randint(1, 2 + width // 200)):
        along = np.linspace(0, rng.uniform(1, 7), 90)
        waves = [
            sum(np.sin(along * rng.uniform(1, 11) + rng.uniform(0, 7)) for _ in range(3))
            for _ in "xy"
        ]
        size, slope = rng.uniform(0.1, 0.35) * LETTER_HEIGHT, rng.gauss(0, 0.25)
        xs = rng.uniform(-LETTER_HEIGHT, width) + 2 * size * along + size * waves[0]
        ys = rng.uniform(0, height) + 2 * size * along * slope + size * waves[1]
        _stroke(canvas, xs, ys, rng, darkest)


def shadow(shape: tuple[int, int], rng: Random) -> Pixels:
    """Return a mottled patch, like a gutter, a page's edge or part of a picture."""
    mottle = noise(shape, rng.choice((1, 2, 2, 7)), rng) + noise(shape, 14, rng) / 2
    ink = mottle * rng.uniform(30, 220) + rng.uniform(-200, 220)
    return np.clip(ink, 0, 255).astype(np.uint8)


def with_page_edge(line: Pixels, rng: Random) -> Pixels:
    """Return the line with a column rule or a shadow beyond one end."""
    height = len(line)
    edge = np.zeros((height, round(rng.uniform(0.6, 3.5) * LETTER_HEIGHT)), np.uint8)
    if rng.random() < 0.5:
        edge[:, 2 : 2 + rng.randint(1, 7)] = rng.randint(150, 255)
    else:
        width = round(edge.shape[1] * rng.uniform(0.2, 0.7))
        edge[:, :width] = shadow((height, width), rng)
    return np.hstack([edge, line] if rng.random() < 0.5 else [line, edge[:, ::-1]])


def no_print(shape: tuple[int, int], rng: Random) -> Pixels:
    """Return clutter with no text, such as Tesseract's layout takes for a line in a margin."""
    canvas = shadow(shape, rng) if rng.random() < 0.45 else np.zeros(shape, np.uint8)
    if rng.random() < 0.55:
        scribble(canvas, rng, 255)
    if rng.random() < 0.3:
        underline(canvas, rng.randrange(shape[0]), rng)
    return with_page_edge(canvas, rng) if rng.random() < 0.3 else canvas


def _stroke(canvas: Pixels, xs: np.ndarray, ys: np.ndarray, rng: Random, darkest: int) -> None:
    pen, path = np.zeros_like(canvas), np.stack([xs, ys], axis=1).astype(np.int32)
    ink = (round(darkest * rng.uniform(0.6, 1)),)
    cv2.polylines(pen, [path], False, ink, rng.randint(2, 4), cv2.LINE_AA)
    np.maximum(canvas, pen, out=canvas)
