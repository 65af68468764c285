"""One page of a file."""

from dataclasses import dataclass
from pathlib import Path

from heocr_base import files
from heocr_base.images import Pixels
from heocr_read.pages import pdf, raster


@dataclass(frozen=True)
class PageImage:
    name: str
    path: Path
    frame: int = 0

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
