"""Degrading a whole page as binding, age and the scanner do."""

from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from heocr_base import images
from heocr_base.images import Pixels
from heocr_tess.typesetting.glyphs import stamp
from heocr_tess.typesetting.wear import noise

Warp = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def random_warp(shape: tuple[int, ...], size: float, spine: float, rng: Random) -> Warp:
    """Draw a warp: skew, perspective, cockling and curl toward the spine.

    The result maps the coordinates x and y to the displacements dx and dy.
    """
    height, width = shape
    skews = [rng.gauss(0, 0.012) for _ in "lr"]
    lean, fan = (rng.gauss(0, 0.04) * (rng.random() < 0.3) for _ in "xy")
    curl = [rng.gauss(0, 1.5 * size) for _ in "tb"] if rng.random() < 0.45 else [0, 0]
    reach, crowding = size * rng.uniform(4, 16), rng.uniform(0, 0.4) * bool(curl[0])
    cockle, phase = size * rng.choice((0, 0.1, 0.35)), rng.uniform(0, 7)
    wave = 1 / (size * rng.uniform(4, 12))

    def warp(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        across, down = x - spine, y / height
        near = np.exp(-abs(across) / reach)
        dx = lean * (x - width / 2) * (down - 0.5) + crowding * across * near
        dy = across * np.where(across < 0, *skews) + fan * (x - width / 2) * (down - 0.5)
        dy += near * (curl[0] * (1 - down) + curl[1] * down)
        return dx, dy + cockle * np.sin(x * wave + phase + 2 * np.sin(y * wave / 3))

    return warp


def warp_image(ink: Pixels, warp: Warp) -> Pixels:
    """Return the page with the ink of (x + dx, y + dy) at each (x, y)."""
    height, width = ink.shape
    cells = width // 8, height // 8
    x, y = np.meshgrid(
        *((np.arange(n) + 0.5) * side / n for n, side in zip(cells, (width, height), strict=True))
    )
    dx, dy = (cv2.resize(part.astype(np.float32), (width, height)) for part in warp(x, y))
    rows, columns = np.indices((height, width), np.float32)
    return cv2.remap(ink, columns + dx, rows + dy, cv2.INTER_LINEAR)


def warp_points(points: np.ndarray, warp: Warp) -> np.ndarray:
    """Return where `warp_image` puts these points, by fixed-point iteration."""
    found = points
    for _ in range(8):
        found = points - np.stack(warp(found[..., 0], found[..., 1]), axis=-1)
    return found


def add_page_edges(ink: Pixels, facing: Pixels, margin: float, size: float, rng: Random) -> None:
    """Draw the scanner's dark lid, the leaves' edges, or stubs of the facing page's lines."""
    room = max(2, int(margin - size))
    for side in (ink, ink[:, ::-1], ink.T, ink[::-1].T):
        depth, kind = rng.randint(1, room), rng.random()
        if kind < 0.17:
            side[:, :depth] = (rng.randint(120, 255) + 25 * noise((len(side), depth), 2, rng)).clip(
                0, 255
            )
        elif kind < 0.42:
            depth = max(depth, rng.randint(1, room))
            streak = noise((len(side), 1), rng.choice((2, 14)), rng) * 90 + rng.uniform(50, 250)
            side[:, max(0, depth - rng.randint(1, 5)) : depth] = streak.clip(0, 255)
            inked = np.flatnonzero(facing.mean(axis=0) > 8)
            if kind < 0.38 and len(side) == len(ink) and len(inked):
                stubs = facing[:, inked[0] : inked[0] + round(size * rng.uniform(0.4, 2.5))]
                stubs = cv2.resize(
                    stubs, (max(1, round(stubs.shape[1] * rng.uniform(0.4, 1))), len(stubs))
                )
                stamp(
                    side,
                    stubs,
                    depth - stubs.shape[1] - round(size * rng.uniform(0.5, 1.5)),
                    round(size * rng.random()),
                )


def simulate_page_scan(
    ink: Pixels, verso: Pixels, size: float, spine: float, rng: Random
) -> Pixels:
    """Turn ink into a grey scan, with show-through, dirt, uneven light, blur and grain."""
    shape, happens = ink.shape, lambda share: rng.random() < share

    def field(cell: float) -> np.ndarray:
        small = noise((2 + int(shape[0] / cell), 2 + int(shape[1] / cell)), 0, rng)
        return cv2.resize(small, shape[::-1])

    page: np.ndarray = ink.astype(np.float32) * np.float32(rng.choice((1, 1, 1.3)) / 255)
    if happens(0.3):  # Uneven inking.
        page *= (0.85 + rng.uniform(0.05, 0.16) * field(size * rng.uniform(2, 20))).clip(0.45, 1)
    if happens(0.45):
        through = cv2.GaussianBlur(verso, (0, 0), size * rng.uniform(0.03, 0.13))
        page = cv2.max(page, through * np.float32(rng.uniform(0.08, 0.42) / 255))
    if happens(0.45):
        dirt = noise(shape, rng.choice((1, 1, 2)), rng) + rng.uniform(0, 0.45) * field(9 * size)
        page += (3 * (dirt - np.float32(rng.uniform(2.6, 3.8)))).clip(0, 1)
    page = cv2.GaussianBlur(page.clip(0, 1), (0, 0), size * rng.uniform(0.02, 0.07))
    if happens(0.25):
        page = ((page - rng.uniform(0.3, 0.45)) * 8 + 0.5).clip(0, 1)
        return (255 - 255 * page).astype(np.uint8)
    paper = rng.uniform(170, 255)
    page = paper - page * np.float32(paper * rng.choice((1, 0.9, 0.8, 0.6, rng.uniform(0.1, 0.5))))
    if happens(0.4):
        page *= (0.9 + rng.uniform(0.01, 0.07) * field(size * rng.uniform(8, 60))).clip(0.3, 1)
    if happens(0.35):
        near = np.exp(
            -abs(np.arange(shape[1], dtype=np.float32) - spine) / (size * rng.uniform(1, 9))
        )
        page *= 1 - np.float32(rng.uniform(0.2, 0.75)) * near
    grain = rng.uniform(0, 0.04) * float(np.ptp(page[::5, ::5])) + 0.5
    scan = cv2.addWeighted(
        page, 1, noise(shape, rng.choice((0, 1)), rng), grain, 0, dtype=cv2.CV_8U
    )
    return images.decode(images.jpeg(scan, rng.randint(30, 90))) if happens(0.25) else scan
