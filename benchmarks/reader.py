"""`read` on real books and awkward pages: its errors, its speed and its memory."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CLI, DATA, SCANS, Figure, cer
from heocr_base import files, tesseract
from heocr_tess.scoring.evaluate import evaluate

SHELF = DATA / "shelf"
# The most CER allowed in letters, and with marks.
_FLOORS = {
    "long-lines": (2, 2),
    "wrapped": (3, 3),
    "square-1852": (0.6, 0.6),
    "psalms-test": (0.5, 4),
    "yiddish-1917": (1.5, 1.5),
}
_PLAIN_FLOORS = {"long-lines": (3.5, 3.5), "yiddish-1917": (2.5, 2.5)}


def measure(folder: Path) -> Iterator[Figure]:
    if not SHELF.exists():
        return
    ours, plain = (evaluate([SCANS], ["heocr_print"], prepare=prepare) for prepare in (True, False))
    for part, target in (("plain", 0.3), ("pointed", 0.7)):
        beside = f"plain tesseract {cer(plain, part)[0]:.2f}"
        yield Figure(f"Real {part} pages, CER", cer(ours, part)[0], "%", beside, most=target)
    stock = f"tesseract {{}} - --tessdata-dir {tesseract.BUNDLED} -l heocr_print"
    for name, command, floors in (
        ("read", f"{CLI} read {{}}", _FLOORS),
        ("read --literal", f"{CLI} read --literal {{}}", {}),
        ("tesseract", stock, _PLAIN_FLOORS),
    ):
        for book, rates in scored(SHELF, command):
            for kind, rate, most in zip(
                ("letters", "with marks"), rates, floors.get(book, (100, 100)), strict=True
            ):
                yield Figure(f"{name}, {book}, {kind}", rate, "%", most=most)
    for reference in sorted(DATA.glob("cases/layout/*.ref.txt")):
        name = reference.name.removesuffix(".ref.txt")
        for path in (reference, reference.with_name(f"{name}.png")):
            files.copy(path, folder / name / path.name)
        ((_, (letters, _)),) = scored(folder / name, f"{CLI} read {{}}")
        yield Figure(f"read, {name}", letters, "%", most=1)


def scored(folder: Path, command: str) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each book's CER in letters and with marks, by the yardstick that comes with the data."""
    yardstick = [sys.executable, DATA / "tools/score_shelf.py", folder, command]
    printed = subprocess.run(list(map(str, yardstick)), check=True, capture_output=True, text=True)
    for book, letters, marked in re.findall(
        r"(\S+) .*letters +([\d.]+)%.* ([\d.]+)%", printed.stdout
    ):
        yield book, (float(letters), float(marked))
