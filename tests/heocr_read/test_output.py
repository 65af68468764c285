"""Reading a book into a file or a folder: whole, resumable, and never mixing two readings."""

import os
import shutil
import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import CLI, cli, run

from heocr_base import files
from heocr_base.errors import InputError
from heocr_read import Reader, find_pages, output, read_pages
from heocr_read.formats import Format
from heocr_read.reading_cache import ReadingCache

NAMES = ["text", "markdown", "hocr", "alto", "page", "pdf"]


class Counting(Reader):
    """Notes the pages that it reads, and is interrupted at the one named `stop`."""

    stop = None

    def read(self, image):
        if image.name == self.stop:
            raise KeyboardInterrupt
        self.seen.append(image.name)
        return super().read(image)


def job(book, name="text", page_range=None, stop=None, **options):
    reader = Counting(**options)
    reader.seen, reader.stop = [], stop
    pages = find_pages([book], page_range)
    return output.Job(pages, reader, Format(name), [page.path for page in pages])


def shown(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name[0] != "."}


@pytest.fixture(scope="module")
def shelf(book, tmp_path_factory):
    """The book read into a folder as Markdown, with no interruption."""
    output.write_folder(job(book, "markdown"), folder := tmp_path_factory.mktemp("shelf"))
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_a_file_for_each_page_in_any_format_from_one_reading(book, shelf, tmp_path, name):
    shutil.copytree(shelf / output.READINGS, tmp_path / output.READINGS)
    output.write_folder(again := job(book, name), tmp_path)
    assert sorted(shown(tmp_path)) == [page.name + again.format.suffix for page in again.images]
    assert all(shown(tmp_path).values()) and not again.reader.seen


def test_a_stored_reading_is_the_reading(book, tmp_path):
    counted = job(book)
    cache, image = ReadingCache(tmp_path, counted.reader), counted.images[0]
    fresh, stored = cache.read(image), cache.read(image)
    assert fresh == stored and counted.reader.seen == ["page1"]
    assert fresh.lines[3].words[0].characters == stored.lines[3].words[0].characters != []
    (entry,) = tmp_path.glob("*/*")
    entry.write_bytes(entry.read_bytes()[:200])
    assert cache.read(image) == fresh


@pytest.mark.parametrize("out", ["out/", "out/book.md"])
def test_a_killed_reading_ends_as_an_unbroken_one(book, shelf, tmp_path, out):
    stalling = (
        "import time, heocr_read; from heocr_tess.commands import main; "
        "read = heocr_read.Reader.read; heocr_read.Reader.read = "
        "lambda self, page: time.sleep(600) if page.name == 'page3' else read(self, page); main()"
    )
    arguments = "read", book, "--format", "markdown", "--out", out
    process = subprocess.Popen([sys.executable, "-c", stalling, *arguments], cwd=tmp_path)
    while len(list(tmp_path.rglob("*.json.gz"))) < 2:
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    resumed = job(book, "markdown")
    (output.write_folder if out.endswith("/") else output.write_file)(resumed, tmp_path / out)
    assert "page3" in resumed.reader.seen and not {"page1", "page2"} & set(resumed.reader.seen)
    assert not list(tmp_path.rglob("*.partial"))
    if out.endswith("/"):
        assert shown(tmp_path / out) == shown(shelf)
    else:
        assert os.listdir(tmp_path / "out") == ["book.md"]  # noqa: PTH208
        assert (tmp_path / out).read_text("utf-8") == cli(*arguments[:-2]).stdout


