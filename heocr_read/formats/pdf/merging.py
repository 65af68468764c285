"""Joining pages of several PDFs, with their bookmarks, links, page labels and metadata."""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import pikepdf
from pikepdf import Name

from heocr_base.parallel import chunks
from heocr_read.pages import unused_name

log = logging.getLogger(__name__)

_MAX_OPEN_FILES = 100  # macOS allows a process 256.
# What a document says of itself, apart from its pages.
_CATALOG_KEYS = (
    "/Metadata",
    "/Lang",
    "/PageMode",
    "/PageLayout",
    "/OutputIntents",
    "/ViewerPreferences",
)


class Part(NamedTuple):
    path: Path
    frames: Sequence[int] | None = None  # None for all its pages.


def merge(parts: Sequence[Part], folder: Path) -> Path:
    """Saves the parts' pages as one new PDF in `folder`, and returns its path."""
    while len(parts) > _MAX_OPEN_FILES:
        parts = [Part(merge(group, folder)) for group in chunks(parts, _MAX_OPEN_FILES)]
    with ExitStack() as stack, pikepdf.new() as merged:
        labels: list[pikepdf.Dictionary | None] = []
        versions = [merged.pdf_version]
        for part in parts:
            source = stack.enter_context(_opened_lazily(part.path, folder))
            if source.is_encrypted:
                log.warning("The new PDF does not have the restrictions of %s.", part.path)
            frames = range(len(source.pages)) if part.frames is None else part.frames
            if len(frames) < len(source.pages):
                for frame in frames:  # Pages may share one list of all the book's images.
                    source.pages[frame].remove_unreferenced_resources()
            else:
                with _skipping_damaged("attachments", part.path):
                    _copy_attachments(source, merged)
            merged.add_pages_from(source, frames)
            _copy_metadata(source, merged)
            own_labels: list[pikepdf.Dictionary | None] = [None] * len(frames)
            with _skipping_damaged("page labels", part.path):
                own_labels = _labels(source, frames)
            labels += own_labels
            versions.append(source.pdf_version)
        _set_labels(merged, labels)
        merged.save(
            path := folder / f"{uuid4()}.pdf",
            min_version=max(versions),
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
            fix_metadata_version=False,
        )
    for part in parts:
        if part.path.parent == folder:
            part.path.unlink()
    return path


@contextmanager
def _skipping_damaged(what: str, path: Path) -> Iterator[None]:
    """Viewers pass over a malformed part of a PDF, so it must not cost the whole book."""
    try:
        yield
    except (pikepdf.PdfError, AttributeError, TypeError, ValueError):
        log.warning("The new PDF does not have the %s of %s, which are damaged.", what, path)


def _opened_lazily(path: Path, folder: Path) -> pikepdf.Pdf:
    """The PDF, opened so that copied streams are read only when they are saved.

    After `pikepdf.open`, every image that is copied would be held in memory.
    """
    try:
        str(path).encode()
    except UnicodeEncodeError:  # A job's file names must be Unicode.
        (link := folder / str(uuid4())).symlink_to(path)
        path = link
    job = {"inputFile": str(path), "outputFile": str(folder / "unused"), "noWarn": ""}
    return pikepdf.Job(job).create_pdf()


def _copy_metadata(source: pikepdf.Pdf, merged: pikepdf.Pdf) -> None:
    """Copies what the merged PDF does not have yet, so that the first input decides."""
    info = source.trailer.get(Name.Info)
    if isinstance(info, pikepdf.Dictionary) and len(info) and not len(merged.docinfo):
        merged.trailer.Info = _copied(info, source, merged)
    for key in _CATALOG_KEYS:
        if key in source.Root and key not in merged.Root:
            merged.Root[key] = _copied(source.Root[key], source, merged)


def _copy_attachments(source: pikepdf.Pdf, merged: pikepdf.Pdf) -> None:
    taken = set(merged.attachments)
    for name, attachment in source.attachments.items():
        merged.attachments[unused_name(name, taken)] = pikepdf.AttachedFileSpec(
            merged, attachment.get_file().read_bytes(), filename=attachment.filename
        )


def _copied(item: Any, source: pikepdf.Pdf, merged: pikepdf.Pdf) -> Any:
    """A container, name or string of the source, in a form that the merged PDF can hold."""
    if isinstance(item, pikepdf.Dictionary | pikepdf.Array | pikepdf.Stream):
        return merged.copy_foreign(item if item.is_indirect else source.make_indirect(item))
    return item if isinstance(item, Name) else str(item)


def _labels(source: pikepdf.Pdf, frames: Sequence[int]) -> list[pikepdf.Dictionary | None]:
    """For each page, a label dictionary that gives it the label it has, if it has one."""
    if Name.PageLabels not in source.Root:
        return [None] * len(frames)
    ranges = dict(pikepdf.NumberTree(source.make_indirect(source.Root.PageLabels)).items())
    starts = sorted(ranges)

    def label(frame: int) -> pikepdf.Dictionary | None:
        if not (count := bisect_right(starts, frame)):
            return None
        start = starts[count - 1]
        own = pikepdf.Dictionary(St=int(ranges[start].get(Name.St, 1)) + frame - start)
        if Name.S in ranges[start]:
            own.S = Name(str(ranges[start].S))
        if Name.P in ranges[start]:
            own.P = str(ranges[start].P)
        return own

    return [label(frame) for frame in frames]


def _set_labels(merged: pikepdf.Pdf, labels: list[pikepdf.Dictionary | None]) -> None:
    if any(label is not None for label in labels):
        tree = pikepdf.NumberTree.new(merged)
        for index, label in enumerate(labels):
            tree[index] = pikepdf.Dictionary(S=Name.D, St=index + 1) if label is None else label
        merged.Root.PageLabels = tree.obj
