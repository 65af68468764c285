"""Lines drawn in ALTO or PAGE come in as upright images of their labels, and ours go out so."""

import json
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run, shared

from alignment import align_book
from alignment.lines.export import export
from alignment.lines.ground_truth import read_ground_truth
from alignment.lines.records import LineRecord, read_lines
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_read.document import bounding_box
from heocr_read.layout.strip import Strip
from heocr_tess.scoring.evaluate import evaluate

LINE = np.full((40, 300), 255, np.uint8)
LINE[10:30, 20:100] = LINE[10:16, 100:280] = 0  # Unlike itself when turned or mirrored.
POLYGON, BASELINE = [(50, 180), (350, 180), (350, 220), (50, 220)], [(50, 210), (350, 210)]
LABEL = "<TextEquiv><Unicode>שורה</Unicode></TextEquiv>"


def draw(folder, degrees=0, baseline=BASELINE, content=LABEL, region="", kind="page"):
    """LINE between two black neighbours, on a page that is turned anticlockwise."""
    page = np.full((400, 400), 255, np.uint8)
    page[150:177] = page[224:250] = 0
    page[180:220, 50:350] = LINE
    turn = cv2.getRotationMatrix2D((200, 200), degrees, 1)
    files.write(folder / "a.png", images.png(cv2.warpAffine(page, turn, (400, 400))))
    polygon, baseline = (
        " ".join("{:.0f},{:.0f}".format(*turn @ (x, y, 1)) for x, y in points)
        for points in (POLYGON, baseline)
    )
    documents = {
        "page": f"""<PcGts><Page imageFilename="a.png" imageWidth="400" imageHeight="400">
            <TextRegion {region}><TextLine><Coords points="{polygon}"/>
            <Baseline points="{baseline}"/>{content}</TextLine></TextRegion></Page></PcGts>""",
        "alto": f"""<alto><Page WIDTH="400"><TextBlock {region}><TextLine BASELINE="{baseline}">
            <Shape><Polygon POINTS="{polygon}"/></Shape><String CONTENT="שורה"/></TextLine>
            </TextBlock></Page></alto>""",
    }
    files.write(folder / "a.xml", documents[kind])
    return read_ground_truth(folder, folder / ".crops")


def shows_the_line(labelled):
    crop = images.resized(images.read_grey(labelled.image), LINE.shape[::-1])
    return np.mean((crop < 128) != (LINE < 128)) < 0.08


@given(st.integers(-180, 180) | st.sampled_from([90, 180, -90]), st.sampled_from(["page", "alto"]))
def test_a_line_at_any_angle_comes_out_upright(tmp_path_factory, degrees, kind):
    assert shows_the_line(*draw(tmp_path_factory.mktemp("page"), degrees, kind=kind))


@pytest.mark.parametrize(
    "options",
    [
        {"baseline": BASELINE[::-1]},
        {"baseline": BASELINE[::-1], "degrees": 90},
        {"baseline": [(50, 190), (350, 190)]},  # Along the letters' tops.
        {"baseline": [(150, 210), (250, 210)]},
        {"baseline": [], "degrees": 7},
        {"baseline": [], "degrees": 90, "region": 'orientation="90"'},
        {"baseline": [], "degrees": -90, "region": 'ROTATION="270"', "kind": "alto"},
    ],
)
def test_baselines_as_other_tools_draw_them(tmp_path, options):
    assert shows_the_line(*draw(tmp_path, **options))


def test_a_turned_line_with_no_direction_is_not_guessed_at(tmp_path, caplog):
    with pytest.raises(InputError, match="no labelled lines"):
        draw(tmp_path, 90, baseline=[])
    assert "Leaving out the line 'שורה'" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        '<TextEquiv index="2"><Unicode>טעות</Unicode></TextEquiv>'
        '<TextEquiv index="1"><Unicode>שורה שורה</Unicode></TextEquiv>',
        f"<Word>{LABEL}</Word><Word><Glyph>{LABEL}</Glyph></Word><TextEquiv><Unicode/></TextEquiv>",
    ],
)
def test_the_main_text_of_a_line(tmp_path, content):
    assert [line.text for line in draw(tmp_path, content=content)] == ["שורה שורה"]


def test_a_line_pair_does_not_hide_the_xml(tmp_path):
    files.write(tmp_path / "b.gt.txt", "אחרת")
    assert [line.text for line in draw(tmp_path)] == ["אחרת", "שורה"]
    files.write(tmp_path / "b.gt.txt", "שורה")
    assert len(draw(tmp_path)) == 1


