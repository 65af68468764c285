"""Image files, however they were saved, as 8-bit grey arrays."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from heocr_base.errors import InputError

Pixels = np.ndarray
SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".tif",
    ".tiff",
    ".jp2",
    ".j2k",
    ".bmp",
    ".gif",
    ".webp",
    ".pnm",
    ".pgm",
)
MAX_PIXELS = 170_000_000  # An A2 sheet at 600 dpi has 139 million.

warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is checked instead.
cv2.setNumThreads(1)  # Callers spread whole pages and lines over the cores.


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise InputError(
            f"{path} is not a readable image ({error}). Save it again, as PNG or JPEG."
        ) from error


def read_grey(path: Path, frame: int = 0) -> Pixels:
    with opened(path) as image:
        image.seek(frame)
        if image.width * image.height > MAX_PIXELS:
            raise _too_large(path)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # Pillow would clip 16 bits instead of scaling them.
            return (np.asarray(image) >> 8).astype(np.uint8)
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        return np.asarray(image.convert("L"))


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} has over {MAX_PIXELS:,} pixels. Scale it down; 400 dpi is plenty.")


def png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def jpeg(pixels: Pixels, quality: int = 80) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def decode(data: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(data)))


def scaled(pixels: Pixels, factor: float) -> Pixels:
    height, width = pixels.shape
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
