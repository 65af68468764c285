"""Plain text, a line for each printed line."""

from collections.abc import Iterable
from typing import BinaryIO

from heocr_read.document import Page


def write(pages: Iterable[Page], file: BinaryIO, flag_below: float = 0) -> None:
    """Writes a page at a time, with a form feed between pages as Tesseract has.

    Args:
        flag_below: If over 0, words of less confidence and all those of doubtful lines get ⟦ ⟧.
    """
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
