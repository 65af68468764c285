"""Text files as people save them."""

from collections.abc import Iterable
from pathlib import Path

import regex
from charset_normalizer import from_bytes

from heocr_base.errors import InputError
from truth_order import strip_marks

MAX_BYTES = 200_000_000  # Far over any one work. Bounds memory.
_ENCODINGS = ["utf_8", "utf_16", "cp1255"]


def read_bytes(path: Path) -> bytes:
    """Reads a file whole. Raises InputError if it is over MAX_BYTES."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Split it into works.")
    return path.read_bytes()


def read_text(path: Path) -> str:
    """Reads a text file in any accepted encoding. Raises InputError if it is in none."""
    return decode(read_bytes(path), path)


def decode(content: bytes, where: object) -> str:
    """Decodes by the first of the accepted encodings that fits. Raises InputError if none does."""
    # The library's own ranking is not used: to it, niqqud and a short text look like noise.
    fitting = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    decoded = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{where} is not UTF-8, UTF-16 or Windows-1255 text. Save it as UTF-8.")
    return str(decoded)


def refuse_visual_order(texts: Iterable[str], where: object) -> None:
    """Raises InputError for text stored backwards, in which final letters begin the words."""
    sample = strip_marks(" ".join(text[:50_000] for text in texts))
    starts = len(regex.findall(r"(?<![א-ת])[ךםןףץ][א-ת]{2}", sample))
    if starts >= 3 and starts > 2 * len(regex.findall(r"[א-ת]{2}[ךםןףץ](?![א-ת])", sample)):
        raise InputError(
            f"{where} is stored in visual order: its words are spelt backwards. "
            "Save it in reading (logical) order."
        )
