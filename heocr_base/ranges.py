"""Page ranges such as 1-20,35,100-."""

import re
from collections.abc import Sequence
from typing import TypeVar

from heocr_base.errors import InputError

Item = TypeVar("Item")
MAX_PAGES = 20_000  # Far more than any one book has, so it catches a wrong folder or manifest.


def select_pages(items: Sequence[Item], page_range: str | None) -> list[Item]:
    """Return the items that a range names, counting from 1. No range means all of them.

    Raises InputError if the range is malformed, names no page, or names over MAX_PAGES.
    """
    wanted = set(range(len(items))) if not page_range else set()
    for part in page_range.split(",") if page_range else ():
        bounds = re.fullmatch(r"([1-9]\d{0,8})(?:([-–])(\d{0,9}))?", part.replace(" ", ""))
        if not bounds:
            raise InputError(f"{page_range!r} is not a page range. Write it like 1-20,35,100-.")
        last = int(bounds[3] or len(items)) if bounds[2] else int(bounds[1])
        wanted.update(range(int(bounds[1]) - 1, min(last, len(items))))
    if items and not wanted:
        raise InputError(f"The range {page_range} names no page. Choose within 1-{len(items)}.")
    if len(wanted) > MAX_PAGES:
        raise InputError(f"{len(wanted):,} pages is over the limit of {MAX_PAGES:,}. Use --range.")
    return [items[position] for position in sorted(wanted)]
