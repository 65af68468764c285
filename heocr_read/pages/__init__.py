"""The pages in what a user points to: images, folders, multi-page TIFFs, PDFs or a fetched book."""

from heocr_read.pages.finding import EXPORT_MARK, LINE_RECORDS, SUFFIXES, find_pages, unused_name
from heocr_read.pages.in_memory import MemoryImage, Picture
from heocr_read.pages.page_image import PageImage
from heocr_read.pages.pdf import PDFIUM

__all__ = [
    "EXPORT_MARK",
    "LINE_RECORDS",
    "PDFIUM",
    "SUFFIXES",
    "MemoryImage",
    "PageImage",
    "Picture",
    "find_pages",
    "unused_name",
]
