import random
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from support import PARAGRAPHS, shaped

from alignment import read_pages
from heocr_base import files, images
from heocr_read.layout.finder import _best_of_each
from heocr_read.layout.tracing import Trace
from heocr_read.pages import find_pages
from heocr_tess.scoring.evaluate import comparable
from heocr_tess.scoring.metrics import Errors
from heocr_tess.typesetting.book import write_book
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.wear import noise


def read(tmp_path, scan):
    files.write(tmp_path / "scan.png", images.png(np.ascontiguousarray(scan)))
    (page,) = read_pages([tmp_path / "scan.png"])
    return page


def cer(page, *references):
    truth = "".join(
        reference.with_suffix(".ref.txt").read_text("utf-8") for reference in references
    )
    return Errors.between(*comparable(truth, page.text)).cer


def skewed(scan):
    scan = np.pad(scan, 90, constant_values=235)
    turn = cv2.getRotationMatrix2D((scan.shape[1] / 2, len(scan) / 2), 6, 1)
    return cv2.warpAffine(scan, turn, scan.shape[::-1], borderValue=235)


def curled(scan):
    y, x = np.indices(scan.shape, np.float32)
    return cv2.remap(scan, x, y + 35 * (x / x.max()) ** 4, cv2.INTER_LINEAR, borderValue=235)


def with_picture(scan):
    picture = np.where(noise((300, scan.shape[1]), 2, random.Random(0)) > -0.2, 30, 235).astype(
        np.uint8
    )
    return np.vstack([scan, picture, scan[:40]])


DAMAGE = {
    "clean": lambda scan: scan,
    "sideways": np.rot90,
    "other way": lambda scan: np.rot90(scan, 3),
    "upside down": lambda scan: np.rot90(scan, 2),
    "skewed": skewed,
    "curled": curled,
    "small": lambda scan: images.scaled(scan, 0.55),
    "large": lambda scan: images.scaled(scan, 3),
    "unevenly lit": lambda scan: (scan * np.linspace(0.4, 1, scan.shape[1])).astype(np.uint8),
    "black border": lambda scan: np.pad(scan, 120, constant_values=10),
    "negative": np.invert,
    "12% contrast": lambda scan: (200 - (235 - scan.astype(float)) * 24 / 205).astype(np.uint8),
    "picture": with_picture,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_every_line_is_found(book, tmp_path, damage):
    page = read(tmp_path, DAMAGE[damage](images.read_grey(book / "page1.png")))
    assert len(page.lines) == 13
    assert cer(page, book / "page1.png") < 1.5


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_boxes_are_in_the_scans_own_pixels(book, tmp_path, turns):
    scan = images.scaled(images.read_grey(book / "page1.png"), 0.7)
    left, top, right, bottom = read(tmp_path, scan).lines[1].box
    (mask := np.zeros_like(scan))[top:bottom, left:right] = 1
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(np.rot90(mask, turns)))
    found = read(tmp_path, np.rot90(scan, turns)).lines[1].box
    assert np.abs(np.subtract(found, (x, y, x + width, y + height))).max() <= 4


def test_a_spread_is_read_right_page_first(book, tmp_path):
    right, left = book / "page1.png", book / "page2.png"
    shadow = np.full((len(images.read_grey(left)), 40), 60, np.uint8)
    spread = np.hstack([images.read_grey(left), shadow, images.read_grey(right)])
    assert cer(read(tmp_path, spread), right, left) < 1.5


def test_columns_under_a_heading_are_read_from_the_right(design, tmp_path):
    design = replace(design, columns=2, line_width=20 * LETTER_HEIGHT, lines_per_page=14)
    first = write_book("\n".join(PARAGRAPHS[:4]), design, tmp_path)[0]
    assert cer(read(tmp_path, images.read_grey(first)), first) < 1.5


def halftone():
    y, x = np.indices((1400, 1000))
    tone = cv2.resize(np.random.default_rng(0).random((9, 7)), (1000, 1400))
    return 255 * (np.sin(x * 0.7) + np.sin(y * 0.7) < 4 * tone - 2)


NO_PRINT = {
    "paper": lambda: np.full((900, 600), 240),
    "black": lambda: np.zeros((900, 600)),
    "a pixel": lambda: np.zeros((1, 1)),
    "a tall thread": lambda: np.random.default_rng(0).integers(200, 256, (40_000, 20)),
    "a wide thread": lambda: np.random.default_rng(0).integers(200, 256, (20, 40_000)),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (1400, 1000)),
    "halftone": halftone,
}


@pytest.mark.parametrize("scan", NO_PRINT)
def test_a_page_with_no_print_has_no_lines(tmp_path, scan):
    assert read(tmp_path, NO_PRINT[scan]().astype(np.uint8)).lines == []


@pytest.mark.parametrize("name", ["ספר ישן.pdf", "book.TIF"])
def test_files_of_many_pages(book, tmp_path, name):
    first, second = (Image.open(book / f"page{number}.png") for number in (1, 2))
    first.save(tmp_path / name, save_all=True, append_images=[second], resolution=300)
    pages = find_pages([tmp_path])
    assert [page.name[-5:] for page in pages] == ["-0001", "-0002"]
    assert np.abs(np.subtract(pages[1].grey().shape, second.size[::-1])).max() <= 1
    (page,) = read_pages([tmp_path], page_range="2")
    assert cer(page, book / "page2.png") < 1.5


@pytest.mark.parametrize("times", [2, 4, 7])
def test_a_large_title_is_read_whole(book, tmp_path, times):
    body, title = images.read_grey(book / "page1.png"), images.scaled(shaped("אהבת ציון"), times)
    width = max(body.shape[1], title.shape[1]) + 20
    parts = [np.pad(part, [(0, 0), (10, width - part.shape[1])], "edge") for part in (title, body)]
    page = read(tmp_path, np.minimum(np.vstack(parts), 235))
    assert [page.lines[0].text, len(page.lines)] == ["אהבת ציון", 14]


def test_short_lines_in_a_stack_are_not_taken_for_one_large_word():
    def trace(y, size, certainty):
        return Trace(np.array([(100.0, y), (180.0, y)]), size, certainty)

    cells, from_afar = [trace(100, 20, 0.9), trace(136, 20, 0.88)], trace(118, 42, 0.8)
    assert _best_of_each([(cell, 0.4) for cell in cells] + [(from_afar, 0.15)], 0.4) == cells
    crumbs = [replace(cell, certainty=0.7) for cell in cells]
    assert _best_of_each([(one, 0.4) for one in crumbs] + [(from_afar, 0.15)], 0.4) == [from_afar]
