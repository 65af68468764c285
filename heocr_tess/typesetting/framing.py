"""Cropping a typeset line as a line finder would, with its tilt, curl and neighbours."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from heocr_base.images import Pixels
from heocr_read.layout.strip import ABOVE, BELOW, SIDE
from heocr_tess.typesetting import clutter
from heocr_tess.typesetting.compose import BASELINE, HEIGHT, MARGIN
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.wear import Wear, noise

_TESSERACT_PADDING = 4  # Scanned pixels round a line's box: kImagePadding in Tesseract's source.


@dataclass(frozen=True)
class Framing:
    """How a line is cropped, and how it is bent within the crop. Lengths are typeset pixels."""

    above: float
    below: float
    side: float
    tight: bool  # The crop follows the ink, with almost no margin.
    fixed: bool  # The margins are the line finder's, which may clip a tall letter.
    tilt: float  # How much higher one end is than the other.
    stretch: float  # The horizontal scale.
    severity: float
    pointed: bool

    @classmethod
    def random(cls, rng: Random, severity: float, wear: Wear, *, pointed: bool) -> "Framing":
        """Draw a framing like that of the bundled line finder, or like Tesseract's."""
        stretch = float(np.exp(rng.gauss(0, 0.04 + 0.08 * severity)))
        if rng.random() < 0.55:  # As the line finder cuts, with its errors of size and place.
            size, shift = np.exp(rng.gauss(0.02 * pointed, 0.07)), rng.gauss(0, 0.05)
            above, below = (ABOVE - 0.5) * size - 0.5 + shift, (BELOW + 0.5) * size - 0.5 - shift
            side, tilt = rng.uniform(0.4, 1.8) * SIDE, rng.gauss(0, 0.08)
            lengths = above * LETTER_HEIGHT, below * LETTER_HEIGHT, side * LETTER_HEIGHT
            return cls(*lengths, False, True, tilt * LETTER_HEIGHT, stretch, severity, pointed)
        padding, tight = _TESSERACT_PADDING / wear.scale, rng.random() < 0.12
        loose = rng.uniform(0, 0.55) * LETTER_HEIGHT * (rng.random() < 0.15)
        if tight:
            padding = rng.uniform(0, 3)
        tilts = rng.random() < 0.35 * severity
        return cls(
            above=rng.uniform(0.2, 0.62) * LETTER_HEIGHT + padding + loose,
            below=rng.uniform(0.45 if pointed else 0.2, 0.62) * LETTER_HEIGHT + padding + loose,
            side=padding + 1 + 2 * loose,
            tight=tight,
            fixed=False,
            tilt=rng.gauss(0, rng.choice((0.3, 0.4, 0.8))) * LETTER_HEIGHT if tilts else 0,
            stretch=stretch,
            severity=severity,
            pointed=pointed,
        )

    @property
    def height(self) -> float:
        return self.above + LETTER_HEIGHT + self.below

    def crop(self, line: Pixels, rng: Random, width: float) -> Pixels:
        """Bend and crop a composed line, to about `width` pixels across."""
        shortest = -0.3 if self.pointed else -0.5
        ascent, descent = (1 + self.severity * rng.uniform(shortest, 0.2) for _ in "ad")
        _, ink_top, _, ink_height = cv2.boundingRect(line)
        above = (BASELINE - LETTER_HEIGHT - ink_top) * ascent + 2
        below = (ink_top + ink_height - BASELINE) * descent + 2
        if self.fixed:
            above, below = (
                max(self.above, above - 0.2 * LETTER_HEIGHT),
                max(self.below, below - 0.2 * LETTER_HEIGHT),
            )
        elif self.tight:
            above, below = max(above, 2), max(below, 2)
        else:
            above, below = max(above, self.above), max(below, self.below)
        span = line.shape[1] - 2 * MARGIN + 2 * self.side
        tilt = self.tilt * min(1, span / (12 * LETTER_HEIGHT))
        # Rows from the letters' top, and where each is found in the clean line.
        rows = np.arange(
            -above - abs(tilt) / 2, LETTER_HEIGHT + below + abs(tilt) / 2, dtype=np.float32
        )
        waist = LETTER_HEIGHT * (0.5 + self.severity * rng.uniform(-0.08, 0.08))
        reach = 3 * LETTER_HEIGHT
        source_rows = np.interp(
            rows,
            (-reach * ascent, 0, waist, LETTER_HEIGHT, LETTER_HEIGHT + reach * descent),
            (-reach, 0, LETTER_HEIGHT / 2, LETTER_HEIGHT, LETTER_HEIGHT + reach),
        ).astype(np.float32)[:, None]
        fitted = width * len(rows) / (self.height + abs(self.tilt))
        columns = int(np.clip(fitted, 0.84 * span * self.stretch, 1.1 * span * self.stretch))
        along = np.linspace(0, 1, columns, dtype=np.float32)
        shape = len(rows), columns

        curl = along ** rng.choice((1, 1, 2, 5, 9))
        curl = (curl if rng.random() < 0.5 else curl[::-1]) - np.float32(0.5)
        wobble = self.severity * rng.uniform(0, 1.15)
        y: np.ndarray = cv2.scaleAdd(noise(shape, 9, rng), wobble * 0.8, source_rows + tilt * curl)
        y += BASELINE - LETTER_HEIGHT + HEIGHT / 2
        slant = rng.gauss(0, 0.02) if rng.random() < 0.95 else rng.uniform(-0.22, 0.22)
        if rng.random() < 0.08 * self.severity:  # Letters crowd together near a gutter.
            along = np.cumsum(1 + 1.2 * np.clip(np.abs(curl) * 2 - 0.7, 0, 1) / 0.3 * (curl > 0))
            along /= along[-1]
        x = (MARGIN - self.side + along * span + slant * (source_rows - LETTER_HEIGHT / 2)).astype(
            np.float32
        )
        x = cv2.scaleAdd(noise(shape, 7, rng), wobble, x)
        ink = cv2.remap(
            self._among_neighbours(line, max(above, below) + abs(tilt), rng), x, y, cv2.INTER_LINEAR
        )
        if rng.random() < 0.1 * self.severity:  # One end prints, or scans, paler.
            ink = (ink * (1 - rng.uniform(0.1, 0.35) * (curl + 0.5))).astype(np.uint8)
        return ink

    def _among_neighbours(self, line: Pixels, margin: float, rng: Random) -> Pixels:
        """Place the line between two others, less than half of whose height is within `margin`."""
        sheet = np.zeros((2 * HEIGHT, line.shape[1]), np.uint8)
        top = HEIGHT // 2
        sheet[top : top + HEIGHT] = line
        if rng.random() < 0.06 * self.severity:
            clutter.underline(sheet, top + BASELINE, rng)
        if rng.random() < 0.03 * self.severity:
            clutter.scribble(sheet, rng, darkest=190)
        _, _, _, ink_height = cv2.boundingRect(line)
        pitch = round(
            max(
                rng.triangular(1.3, 2.6, 1.5) * LETTER_HEIGHT,
                min(ink_height, 2.4 * LETTER_HEIGHT) * (1 if self.pointed else 0.8),
                margin + 0.58 * LETTER_HEIGHT,
            )
        )
        for offset in (top - pitch, top + pitch):
            if rng.random() < 0.7 * self.severity + 0.1:
                neighbour = np.roll(line, rng.randrange(line.shape[1]), axis=1)[max(0, -offset) :]
                area = sheet[max(0, offset) :][: len(neighbour)]
                np.maximum(area, neighbour[: len(area)], out=area)
        return sheet
