"""Downloading scans, transcriptions and base models."""

from nli_fetch.book import fetch_book, fetch_scans, fetch_texts, fetch_wikisource
from nli_fetch.services import Services
from nli_fetch.tessdata import fetch_model

__all__ = [
    "Services",
    "fetch_book",
    "fetch_model",
    "fetch_scans",
    "fetch_texts",
    "fetch_wikisource",
]
