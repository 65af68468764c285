"""A searchable PDF is its input, upright, with one layer of text."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name
from PIL import Image, ImageCms, ImageOps
from support import CLI, cli, run

from benchmarks import pdf_viewers as viewers
from benchmarks.pdf import typeset, written
from heocr_base.errors import InputError
from heocr_read import Line, Page, PageImage, Word, find_pages, read_pages
from heocr_read.formats.pdf import merging

PHRASE = "בעיר קטנה על שפת הנהר"
OLD = b"BT /F 10 Tf 20 50 Td (earlier reading) Tj ET "
STAMP = b"BT /F 10 Tf 20 8 Td (library stamp) Tj ET "
SCAN = b"q 200 0 0 100 0 0 cm /Scan Do Q "


def readings(*paths, page_range=None, text="מלה"):
    """The pages, each with one word near its top left corner. Nothing is really read."""
    pages = []
    for image in find_pages(paths, page_range):
        word, corners = Word(text, 90, (4, 4, 44, 24)), [(4, 4), (44, 4), (44, 24), (4, 24)]
        line = Line(corners, [(4, 18), (44, 18)], 0, [word])
        pages.append(Page(image, image.grey().shape[::-1], [line]))
    return pages


def searchable(*paths, **options):
    return written(readings(*paths, **options), paths[0].with_name(f"{paths[0].stem}+.pdf"))


def rendered(path, size=None, page=0):
    with pypdfium2.PdfDocument(path) as document:
        scale = size[0] / document[page].get_width() * (1 - 1e-5) if size else 2
        return np.array(document[page].render(scale).to_pil().convert("RGB"))


def image_streams(path):
    with pikepdf.open(path) as pdf:
        streams = (each for each in pdf.objects if isinstance(each, pikepdf.Stream))
        return sorted(each.read_raw_bytes() for each in streams if each.get("/Subtype") == "/Image")


def picture(seed=0, size=(120, 80)):
    blocks = np.random.default_rng(seed).integers(0, 256, (8, 12, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC)


def make_pdf(path, contents=(SCAN,), forms=None, **options):
    """Pages of 200 by 100 points, which share their resources."""
    pdf = pikepdf.new()
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    shared = pdf.make_indirect(
        Dictionary(Font={"/F": font}, XObject={}, ExtGState={"/Clear": {"/ca": 0}})
    )
    image = {"Subtype": Name.Image, "Width": 1200, "Height": 600, "BitsPerComponent": 8}
    for number, content in enumerate(contents):
        picture(number, (1200, 600)).save(jpeg := io.BytesIO(), "JPEG", quality=20)
        shared.XObject[f"/Scan{number}"] = pdf.make_stream(
            jpeg.getvalue(), Filter=Name.DCTDecode, ColorSpace=Name.DeviceRGB, **image
        )
        page = pdf.add_blank_page(page_size=(200, 100))
        page.Resources = shared
        page.Contents = pdf.make_stream(content.replace(b"/Scan", b"/Scan%d" % number))
    for name, content in (forms or {}).items():
        shared.XObject[name] = pdf.make_stream(
            content, Subtype=Name.Form, BBox=[0, 0, 200, 100], Resources=shared
        )
    pdf.save(path, **options)
    return path


def make_book(path, title):
    with pikepdf.open(make_pdf(path, [SCAN] * 4), allow_overwriting_input=True) as pdf:
        pdf.docinfo.Title, pdf.Root.Lang, pdf.attachments["notes.txt"] = title, "he", b"notes"
        pdf.Root.PageLabels = Dictionary(Nums=[0, {"/S": Name.r}, 2, {"/S": Name.D, "/P": "A-"}])
        with pdf.open_outline() as outline:
            outline.root.extend(pikepdf.OutlineItem(f"{title} {n}", n) for n in (0, 2))
        link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9], Dest=[pdf.pages[2].obj, Name.Fit])
        pdf.pages[1].Annots = [pdf.make_indirect(link)]
        pdf.save()
    return path


def structure(path):
    with pikepdf.open(path) as pdf, pdf.open_outline() as outline:
        assert not pdf.check_pdf_syntax()
        number = {page.obj.objgen: n for n, page in enumerate(pdf.pages)}
        return {
            "title": (str(pdf.docinfo.Title), str(pdf.Root.Lang)),
            "labels": [page.label for page in pdf.pages],
            "bookmarks": {item.title: number[item.destination[0].objgen] for item in outline.root},
            "links": [number[a.Dest[0].objgen] for p in pdf.pages for a in p.get("/Annots", [])],
            "attachments": [each.get_file().read_bytes() for each in pdf.attachments.values()],
        }


def test_a_pdf_keeps_its_images_and_structure(tmp_path):
    result = searchable(book := make_book(tmp_path / "a.pdf", "ספר"))
    assert structure(result) == structure(book)
    assert image_streams(result) == image_streams(book)
    assert np.array_equal(rendered(result, page=3), rendered(book, page=3))
    assert viewers.poppler_text(result) == ["מלה"] * 4


def test_a_range_keeps_what_belongs_to_its_pages_and_no_more(tmp_path):
    result = searchable(make_book(tmp_path / "a.pdf", "A"), page_range="2-3")
    assert structure(result) == {
        "title": ("A", "he"),
        "labels": ["ii", "A-1"],
        "bookmarks": {"A 2": 1},
        "links": [1],
        "attachments": [],
    }
    assert len(image_streams(result)) == 2


@pytest.mark.parametrize("open_files", [100, 2])
def test_several_inputs_each_keep_their_structure(tmp_path, monkeypatch, open_files):
    monkeypatch.setattr(merging, "_MAX_OPEN_FILES", open_files)
    picture().save(cover := tmp_path / "cover.jpg")
    books = make_book(tmp_path / "a.pdf", "A"), make_book(tmp_path / "b.pdf", "B")
    assert structure(searchable(cover, *books)) == {
        "title": ("A", "he"),
        "labels": ["1", *["i", "ii", "A-1", "A-2"] * 2],
        "bookmarks": {"A 0": 1, "A 2": 3, "B 0": 5, "B 2": 7},
        "links": [3, 7],
        "attachments": [b"notes"] * 2,
    }


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
G4, JPEG = {"compression": "group4"}, {"compression": "jpeg", "strip_size": 20_000}


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        *(
            (f"a.{kind}", mode, {})
            for kind in ("jpg", "png", "tif", "jp2")
            for mode in ("L", "RGB")
        ),
        *(("a.png", mode, {}) for mode in ("1", "P", "RGBA", "LA")),
        *(("a.tif", mode, JPEG) for mode in ("L", "RGB", "YCbCr")),
        *((name, "RGB", {"icc_profile": SRGB}) for name in ("a.jpg", "a.png", "a.tif")),
        ("a.png", "P", {"icc_profile": SRGB}),
        ("a.tif", "RGB", JPEG | {"icc_profile": SRGB}),
        ("a.tif", "1", G4),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}),
        ("a.gif", "P", {}),
        ("a.bmp", "RGB", {}),
        ("a.j2k", "RGB", {}),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else value,
)
def test_an_image_is_embedded_without_loss_or_growth(tmp_path, name, mode, options):
    source = picture(size=(300, 200)).convert(mode, dither=Image.Dither.NONE)
    source.save(path := tmp_path / name, **options)
    result = searchable(path)
    expected = np.asarray(Image.open(path).convert("RGB"), int)
    # Decoders differ a little in how they spread a JPEG's colour over its pixels.
    assert abs(rendered(result, source.size) - expected).max() <= 3 * (
        name == "a.jpg" or options.get("compression") == "jpeg" or "icc_profile" in options
    )
    assert sum(map(len, image_streams(result))) <= 1.02 * path.stat().st_size


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk_keeps_its_inks(tmp_path, name):
    Image.new("CMYK", (60, 40), (0, 255, 255, 0)).save(path := tmp_path / name)
    red, green, blue = rendered(searchable(path))[9, 9]
    assert red > 200 and max(green, blue) < 60


@pytest.mark.parametrize("kind", [np.uint16, np.float32])
def test_deep_greys_are_shown(tmp_path, kind):
    levels = np.tile(np.linspace(0, 65_535, 60), (40, 1)).astype(kind)
    Image.fromarray(levels).save(path := tmp_path / "a.tif", dpi=(144, 144))
    assert abs(rendered(searchable(path))[..., 0] - levels / 257).max() <= 1


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "jpeg.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, name, orientation):
    (exif := Image.Exif())[0x112] = orientation
    options = {"compression": "jpeg"} if name == "jpeg.tif" else {}
    picture().save(path := tmp_path / name, exif=exif, dpi=(144, 144), **options)
    expected = ImageOps.exif_transpose(Image.open(path))
    assert abs(rendered(searchable(path)) - np.asarray(expected, int)).mean() < 2


def test_an_image_in_memory_is_embedded_in_grey(tmp_path):
    result = written(readings(grey := picture().convert("L")), tmp_path / "a.pdf")
    assert viewers.pdfium_text(result) == ["מלה"]
    with pikepdf.open(result) as pdf:
        (image,) = (x for x in pdf.pages[0].Resources.XObject.values() if x.Subtype == "/Image")
        assert pikepdf.PdfImage(image).as_pil_image().tobytes() == grey.tobytes()


def test_each_page_of_a_fax_has_the_papers_size(tmp_path):
    first, second = (picture(n, (1728, 196)).convert("1", dither=Image.Dither.NONE) for n in (1, 2))
    path = tmp_path / "fax.tif"
    first.save(path, save_all=True, append_images=[second], dpi=(204, 98), **G4)
    result = searchable(path)
    assert pypdfium2.PdfDocument(result).get_page_size(1) == pytest.approx((609.9, 144), abs=0.1)
    shown = rendered(result, (1728, 408), page=1)[..., 0]
    assert abs(shown - np.asarray(second.convert("L").resize((1728, 408)), int)).mean() < 5


@pytest.mark.parametrize("rotation", [0, 90, 180, 270, -90])
@pytest.mark.parametrize("inherited", [False, True])
def test_words_lie_in_place_on_a_cropped_and_turned_page(tmp_path, rotation, inherited):
    with pikepdf.open(make_pdf(tmp_path / "plain.pdf")) as pdf:
        holder = pdf.Root.Pages if inherited else pdf.pages[0].obj
        holder.Rotate, holder.CropBox = rotation, [200, 90, 30, 10]
        pdf.save(path := tmp_path / "a.pdf")
    (page,) = readings(path)
    result = written([page], tmp_path / "out.pdf")
    assert np.array_equal(rendered(result), rendered(path))
    (((_, box),),) = viewers.poppler_words(result)
    scale = max(page.size) / 170
    assert np.multiply(box, scale) == pytest.approx(page.lines[0].words[0].box, abs=4)


def test_a_crop_box_beyond_the_paper_moves_no_word(tmp_path):
    results = []
    for right in (200, 250):
        with pikepdf.open(make_pdf(tmp_path / "plain.pdf")) as pdf:
            pdf.pages[0].CropBox = [right, 90, 30, 10]
            pdf.save(path := tmp_path / f"{right}.pdf")
        results += viewers.pdfium_words(searchable(path))
    assert results[0] == results[1] != []


def test_a_user_unit_is_kept_and_moves_no_word(tmp_path):
    with pikepdf.open(plain := make_pdf(tmp_path / "plain.pdf")) as pdf:
        pdf.pages[0].UserUnit = 5
        pdf.save(path := tmp_path / "a.pdf")
    result = searchable(path)
    assert viewers.pdfium_words(result) == viewers.pdfium_words(searchable(plain))
    with pikepdf.open(result) as pdf:
        assert pdf.pages[0].UserUnit == 5


def test_turned_pages_are_set_upright(tmp_path):
    typeset(tmp_path / "a.png", 0, 0, lines=3)
    upright = Image.open(tmp_path / "a.png")
    first, *others = (upright.rotate(90 * turns, expand=True) for turns in range(4))
    first.save(tmp_path / "plain.pdf", save_all=True, append_images=others, resolution=300)
    with pikepdf.open(tmp_path / "plain.pdf") as pdf:
        pdf.pages[0].Rotate = pdf.pages[3].Rotate = 90
        pdf.save(tmp_path / "turned.pdf")
    result = written(read_pages(tmp_path / "turned.pdf"), tmp_path / "out.pdf")
    assert [page.get_rotation() for page in pypdfium2.PdfDocument(result)] == [0, 90, 180, 270]
    for text in viewers.poppler_text(result) + viewers.pdfium_text(result):
        assert text.startswith(PHRASE)


@pytest.mark.parametrize(
    "content",
    [
        SCAN + b"q 3 Tr " + OLD + b"Q " + STAMP,
        SCAN + b"q /Clear gs " + OLD + b"Q " + STAMP,
        OLD + SCAN + STAMP,
        OLD + SCAN + STAMP + b"q 9 0 0 9 190 90 cm /Scan Do Q",
        SCAN + b"/Invisible Do " + STAMP,
        SCAN + b"q 3 Tr /Plain Do Q " + STAMP,
        b"/Plain Do " + SCAN + STAMP,
        b"/Whole Do",
        SCAN + b"BT /F 10 Tf 42 TL 20 92 Td 3 Tr (earlier) ' 0 Tr (library stamp) ' ET",
    ],
    ids=str,
)
def test_hidden_text_is_replaced_and_visible_text_stays(tmp_path, content):
    forms = {
        "/Invisible": b"3 Tr " + OLD,
        "/Plain": OLD,
        "/Whole": OLD + b"q 200 0 0 100 0 0 cm /Scan0 Do Q " + STAMP,
    }
    result = searchable(path := make_pdf(tmp_path / "a.pdf", [content], forms))
    assert "earlier" in viewers.pdfium_text(path)[0]
    assert sorted(viewers.pdfium_text(result)[0].split()) == ["library", "stamp", "מלה"]
    assert np.array_equal(rendered(result), rendered(path))


def test_text_that_an_image_leaves_visible_stays(tmp_path):
    contents = [b"/Plain Do " + SCAN, b"/Plain Do q 40 0 0 100 0 0 cm /Scan Do Q"]
    contents += [b"/Plain Do q /Clear gs " + SCAN + b"Q"]
    result = searchable(make_pdf(tmp_path / "a.pdf", contents, {"/Plain": OLD}))
    assert ["earlier" in text for text in viewers.pdfium_text(result)] == [False, True, True]


@pytest.mark.parametrize(("read", "expected"), [("Title", ["Title"]), ("ספר", ["Title", "ספר"])])
def test_visible_text_is_not_doubled_unless_its_hebrew_copies_as_latin(tmp_path, read, expected):
    path = make_pdf(tmp_path / "a.pdf", [SCAN + b"BT /F 3 Tf 1 97 Td (Title) Tj ET"])
    words = viewers.pdfium_text(searchable(path, text=read))[0]
    assert [word for word in ("Title", "ספר") for _ in range(words.count(word))] == expected


def test_the_layers_of_tesseract_and_of_our_own_are_replaced(tmp_path):
    typeset(tmp_path / "a.png", 0, 0, lines=2)
    run("tesseract", tmp_path / "a.png", tmp_path / "a", "-l", "heb", "pdf")
    once = searchable(tmp_path / "a.pdf", text="אחת")
    twice = searchable(once, text="שתים")
    assert viewers.poppler_text(once) + viewers.poppler_text(twice) == ["אחת", "שתים"]
    assert abs(twice.stat().st_size - once.stat().st_size) < 150


def test_restrictions_stay_and_a_password_is_asked_for(tmp_path):
    rules = pikepdf.Encryption(owner="x", allow=pikepdf.Permissions(print_highres=False))
    result = searchable(make_pdf(tmp_path / "a.pdf", encryption=rules))
    with pikepdf.open(result) as pdf:
        assert pdf.is_encrypted and not pdf.allow.print_highres
    assert viewers.poppler_text(result) == ["מלה"]
    locked = make_pdf(tmp_path / "b.pdf", encryption=pikepdf.Encryption(owner="x", user="y"))
    assert "password" in cli("read", locked, "--out", tmp_path / "c.pdf", status=2).stderr
    assert not (tmp_path / "c.pdf").exists()


def test_part_of_a_restricted_pdf_says_what_it_loses(tmp_path, caplog):
    path = make_pdf(tmp_path / "a.pdf", [SCAN] * 2, encryption=pikepdf.Encryption(owner="x"))
    assert np.array_equal(rendered(searchable(path, page_range="2")), rendered(path, page=1))
    assert "restrictions of" in caplog.text


def test_a_signature_is_removed_rather_than_broken(tmp_path, caplog):
    with pikepdf.open(make_pdf(tmp_path / "plain.pdf")) as pdf:
        value = Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3], Contents=b"\0")
        field = Dictionary(FT=Name.Sig, T="a", V=value, Subtype=Name.Widget, Rect=[0, 0, 0, 0])
        pdf.pages[0].Annots = [field := pdf.make_indirect(field)]
        pdf.Root.AcroForm = Dictionary(Fields=[field], SigFlags=3)
        pdf.save(path := tmp_path / "a.pdf")
    assert b"ByteRange" not in searchable(path).read_bytes()
    assert "not signed" in caplog.text


def test_a_damaged_page_of_a_pdf_is_left_as_it_is(tmp_path):
    first, second = readings(path := make_pdf(tmp_path / "a.pdf", [SCAN, SCAN + STAMP]))
    (tmp_path / "b.pdf").write_bytes(b"%PDF-1.4 cut off")
    lost = Page(PageImage("b", tmp_path / "b.pdf"), (0, 0), [], "cut off")
    result = written([first, replace(lost, image=second.image), lost], tmp_path / "out.pdf")
    assert viewers.pdfium_text(result) == ["מלה", "library stamp", ""]
    assert image_streams(result) == image_streams(path)


def test_a_pdf_with_a_broken_index_is_still_copied(tmp_path):
    whole = make_pdf(tmp_path / "whole.pdf", [SCAN] * 2)
    (path := tmp_path / "a.pdf").write_bytes(whole.read_bytes().replace(b"startxref", b"%"))
    assert image_streams(searchable(path)) == image_streams(whole)
    assert len(image_streams(searchable(path, page_range="2"))) == 1


@pytest.mark.parametrize(
    ("holder", "key", "value"),
    [
        ("page", "/Rotate", Name.Left),
        ("page", "/Rotate", 45),
        ("page", "/MediaBox", [0, 0, 0, 0]),
        ("page", "/MediaBox", [-50, -60, 150, 40]),
        ("page", "/CropBox", [1, 2]),
        ("page", "/Contents", [None]),
        ("page", "/Resources", {"/XObject": 5}),
        ("root", "/PageLabels", {"/Nums": [0, 5]}),
        ("root", "/Names", {"/EmbeddedFiles": {"/Names": ["a", {"/F": "b"}]}}),
    ],
    ids=str,
)
def test_a_malformed_pdf_that_viewers_show_gets_its_text(tmp_path, holder, key, value):
    with pikepdf.open(plain := make_pdf(tmp_path / "plain.pdf")) as pdf:
        (pdf.Root if holder == "root" else pdf.pages[0].obj)[key] = value
        pdf.save(path := tmp_path / "a.pdf")
    for inputs in ([path], [path, plain]):
        assert viewers.pdfium_text(result := searchable(*inputs))[0] == "מלה"
        assert np.array_equal(rendered(result), rendered(path))


def test_a_page_cropped_to_nothing_is_damaged(tmp_path):
    with pikepdf.open(make_pdf(tmp_path / "plain.pdf")) as pdf:
        pdf.pages[0].CropBox = [500, 500, 600, 600]
        pdf.save(path := tmp_path / "a.pdf")
    with pytest.raises(InputError, match="cropped to nothing"):
        readings(path)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("page_range", [None, "1"])
def test_a_name_in_an_old_encoding_is_taken(tmp_path, page_range):
    path = make_pdf(tmp_path / "a.pdf", [SCAN] * 2).rename(tmp_path / "\udce0\udce1.pdf")
    result = written(readings(path, page_range=page_range), tmp_path / "b.pdf")
    assert viewers.pdfium_text(result)[0] == "מלה"


def test_a_pdf_can_go_down_a_pipe(tmp_path):
    typeset(tmp_path / "a.png", 0, 0, lines=2)
    piped = subprocess.check_output([CLI, "read", tmp_path / "a.png", "--format", "pdf"])
    assert PHRASE in pypdfium2.PdfDocument(piped)[0].get_textpage().get_text_range()


def test_images_are_not_held_in_memory(tmp_path):
    picture().save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes() + bytes(2**20))
    script = """
import os, pathlib, resource, sys
from heocr_read import Page, PageImage
from heocr_read.formats import pdf

page = Page(PageImage("a", pathlib.Path(sys.argv[1])), (120, 80), [])
for count in (8, 120):
    pdf.write([page] * count, open(os.devnull, "wb"))
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    few, many = map(int, run(sys.executable, "-c", script, path).stdout.split())
    assert many < 1.4 * few
