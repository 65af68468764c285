"""Page images in, lines and text out."""

from heocr_read.books import read_pages
from heocr_read.document import Block, Character, Line, Page, Paragraph, Role, Word
from heocr_read.pages import PageImage, find_pages
from heocr_read.reader import Reader
from heocr_read.structure import with_structure

__all__ = [
    "Block",
    "Character",
    "Line",
    "Page",
    "PageImage",
    "Paragraph",
    "Reader",
    "Role",
    "Word",
    "find_pages",
    "read_pages",
    "with_structure",
]
