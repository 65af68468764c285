"""Whole worn pages in many layouts, with the true place and order of every line."""

from heocr_tess.typesetting.pages.page import TypesetPage, typeset_page

__all__ = ["TypesetPage", "typeset_page"]
