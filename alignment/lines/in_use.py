"""Marks folders of lines as being trained on, so that `review` removes no image from under it."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from alignment.lines import store


@contextmanager
def in_use(roots: Iterable[Path]) -> Iterator[None]:
    """Marks every LINES folder under `roots`. Any number of commands may do so at once."""
    with ExitStack() as stack:
        for folder in (folder for root in roots for folder in store.folders_under(root)):
            with suppress(OSError):  # Some file systems have no locks.
                stack.enter_context(_locked(folder, fcntl.LOCK_SH))
        yield


def is_in_use(folder: Path) -> bool:
    try:
        with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except OSError as error:
        return isinstance(error, BlockingIOError)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    """The lock is on the folder itself, which may be read-only."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
