import numpy as np
import pytest
from PIL import Image

from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.ranges import select_pages


def test_a_failed_write_leaves_the_old_file(tmp_path):
    files.write(path := tmp_path / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), files.replacing(path) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("a.txt", "old")]


def test_two_runs_cannot_share_a_folder(tmp_path):
    with files.working_in(tmp_path), pytest.raises(InputError, match="Another heocr-tess"):
        files.working_in(tmp_path).__enter__()


def test_a_newer_record_is_refused(tmp_path):
    files.write(path := tmp_path / "run.json", '{"format": 2}')
    with pytest.raises(InputError, match="newer"):
        files.read_record(path)


def test_files_sort_naturally_and_strays_are_passed_over(tmp_path):
    for name in ("page10.JPG", "page2.png", "._page2.png", "Thumbs.db", ".cache/x.png"):
        files.write(tmp_path / name, "")
    assert [path.name for path in files.files_under(tmp_path, images.SUFFIXES)] == [
        "page2.png",
        "page10.JPG",
    ]


def test_ranges():
    assert select_pages("abcdefg", "2-3, 6-,1") == list("abcfg")
    for bad in ("0", "x", "9", "3-1"):
        with pytest.raises(InputError, match="range"):
            select_pages("abc", bad)


PICTURE = np.kron(np.array([[0, 255, 255], [255, 255, 0]], np.uint8), np.ones((16, 16), np.uint8))


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("1", "tif"), ("P", "png"), ("RGB", "jp2"), ("CMYK", "jpg"), ("LA", "png"), ("RGB", "bmp")],
)
def test_any_colour_mode_reads_alike(tmp_path, mode, suffix):
    Image.fromarray(PICTURE).convert(mode).save(path := tmp_path / f"a.{suffix}")
    assert np.abs(images.read_grey(path).astype(int) - PICTURE).max() < 8


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    Image.fromarray((PICTURE // 2 + 40).astype(np.uint16) * 257).save(path := tmp_path / "a.png")
    assert (images.read_grey(path) == PICTURE // 2 + 40).all()


def test_transparency_is_paper(tmp_path):
    Image.fromarray(np.dstack([PICTURE * 0] * 3 + [255 - PICTURE])).save(path := tmp_path / "a.png")
    assert (images.read_grey(path) == PICTURE).all()


def test_exif_rotation_is_followed(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).save(path := tmp_path / "a.jpg", exif=exif)
    assert np.abs(images.read_grey(path).astype(int) - PICTURE).max() < 8


@pytest.mark.parametrize("side", [13_200, 30_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused(tmp_path, side):
    files.write(path := tmp_path / "a.pgm", f"P5 {side} {side} 255 ")
    with pytest.raises(InputError, match="170,000,000 pixels"):
        images.read_grey(path)
