"""A searchable PDF: the input's own pages, with the text added invisibly."""

from heocr_read.formats.pdf.searchable import write, write_text_only

__all__ = ["write", "write_text_only"]
