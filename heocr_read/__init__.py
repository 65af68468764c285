"""Page images in, lines and text out."""

from heocr_read.books import read_pages
from heocr_read.document import Block, Character, Line, Page, Word
from heocr_read.pages import PageImage, find_pages
from heocr_read.reader import Reader

__all__ = [
    "Block",
    "Character",
    "Line",
    "Page",
    "PageImage",
    "Reader",
    "Word",
    "find_pages",
    "read_pages",
]
