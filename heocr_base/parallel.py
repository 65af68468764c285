"""Running work on all cores, with a progress bar on a terminal and none in a pipe."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one slow item leaves no core idle, and few enough to bound the memory of results.
_QUEUED_PER_CORE = 3


def cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress(title: str | None, total: int | None, unit: str, done: int = 0) -> tqdm:
    """Return a progress bar on standard error. Without a title it is hidden."""
    hidden = None if title else True  # None: hidden unless standard error is a terminal.
    return tqdm(desc=title, total=total, initial=done, unit=unit, disable=hidden, leave=False)


def each(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    title: str | None = None,
    unit: str = "it",
) -> Generator[Result, None, None]:
    """Yield `work(item)` for each item, in order, computed on a thread for each core.

    Only a few items are queued at once, so a failure or Ctrl-C stops the rest. OpenCV is left set
    to one thread.
    """
    import cv2

    cv2.setNumThreads(1)  # Every core has an item, so OpenCV's own threads would only compete.
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(cores())
    with progress(title, len(items), unit) as bar:
        try:
            for position, item in enumerate(items, 1):
                pending.append(pool.submit(work, item))
                while pending and (
                    len(pending) > _QUEUED_PER_CORE * cores() or position == len(items)
                ):
                    yield pending.popleft().result()
                    bar.update()
        finally:
            # An exit must not wait for a page that takes seconds; other errors may.
            pool.shutdown(wait=not isinstance(sys.exception(), SystemExit), cancel_futures=True)


def chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Split items into slices of `size`. The last may be shorter."""
    return [items[start : start + size] for start in range(0, len(items), size)]
