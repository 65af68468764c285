"""Plain text, a line for each printed line."""

from collections.abc import Iterable
from typing import BinaryIO

from heocr_read.document import Page


def write(pages: Iterable[Page], file: BinaryIO, flag_below: float = 0) -> None:
    """A page at a time, with a form feed between pages as Tesseract has."""
    for number, page in enumerate(pages):
        lines = (
            " ".join(
                f"⟦{w.text}⟧" if w.confidence * (not line.doubtful) < flag_below else w.text
                for w in line.words
            )
            for line in page.lines
        )
        file.write(("\f" * bool(number) + "".join(f"{line}\n" for line in lines)).encode())
        file.flush()
