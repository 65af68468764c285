"""python -m benchmarks [SECTION ...]. Fails if a floor is missed."""

import importlib
import shutil
import sys
from pathlib import Path

from heocr_base import tesseract
from heocr_base.parallel import cores

SECTIONS = [
    "model",
    "layout",
    "reader",
    "reader_speed",
    "pdf",
    "language",
    "structure",
    "aligner",
    "review",
    "self_training",
    "commands",
    "scale",
    "fidelity",
    "forgetting",
    "trainer",
    "full_size",
    "longer_run",
    "many_lines",
    "wrong_labels",
    "few_lines",
]


def main() -> None:
    chosen = sys.argv[1:] or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {' '.join(SECTIONS)}")
    print(f"Tesseract {tesseract.version()}, {cores()} cores")
    missed = 0
    for name in chosen:
        section, folder = importlib.import_module(f"benchmarks.{name}"), Path("build/bench", name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        print(f"\n{name}: {section.__doc__}", flush=True)
        for figure in section.measure(folder.absolute()):
            print(figure, flush=True)
            missed += figure.missed
    sys.exit(f"\n{missed} targets missed." if missed else 0)


main()
