"""The commands on one real page and on 2,000, through the command line, make and Python."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import CLI, Cost, Figure, timed
from benchmarks.reader_speed import PSALMS
from heocr_base import files, images

_ROOT = Path(__file__).parent.parent
_ALIGN = "import sys, alignment; alignment.align_book(sys.argv[1], None, sys.argv[2])"


def measure(folder: Path) -> Iterator[Figure]:
    if PSALMS.exists():
        for count in (1, 2000):
            yield from commands(folder / str(count), count)


def commands(folder: Path, count: int) -> Iterator[Figure]:
    pages, lines = _book(folder / "pages", count), folder / "run/lines/book"
    read = CLI, "read", pages, "--out"
    make = "make", "-C", _ROOT, "train", f"PAGES={pages}", "NAME=book", f"OUT={folder / 'run'}"
    steps = {
        "read to a folder": (*read, f"{folder / 'text'}/"),
        "read to a folder, again": (*read, f"{folder / 'text'}/"),
        "read to Markdown": (*read, folder / "book.md"),
        "read to a searchable PDF": (*read, folder / "book.pdf"),
        "align_book in Python, with no text": (sys.executable, "-c", _ALIGN, pages, lines),
        "make train after that, with no text": make,
        "make train, again": make,
        "correct": (CLI, "correct", lines),
    }
    for name, command in steps.items():
        yield _figure(name, count, timed(*command))
    for name in ("review, until it answers", "review, again"):
        yield _figure(name, count, _review(lines))


def _figure(name: str, count: int, cost: Cost) -> Figure:
    pages = "1 page" if count == 1 else f"{count:,} pages"
    memory = f"{cost.megabytes:.0f} MB" if cost.megabytes else ""  # A short run is not sampled.
    return Figure(f"{name}, {pages}", cost.seconds, "s", memory)


def _book(folder: Path, count: int) -> Path:
    """The Psalms' pages over and over. Bytes after an image's end make each a page of its own."""
    originals = files.files_under(PSALMS, images.SUFFIXES)
    for number in range(count):
        original = originals[number % len(originals)]
        files.write(folder / f"{number}{original.suffix}", original.read_bytes() + b"%d" % number)
    return folder


def _review(lines: Path) -> Cost:
    start, command = time.perf_counter(), [str(CLI), "review", str(lines), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout and server.stdout.readline().startswith(b"Review at")
        cost = Cost(
            time.perf_counter() - start, psutil.Process(server.pid).memory_info().rss / 2**20
        )
        server.terminate()
    return cost