def test_an_image_of_another_shape_is_refused(tmp_path):
    draw(tmp_path)
    files.write(tmp_path / "a.png", images.png(LINE))
    with pytest.raises(InputError, match="Give the image that the lines were drawn on"):
        read_ground_truth(tmp_path, tmp_path / ".crops")


@given(st.floats(-8, 8), st.sampled_from([0, 90, 180, 270]), st.integers(12, 60))
def test_a_line_of_the_release_gets_the_polygon_of_its_crop(skew, turn, letter):
    angle = np.radians(skew + turn)
    baseline = 2000 + np.linspace(0, 1200, 5)[:, None] * (np.cos(angle), np.sin(angle))
    box = bounding_box(np.rint(Strip(baseline, 1.4 * letter, 0.45 * letter).outline()).tolist())
    line = LineRecord("p-001", "p", box, np.rint(baseline).tolist(), 0, ("", 0, 0, 0), "")
    cropped = Strip(baseline, 1.62 * letter, 0.68 * letter).outline(steps=5)
    assert np.abs(line.outline() - cropped).max() < 3


@pytest.fixture(scope="module")
def skewed(book, text, tmp_path_factory):
    """The lines of a page that is turned by 2 degrees."""
    home, scan = tmp_path_factory.mktemp("skewed"), images.read_grey(book / "page2.png")
    turn = cv2.getRotationMatrix2D((scan.shape[1] / 2, len(scan) / 2), 2, 1)
    turned = cv2.warpAffine(scan, turn, scan.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    files.write(home / "scans/a.png", images.png(turned))
    align_book(home / "scans", text, home / "lines")
    return home / "lines"


def cer(folder):
    return evaluate([folder], ["heocr_print"])["models"][0]["slices"]["all"]["cer"]


@pytest.mark.parametrize("kind", ["alto", "page"])
def test_a_skewed_page_survives_export_and_import(skewed, tmp_path, kind):
    export(skewed, kind, tmp_path, base_url="")
    assert cer(tmp_path) < cer(skewed) + 0.2


@pytest.mark.parametrize("name", ["page-skew5", "page-textequiv-index", "page-word-level"])
def test_other_peoples_page_files(tmp_path, name):
    right = shared(f"cases/import/{name}.right.txt").read_text("utf-8").splitlines()
    folder = shared(f"cases/import/{name}")
    assert [line.text for line in read_ground_truth(folder, tmp_path)] == right
    assert cer(folder) < 0.3


THEIR_PARSERS = """
import json, sys
from dinglehopper.ocr_files import text
from kraken.lib.segmentation import extract_polygons
from kraken.lib.xml import XMLPage
from PIL import Image, ImageOps

page = XMLPage(sys.argv[1])
lines = list(extract_polygons(ImageOps.invert(Image.open(page.imagename)), page.to_container()))
for number, (crop, line) in enumerate(lines):
    ImageOps.invert(crop).save(f"{sys.argv[2]}/{number}.png")
print(json.dumps({"kraken": [line.text for _, line in lines], "dinglehopper": text(sys.argv[1])}))
"""


@pytest.fixture(scope="module")
def their_packages(tmp_path_factory):
    """Without their own dependencies, which for kraken would bring PyTorch's CUDA build."""
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("packages")
    pip = sys.executable, "-m", "pip", "install", "-q", "--target", folder
    run(*pip, "--no-deps", "kraken==7.1.1", "dinglehopper==0.11.0", "ocrd==3.13.3")
    needed = (
        "atomicwrites attrs chardet click deprecated frozendict importlib_resources iso639-lang"
    )
    needed += " filetype multimethod scikit-image shapely uniseg"
    run(*pip, *needed.split(), f"numpy=={np.__version__}")
    return folder


@pytest.mark.ecosystem
@pytest.mark.parametrize("kind", ["alto", "page"])
def test_kraken_and_dinglehopper_read_our_exports(skewed, their_packages, tmp_path, kind):
    export(skewed, kind, tmp_path / "out", base_url="")
    (crops := tmp_path / "crops").mkdir()
    command = sys.executable, "-c", THEIR_PARSERS, tmp_path / "out/a.xml", crops
    read = json.loads(run(*command, PYTHONPATH=str(their_packages)).stdout)
    kept = [line.text for line in read_lines(skewed) if line.kept]
    assert read["kraken"] == kept
    assert read["dinglehopper"].splitlines() == kept
    for number, label in enumerate(kept):
        files.write(crops / f"{number}.gt.txt", label)
    assert cer(crops) < cer(skewed) + 0.5
