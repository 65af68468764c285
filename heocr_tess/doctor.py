"""What is installed, what is missing and how to mend it. Imports nothing slow."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec

from heocr_base import tesseract
from heocr_base.errors import HeocrError
from heocr_tess.typesetting.catalogue import BOOK, LATIN, MODERN, font_files


@dataclass(frozen=True)
class Finding:
    subject: str
    remedy: str | None = None  # None when all is well.
    essential: bool = True

    def __str__(self) -> str:
        state = "ok" if not self.remedy else "MISSING" if self.essential else "note"
        return f"{state:8}{self.subject}" + (f"\n{'':8}{self.remedy}" if self.remedy else "")


def examine() -> Iterator[Finding]:
    for program in ("lstmtraining", "lstmeval"):
        yield Finding(program, None if shutil.which(program) else tesseract.INSTALL_ADVICE)
    try:
        yield from _tesseract()
    except HeocrError as error:
        yield Finding("tesseract", str(error))
    kinds = (roles for kind in (BOOK, MODERN, LATIN) for roles in kind.values())
    wanted = {name for roles in kinds for names in roles for name in names.split()}
    found = len(wanted & font_files().keys())
    advice = "Run `make setup`, or install the font packages in docs/typesetting.md."
    yield Finding(
        f"{found} of {len(wanted)} typefaces", None if found == len(wanted) else advice, False
    )
    advice = "Install the `fast` extra to train ten times faster; `make setup` does."
    yield Finding("PyTorch", None if find_spec("torch") else advice, False)


def _tesseract() -> Iterator[Finding]:
    version, folder = tesseract.version(), tesseract.tessdata()
    is_recent = version.lstrip("v")[:1] not in "34"
    yield Finding(f"tesseract {version}", None if is_recent else tesseract.INSTALL_ADVICE)
    advice = "It is not writable, so `heocr-tess install` will use a folder of your own."
    yield Finding(f"models in {folder}", None if os.access(folder, os.W_OK) else advice, False)
    for name in ("heb", "eng"):
        present = (folder / f"{name}.traineddata").exists()
        yield Finding(
            f"the stock {name} model", None if present else tesseract.INSTALL_ADVICE, False
        )
    installed = (folder / f"{tesseract.DEFAULT_MODEL}.traineddata").exists()
    advice = "Plain `tesseract` finds it after `heocr-tess install`."
    yield Finding(
        f"the bundled {tesseract.DEFAULT_MODEL} model", None if installed else advice, False
    )
