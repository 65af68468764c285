"""Searchable PDFs: what the text adds, where its words lie, what viewers find, and long books."""

import pickle
import re
import resource
import subprocess
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import pikepdf
from PIL import Image, ImageDraw, ImageFont

from benchmarks import pdf_viewers as viewers
from benchmarks.harness import DATA, SCANS, Figure
from heocr_read import Page, PageImage, read_pages
from heocr_read.formats import pdf
from heocr_tess.demo import STORY
from heocr_tess.typesetting.catalogue import font_files
from heocr_tess.typesetting.pages.scanning import warp_image

DPI = 300
_FONT_SIZE, _PITCH, _MARGIN = 44, 60, 130  # Pixels. A letter is about 25 high.
# The skew in degrees, and how many pixels the lines bend towards the spine.
SHAPES = {"straight": (0, 0), "skewed 1°": (1, 0), "skewed 4°": (4, 0), "curled": (0.5, 45)}

Viewer = Callable[[Path], list[str]]


def measure(folder: Path) -> Iterator[Figure]:
    viewers.install_pdfjs(folder)
    programs: dict[str, Viewer] = {
        "Poppler": viewers.poppler_text,
        "PDFium": viewers.pdfium_text,
        "pdf.js": lambda path: viewers.pdfjs_text(path, folder),
    }
    for name, shape in SHAPES.items():
        words = typeset(folder / "typeset.png", *shape)
        pages = list(read_pages(folder / "typeset.png"))
        path = written(pages, folder / "typeset.pdf")
        for viewer, boxes in (
            ("Poppler", viewers.poppler_words(path)[0]),
            ("PDFium", viewers.pdfium_words(path)[0]),
        ):
            share = share_on_their_boxes(words, [box for _, box in boxes])
            yield Figure(f"Typeset, {name}: words on their box, {viewer}", share, "%", least=95)
        yield from _phrases(f"Typeset, {name}", pages, path, programs)
    if not DATA.exists():
        return
    rashi = sorted((DATA / "shelf/rashi-1837/pages").iterdir())[::9]
    scans = sorted(chain(SCANS.glob("*/*.png"), SCANS.glob("*/*.jpg")))
    for name, sources in (("Real scans", scans), ("Real Rashi pages", rashi)):
        pages = list(read_pages(sources))
        added = max(_bytes_added(page, folder) for page in pages) / 1000
        yield Figure(f"{name}: most added to a page, with the font", added, "kB", most=15)
        yield from _phrases(name, pages, written(pages, folder / "real.pdf"), programs)
    yield from _long_books(pages[len(pages) // 2], folder)


def _long_books(page: Page, folder: Path) -> Iterator[Figure]:
    (folder / "page.pickle").write_bytes(pickle.dumps(page))
    for kind in ("images", "pdf"):
        for count in (200, 2000):
            command = [sys.executable, "-m", __name__, str(folder), kind, str(count)]
            seconds, megabytes = map(float, subprocess.check_output(command).split())
            yield Figure(f"Writing {count} Rashi pages from {kind}", seconds, "CPU s")
            yield Figure(f"Writing {count} Rashi pages from {kind}, memory", megabytes, "MB")


def typeset(path: Path, skew: float, curl: float, lines: int = 24) -> list[np.ndarray]:
    """Saves a bent page, and returns the x and y of each word's ink on it."""
    font = ImageFont.truetype(font_files()["FrankRuehlCLM-Medium"], _FONT_SIZE)
    width, height = 1600, 2 * _MARGIN + lines * _PITCH
    ink = Image.new("L", (width, height))
    owners = np.zeros((height, width), np.float32)
    text, x, y = STORY.read_text("utf-8").split(), float(width - _MARGIN), _MARGIN
    for number, word in enumerate(text, 1):
        length = font.getlength(word, direction="rtl")
        if x - length < _MARGIN:
            x, y = width - _MARGIN, y + _PITCH
        if y >= height - _MARGIN:
            break
        ImageDraw.Draw(ink).text((x, y), word, 255, font, anchor="rs", direction="rtl")
        owners[y - 42 : y + 18, round(x - length) - 4 : round(x) + 4] = number
        x -= length + 12 + 7 * (y // _PITCH % 3)

    def warp(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slope = np.tan(np.radians(skew))
        return -slope * (y - height / 2), slope * (x - width / 2) + curl * np.exp(
            (_MARGIN - x) / 250
        )

    bent = cv2.GaussianBlur(warp_image(np.asarray(ink), warp), (0, 0), 0.7)
    Image.fromarray(255 - bent).save(path, dpi=(DPI, DPI))
    rows, columns = np.nonzero(bent > 127)
    owner = np.rint(warp_image(owners, warp)[rows, columns])
    words = (np.column_stack([columns, rows])[owner == each] for each in range(1, number))
    return [word for word in words if len(word)]


def share_on_their_boxes(words: list[np.ndarray], boxes: list[viewers.Box]) -> float:
    """The percentage of words with 90% of their ink in one box, and that box's ends near theirs.

    Near is within half of a letter's height.
    """
    pixels = np.array(boxes) * DPI / 72

    def has_box(ink: np.ndarray) -> bool:
        inside = ((ink[:, None] >= pixels[:, :2]) & (ink[:, None] <= pixels[:, 2:])).all(2).mean(0)
        left, _, right, _ = pixels[inside.argmax()]
        error = max(abs(left - ink[:, 0].min()), abs(right - ink[:, 0].max()))
        return inside.max() >= 0.9 and error <= 12.5

    return 100 * float(np.mean([has_box(word) for word in words]))


def written(pages: Iterable[Page], path: Path) -> Path:
    with path.open("wb") as file:
        pdf.write(pages, file)
    return path


def _phrases(
    name: str, pages: list[Page], path: Path, programs: dict[str, Viewer]
) -> Iterator[Figure]:
    """How many runs of three words in a line each viewer gives as they were read."""

    def bare(text: str) -> str:
        return re.sub(r"[^\w\u0591-\u05c7\n]+", " ", text).strip()

    for viewer, extract in programs.items():
        exact, but_for_punctuation = [], []
        for page, text in zip(pages, extract(path), strict=True):
            bare_text = bare(text)
            for line in page.lines:
                words = unicodedata.normalize("NFC", line.text).split()
                phrases = [" ".join(words[n : n + 3]) for n in range(len(words) - 2)]
                exact += [phrase in text for phrase in phrases]
                but_for_punctuation += [bare(phrase) in bare_text for phrase in phrases]
        share, beside = 100 * np.mean(but_for_punctuation), f"{np.mean(exact):.1%} with punctuation"
        yield Figure(f"{name}: phrases copied, {viewer}", float(share), "%", beside)


def _bytes_added(page: Page, folder: Path) -> int:
    plain = written([replace(page, lines=[])], folder / "plain.pdf")
    again = replace(page, image=PageImage("plain", plain))
    return written([again], folder / "text.pdf").stat().st_size - plain.stat().st_size


def _write_long_book(folder: Path, kind: str, count: int) -> None:
    """Prints the CPU seconds and megabytes that it takes to write one reading so many times."""
    page, book = pickle.loads((folder / "page.pickle").read_bytes()), folder / f"{count}.pdf"
    if kind == "images":
        pages, path = (page for _ in range(count)), book
    else:  # Each page of that book has a layer to replace.
        pages = (replace(page, image=PageImage("book", book, frame)) for frame in range(count))
        path = folder / "again.pdf"
    start = time.process_time()
    written(pages, path)
    print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    with pikepdf.open(path) as result:
        assert len(result.pages) == count


if __name__ == "__main__":
    _write_long_book(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
