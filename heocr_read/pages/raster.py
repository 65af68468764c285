"""Pages in image files, of which a TIFF may hold many."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from heocr_base import images
from heocr_base.errors import InputError
from heocr_base.images import Pixels

_TIFF = (".tif", ".tiff")
_LOWEST_DPI = 50  # Below this the figures are an aspect ratio or a placeholder.
_SCREEN_DPI = (72, 96)  # What programs write when they do not know.
_MIN_STRETCH = 1.1  # A fine fax, at 204 by 196 dpi, reads as it is.
_MAX_STRETCH = 4.5  # The oddest fax mode is 408 by 98 dpi.
_QUARTER_TURNS = (5, 6, 7, 8)  # Of the EXIF orientations.
_REDUCED_COPY = 1  # A bit of NewSubfileType.


def frames(path: Path) -> list[int]:
    """The frames that are pages. Where a TIFF is cut off, the last is one that cannot be opened."""
    if path.suffix.lower() not in _TIFF:
        return [0]
    found, frame = [], 0
    try:
        with images.opened(path) as image:
            if not isinstance(image, TiffImageFile):
                return [0]
            for frame in count():
                image.seek(frame)
                if not (frame and image.tag_v2.get(Tag.NewSubfileType, 0) & _REDUCED_COPY):
                    found.append(frame)
                # The pointer to the next frame is 0 in the last, and is not read if it is cut off.
                if image.tag_v2.next == 0:
                    return found
    except (InputError, AttributeError):
        pass  # Reading the page will name it and the cause.
    return [*found, frame + (frame in found)]


def grey(path: Path, frame: int) -> Pixels:
    """The frame upright and in grey, stretched if its pixels are not square, as in a fax."""
    with opened_at(path, frame) as image:
        if not _needs_stretching(image):
            return images.grey(image, path)
        (width, height), (across, down) = _upright_size_and_dpi(image)
        dpi = max(across, down)
        size = round(width * dpi / across), round(height * dpi / down)
        return images.resized(images.grey(image, path), size)


def unstretched_size(path: Path, frame: int) -> tuple[int, int] | None:
    """The frame's upright size in the file, or None if `grey` does not stretch it."""
    with opened_at(path, frame) as image:
        return _upright_size_and_dpi(image)[0] if _needs_stretching(image) else None


def size_in_points(path: Path, frame: int) -> tuple[float, float] | None:
    """The upright paper's width and height, or None if the resolution is not to be trusted."""
    with opened_at(path, frame) as image:
        if _dpi(image)[0] == 1 or round(_dpi(image)[0]) in _SCREEN_DPI:
            return None
        (width, height), (across, down) = _upright_size_and_dpi(image)
    return 72 * width / across, 72 * height / down


def _dpi(image: Image.Image) -> tuple[float, float]:
    """The horizontal and vertical resolution, or (1, 1) if it is missing or not credible."""
    across, down = map(float, image.info.get("dpi", (1, 1)))
    is_credible = (
        min(across, down) >= _LOWEST_DPI and 1 / _MAX_STRETCH < across / down < _MAX_STRETCH
    )
    return (across, down) if is_credible else (1, 1)


def _needs_stretching(image: Image.Image) -> bool:
    stretch = max(_dpi(image)) / min(_dpi(image))
    return stretch > _MIN_STRETCH and image.width * image.height * stretch <= images.MAX_PIXELS


def _upright_size_and_dpi(image: Image.Image) -> tuple[tuple[int, int], tuple[float, float]]:
    if image.getexif().get(Tag.Orientation) not in _QUARTER_TURNS:
        return image.size, _dpi(image)
    # Pillow gives a TIFF's size as it is once turned.
    return image.size if isinstance(image, TiffImageFile) else image.size[::-1], _dpi(image)[::-1]


@contextmanager
def opened_at(path: Path, frame: int) -> Iterator[Image.Image]:
    """Opens the file at this frame. Raises InputError if it is damaged or cut off before it."""
    with images.opened(path) as image:
        try:
            image.seek(frame)
        except images.DAMAGE as error:
            raise InputError(
                f"{path} is cut off or damaged at page {frame + 1}, so any later pages in it "
                "are missing too. Copy or save it again."
            ) from error
        yield image
