"""Page images and running text in, labelled lines out."""

from alignment.book import NothingMatches, align_book
from alignment.recognise import read_pages
from alignment.settings import AlignSettings
from alignment.store import Summary

__all__ = ["AlignSettings", "NothingMatches", "Summary", "align_book", "read_pages"]
