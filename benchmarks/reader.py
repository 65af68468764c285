"""`read` on real scans, beside plain Tesseract with the same model."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SCANS, Figure, cer
from heocr_tess.scoring.evaluate import evaluate


def measure(folder: Path) -> Iterator[Figure]:
    if not SCANS.exists():
        return
    ours, plain = (evaluate([SCANS], ["heocr_print"], prepare=prepare) for prepare in (True, False))
    for part, target in (("plain", 0.8), ("pointed", 4)):
        beside = f"plain tesseract {cer(plain, part)[0]:.2f}"
        yield Figure(f"Real {part} pages, CER", cer(ours, part)[0], "%", beside, most=target)
