"""Scans and transcriptions, onto disk."""

from nli_fetch.book import check_texts, fetch_scans, fetch_texts, fetch_wikisource
from nli_fetch.services import Services
from nli_fetch.tessdata import fetch_model
from nli_fetch.wikisource import find_index

__all__ = [
    "Services",
    "check_texts",
    "fetch_model",
    "fetch_scans",
    "fetch_texts",
    "fetch_wikisource",
    "find_index",
]
