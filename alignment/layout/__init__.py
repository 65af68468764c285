"""Finding the lines of a scan, however it is lit, turned, curled or laid out."""

from alignment.layout.lines import Strip, find_strips
from alignment.layout.prepare import Sheet, prepared

__all__ = ["Sheet", "Strip", "find_strips", "prepared"]
