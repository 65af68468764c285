"""A model's reading is never ground truth, in any format, and a person's corrections still are."""

import re
import shutil

import pytest
from support import CLI, cli, run

from alignment import align_book
from alignment.lines.export import export
from alignment.lines.ground_truth import read_ground_truth
from alignment.lines.records import read_lines
from heocr_base import files
from heocr_base.errors import InputError
from heocr_read import Reader, find_pages, output
from heocr_read.formats import Format
from heocr_tess.scoring.references import find_references

REFUSAL = "no person has checked, which is not ground truth.*heocr-tess review"
# As release 0.1.0 wrote it. `read` gave a String for each word, and `export` one for the line.
RELEASED = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Description>
  <sourceImageInformation><fileName>page1.png</fileName></sourceImageInformation></Description>
  <Layout><Page ID="{page}"><PrintSpace><TextBlock ID="id1">
  <TextLine ID="id2" HPOS="10" VPOS="10" WIDTH="300" HEIGHT="40">{strings}</TextLine>
  </TextBlock></PrintSpace></Page></Layout></alto>"""
WORDS = '<String CONTENT="שורה" WC="0.93"/><SP/><String CONTENT="אחת" WC="0.96"/>'


@pytest.fixture(scope="module")
def reader():
    return Reader()


@pytest.fixture
def folder(book, tmp_path):
    files.copy(book / "page1.png", tmp_path / "scans/page1.png")
    return tmp_path / "scans"


def read_into(folder, reader, name):
    job = output.Job(find_pages([folder]), reader, Format(name))
    output.write_folder(job, folder)
    return folder / f"page1{job.format.suffix}"


def labels_in(folder):
    return [line.text for line in read_ground_truth(folder, folder / ".crops")]


def edit(path, old, new, count=0):
    files.write(path, re.sub(old, new, path.read_text("utf-8"), count=count))


@pytest.mark.parametrize("name", ["alto", "page"])
def test_our_xml_beside_its_image_neither_trains_nor_measures(folder, reader, name, tmp_path):
    read_into(folder, reader, name)
    for command in (["eval", folder], ["train", folder, "--name", "a", "--out", tmp_path / "run"]):
        assert re.search(REFUSAL, cli(*command, status=2).stderr)


def test_a_whole_books_alto_is_known_too(book, folder, reader):
    job = output.Job(find_pages([book], "1-2"), reader, Format("alto"))
    output.write_file(job, folder / "book.xml")
    with pytest.raises(InputError, match=REFUSAL):
        labels_in(folder)


def test_plain_tesseracts_alto_is_refused(folder):
    run("tesseract", folder / "page1.png", folder / "page1", "-l", "heb", "alto")
    with pytest.raises(InputError, match=REFUSAL):
        labels_in(folder)
    edit(folder / "page1.xml", "<TextBlock ", '<TextBlock CS="true" ')
    assert len(labels_in(folder)) > 10


@pytest.mark.parametrize("strings", [WORDS, '<String CONTENT="שורה" WC="0.93"/>'])
def test_what_the_first_release_read_is_refused(folder, strings):
    files.write(folder / "page1.xml", RELEASED.format(page="id3", strings=strings))
    with pytest.raises(InputError, match=REFUSAL):
        labels_in(folder)


@pytest.mark.parametrize(
    ("page", "strings"),
    [
        ("id3", '<String CONTENT="שורה אחת" WC="1.00"/>'),  # The release's export.
        ("eSc_dummypage_", WORDS),  # Its reading, corrected in eScriptorium.
    ],
)
def test_ground_truth_of_the_same_shape_is_not(folder, page, strings):
    files.write(folder / "page1.xml", RELEASED.format(page=page, strings=strings))
    assert labels_in(folder) == ["שורה אחת"]


def test_only_the_lines_that_a_person_vouches_for_are_used(folder, reader, caplog):
    edit(path := read_into(folder, reader, "alto"), 'CS="false"', 'CS="true"', count=2)
    assert len(labels_in(folder)) == 2
    assert "no person has checked, which is left out" in caplog.text

    path.unlink()
    typed = '<TextEquiv index="0"><Unicode>{}</Unicode></TextEquiv></TextLine>'
    edit(read_into(folder, reader, "page"), "</TextLine>", typed.format(""))
    with pytest.raises(InputError, match=REFUSAL):
        labels_in(folder)
    edit(path, typed.format(""), typed.format("תוקן"), count=1)
    assert labels_in(folder) == ["תוקן"]


def test_a_page_that_is_finished_in_transkribus_is_used(folder, reader):
    path = read_into(folder, reader, "page")
    edit(path, "</Metadata>", '<TranskribusMetadata status="NEW"/></Metadata>')
    with pytest.raises(InputError, match=REFUSAL):
        labels_in(folder)
    edit(path, '"NEW"', '"GT"')
    assert len(labels_in(folder)) > 10


@pytest.mark.parametrize("name", ["page1.gt.txt", "page1.REF.txt"])
def test_read_writes_no_label(folder, name):
    assert "heocr-tess review" in cli("read", folder, "--out", folder / name, status=2).stderr
    assert not (folder / name).exists()
    run("sh", "-c", '"$0" read "$1" > "$2"', CLI, folder, folder / name, status=2)
    assert not (folder / name).read_bytes()


@pytest.mark.parametrize("suffix", [".gt.txt", ".ref.txt"])
def test_renaming_a_reading_makes_no_label_of_it_but_correcting_it_does(folder, reader, suffix):
    label = read_into(folder, reader, "text").rename(folder / f"page1{suffix}")
    with pytest.raises(InputError, match=REFUSAL):
        find_references([folder], folder / ".crops")
    edit(label, "בעיר", "בכפר")
    assert len(find_references([folder], folder / ".crops")) == 1


@pytest.mark.parametrize("name", ["text", "markdown", "hocr"])
def test_align_refuses_our_own_reading_as_its_text(folder, reader, name, tmp_path):
    path = read_into(folder, reader, name)
    if name != "text":  # These two say what they are wherever they go.
        path = shutil.copy(path, tmp_path)
    with pytest.raises(InputError, match=REFUSAL):
        align_book(folder, path, tmp_path / "lines")


@pytest.mark.parametrize(
    ("kind", "name", "mark"),
    [
        ("alto", "page1.xml", 'TAGREFS="origin-{}"'),
        ("page", "page1.xml", 'comments="origin: {}"'),
        ("iiif", "manifest.json", '"origin: {}"'),
    ],
)
def test_export_records_each_labels_origin(lines, tmp_path, kind, name, mark):
    line = next(line for line in read_lines(lines) if line.kept)
    files.write(lines / f"{line.id}.gt.txt", "תוקן")
    export(lines, kind, tmp_path / "out", base_url="https://x.example")
    written = (tmp_path / "out" / name).read_text("utf-8")
    assert written.count(mark.format("person")) == 1
    assert written.count(mark.format("transcription")) > 5
    assert "not checked" not in written


def test_a_book_with_only_readings_has_nothing_to_export(folder, tmp_path):
    align_book(folder, None, tmp_path / "lines")
    with pytest.raises(InputError, match=r"not ground truth.*heocr-tess review"):
        export(tmp_path / "lines", "alto", tmp_path / "out", base_url="")
