"""A LINES folder."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np

from alignment.lines import corrections, report
from alignment.lines.cache import FOLDER, Cache
from alignment.lines.corrections import Correction
from alignment.lines.records import LABEL_SUFFIX, RECORDS, LineRecord, read_lines
from alignment.lines.stored_pages import stored_pages
from alignment.lines.summary import Summary, counts
from heocr_base import files, images
from heocr_base.errors import InputError, NewerFormatError
from heocr_base.outputs import OutputFolder
from heocr_base.parallel import each

log = logging.getLogger(__name__)

ABOUT = "alignment.json"


def about(folder: Path) -> dict[str, Any]:
    """The pages, settings and rights behind the lines."""
    if not (folder / ABOUT).exists():
        raise InputError(f"{folder} has no {ABOUT}. Give a folder that `heocr-tess align` wrote.")
    return files.read_record(folder / ABOUT)


def state(folder: Path) -> str:
    """Changes when a person edits, adds or removes anything that the aligner answers for."""
    mine = (LABEL_SUFFIX, ".png", RECORDS, corrections.FILE, report.FILE)
    found = [entry for entry in os.scandir(folder) if entry.name.endswith(mine)]
    return files.stamp(
        [*found, *(os.scandir(folder / FOLDER) if (folder / FOLDER).is_dir() else ())]
    )


def refuse_foreign(folder: Path, inputs: Iterable[Path]) -> None:
    """Raises InputError unless the folder is the aligner's own, or holds nothing in its way."""
    inputs = set(inputs)
    pictures = (*images.SUFFIXES, ".pdf")
    homes = {path.parent for path in inputs if path.suffix.lower() in pictures}
    if folder.resolve() in {home.resolve() for home in homes}:
        raise InputError(f"{folder} holds the pages. Align into a folder of its own.")
    in_the_way = [folder / name for name in (RECORDS, ABOUT, report.FILE)]
    if not (folder / RECORDS).exists():
        # Beside lines, a person's images would no longer be taken for pages.
        in_the_way += files.files_under(folder, (LABEL_SUFFIX, *images.SUFFIXES), deep=False)
    OutputFolder(folder, inputs=inputs, recognise=_is_our_record).check(in_the_way)


def _is_our_record(path: Path) -> bool:
    """These files are known by their content, whichever release wrote them."""
    try:
        if path.name == RECORDS:
            first = next(files.read_records(path), None)
            return first is None or {"id", "page", "crop", "kept"} <= first.keys()
        if path.name == ABOUT:
            return {"inputs", "pages", "summary"} <= files.read_record(path).keys()
    except NewerFormatError:
        raise
    except InputError:
        return False
    return path.name == report.FILE and report.is_ours(path)


def save(
    folder: Path,
    lines: Sequence[LineRecord],
    facts: dict[str, Any],
    decided: Sequence[Correction] = (),
    *,
    cache: Cache | None = None,
    inherit_from: Sequence[Path] = (),
) -> Summary:
    """Makes `lines`, with people's corrections applied, the folder's lines.

    The corrections in the folders of `inherit_from`, which hold the same pages, apply too.
    """
    earlier, cache = read_lines(folder), cache or Cache(folder)
    edits = corrections.hand_edits(folder, earlier)
    inherited = [line for other in inherit_from for line in _inherit(folder, other)]
    corrections.add(folder, [*edits.values(), *decided])
    factors = _resized_pages(files.read_record(folder / ABOUT), facts)
    corrections.follow_resized_pages(folder, factors)
    reusable = [
        old.scaled(factors[old.page]) if old.page in factors else old
        for old in earlier
        if old.kept and cache.has(old.crop)
    ]
    lines = corrections.applied(folder, lines, [*reusable, *inherited])
    kept = {line.id: line for line in lines if line.kept}
    _remove_outdated_pairs(folder, earlier, kept, edits.keys())
    files.write_records(folder / RECORDS, (line.record() for line in lines))
    _write_missing_pairs(folder, kept.values(), cache)
    summary = Summary(**facts["summary"] | counts(lines))
    report.write(folder, lines, facts["pages"], str(summary))
    files.write_record(folder / ABOUT, facts | {"summary": vars(summary), "state": state(folder)})
    return summary


