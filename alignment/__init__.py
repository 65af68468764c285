"""Page images and running text in, labelled lines out."""

from alignment.book import NothingMatches, align_book
from alignment.lines.summary import Summary
from alignment.settings import AlignSettings
from heocr_read.books import read_pages

__all__ = ["AlignSettings", "NothingMatches", "Summary", "align_book", "read_pages"]
