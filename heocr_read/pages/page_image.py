"""One page of a file."""

from dataclasses import dataclass, field
from pathlib import Path

from heocr_base import files
from heocr_base.images import Pixels
from heocr_read.pages import pdf, raster


@dataclass(frozen=True)
class PageImage:
    """Where a page's image is. It is opened only when its pixels are asked for."""

    name: str  # Unique in its book, and safe in a file name.
    path: Path
    frame: int = 0  # Its place in a PDF or TIFF, from 0.
    number: int = field(default=1, compare=False, repr=False)  # In its book, as --range counts.

    @property
    def file_name(self) -> str:
        """The file's name. A page of a PDF, or a later one of a TIFF, adds #page=N."""
        return self.path.name + f"#page={self.frame + 1}" * (self.is_pdf or self.frame > 0)

    @property
    def is_pdf(self) -> bool:
        return pdf.is_pdf(self.path)

    def grey(self) -> Pixels:
        """The page with square pixels. Raises InputError if it is damaged."""
        return (pdf if self.is_pdf else raster).grey(self.path, self.frame)

    def size_in_points(self) -> tuple[float, float] | None:
        """The paper's width and height, if the file states them."""
        return (pdf if self.is_pdf else raster).size_in_points(self.path, self.frame)

    def unstretched_size(self) -> tuple[int, int] | None:
        """The width and height in the file, if `grey` has to stretch the page, as for a fax."""
        return None if self.is_pdf else raster.unstretched_size(self.path, self.frame)

    def checksum(self) -> str:
        """The file's SHA-256, which with `frame` identifies the page. Empty if it is unreadable."""
        try:
            return files.cached_sha256(self.path)
        except OSError:
            return ""
