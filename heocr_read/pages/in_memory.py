"""Pages that are images in memory, with no file."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from heocr_base import images
from heocr_base.errors import InputError
from heocr_base.images import Pixels
from heocr_read.pages.page_image import PageImage

Picture = Image.Image | np.ndarray


@dataclass(frozen=True)
class MemoryImage(PageImage):
    """A page whose `path` is only a name."""

    pixels: Pixels = field(kw_only=True, compare=False, repr=False)

    @classmethod
    def of(cls, picture: Picture, name: str = "image") -> "MemoryImage":
        """Takes a grey copy of a Pillow image, or of an array that is grey, RGB or RGBA.

        Raises InputError for an array of any other shape.
        """
        image = _from_array(picture) if isinstance(picture, np.ndarray) else picture.copy()
        if not image.width * image.height:
            raise InputError("The image has no pixels. Give a whole page.")
        return cls(name, Path(name), pixels=images.grey(image, Path(name)))

    def grey(self) -> Pixels:
        return self.pixels

    def size_in_points(self) -> None:
        return None

    def unstretched_size(self) -> None:
        return None

    def checksum(self) -> str:
        return hashlib.sha256(repr(self.pixels.shape).encode() + self.pixels.tobytes()).hexdigest()


def _from_array(array: np.ndarray) -> Image.Image:
    is_image = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    if not is_image or array.dtype.kind not in "biuf":
        raise InputError(
            f"An array of {array.dtype} with the shape {array.shape} is not an image. "
            "Give numbers by height and width, or by height, width and colour."
        )
    if array.ndim == 3 and (array.dtype != np.uint8 or array.shape[2] == 1):
        array = array[..., :3].mean(axis=2, dtype=np.float32)  # Pillow's colours have only 8 bits.
    return Image.fromarray(array if array.dtype == np.uint8 else array.astype(np.float32))
