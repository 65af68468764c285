"""A LINES folder's pairs: an image and a .gt.txt for each kept line."""

import logging
import os
from collections.abc import Iterable, Sequence, Set
from pathlib import Path

import numpy as np

from alignment.lines.cache import Cache
from alignment.lines.records import LABEL_SUFFIX, LineRecord, by_page
from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.outputs import OutputFolder
from heocr_base.parallel import each

log = logging.getLogger(__name__)

UNFINISHED = ".unfinished"  # While this file exists, a missing pair is not a person's doing.


def image_path(folder: Path, line: LineRecord) -> Path:
    return folder / f"{line.id}.png"


def label_path(folder: Path, line: LineRecord) -> Path:
    return folder / f"{line.id}{LABEL_SUFFIX}"


def names_in(folder: Path) -> set[str]:
    return {entry.name for entry in os.scandir(folder)}


def remove_outdated(
    folder: Path, earlier: Sequence[LineRecord], kept: dict[str, LineRecord], edited: Set[str]
) -> None:
    """Removes the pairs of `earlier` lines that were `edited`, or are not `kept` as they were.

    It comes before the records change, so that a label which differs from its record is a person's.
    Raises InputError, with nothing removed, if a person's file is in a kept line's way.
    """
    was_kept = {old.id: old for old in earlier if old.kept}
    recut = [old for old in was_kept.values() if old.id not in kept or kept[old.id].cut != old.cut]
    pages = each(lambda page: _unedited_images(folder, page), [*by_page(recut).values()])
    # Each earlier line's label is either its record's or has been taken in as a correction.
    labels = {label_path(folder, old): old for old in earlier}
    ours = {image for page in pages for image in page} | labels.keys()
    out, recut_ids = OutputFolder(folder, recognise=ours.__contains__), {old.id for old in recut}
    out.check(
        path
        for line in kept.values()
        if line.id not in was_kept or line.id in recut_ids
        for path in (image_path(folder, line), label_path(folder, line))
    )
    for old in recut:
        out.remove(image_path(folder, old))
    for label, old in labels.items():
        stands = old.kept and old.id not in recut_ids and kept[old.id].text == old.text
        if not stands or old.id in edited:
            out.remove(label)


def _unedited_images(folder: Path, page: Sequence[LineRecord]) -> list[Path]:
    """The lines' images, less those that the cache shows a person to have changed."""
    paths = [image_path(folder, line) for line in page]
    try:
        crops = Cache(folder).images(page)
    except InputError:
        return paths

    def is_changed(path: Path, crop: np.ndarray) -> bool:
        try:
            return not np.array_equal(images.read_grey(path), crop)
        except InputError:
            return False

    return [path for path, crop in zip(paths, crops, strict=True) if not is_changed(path, crop)]


def write_missing(folder: Path, lines: Iterable[LineRecord], cache: Cache) -> bool:
    """Writes the pairs that the folder lacks, and returns whether it could write them all."""
    present = names_in(folder)

    def write(page: list[LineRecord]) -> bool:
        uncut = [line for line in page if f"{line.id}.png" not in present]
        if not all(cache.has(line.crop) for line in uncut):
            log.warning("Page %s has lost its cache and some images. Align it again.", page[0].page)
            return False
        for line, crop in zip(uncut, cache.images(uncut), strict=True):
            files.write(image_path(folder, line), images.png(crop))
        for line in page:
            files.write(label_path(folder, line), f"{line.text}\n")
        return True

    wanting = (line for line in lines if not {f"{line.id}.png", line.id + LABEL_SUFFIX} <= present)
    return False not in list(each(write, [*by_page(wanting).values()], "Saving", "page"))
