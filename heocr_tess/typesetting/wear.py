"""What the press, the years and the scanner do to clean type."""

from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np

from heocr_base import images
from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import BODY

_INCHES_PER_BODY = 0.075  # Ten-point type.


@dataclass(frozen=True)
class Wear:
    dpi: float
    spread: float = 0  # Over 0, ink bleeds; under it, ink is starved.
    softness: float = 0.5
    roughness: float = 0
    breaks: float = 0
    specks: float = 0
    show_through: float = 0
    focus: float = 0
    grain: float = 0
    ink: float = 0
    paper: float = 255
    bitonal: bool = False
    jpeg: int | None = None

    @property
    def scale(self) -> float:
        """Scanned pixels for each typeset pixel."""
        return self.dpi * _INCHES_PER_BODY / BODY

    @classmethod
    def random(cls, chance: Random, severity: float, lowest_dpi: float = 100) -> "Wear":
        """Severity runs from 0, a clean print, to 1."""

        def up_to(most: float, share: float = 1) -> float:
            return chance.uniform(0, most * severity) if chance.random() < share else 0

        dpi = lowest_dpi * (600 / lowest_dpi) ** chance.triangular(0, 1, 0.5)
        return cls(
            dpi=dpi,
            spread=severity * chance.triangular(-0.32, 0.35, 0.05),
            softness=0.5 + up_to(1.1),
            roughness=up_to(0.16),
            breaks=up_to(1, 0.45),
            specks=up_to(1, 0.45),
            show_through=up_to(0.38, 0.35),
            focus=up_to(1.3, 0.6),
            grain=up_to(9, 0.5),
            ink=up_to(110),
            paper=255 - up_to(85),
            bitonal=dpi > 1.6 * lowest_dpi and chance.random() < 0.3,
            jpeg=chance.randint(25, 90) if chance.random() < 0.5 * severity else None,
        )


def noise(shape: tuple[int, ...], grain: float, chance: Random) -> np.ndarray:
    """Unit noise whose blobs are about `grain` pixels in radius."""
    texture = _texture(grain)
    top, left = chance.randrange(128), chance.randrange(1024)
    window = texture[top : top + shape[0], left : left + shape[1]]
    missing = [(0, wanted - had) for wanted, had in zip(shape, window.shape, strict=True)]
    return window if window.shape == shape else np.pad(window, missing, "symmetric")


@cache
def _texture(grain: float) -> np.ndarray:
    texture: np.ndarray = np.random.default_rng(0).standard_normal((384, 4096), np.float32)
    if grain:
        texture = cv2.GaussianBlur(texture, (0, 0), grain)
    return texture / texture.std()


def scanned(clean: Pixels, wear: Wear, chance: Random) -> Pixels:
    """Ink coverage in, a grey scan out."""
    ink = _printed(clean, wear, chance)
    if wear.show_through:
        shift = chance.randrange(len(clean))
        verso = cv2.blur(np.roll(ink[:, ::-1], shift, axis=0), (4, 4))
        ink = cv2.max(ink, verso * np.float32(wear.show_through))
    if wear.focus > 0.4:
        ink = cv2.GaussianBlur(ink, (5, 5), wear.focus)
    ink = images.scaled(ink, wear.scale)
    if wear.bitonal:
        ink = cv2.scaleAdd(noise(ink.shape, 0, chance), wear.grain / 200, ink)
        return (ink < chance.uniform(0.4, 0.52)).view(np.uint8) * np.uint8(255)
    grain = noise(ink.shape, chance.choice((0, 1, 1, 2)), chance)
    scan = cv2.addWeighted(
        ink, wear.ink - wear.paper, grain, wear.grain, wear.paper, dtype=cv2.CV_8U
    )
    return images.decode(images.jpeg(scan, wear.jpeg)) if wear.jpeg else scan


def _printed(clean: Pixels, wear: Wear, chance: Random) -> np.ndarray:
    ink: np.ndarray = cv2.GaussianBlur(clean, (7, 7), wear.softness).astype(np.float32)
    # Pressure varies along the line, and the paper's fibres fray each edge.
    pressure = cv2.addWeighted(
        noise(ink.shape, 1, chance), wear.roughness, noise(ink.shape, 14, chance), wear.roughness, 1
    )
    ink = cv2.multiply(ink, pressure)
    if wear.breaks:
        gaps = np.clip(noise(ink.shape, 2, chance) - np.float32(2.7 - 1.3 * wear.breaks), 0, None)
        ink = cv2.scaleAdd(gaps, -330, ink)
    if wear.specks:
        dirt = np.clip(noise(ink.shape, 2, chance) - np.float32(3.5 - 0.8 * wear.specks), 0, None)
        ink = cv2.scaleAdd(dirt, 500, ink)
    edge, gain = 255 * (0.5 - wear.spread), 1 + 2.2 * (wear.softness - 0.5) + 3 * abs(wear.spread)
    return np.clip(ink * (gain / 255) + (0.5 - edge * gain / 255), 0, 1)
