"""Typeset books whose paragraphs, roles and broken words are known."""

from benchmarks.books.design import Design
from benchmarks.books.pages import PrintedLine, Scan, typeset_book
from benchmarks.books.texts import Texts

__all__ = ["Design", "PrintedLine", "Scan", "Texts", "typeset_book"]
