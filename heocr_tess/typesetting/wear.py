"""Degrading clean type as the press, age and the scanner do."""

import math
from dataclasses import dataclass, replace
from functools import cache
from random import Random

import cv2
import numpy as np

from heocr_base import images
from heocr_base.images import Pixels
from heocr_tess.typesetting.faces import LETTER_HEIGHT

_INCHES_PER_BODY = 0.075  # Ten-point type.


@dataclass(frozen=True)
class Wear:
    """The degradations of one line or book. The defaults give a clean scan."""

    dpi: float
    spread: float = 0  # Over 0, ink bleeds; under it, ink is starved.
    softness: float = 0.5  # The blur of the ink's edge, in typeset pixels.
    roughness: float = 0  # How uneven the pressure is.
    breaks: float = 0  # Gaps in the strokes, from 0 to 1.
    specks: float = 0  # Dirt, from 0 to 1.
    show_through: float = 0  # The darkness of the other side's print, as a share of this side's.
    defocus: float = 0  # The scanner's blur, in typeset pixels.
    grain: float = 0  # The scanner's noise, in grey levels.
    ink: float = 0  # The grey level of full ink.
    paper: float = 255
    bitonal: bool = False
    jpeg: int | None = None  # The JPEG quality, if the scan is compressed.
    threshold: float = 0.46  # The ink coverage at which a bitonal scan turns black.
    thresholded_first: bool = False  # A bitonal master, scaled down to grey.
    enlarged: float = 1  # A small scan, scaled up and sharpened.

    @property
    def scale(self) -> float:
        """Scanned pixels for each typeset pixel."""
        return self.dpi * _INCHES_PER_BODY / LETTER_HEIGHT

    @classmethod
    def random(cls, rng: Random, severity: float, lowest_dpi: float = 100) -> "Wear":
        """Draw a wear. `severity` runs from 0, a clean print, to 1."""

        def up_to(most: float, share: float = 1) -> float:
            return rng.uniform(0, most * severity) if rng.random() < share else 0

        dpi = lowest_dpi * (600 / lowest_dpi) ** rng.triangular(0, 1, 0.5)
        return cls(
            dpi=dpi,
            spread=severity * rng.triangular(-0.32, 0.35, 0.05),
            softness=0.5 + up_to(1.1),
            roughness=up_to(0.16),
            breaks=up_to(1, 0.45),
            specks=up_to(1, 0.45),
            show_through=up_to(0.38, 0.35),
            defocus=up_to(1.3, 0.6),
            grain=up_to(9, 0.5),
            ink=up_to(110),
            paper=255 - up_to(85),
            bitonal=dpi > 1.6 * lowest_dpi and rng.random() < 0.3,
            jpeg=rng.randint(25, 90) if rng.random() < 0.5 * severity else None,
            threshold=rng.uniform(0.4, 0.52),
            thresholded_first=rng.random() < 0.2 * severity,
            enlarged=rng.uniform(1.3, 2) if dpi < 260 and rng.random() < 0.2 * severity else 1,
        )

    def limited_for_stroke(self, stroke: float) -> "Wear":
        """Reduce the wear so that a stroke this many pixels wide stays visible."""
        # The darkest that a blurred stroke gets, of which 0.7 is safe under uneven pressure.
        peak = math.erf(stroke / (math.sqrt(8) * self.softness))
        blur = math.hypot(self.defocus, 0.45 / self.scale)
        seen = math.erf(stroke / (math.sqrt(8) * blur))
        return replace(
            self,
            spread=max(self.spread, 0.5 - 0.7 * peak),
            breaks=min(self.breaks, stroke / 4),
            threshold=min(self.threshold, 0.6 * seen),
        )


def noise(shape: tuple[int, ...], grain: float, rng: Random) -> np.ndarray:
    """Return noise of unit variance whose blobs are about `grain` pixels in radius."""
    texture = _texture(grain)
    top, left = rng.randrange(128), rng.randrange(1024)
    window = texture[top : top + shape[0], left : left + shape[1]]
    missing = [(0, wanted - had) for wanted, had in zip(shape, window.shape, strict=True)]
    return window if window.shape == shape else np.pad(window, missing, "symmetric")


@cache
def _texture(grain: float) -> np.ndarray:
    texture: np.ndarray = np.random.default_rng(0).standard_normal((384, 4096), np.float32)
    if grain:
        texture = cv2.GaussianBlur(texture, (0, 0), grain)
    return texture / texture.std()


def simulate_scan(clean: Pixels, wear: Wear, rng: Random) -> Pixels:
    """Print and scan clean type: take ink coverage, and return a grey or bitonal image."""
    ink = simulate_print(clean, wear, rng)
    if wear.thresholded_first:
        ink = (ink > 0.45).astype(np.float32)
    if wear.show_through:
        shift = rng.randrange(len(clean))
        verso = cv2.blur(np.roll(ink[:, ::-1], shift, axis=0), (4, 4))
        ink = cv2.max(ink, verso * np.float32(wear.show_through))
    if wear.defocus > 0.4:
        ink = cv2.GaussianBlur(ink, (5, 5), wear.defocus)
    ink = images.scaled(ink, wear.scale)
    if wear.bitonal:
        ink = cv2.scaleAdd(noise(ink.shape, 0, rng), wear.grain / 200, ink)
        return (ink < wear.threshold).view(np.uint8) * np.uint8(255)
    grain = noise(ink.shape, rng.choice((0, 1, 1, 2)), rng)
    scan = cv2.addWeighted(
        ink, wear.ink - wear.paper, grain, wear.grain, wear.paper, dtype=cv2.CV_8U
    )
    if wear.enlarged > 1:
        scan = images.scaled(scan, wear.enlarged)
        scan = cv2.addWeighted(scan, 1.7, cv2.GaussianBlur(scan, (0, 0), wear.enlarged), -0.7, 0)
    return images.decode(images.jpeg(scan, wear.jpeg)) if wear.jpeg else scan


def simulate_print(clean: Pixels, wear: Wear, rng: Random) -> np.ndarray:
    """Return the share of each pixel, from 0 to 1, that the press would ink."""
    ink: np.ndarray = cv2.GaussianBlur(clean, (7, 7), wear.softness).astype(np.float32)
    # Pressure varies along the line, and the paper's fibres fray each edge.
    pressure = cv2.addWeighted(
        noise(ink.shape, 1, rng), wear.roughness, noise(ink.shape, 14, rng), wear.roughness, 1
    )
    ink = cv2.multiply(ink, pressure)
    if wear.breaks:
        gaps = np.clip(noise(ink.shape, 2, rng) - np.float32(2.7 - 1.3 * wear.breaks), 0, None)
        ink = cv2.scaleAdd(gaps, -330, ink)
    if wear.specks:
        dirt = np.clip(noise(ink.shape, 2, rng) - np.float32(3.5 - 0.8 * wear.specks), 0, None)
        ink = cv2.scaleAdd(dirt, 500, ink)
    edge, gain = 255 * (0.5 - wear.spread), 1 + 2.2 * (wear.softness - 0.5) + 3 * abs(wear.spread)
    return np.clip(ink * (gain / 255) + (0.5 - edge * gain / 255), 0, 1)
