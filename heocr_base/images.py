"""Reading image files as 8-bit grey arrays, and encoding and scaling those arrays."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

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
    ".pbm",
    ".ppm",
)
MAX_PIXELS = 170_000_000  # An A2 sheet at 600 dpi has 139 million.
MAX_JPEG_SIDE = 65_500  # libjpeg's limit.
# What Pillow raises for a damaged file.
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Open an image with Pillow. Damage found within the block raises InputError."""
    try:
        with Image.open(path) as image:
            yield image
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except DAMAGE as error:
        raise InputError(
            f"{path} is not a readable image ({error}). Save it again, as PNG or JPEG."
        ) from error


def read_grey(path: Path, frame: int = 0) -> Pixels:
    """Read one frame of an image file as grey pixels."""
    with opened(path) as image:
        image.seek(frame)
        return grey(image, path)


def grey(image: Image.Image, path: Path) -> Pixels:
    """Convert the open image's current frame to grey, turned as its EXIF orientation says.

    Transparency becomes white. `path` names the image in an error.
    """
    if image.width * image.height > MAX_PIXELS:
        raise _too_large(path)
    image.draft("L", None)  # A JPEG's colour is then never decoded.
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return _eight_bits(image)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _eight_bits(image: Image.Image) -> Pixels:
    """Scale 16 or 32 bits by the range in use, where Pillow would clip them."""
    values, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode == "I" and tags.get(Tag.SampleFormat, (1,)) == (1,):
        values = values.view(np.uint32)  # Pillow takes unsigned samples for signed ones.
    if values.dtype.kind == "u":
        pixels = (values >> max(0, int(values.max()).bit_length() - 8)).astype(np.uint8)
    else:
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
        values -= min(0, values.min())
        pixels = np.rint(values * (255 / (values.max() or 1))).astype(np.uint8)
    white_is_zero = tags.get(Tag.PhotometricInterpretation) == 0
    return ~pixels if white_is_zero else pixels


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} has over {MAX_PIXELS:,} pixels. Scale it down; 400 dpi is plenty.")


def png(pixels: Pixels) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def jpeg(pixels: Pixels, quality: int = 80) -> bytes:
    """Encode as JPEG. An image that is too long for the format is scaled down."""
    pixels = scaled(pixels, min(1, MAX_JPEG_SIDE / max(pixels.shape)))
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def decode(data: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(data)))


def scaled(pixels: Pixels, factor: float) -> Pixels:
    """Scale an image by a factor, to at least one pixel each way."""
    height, width = pixels.shape[:2]
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def resized(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Scale an image to this width and height."""
    if pixels.shape[::-1] == size:
        return pixels
    shrinks = size[0] * size[1] < pixels.size
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
