"""Serving a LINES folder for review."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlencode

from filelock import FileLock, Timeout
from waitress.server import create_server

from alignment.lines import store
from alignment.lines.records import read_lines
from alignment.review.address import last_address, listen
from alignment.review.app import create_app
from alignment.review.readings import FOLDER
from alignment.review.session import Session, Trainer
from heocr_base.errors import InputError

_THREADS = 6  # As many connections as a browser opens to one host.


def serve(
    folder: Path,
    announce: Callable[[str], None],
    *,
    lines: Sequence[str] = (),
    sample: int | None = None,
    model: str | None = None,
    port: int | None = None,
    trainer: Trainer | None = None,
) -> str | None:
    """Serves the review page on loopback until it is interrupted.

    Args:
        announce: Is given the page's address, once it can be opened.
        lines: The ids of lines to open on.
        sample: Open on this many random lines, which measure the model's error rate.
        model: Reads the lines, in place of the model that aligned them.
        trainer: Lets a person train from the page.

    Returns:
        What the folder then holds, in words. None, at once, if it is being served already.

    Raises:
        InputError: The folder, a line, the model or the port cannot be used.
    """
    store.about(folder)
    opening = _opening(folder, lines, sample)
    (folder / FOLDER).mkdir(exist_ok=True)
    try:
        sole_use = FileLock(folder / FOLDER / ".lock").acquire(timeout=0)
    except Timeout:
        if model or port or not (address := last_address(folder)):
            raise InputError(f"{folder} is already being reviewed. Stop that first.") from None
        announce(f"{address}{opening}")
        return None
    with sole_use:
        listener, address = listen(folder, port)
        with listener:
            session = Session(folder, model, trainer)
            logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Pictures always queue.
            app = create_app(session, address)
            server = create_server(app, sockets=[listener], threads=_THREADS)
            session.start()
            try:
                announce(f"{address}{opening}")
                server.run()
            finally:
                session.close()
    return "\n".join(filter(None, (str(session.summary), session.book.measurement().verdict)))


def _opening(folder: Path, lines: Sequence[str], sample: int | None) -> str:
    """The end of the page's address, which says what it opens on."""
    if lines and sample:
        raise InputError("--line and --sample open on different lines. Give one of them.")
    if lines and (unknown := set(lines) - {line.id for line in read_lines(folder)}):
        raise InputError(f"{folder} has no line {min(unknown)}. Its ids are in lines.jsonl.")
    query = urlencode({"line": lines, "sample": [sample] if sample else []}, doseq=True)
    return f"#{query}" if query else ""
