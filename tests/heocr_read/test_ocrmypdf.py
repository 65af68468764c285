"""The engine plugin, run by OCRmyPDF itself."""

import sys

import pikepdf
import pytest
from PIL import Image
from support import run

from benchmarks import pdf_viewers as viewers
from benchmarks.pdf import typeset, written
from heocr_read import read_pages

PHRASE = "בעיר קטנה על שפת הנהר"


def ocrmypdf(*arguments, **options):
    plugin = "--plugin", "heocr_read.ocrmypdf"
    return run(sys.executable, "-m", "ocrmypdf", *plugin, *arguments, **options)


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """An upright page, one on its side and one skewed by three degrees."""
    folder = tmp_path_factory.mktemp("ocrmypdf")
    typeset(folder / "a.png", 0, 0, lines=3)
    page = Image.open(folder / "a.png")
    others = [page.rotate(90, expand=True), page.rotate(3, Image.Resampling.BICUBIC, fillcolor=255)]
    page.save(folder / "scan.pdf", save_all=True, append_images=others, resolution=300)
    return folder / "scan.pdf"


def test_hebrew_is_found_on_upright_pages_and_in_the_sidecar(scan, tmp_path):
    result, sidecar = tmp_path / "a.pdf", tmp_path / "a.txt"
    ocrmypdf("--rotate-pages", "--sidecar", sidecar, scan, result)
    for texts in (viewers.pdfium_text(result), sidecar.read_text("utf-8").split("\f")):
        assert [text.count(PHRASE) for text in texts] == [1, 1, 1]
    assert all(text.startswith(PHRASE) for text in viewers.poppler_text(result)[:2])
    with pikepdf.open(result) as pdf:
        assert [page.get("/Rotate", 0) for page in pdf.pages] == [0, 90, 0]
        assert pdf.Root.Lang == "he" and "heocr-tess" in str(pdf.docinfo.Creator)

    again = written(read_pages(result, page_range="1"), tmp_path / "again.pdf")
    assert viewers.pdfium_text(again)[0].count(PHRASE) == 1


def test_a_page_is_straightened(scan, tmp_path):
    ocrmypdf(
        "--deskew", "--pages", "3", "-l", "heb+eng", "--heocr-literal", scan, tmp_path / "a.pdf"
    )
    (page,) = read_pages(tmp_path / "a.pdf", page_range="3")
    (_, left), *_, (_, right) = page.lines[0].baseline
    assert abs(left - right) < 6
    assert viewers.poppler_text(tmp_path / "a.pdf")[2].startswith(PHRASE)


def test_ocrmypdfs_own_renderer_can_be_chosen_and_its_layer_replaced(scan, tmp_path):
    ocrmypdf("--pdf-renderer", "fpdf2", "--pages", "1", scan, result := tmp_path / "a.pdf")
    assert viewers.poppler_text(result)[0].count("הנהר") == 1
    again = written(read_pages(result, page_range="1"), tmp_path / "again.pdf")
    assert viewers.poppler_text(again)[0].count("הנהר") == 1


@pytest.mark.parametrize(
    ("option", "message"), [("-ldeu", "not deu"), ("--heocr-model=none", "no model named none")]
)
def test_bad_options_are_refused(scan, tmp_path, option, message):
    assert message in ocrmypdf(option, scan, tmp_path / "a.pdf", status=1).stderr
