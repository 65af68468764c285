"""A JPEG-compressed TIFF page as a JPEG file, since decoding it would make it many times larger.

Each strip of such a page is a JPEG image of its own, with its tables left out (TIFF Technical
Note 2). A strip starts afresh just as a restart interval does, so they can be joined as they are.
"""

import io
import math
import struct
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

_JPEG, _RGB = 7, 2  # Values of the tags Compression and PhotometricInterpretation.
_GREY_OR_COLOUR = (1, _RGB, 6)
_START, _END, _BASELINE_FRAME, _SCAN, _RESTART_INTERVAL = (
    bytes([0xFF, marker]) for marker in (0xD8, 0xD9, 0xC0, 0xDA, 0xDD)
)
_ADOBE_RGB = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\0"  # Says that the samples are not YCbCr.
_PROFILE_CHUNK = 65_519  # Bytes of an ICC profile that fit in one segment.


def as_jpeg(page: TiffImageFile, path: Path) -> bytes | None:
    """The current page of the TIFF at `path`, or None if it is not stored as such strips."""
    tags = page.tag_v2
    colours = tags.get(Tag.PhotometricInterpretation)
    if tags.get(Tag.Compression) != _JPEG or Tag.StripOffsets not in tags:
        return None
    if colours not in _GREY_OR_COLOUR or tags.get(Tag.PlanarConfiguration, 1) != 1:
        return None
    with path.open("rb") as file:
        strips = []
        for offset, length in zip(tags[Tag.StripOffsets], tags[Tag.StripByteCounts], strict=True):
            file.seek(offset)
            strips.append(_parsed(file.read(length), tags[Tag.ImageLength]))
    segments = strips[0][0]
    markers = [segment[:2] for segment in segments]
    if _BASELINE_FRAME not in markers or any(other != segments for other, _ in strips):
        return None

    extras = tags.get(Tag.JPEGTables, _START + _END)[2:-2] + _ADOBE_RGB * (colours == _RGB)
    extras += _profile_segments(page.info.get("icc_profile") or b"")
    if len(strips) > 1:
        sampling = segments[markers.index(_BASELINE_FRAME)][11]  # Of the first component.
        across, down = 8 * (sampling >> 4), 8 * (sampling & 15)
        blocks = math.ceil(tags[Tag.ImageWidth] / across) * tags[Tag.RowsPerStrip] // down
        if _RESTART_INTERVAL in markers or tags[Tag.RowsPerStrip] % down or blocks > 0xFFFF:
            return None
        extras += _RESTART_INTERVAL + struct.pack(">HH", 4, blocks)
    data = b"".join(scan + bytes([0xFF, 0xD0 + n % 8]) for n, (_, scan) in enumerate(strips))
    jpeg = _START + extras + b"".join(segments) + data[:-2] + _END
    Image.open(io.BytesIO(jpeg)).load()  # Raises if the result is no JPEG.
    return jpeg


def _parsed(strip: bytes, height: int) -> tuple[list[bytes], bytes]:
    """A strip's header segments, with the whole page's height in them, and its coded data."""
    segments: list[bytes] = []
    position = len(_START)
    while not segments or not segments[-1].startswith(_SCAN):
        end = position + 2 + struct.unpack_from(">H", strip, position + 2)[0]
        segment, position = strip[position:end], end
        if segment.startswith(_BASELINE_FRAME):
            segment = segment[:5] + struct.pack(">H", height) + segment[7:]
        segments.append(segment)
    return segments, strip[position : strip.rindex(_END)]


def _profile_segments(profile: bytes) -> bytes:
    chunks = [profile[n : n + _PROFILE_CHUNK] for n in range(0, len(profile), _PROFILE_CHUNK)]
    return b"".join(
        struct.pack(">HH12sBB", 0xFFE2, len(chunk) + 16, b"ICC_PROFILE", n, len(chunks)) + chunk
        for n, chunk in enumerate(chunks, 1)
    )
