import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import settings
from support import PARAGRAPHS, closed_port

from alignment import align_book
from heocr_base import tesseract
from heocr_read.model import Model
from heocr_tess.typesetting.book import BookDesign, write_book
from heocr_tess.typesetting.faces import LETTER_HEIGHT
from heocr_tess.typesetting.wear import Wear

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch, tmp_path_factory):
    for service in ("NLI", "DUMP", "CATALOGUE", "TESSDATA", "WIKISOURCE"):
        monkeypatch.setenv(f"HEOCR_{service}", f"{closed_port()}/{service.lower()}")
    monkeypatch.setenv("HEOCR_DELAY", "0")
    monkeypatch.setenv("HEOCR_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def design():
    wear = Wear(300, softness=0.9, roughness=0.06, ink=30, paper=235)
    return replace(
        BookDesign.random(1),
        wear=wear,
        line_width=30 * LETTER_HEIGHT,
        lines_per_page=12,
        running_head="סדר האותיות",
    )


@pytest.fixture(scope="session")
def book(design, tmp_path_factory):
    """Four typeset pages with their .ref.txt files, and text.txt beside the folder."""
    folder = tmp_path_factory.mktemp("book") / "scans"
    text = "\n".join(PARAGRAPHS[:6])
    write_book(text, design, folder)
    (folder.parent / "text.txt").write_text(text, "utf-8")
    return folder


@pytest.fixture(scope="session")
def text(book):
    return book.parent / "text.txt"


@pytest.fixture(scope="session")
def aligned(book, text):
    align_book(book, text, book.parent / "lines")
    return book.parent / "lines"


@pytest.fixture(scope="session")
def poor_base(tmp_path_factory):
    """The stock model with noise in its output layer, on which even a very short run improves."""
    model = Model.load(tesseract.find_model("heb"))
    weights = model.network.children[-1].weights
    weights += np.random.default_rng(0).normal(0, 0.3 * weights.std(), weights.shape)
    model.save(path := tmp_path_factory.mktemp("base") / "poor.traineddata")
    return path


@pytest.fixture
def lines(aligned, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(aligned, tmp_path / "lines")


@pytest.fixture
def stand_in(monkeypatch):
    from stand_in import StandIn

    with StandIn() as server:
        for service, path in server.SERVICES.items():
            monkeypatch.setenv(f"HEOCR_{service}", server.url + path)
        yield server
