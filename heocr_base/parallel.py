"""Work spread over all cores, with progress on a terminal and none in a pipe."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress(title: str | None, total: int | None, unit: str, done: int = 0) -> tqdm:
    hidden = None if title else True  # None: hidden unless standard error is a terminal.
    return tqdm(desc=title, total=total, initial=done, unit=unit, disable=hidden, leave=False)


def each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    title: str | None = None,
    unit: str = "it",
) -> Generator[Result, None, None]:
    """Results in order. Few are in flight at once, so a failure or Ctrl-C stops the rest."""
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(cores())
    with progress(title, len(items), unit) as bar:
        try:
            for position, item in enumerate(items, 1):
                pending.append(pool.submit(work, item))
                while pending and (len(pending) > 3 * cores() or position == len(items)):
                    yield pending.popleft().result()
                    bar.update()
        finally:
            # An exit must not wait for a page that takes seconds; other errors may.
            pool.shutdown(wait=not isinstance(sys.exception(), SystemExit), cancel_futures=True)


def chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
