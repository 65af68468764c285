"""A review in progress: the open book, and the work that goes on behind it."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from alignment.lines import store
from alignment.lines.corrections import Correction
from alignment.lines.in_use import is_in_use
from alignment.lines.summary import Summary
from alignment.review.book import Book
from alignment.review.drafts import Drafts
from alignment.review.readings import FOLDER
from heocr_base import files, tesseract
from heocr_base.errors import BusyError, HeocrError, InputError

log = logging.getLogger(__name__)

_PAUSE = 1.0  # The least seconds between two looks at the folder.
_REST = 10  # Saving takes the whole book's time, so it is followed by this many times as much rest.
_MIN_LABELS = 10  # With fewer, not even two lines are held out to choose a model by.

Progress = Callable[[str, float | None], None]  # A stage's name, and the share of it that is done.


class Trained(NamedTuple):
    model: Path | None  # None if training did not improve on the base.
    message: str  # For a person.


# Takes the lines, the model to start from, where to tell its progress, and a request to stop.
Trainer = Callable[[Path, Path, Progress, threading.Event], Trained]


@dataclass
class _Training:
    stage: str = ""  # Empty unless it is running.
    share: float | None = None
    result: str = ""


class Session:
    """It may be used from several threads.

    Args:
        model: Reads the lines, and is trained from. By default it is the model that aligned them,
            until one is trained from the page.

    Raises:
        InputError: The folder or the model cannot be used.
    """

    def __init__(self, folder: Path, model: str | None = None, trainer: Trainer | None = None):
        self.folder, self._named_model, self._trainer = folder, model, trainer
        self._lock, self._upkeep = threading.Lock(), threading.Lock()
        self._closing, self._stop_training = threading.Event(), threading.Event()
        self._training, self._trouble = _Training(), ""
        self._training_thread: threading.Thread | None = None
        self._drafts = Drafts(folder)
        self._catch_up()
        self.book = Book(folder, self._base() if model else self._latest_model(), self._drafts)

    def start(self) -> None:
        """Begins to keep the folder and the book in step with each other."""
        threading.Thread(target=self._keep_up, daemon=True).start()

    def close(self) -> None:
        """Stops any training, and leaves the folder up to date."""
        self._closing.set()
        self.stop_training()
        if self._training_thread:
            self._training_thread.join()
        with self._upkeep:
            self._catch_up()

    def whole(self) -> dict[str, Any]:
        """All that the page shows."""
        with self._lock:
            self.book.follow_corrections()
            return self.book.shown() | self._status()

    def sync(
        self,
        decisions: Sequence[Correction],
        drafts: Sequence[Correction],
        edition: str,
        version: int,
    ) -> dict[str, Any]:
        """Stores what a tab has sent, and returns what has changed since the version it has."""
        with self._lock:
            recut = self.book.decide(decisions)
            self.book.draft(drafts)
            since = version if edition == self.book.edition else self.book.version
            return self.book.changes(since) | self._status() | {"recut": len(recut)}

    def start_training(self) -> None:
        """Trains in the background, and then reads the book again with the new model."""
        with self._lock:
            if self._trainer and not self._training.stage:
                self._training = _Training("Saving the lines")
                self._stop_training.clear()
                self._training_thread = threading.Thread(target=self._train, daemon=True)
                self._training_thread.start()

    def stop_training(self) -> None:
        self._stop_training.set()

    def _status(self) -> dict[str, Any]:
        return {
            "summary": str(self.summary),
            "trouble": self._trouble,
            "training": asdict(self._training) if self._trainer else None,
            "sample": asdict(self.book.measurement()),
        }

    def _keep_up(self) -> None:
        pause = _PAUSE
        while not self._closing.wait(pause):
            with self._upkeep:
                start = time.thread_time()
                try:
                    self._catch_up()
                    if self._about.get("aligned_at") != self.book.aligned_at:
                        self._open(self.book.model if self._named_model else self._latest_model())
                    self._trouble = ""
                except (HeocrError, OSError) as error:
                    self._trouble = str(error)
                pause = max(_PAUSE, _REST * (time.thread_time() - start))

    def _catch_up(self) -> None:
        """Brings the pairs and records up to date, with any hand edit, unless they are in use."""
        self._about = store.about(self.folder)
        # A folder of release 0.1.0 is saved once, so that it can tell when it is behind.
        is_changed = "corrections" not in self._about or store.is_behind(self.folder)
        is_changed = is_changed or self._about["state"] != store.state(self.folder)
        if is_changed and not is_in_use(self.folder):
            try:
                store.apply_corrections(self.folder)
            except BusyError:
                log.debug("%s is being aligned, which will apply the decisions.", self.folder)
            self._about = store.about(self.folder)
        self.summary = Summary(**self._about["summary"])

    def _open(self, model: Path, progress: Callable[[float], None] = lambda share: None) -> None:
        book = Book(self.folder, model, self._drafts, progress)
        with self._lock:
            self.book = book

    def _base(self) -> Path:
        aligner = self._about.get("settings", {}).get("model", tesseract.DEFAULT_MODEL)
        try:
            return tesseract.find_model(self._named_model or aligner)
        except InputError as error:
            if self._named_model:
                raise
            raise InputError(
                f"{self.folder} was aligned with {aligner}, which is not here. "
                f"Name a model to read with, as in --model {tesseract.DEFAULT_MODEL}."
            ) from error

    def _latest_model(self) -> Path:
        """The model last trained from the page, unless it is gone or the aligner has another."""
        last, base = files.read_record(self.folder / FOLDER / "model.json"), self._base()
        is_current = last.get("base") == files.cached_sha256(base)
        return Path(last["model"]) if is_current and Path(last["model"]).is_file() else base

    def _train(self) -> None:
        result = "Training failed. The terminal shows why."
        try:
            with self._upkeep:  # No pair may change under the trainer.
                result = self._train_and_read()
        except (HeocrError, OSError) as error:
            result = str(error)
        finally:
            self._training = _Training(result=result)

    def _train_and_read(self) -> str:
        assert self._trainer
        self._catch_up()
        with self._lock:
            self.book.follow_corrections()
            pages = [line.page for line in self.book.lines.values() if line.kept]
        if len(pages) < _MIN_LABELS or len(set(pages)) < 2:
            return (
                f"Training needs at least {_MIN_LABELS} labelled lines, on two pages or more. "
                "Confirm more lines; 50 make a good start."
            )

        def progress(stage: str, share: float | None) -> None:
            self._training = _Training(stage, share)

        def reading(share: float) -> None:
            if self._closing.is_set():
                raise HeocrError("The review was closed.")
            progress("Reading the book with the new model", share)

        base = self._base()
        model, message = self._trainer(self.folder, base, progress, self._stop_training)
        if not model:
            return message
        record = {"model": model.absolute(), "base": files.cached_sha256(base)}
        files.write_record(self.folder / FOLDER / "model.json", record)
        reading(0)
        self._open(model, reading)
        return f"{message}\n\nThe undecided lines now start from the new model's reading."
