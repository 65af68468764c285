"""Page ranges such as 1-20,35,100-."""

import re
from collections.abc import Sequence
from typing import TypeVar

from heocr_base.errors import InputError

Item = TypeVar("Item")
MAX_PAGES = 20_000


def within(items: Sequence[Item], page_range: str | None) -> list[Item]:
    """Pages count from 1. No range means all."""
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
