"""Training for the review page: `heocr-tess train` in a process of its own, and its progress."""

import os
import pty
import re
import selectors
import shutil
import subprocess
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from alignment.review.session import Progress, Trained
from heocr_base.errors import InputError, NoImprovementError, ToolError
from heocr_tess.recipe import check_name
from heocr_tess.training.job import WORK
from heocr_tess.training.record import FILE as RECORD

_BAR = re.compile(r"(\w[\w ]*): +(\d+)%\|")  # The start of a progress bar, as tqdm draws it.
_MAIN = "from heocr_tess.commands import main; main()"


@dataclass(frozen=True)
class PageTrainer:
    """Each training has a numbered folder under `runs`, so that no model is replaced."""

    runs: Path
    name: str
    iterations: int | None = None

    @classmethod
    def beside(cls, lines: Path, runs: Path | None, name: str, iterations: int | None) -> Self:
        """By default the runs go beside the lines. Raises InputError for a bad name or place."""
        check_name(name)
        runs = runs or Path(f"{lines.resolve()}-runs")
        if runs.resolve().is_relative_to(lines.resolve()):
            raise InputError(f"{runs} is inside {lines}. Give --out a folder of its own.")
        return cls(runs, name, iterations)

    def __call__(
        self, lines: Path, base: Path, progress: Progress, stop: threading.Event
    ) -> Trained:
        """Trains on `lines`. Raises ToolError, with the command's own message, if that fails."""
        run = next(run for n in count(1) if not ((run := self.runs / str(n)) / RECORD).exists())
        options = {"name": self.name, "out": run, "base": base, "iterations": self.iterations}
        arguments = [f"--{name}={value}" for name, value in options.items() if value]
        progress("Preparing the lines", None)
        status, printed, complaints = _run(["train", *arguments, "--", str(lines)], progress, stop)
        error = complaints.rpartition("Error: ")[2].strip()
        if stop.is_set() and status:
            return Trained(None, "Training was stopped. The lines are as they were.")
        if status not in (0, NoImprovementError.exit_code):
            raise ToolError(f"Training failed. {error or f'It ended with status {status}.'}")
        shutil.rmtree(run / WORK, ignore_errors=True)
        if status:
            return Trained(None, f"{printed}\n{error}".strip())
        return Trained(run / f"{self.name}.traineddata", printed.strip())


def _run(arguments: list[str], progress: Progress, stop: threading.Event) -> tuple[int, str, str]:
    """Runs a command of ours, and returns its status, its output and its other messages."""
    # Progress bars are drawn only on a terminal, so it is given one.
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    command, complaints = [sys.executable, "-P", "-c", _MAIN, *arguments], []
    with (
        os.fdopen(ours, "rb", buffering=0) as terminal,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs) as process,
    ):
        os.close(theirs)
        for row in _rows(terminal.fileno(), process, stop):
            if bar := _BAR.search(row):
                progress(bar[1], int(bar[2]) / 100)
            elif row.strip():
                complaints.append(row)
        printed = process.communicate()[0].decode(errors="replace")
    return process.returncode, printed, "\n".join(complaints)


def _rows(terminal: int, process: subprocess.Popen[bytes], stop: threading.Event) -> Iterator[str]:
    """Yields what the process draws, a row at a time, and ends the process if told to stop."""
    rest, is_stopped = b"", False
    # On Linux, reading a terminal that its process has closed is an error.
    with selectors.SelectSelector() as selector, suppress(OSError):
        selector.register(terminal, selectors.EVENT_READ)
        while True:
            if stop.is_set() and not is_stopped:
                process.terminate()
                is_stopped = True
            if selector.select(timeout=0.2):
                if not (drawn := os.read(terminal, 4096)):
                    return
                *rows, rest = re.split(b"[\r\n]", rest + drawn)
                yield from (row.decode(errors="replace") for row in rows)
            elif process.poll() is not None:
                return
