"""From lines to paragraphs, headings, verse, tables, notes and the pages' furniture.

Lengths here are in letter heights, and vertical gaps in lines. Unless its comment says otherwise,
a threshold states a printer's convention, and was checked on the tuning books of
`make bench BENCH=structure`.
"""

from heocr_read.structure.book import with_structure

__all__ = ["with_structure"]
