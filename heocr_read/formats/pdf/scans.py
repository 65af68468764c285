"""An image file's page as a PDF of one page, with its pixels unchanged."""

import io
from contextlib import suppress
from pathlib import Path

import img2pdf
import pikepdf
from PIL import Image, ImageChops, ImageOps
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from heocr_base import images
from heocr_read.formats.pdf.tiff_jpeg import as_jpeg
from heocr_read.pages import PageImage, raster
from heocr_read.pages.in_memory import MemoryImage

A4 = (595, 842)  # Points. A page of unknown size gets the long side of this.
_MIN_SIDE, _MAX_SIDE = 3, 14_400  # Points: the limits in the PDF reference.
_EMBEDDED_AS_THEY_ARE = ("JPEG", "MPO", "JPEG2000", "PNG")
_PNG_MODES = ("L", "P", "RGB", "I;16", "I;16B")
# For each EXIF orientation, the matrix that shows the stored image upright in the unit square.
_UPRIGHT = {
    1: (1, 0, 0, 1, 0, 0),
    2: (-1, 0, 0, 1, 1, 0),
    3: (-1, 0, 0, -1, 1, 1),
    4: (1, 0, 0, -1, 0, 1),
    5: (0, -1, -1, 0, 1, 1),
    6: (0, -1, 1, 0, 0, 1),
    7: (0, 1, 1, 0, 0, 0),
    8: (0, 1, -1, 0, 1, 0),
}
# img2pdf's own errors share no base class.
_REFUSALS = (
    *images.DAMAGE,
    img2pdf.AlphaChannelError,
    img2pdf.ImageOpenError,
    img2pdf.JpegColorspaceError,
    img2pdf.UnsupportedColorspaceError,
)


def save_scan(image: PageImage, size: tuple[int, int], path: Path) -> None:
    """Saves a PDF whose page looks like `image.grey()`, which has this size, but in colour."""
    pdf, orientation = _embedded(image)
    with pdf:
        page = pdf.pages[0]
        width, height = paper_size(image, size)
        (name,) = page.Resources.XObject.keys()
        matrix = pikepdf.Matrix(*_UPRIGHT.get(orientation, _UPRIGHT[1]))
        matrix @= pikepdf.Matrix().scaled(width, height)
        page.MediaBox = [0, 0, width, height]
        page.Contents = pdf.make_stream(b"q %s cm %s Do Q" % (matrix.encode(), name.encode()))
        del pdf.docinfo
        pdf.save(path)


def paper_size(image: PageImage, size: tuple[int, int]) -> tuple[float, float]:
    """The width and height in points of a page with this size in pixels."""
    stated = image.size_in_points() or [side * max(A4) / max(size) for side in size]
    shrink = min(1, _MAX_SIDE / max(stated))
    width, height = (round(max(_MIN_SIDE, side * shrink), 2) for side in stated)
    return width, height


def _embedded(image: PageImage) -> tuple[pikepdf.Pdf, int]:
    """A PDF that holds the image, and the EXIF orientation that is still to be applied."""
    if not image.is_pdf and not isinstance(image, MemoryImage):
        with raster.opened_at(image.path, image.frame) as picture:
            orientation = picture.getexif().get(Tag.Orientation, 1)
            with suppress(*_REFUSALS):
                if picture.format in _EMBEDDED_AS_THEY_ARE and not picture.has_transparency_data:
                    return _converted(image.path.read_bytes()), orientation
                if isinstance(picture, TiffImageFile) and (jpeg := as_jpeg(picture, image.path)):
                    return _converted(jpeg), orientation
            if pdf := _encoded_again(picture):
                return pdf, 1
    return _converted(images.png(image.grey())), 1


def _encoded_again(picture: Image.Image) -> pikepdf.Pdf | None:
    """The upright picture, compressed without loss. None if PDF has no such kind of sample."""
    white_is_zero = getattr(picture, "tag_v2", {}).get(Tag.PhotometricInterpretation) == 0
    if picture.mode in ("I", "F") or (picture.mode.startswith("I;") and white_is_zero):
        return None
    profile = picture.info.get("icc_profile")
    picture = ImageOps.exif_transpose(picture)
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
        picture = Image.alpha_composite(paper, picture.convert("RGBA")).convert(mode)
    if picture.mode == "1":
        return _bitonal(picture)
    if picture.mode == "CMYK":
        return _converted(_saved(picture.copy(), "TIFF", icc_profile=profile))
    if picture.mode not in _PNG_MODES:
        picture, profile = picture.convert("RGB"), None
    return _converted(_saved(picture, "PNG", icc_profile=profile))


def _bitonal(picture: Image.Image) -> pikepdf.Pdf:
    """As CCITT Group 4, or as PNG where that is smaller, as it is for dithered pictures."""
    # Group 4 has its short codes for runs of zeros, which Pillow takes to be black.
    fax = _converted(_saved(ImageChops.invert(picture), "PPM"))
    (stream,) = fax.pages[0].Resources.XObject.values()
    stream.Decode = [1, 0]
    png = _saved(picture, "PNG", icc_profile=None)
    return fax if len(stream.read_raw_bytes()) <= len(png) else _converted(png)


def _saved(picture: Image.Image, kind: str, **options: object) -> bytes:
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _converted(image_file: bytes) -> pikepdf.Pdf:
    pdf = img2pdf.convert(
        io.BytesIO(image_file),
        engine=img2pdf.Engine.internal,
        first_frame_only=True,
        rotation=img2pdf.Rotation.none,
        layout_fun=lambda *_: (*A4, *A4),
    )
    return pikepdf.open(io.BytesIO(pdf))
