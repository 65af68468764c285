"""Inputs, timing and reporting."""

import math
import os
import resource
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from alignment.transcription import find_texts, read_work
from heocr_base import files, images, tesseract
from heocr_base.parallel import each
from heocr_tess.demo import STORY
from heocr_tess.typesetting.catalogue import FontSet
from heocr_tess.typesetting.corpus import SPECIMEN, Corpus
from heocr_tess.typesetting.lines import Typesetter
from truth_order import strip_marks

# Holds text/ (running Hebrew), scans/ (pages with .ref.txt and transcription.txt) and models/.
DATA = Path(os.environ.get("HEOCR_BENCH_DATA", "../shared")).absolute()
SCANS = DATA / "scans"
CLI = Path(sys.executable).with_name("heocr-tess")
ASPECT = 700 / 36


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""
    beside: str = ""
    least: float = -math.inf
    most: float = math.inf

    @property
    def missed(self) -> bool:
        return not self.least <= self.value <= self.most

    def __str__(self) -> str:
        bounds = {">=": self.least, "<=": self.most}
        target = " ".join(
            f"{sign} {round(bound, 2):g}" for sign, bound in bounds.items() if math.isfinite(bound)
        )
        verdict = f" [{target}: {'MISSED' if self.missed else 'met'}]" if target else ""
        return f"  {self.name:58} {self.value:9.2f} {self.unit:5} {self.beside}{verdict}"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def timed(*command: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    with ThreadPoolExecutor(1) as watcher:
        ended = threading.Event()
        together = watcher.submit(_peak_memory, process.pid, ended)
        complaints = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
    if status:
        sys.exit(complaints.decode())
    # A child inherits this process's peak, so its own shows only where it is higher.
    is_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(seconds, max(is_own * usage.ru_maxrss / 1024, together.result() / 2**20))


def _peak_memory(pid: int, ended: threading.Event) -> int:
    """Of a process and its children, with shared pages counted once."""
    peak = 0
    while not ended.wait(2):
        with suppress(psutil.NoSuchProcess):
            family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
    return peak


def plain_tesseract(pages: list[Path], model: Path) -> float:
    """Seconds for one run a page, on all cores."""
    start = time.perf_counter()
    options = "-", "--tessdata-dir", model.parent, "-l", model.stem
    list(each(lambda page: tesseract.run("tesseract", page, *options), pages))
    return time.perf_counter() - start


def best_heb() -> Path:
    """tessdata_best's, or else the installed one."""
    best = DATA / "models/heb_best.traineddata"
    return best if best.exists() else tesseract.find_model("heb")


@cache
def corpus() -> list[str]:
    """Text to train on."""
    return list(map(read_work, find_texts([DATA / "text" if DATA.exists() else SPECIMEN])))


@cache
def unseen_text() -> list[str]:
    """Text that no model here has been trained on."""
    return list(map(read_work, [STORY, SPECIMEN, *sorted(SCANS.glob("*/transcription.txt"))]))


def book_lines(
    folder: Path, count: int, texts: list[str], font_set: FontSet = FontSet.TEST, **choices: Any
) -> Path:
    """Worn, unpointed lines about 700 pixels wide at height 36, in held-out faces."""
    corpus = Corpus(map(strip_marks, texts))
    typesetter = replace(Typesetter(corpus, font_set, "plain", "none", False, 0.8), **choices)

    def write(number: int) -> None:
        pixels, text = typesetter.line(f"{folder.name} {number}", ASPECT)
        files.write(folder / f"{number // 25}-{number % 25}.png", images.png(pixels))
        files.write(folder / f"{number // 25}-{number % 25}.gt.txt", text)

    list(each(write, range(count)))
    return folder


def cer(evaluation: dict[str, Any], part: str = "all") -> list[float]:
    return [model["slices"][part]["cer"] for model in evaluation["models"]]


def logistic_regression(features: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """By Newton's method."""
    weights = np.zeros(features.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (chances * (1 - chances)) @ features + 1e-3 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (outcomes - chances))
    return weights
