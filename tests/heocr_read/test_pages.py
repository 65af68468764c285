"""Every page of the input is found, in order, and opens as it was scanned."""

import io
import os
import zlib

import numpy as np
import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_read.pages import find_pages

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF")
PICTURE = np.kron(np.array([[40, 220, 220], [220, 220, 40]], np.uint8), np.ones((16, 16), np.uint8))


def save(folder, *names, frames=1, **options):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        first, *rest = (Image.fromarray(PICTURE + n) for n in range(frames))
        more = {"save_all": True, "append_images": rest} if rest else {}
        first.save(folder / name, **more, **options)


def paths(folder):
    return [page.path.relative_to(folder).as_posix() for page in find_pages([folder])]


def test_a_cover_does_not_hide_the_volumes(tmp_path):
    save(tmp_path, "title.png", "1/001.png", "2/001.png")
    assert paths(tmp_path) == ["title.png", "1/001.png", "2/001.png"]


def test_covers_do_not_hide_a_pdf_but_its_own_pages_do(tmp_path):
    save(tmp_path, "a.png", "z.png")
    save(tmp_path, "book.pdf", frames=3)
    assert paths(tmp_path) == ["a.png", *["book.pdf"] * 3, "z.png"]
    save(tmp_path, "b.png")
    assert paths(tmp_path) == ["a.png", "b.png", "z.png"]


def test_linked_folders_are_read_once(tmp_path):
    save(tmp_path, "book/vol1/1.png", "elsewhere/1.png")
    for name, target in (("vol2", "elsewhere"), ("latest", "book/vol1"), ("vol1/up", "book")):
        (tmp_path / "book" / name).symlink_to(tmp_path / target)
    assert paths(tmp_path / "book") == ["vol1/1.png", "vol2/1.png"]


def test_a_folder_that_cannot_be_listed_is_an_error(tmp_path, monkeypatch):
    save(tmp_path, "vol1/1.png", "vol2/1.png")
    scandir = os.scandir

    def refusing(path):  # Permissions do not stop root, who may be running the tests.
        if str(path).endswith("vol2"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(InputError, match="vol2 cannot be read"):
        find_pages([tmp_path])


@given(
    st.sets(st.sampled_from(["b.tif", "B.png", "b-0001.png", "v/b.tif", "v/b-0002.png", "b+2.png"]))
)
def test_no_two_pages_share_a_name(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("pages")
    for name in ["b-0002.jpg", *names]:
        save(folder, name, frames=2 if name.endswith("tif") else 1)
    pages = find_pages([folder])
    assert len({page.name.casefold() for page in pages}) == len(pages) > len(names)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_a_tiff_cut_off_anywhere_has_a_damaged_page(tmp_path, compression):
    save(tmp_path, "book.tif", frames=3, compression=compression)
    whole = (path := tmp_path / "book.tif").read_bytes()
    for length in range(0, len(whole), 1 + len(whole) // 100):
        path.write_bytes(whole[:length])
        try:
            pages = [page.grey() for page in find_pages([path])]
        except InputError:
            continue
        assert np.array_equal(pages, [PICTURE + n for n in range(3)]), length


def test_the_whole_pages_of_a_cut_off_tiff_are_read(tmp_path):
    save(tmp_path, "book.tif", frames=4, compression="tiff_lzw")
    whole = (path := tmp_path / "book.tif").read_bytes()
    path.write_bytes(whole[: len(whole) * 9 // 16])
    first, second, last = find_pages([path])
    assert np.array_equal([first.grey(), second.grey()], [PICTURE, PICTURE + 1])
    with pytest.raises(InputError, match="cut off or damaged at page 3"):
        last.grey()


@pytest.mark.parametrize(
    ("kind", "white"),
    [("int32", 255), ("int32", 2**31 - 1), ("float32", 1), ("float32", 255), ("uint16", 4095)],
)
def test_deep_images_keep_their_contrast(tmp_path, kind, white):
    Image.fromarray((PICTURE / 220 * white).astype(kind)).save(path := tmp_path / "a.tif")
    assert np.abs(images.read_grey(path) - PICTURE / 220 * 255).max() < 2


def test_a_fax_gets_square_pixels(tmp_path):
    save(tmp_path, "fax.tif", dpi=(200, 100))
    (page,) = find_pages([tmp_path])
    assert (page.grey().shape, page.unstretched_size()) == ((64, 48), (48, 32))
    assert page.size_in_points() == pytest.approx((48 * 0.36, 64 * 0.36))


def pdf_of(path, *pictures):
    """A page of 4 by 6 inches that each picture fills."""
    document = pikepdf.new()
    page = document.add_blank_page(page_size=(288, 432))
    drawn = (page.add_resource(picture(document), pikepdf.Name.XObject) for picture in pictures)
    page.contents_add("".join(f"q 288 0 0 432 0 0 cm {name} Do Q " for name in drawn).encode())
    document.save(path)
    return find_pages([path])[0]


def picture(pixels, data=None, coding="/FlateDecode", mask=None):
    return lambda document: document.make_stream(
        data or zlib.compress(pixels.tobytes()),
        Subtype=pikepdf.Name.Image,
        Filter=pikepdf.Name(coding),
        Width=pixels.shape[1],
        Height=len(pixels),
        BitsPerComponent=8,
        ColorSpace=pikepdf.Name.DeviceGray,
        **({"SMask": mask(document)} if mask else {}),
    )


def test_a_layered_pdf_has_the_resolution_of_its_letters(tmp_path):
    letters = np.tile(np.array([0, 255], np.uint8), (2400, 800))
    paper = np.full((1050, 700), 255, np.uint8)
    page = pdf_of(tmp_path / "a.pdf", picture(paper), picture(~paper, mask=picture(letters)))
    assert np.array_equal(page.grey(), ~letters)


def test_a_pdf_page_whose_scan_is_damaged_is_not_taken_for_blank(tmp_path):
    paper = np.full((1500, 1000), 255, np.uint8)
    assert pdf_of(tmp_path / "blank.pdf", picture(paper)).grey().min() == 255
    with pytest.raises(InputError, match=r"bad\.pdf"):
        pdf_of(tmp_path / "bad.pdf", picture(paper, b"no JPEG", "/DCTDecode")).grey()


@pytest.mark.parametrize("suffix", ["png", "pdf"])
def test_a_file_name_need_not_be_utf8(tmp_path, suffix):
    Image.fromarray(PICTURE).save(content := io.BytesIO(), suffix)
    try:
        files.write(tmp_path / os.fsdecode(f"דף.{suffix}".encode("cp1255")), content.getvalue())
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    (page,) = find_pages([tmp_path])
    assert page.name.isprintable() and page.grey().min() < 60
    files.write_record(tmp_path / "record.json", {"path": str(page.path)})
    assert files.read_record(tmp_path / "record.json") == {"path": str(page.path)}