def test_a_file_is_not_resumed_from_another_readers_pages(book, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        output.write_file(job(book, "text", "1-2", stop="page2"), tmp_path / "a.txt")
    assert not shown(tmp_path)
    output.write_file(other := job(book, "text", "1-2", literal=True), tmp_path / "a.txt")
    assert sorted(other.reader.seen) == ["page1", "page2"]


def test_a_folder_never_mixes_two_readings(book, shelf, tmp_path):
    folder = shutil.copytree(shelf, tmp_path / "out")
    other = job(book, "markdown", "1", marks="none")
    with pytest.raises(
        InputError, match=r"another model, other options.*--force, which also deletes"
    ):
        output.write_folder(other, folder)
    assert shown(folder) == shown(shelf) and not other.reader.seen
    output.write_folder(other, folder, force=True)
    assert list(shown(folder)) == ["page1.md"]


def test_another_books_page_of_the_same_name_replaces_nothing(book, shelf, tmp_path):
    folder = shutil.copytree(shelf, tmp_path / "out")
    files.copy(book / "page2.png", tmp_path / "other/page1.png")
    with pytest.raises(InputError, match="another image"):
        output.write_folder(job(tmp_path / "other", "markdown"), folder)


def test_a_persons_edits_and_files_are_kept(book, shelf, tmp_path):
    folder = shutil.copytree(shelf, tmp_path / "out")
    files.write(folder / "page1.md", "corrected")
    (folder / "page2.md").unlink()
    output.write_folder(job(book, "markdown"), folder)
    assert shown(folder) == shown(shelf) | {"page1.md": b"corrected"}
    with pytest.raises(InputError, match="was edited"):
        output.write_folder(job(book, "markdown", literal=True), folder, force=True)
    files.write(folder / "page2.txt", "typed")
    with pytest.raises(InputError, match="did not write"):
        output.write_folder(job(book), folder, force=True)


def test_a_wider_range_mends_the_pages_at_the_old_ones_edge(book, shelf, tmp_path):
    shutil.copytree(shelf / output.READINGS, tmp_path / output.READINGS)
    for page_range in ("2", None):
        output.write_folder(job(book, "markdown", page_range), tmp_path)
    assert shown(tmp_path) == shown(shelf)


def test_a_damaged_page_is_read_once_it_is_replaced(book, tmp_path):
    files.copy(book / "page1.png", tmp_path / "a.png")
    files.write(tmp_path / "b.png", b"cut off")
    cli("read", tmp_path, "--out", f"{tmp_path}/out/", status=6)
    assert (tmp_path / "out/b.txt").read_bytes() == b""
    files.copy(book / "page1.png", tmp_path / "b.png")
    output.write_folder(job(tmp_path), tmp_path / "out")
    assert (tmp_path / "out/b.txt").read_bytes() == (tmp_path / "out/a.txt").read_bytes() != b""


def test_pdfs_and_pictures_written_among_the_pages_are_no_pages(book, tmp_path):
    files.copy(book / "page1.png", tmp_path / "a.png")
    cli("read", ".", "--format", "pdf", "--out", "pdfs/", "--draw", "drawn", cwd=tmp_path)
    assert [page.name for page in find_pages([tmp_path])] == ["a"]
    with pytest.raises(InputError, match="folder of its own"):
        output.write_folder(job(tmp_path, "pdf"), tmp_path)


@pytest.mark.parametrize("write", [output.write_file, output.write_folder])
def test_an_unwritable_place_is_noticed_before_the_reading(book, tmp_path, write):
    files.write(tmp_path / "file", "")
    with pytest.raises(NotADirectoryError):
        write(counted := job(book), tmp_path / "file/a.txt")
    assert not counted.reader.seen


def test_a_full_disk_is_noticed_before_the_reading(tmp_path):
    files.write(tmp_path / "a.png", b"Reading this would end with another status.")
    limited = "sh", "-c", 'ulimit -f 0; exec "$@"', "-", CLI
    assert "out" in run(*limited, "read", "a.png", "--out", "out/", cwd=tmp_path, status=1).stderr


def test_a_pipe_is_written_to_and_not_replaced(book, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen([CLI, "read", book / "page1.png", "--out", pipe]):
        assert "בעיר קטנה" in pipe.read_text("utf-8")
    assert pipe.is_fifo()


def test_page_xml_of_several_pages_needs_a_folder(book, tmp_path):
    with pytest.raises(InputError, match="--out FOLDER/"):
        output.write_file(job(book, "page"), tmp_path / "a.xml")


@pytest.mark.parametrize("name", ["markdown", "alto"])
def test_memory_does_not_grow_with_the_book(book, tmp_path, name):
    page, peaks = Reader().read(find_pages([book])[1]), []
    for count in (20, 120):
        long = job(book, name)
        long.reader.read = lambda image: replace(page, image=image)
        images = [replace(page.image, number=number) for number in range(1, count)]
        tracemalloc.start()
        with (tmp_path / "out").open("wb") as file:
            output.write_stream(replace(long, images=images), file)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_read_pages_takes_a_path_or_an_image_in_memory(book):
    path = book / "page1.png"
    (expected,), image = read_pages(str(path)), Image.open(path).convert("RGB")
    grey = np.asarray(image)[..., 0]
    assert [page.text for page in read_pages(grey)] == [expected.text]
    assert [page.text for page in read_pages(image)] == [expected.text]
    mixed = list(read_pages([np.asarray(image), path, grey / 255, grey.astype(np.uint16) << 8]))
    assert [page.image.name for page in mixed] == ["image-1", "page1", "image-3", "image-4"]
    assert all("בעיר קטנה על שפת" in page.text for page in mixed)


@pytest.mark.parametrize("source", [b"\x89PNG", np.zeros((2, 9, 9, 3)), np.zeros((0, 5)), [7]])
def test_what_is_no_image_is_refused_at_once(source):
    with pytest.raises(InputError, match="Give "):
        read_pages(source)
