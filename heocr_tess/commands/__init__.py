"""The command line. Each command imports its own work, so that --help answers at once."""

import errno
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType

import typer

from heocr_base import tesseract
from heocr_base.errors import HeocrError
from heocr_tess.commands import books, models, reading, recipes

app = typer.Typer(
    help="Fine-tune Tesseract on printed Hebrew, from scans and a transcription.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": recipes.demo,
    "run": recipes.run,
    "fetch": books.fetch,
    "align": books.align,
    "correct": books.correct,
    "train": models.train,
    "eval": models.evaluate,
    "install": models.install,
    "read": reading.read,
    "export": books.export,
    "synth": models.synth,
    "build": models.build,
    "doctor": models.doctor,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)

_SECONDS_TO_TIDY_UP = 1.2
_REMEDIES = {
    errno.ENOSPC: "Free some space and run again; finished work is kept.",
    errno.EACCES: "Choose a place that you may use.",
}


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


def main() -> None:
    for package in ("alignment", "heocr_base", "heocr_read", "heocr_tess", "nli_fetch"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(_Notes())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be UTF-8.
    # A thread that returns from a network would otherwise wait 5 ms for the interpreter.
    sys.setswitchinterval(0.0002)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except HeocrError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check the path.")
        _fail(f"{error.filename or 'A file'}: {error.strerror or error}. {remedy}", 1)


def _interrupt(number: int, frame: FrameType | None) -> None:
    tesseract.stop_all()
    print("\nInterrupted. Run the same command again to resume.", file=sys.stderr)
    # Threads and libraries cannot be interrupted, so a tidy exit is given only so long.
    deadline = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [128 + number])
    deadline.daemon = True
    deadline.start()
    sys.exit(128 + number)


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
