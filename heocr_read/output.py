"""Reading a book into a stream, a file or a folder. The last two resume after any interruption."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from heocr_base import files, outputs
from heocr_base.errors import InputError
from heocr_read import provenance, reading_cache
from heocr_read.books import read_each
from heocr_read.document import Page
from heocr_read.formats import Format
from heocr_read.pages import EXPORT_MARK, PageImage
from heocr_read.reader import Reader
from heocr_read.reading_cache import ReadingCache
from heocr_read.structure import with_structure

log = logging.getLogger(__name__)

READINGS = ".heocr-tess-readings"  # The hidden folder of pages that have been read.


@dataclass(frozen=True)
class Job:
    """What to read, and how to write it."""

    images: Sequence[PageImage]
    reader: Reader
    format: Format
    inputs: Sequence[Path] = ()  # Every file that must not be replaced.
    on_page: Callable[[Page], None] = lambda page: None

    def pages(self, cache: Path | None = None) -> Iterator[Page]:
        """The pages in order. With a `cache`, only those that are not in that folder are read."""
        read = ReadingCache(cache, self.reader).read if cache else self.reader.read
        pages = read_each(read, self.images)
        for page in with_structure(pages) if self.format.has_structure else pages:
            self.on_page(page)
            yield page


def write_stream(job: Job, stream: BinaryIO) -> None:
    """Writes all the pages as one document, and keeps nothing from which to resume."""
    _refuse_several_pages(job)
    job.format.write(job.pages(), stream)


def write_file(job: Job, path: Path, *, force: bool = False) -> None:
    """Writes all the pages as one file, which appears only when it is whole.

    Until then the readings are kept in a hidden folder beside it.

    Raises:
        InputError: The file exists and `force` is not set, or it is an input.
        OSError: It cannot be written. That is found out before any page is read.
    """
    _refuse_several_pages(job)
    provenance.refuse_label_name(path)
    outputs.refuse_finished(path, force=force, inputs=job.inputs)
    ensure_writable(path.parent)
    work = path.with_name(f"{READINGS}-{files.fingerprint(path.name)}")
    with files.working_in(work):
        try:
            with files.replacing(path, scratch=work) as partial:
                with partial.open("wb") as file:
                    job.format.write(job.pages(work), file)
                if job.format.name == "text":
                    provenance.note(path, partial)
        except BaseException:
            if not any(work.glob(f"*/*{reading_cache.SUFFIX}")):
                shutil.rmtree(work, ignore_errors=True)
            raise
        shutil.rmtree(work, ignore_errors=True)


def write_folder(job: Job, folder: Path, *, force: bool = False) -> None:
    """Writes a file for each page, named after it, and leaves alone those that are done.

    Args:
        force: First remove what an earlier reading with another model or other options left in
            this format, and replace the files of pages whose images have changed.

    Raises:
        InputError: A file is in the way. That is found out before any page is read.
    """
    ensure_writable(folder)
    if job.format.name == "pdf" and not hide_from_page_search(folder, job.inputs):
        raise InputError(
            f"{folder} holds the pages, so PDFs written there would be taken for more pages. "
            "Choose a folder of its own."
        )
    settings = files.fingerprint(
        job.reader.fingerprint, job.format.name, float(job.format.flag_below)
    )
    with files.working_in(folder):
        ours = outputs.OutputFolder(folder, inputs=job.inputs)
        done = _finished_files(job, ours, settings, force=force)
        for stale in (folder / READINGS).glob("*"):
            if stale.name != job.reader.fingerprint:
                shutil.rmtree(stale, ignore_errors=True)
        for page in job.pages(folder / READINGS):
            path = _path_of(page.image, job, folder)
            source, structure = "" if page.damaged else _source(page.image), _structure(page)
            if last := done.get(path):
                is_same = (last.source, last.structure) == (source, structure)
                # A page that can no longer be opened keeps the text that it once gave.
                if is_same or (page.damaged and last.source) or not ours.owns(path):
                    continue
            with ours.replacing(path) as partial:
                with partial.open("wb") as file:
                    job.format.write([page], file)
                provenance.note(
                    path, partial, settings=settings, source=source, structure=structure
                )


def _finished_files(
    job: Job, ours: outputs.OutputFolder, settings: str, *, force: bool
) -> dict[Path, provenance.Entry]:
    """The files that an earlier run of this job wrote, edited or not. Clears the way for the rest.

    Raises InputError, having changed nothing, if the folder would come to mix two readings.
    """
    latest = {ours.folder / entry.name: entry for entry in provenance.journal(ours.folder)}
    earlier = {
        path: entry
        for path, entry in latest.items()
        if entry.settings and path.suffix == job.format.suffix and path.exists()
    }
    wanted = {_path_of(image, job, ours.folder): image for image in job.images}
    outdated = {
        path: "was read with another model, other options or another format"
        for path, entry in earlier.items()
        if entry.settings != settings and (path in wanted or ours.owns(path))
    } | {
        path: f"was read from another image than {image.path}"
        for path, image in wanted.items()
        if path in earlier and earlier[path].source not in ("", _source(image))
    }
    done = {path: entry for path, entry in earlier.items() if path not in outdated}
    ours.check(path for path in wanted if path not in done)
    if outdated and not force:
        path, cause = next(iter(outdated.items()))
        others = len(outdated.keys() - wanted.keys())
        loss = f", which also deletes the files of other pages ({others:,})" if others else ""
        raise InputError(
            f"{path} {cause}. Choose another folder, or read again with --force{loss}."
        )
    for path in outdated:
        ours.remove(path)
    if count := len(done.keys() & wanted.keys()):
        log.info("%s already has %d of the %d pages.", ours.folder, count, len(wanted))
    return done


def _path_of(image: PageImage, job: Job, folder: Path) -> Path:
    return folder / f"{image.name}{job.format.suffix}"


def _source(image: PageImage) -> str:
    return files.fingerprint(image.checksum(), image.frame)


def _structure(page: Page) -> str:
    """What a page's file owes to its neighbours, which another --range may change."""
    placements = [line.placement for line in page.lines]
    return files.fingerprint(page.image.number, placements) if any(placements) else ""


def _refuse_several_pages(job: Job) -> None:
    if job.format.name == "page" and len(job.images) > 1:
        raise InputError(
            f"A PAGE file holds one page, and there are {len(job.images):,}. "
            "Write a file for each, with --out FOLDER/."
        )


def ensure_writable(folder: Path) -> None:
    """Makes the folder, and raises OSError, naming it, if no file can be written there."""
    try:
        with suppress(FileExistsError):  # The next error says that it is not a folder.
            folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error


def hide_from_page_search(folder: Path, inputs: Sequence[Path]) -> bool:
    """Keeps the images or PDFs to be written in a folder from being taken for pages later.

    Returns False, and does nothing, if some of `inputs` are in the folder.
    """
    if any(folder.samefile(home) for home in {path.parent for path in inputs}):
        return False
    (folder / EXPORT_MARK).touch()
    return True
