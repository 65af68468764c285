"""A print simulator, which turns text into images of worn lines and pages with exact labels.

`lines.Typesetter` makes single lines, `pages.typeset_page` whole pages, and `book.write_book` a
book of a given text. All randomness comes from a seed. Clean type is drawn as ink coverage, from 0
for paper to 255 for ink, and `wear` turns that into a grey scan.

The shares and ranges in this package are design choices, set by eye so that the output covers the
look of real books. None is fitted to data. Changing one, or the order of the random draws, changes
what every seed gives.
"""