def apply_corrections(folder: Path, saved: Sequence[Path]) -> Summary:
    """Takes in files saved from report.html, and any .gt.txt edited by hand."""
    about(folder)
    refuse_foreign(folder, [])
    with files.working_in(folder):
        facts, lines, decided = about(folder), read_lines(folder), []
        if not all(map(Cache(folder).has, {line.page: line.crop for line in lines}.values())):
            raise InputError(f"{folder / FOLDER} is gone. Run `heocr-tess align` again first.")
        for path in saved:
            if not path.is_file():
                raise InputError(f"{path} does not exist. Give the file that report.html saved.")
            rows = corrections.read(path)
            if not any(row.overlaps(line) for row in rows for line in lines):
                raise InputError(f"{path} corrects no line in {folder}. Is it of another book?")
            decided += rows
        return save(folder, lines, facts | {"inputs": ""}, decided)


def _inherit(folder: Path, other: Path) -> list[LineRecord]:
    """Takes over another folder's corrections, and returns its corrected lines with their crops."""
    corrections.add_missing(folder, corrections.read(other / corrections.FILE))
    cache, source = Cache(folder), Cache(other)
    lines = [line for line in read_lines(other) if line.corrected and line.kept]
    for crop in (line.crop for line in lines):
        if source.has(crop) and not cache.has(crop):
            cache.copy_crops(crop[0], source)
    return [line for line in lines if cache.has(line.crop)]


def _resized_pages(last: dict[str, Any], now: dict[str, Any]) -> dict[str, tuple[float, float]]:
    """By name, how much the pages that now have another resolution grew in x and y."""
    before = stored_pages(last)
    return {
        name: (page.size[0] / old.size[0], page.size[1] / old.size[1])
        for name, page in stored_pages(now).items()
        if (old := before.get(name)) and old.size != page.size
    }


def _pair(folder: Path, line: LineRecord) -> tuple[Path, Path]:
    return folder / f"{line.id}.png", folder / f"{line.id}{LABEL_SUFFIX}"


def _images(cache: Cache, lines: Sequence[LineRecord]) -> list[np.ndarray]:
    return cache.crops([line.crop for line in lines], [line.crop_left or 0 for line in lines])


def _by_page(lines: Iterable[LineRecord]) -> list[list[LineRecord]]:
    pages = defaultdict(list)
    for line in lines:
        pages[line.page].append(line)
    return list(pages.values())


def _remove_outdated_pairs(
    folder: Path, earlier: Sequence[LineRecord], kept: dict[str, LineRecord], edited: Set[str]
) -> None:
    """Comes before the records change, so that a label which differs from its record is a person's.

    Raises InputError, with nothing removed, if a person's file is in a kept line's way.
    """
    was_kept = {old.id: old for old in earlier if old.kept}
    recut = [old for old in was_kept.values() if old.id not in kept or kept[old.id].cut != old.cut]
    pages = each(lambda page: _unedited_images(folder, page), _by_page(recut))
    # Each earlier line's label is either its record's or has been taken in as a correction.
    labels = {_pair(folder, old)[1]: old for old in earlier}
    ours = {image for page in pages for image in page} | labels.keys()
    out, recut_ids = OutputFolder(folder, recognise=ours.__contains__), {old.id for old in recut}
    out.check(
        path
        for line in kept.values()
        if line.id not in was_kept or line.id in recut_ids
        for path in _pair(folder, line)
    )
    for old in recut:
        out.remove(_pair(folder, old)[0])
    for label, old in labels.items():
        stands = old.kept and old.id not in recut_ids and kept[old.id].text == old.text
        if not stands or old.id in edited:
            out.remove(label)


def _unedited_images(folder: Path, page: Sequence[LineRecord]) -> list[Path]:
    """The lines' images, less those that the cache shows a person to have changed."""
    paths = [_pair(folder, line)[0] for line in page]
    try:
        crops = _images(Cache(folder), page)
    except InputError:
        return paths

    def is_changed(path: Path, crop: np.ndarray) -> bool:
        try:
            return not np.array_equal(images.read_grey(path), crop)
        except InputError:
            return False

    return [path for path, crop in zip(paths, crops, strict=True) if not is_changed(path, crop)]


def _write_missing_pairs(folder: Path, lines: Iterable[LineRecord], cache: Cache) -> None:
    present = {path.name for path in folder.iterdir()}

    def write(page: list[LineRecord]) -> None:
        uncut = [line for line in page if f"{line.id}.png" not in present]
        if not all(cache.has(line.crop) for line in uncut):
            log.warning("Page %s has lost its cache and some images. Align it again.", page[0].page)
            return
        for line, crop in zip(uncut, _images(cache, uncut), strict=True):
            files.write(_pair(folder, line)[0], images.png(crop))
        for line in page:
            files.write(_pair(folder, line)[1], f"{line.text}\n")

    wanting = (line for line in lines if not {f"{line.id}.png", line.id + LABEL_SUFFIX} <= present)
    list(each(write, _by_page(wanting), "Saving", "page"))
