"""Checking the installation, and saying how to mend it. This module imports nothing slow."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec

from heocr_base import tesseract
from heocr_base.errors import HeocrError
from heocr_tess.typesetting.catalogue import (
    BOOK,
    LATIN,
    FontSet,
    count_installed_faces,
    font_files,
)


@dataclass(frozen=True)
class Check:
    """The state of one thing that a command may need."""

    subject: str
    remedy: str | None = None  # None when all is well.
    essential: bool = True

    def __str__(self) -> str:
        state = "ok" if not self.remedy else "MISSING" if self.essential else "note"
        return f"{state:8}{self.subject}" + (f"\n{'':8}{self.remedy}" if self.remedy else "")


def check_installation() -> Iterator[Check]:
    """Check each program, model, typeface and package that a command may need."""
    for program in ("lstmtraining", "lstmeval"):
        yield Check(program, None if shutil.which(program) else tesseract.INSTALL_ADVICE)
    try:
        yield from _tesseract()
    except HeocrError as error:
        yield Check("tesseract", str(error))
    yield _typefaces()
    advice = "Training is slower without it. Install the `fast` extra, if your system has PyTorch."
    yield Check("PyTorch", None if find_spec("torch") else advice, essential=False)


def _typefaces() -> Check:
    installed, wanted = count_installed_faces()
    subject = f"{installed} of {wanted} typefaces"
    advice = "Run `make setup`, or install the font packages in docs/typesetting.md."
    needed = (" ".join(kind[role]).split() for kind in (BOOK, LATIN) for role in FontSet)
    if not all(font_files().keys() & faces for faces in needed):
        return Check(subject, f"Training and the demo typeset lines, and need more. {advice}")
    advice = f"These will do, and more give more varied training lines. {advice}"
    return Check(subject, None if installed == wanted else advice, essential=False)


def _tesseract() -> Iterator[Check]:
    folder = tesseract.tessdata()  # Only version 5 names it, so an older one is reported here.
    yield Check(f"tesseract {tesseract.version()}")
    advice = "It is not writable, so `heocr-tess install` will use a folder of your own."
    is_writable = os.access(folder, os.W_OK)
    yield Check(f"models in {folder}", None if is_writable else advice, essential=False)

    def model(name: str, kind: str, advice: str, *, essential: bool = False) -> Check:
        is_present = (folder / f"{name}.traineddata").exists()
        return Check(f"the {kind} {name} model", None if is_present else advice, essential)

    fetch = "Run `make setup`, or put {}.traineddata from Tesseract's tessdata_fast in that folder."
    yield model("heb", "stock", fetch.format("heb"))
    advice = f"Training takes English words from it. {fetch.format('eng')}"
    yield model("eng", "stock", advice, essential=True)
    advice = "Plain `tesseract` finds it after `heocr-tess install`."
    yield model(tesseract.DEFAULT_MODEL, "bundled", advice)
