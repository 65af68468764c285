"""Finding the lines of a scan, however it is lit, turned, curled or laid out."""

from heocr_read.layout.lines import Strip, find_strips
from heocr_read.layout.prepare import Sheet, prepared

__all__ = ["Sheet", "Strip", "find_strips", "prepared"]
