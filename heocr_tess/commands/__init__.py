"""The command line. Each command imports its own work, so that --help answers at once."""

import errno
import io
import logging
import os
import signal
import sys
import threading
import warnings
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
    "review": books.review,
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

_PACKAGES = ("alignment", "heocr_base", "heocr_read", "heocr_tess", "nli_fetch")
_SECONDS_TO_TIDY_UP = 1.2  # So that a command ends within two seconds of Ctrl-C.
_REMEDIES = {
    errno.ENOSPC: "Free some space and run again; finished work is kept.",
    errno.EACCES: "Choose a place that you may use.",
}


def main() -> None:
    """Run the command line, and turn each expected failure into a message and an exit status."""
    _configure_process()
    try:
        app()
    except HeocrError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0, "Check the path.")
        _fail(f"{error.filename or 'A file'}: {error.strerror or error}. {remedy}", 1)


def _configure_process() -> None:
    """Make the process-wide settings that a program may make, and a library may not."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be UTF-8.
    # A thread that returns from a network would otherwise wait Python's default 5 ms for the GIL.
    sys.setswitchinterval(0.0002)
    # Whole pages and lines are spread over the cores, so these libraries need no threads.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # Pillow warns of damaged and very large images, which the commands report by page.
    warnings.filterwarnings("ignore", module=r"PIL\.")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


@app.callback()
def _log_to_standard_error(context: typer.Context) -> None:
    """Show the packages' log messages above any progress bar, for as long as the command runs."""
    from tqdm.contrib.logging import logging_redirect_tqdm

    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    loggers = [logging.getLogger(package) for package in _PACKAGES]
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.handlers = [handler]
    context.with_resource(logging_redirect_tqdm(loggers))


def _interrupt(number: int, frame: FrameType | None) -> None:
    tesseract.stop_all()
    print(
        "\nInterrupted. Run the same command again to resume from what it has saved.",
        file=sys.stderr,
    )
    # Threads and libraries cannot be interrupted, so a tidy exit is given only so long.
    deadline = threading.Timer(_SECONDS_TO_TIDY_UP, os._exit, [128 + number])
    deadline.daemon = True
    deadline.start()
    sys.exit(128 + number)


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
