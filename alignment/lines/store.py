"""A LINES folder: saving its lines, and keeping them in step with people's decisions."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from alignment.lines import corrections, pairs
from alignment.lines.cache import FOLDER, Cache
from alignment.lines.corrections import LONG_AGO
from alignment.lines.deciding import decided
from alignment.lines.hand_edits import hand_edits, recovered
from alignment.lines.merging import merge
from alignment.lines.records import LABEL_SUFFIX, RECORDS, LineRecord, read_lines
from alignment.lines.stored_pages import stored_pages
from alignment.lines.summary import Summary, bias_note, counts
from alignment.review import report
from heocr_base import files, images
from heocr_base.errors import InputError, NewerFormatError
from heocr_base.outputs import OutputFolder

log = logging.getLogger(__name__)

ABOUT = "alignment.json"


def about(folder: Path) -> dict[str, Any]:
    """The pages, settings and rights behind the lines."""
    if not (folder / ABOUT).exists():
        raise InputError(f"{folder} has no {ABOUT}. Give a folder that `heocr-tess align` wrote.")
    return files.read_record(folder / ABOUT)


def with_labels(folders: Iterable[Path]) -> list[Path]:
    """Those of the folders that hold a label."""
    return [folder for folder in folders if Summary(**about(folder)["summary"]).labels]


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


@contextmanager
def working_in(folder: Path, *, briefly: bool = False) -> Iterator[None]:
    """Sole use of the folder. Others wait for whoever has it `briefly`, and fail on anyone else."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as queue:
        queue.enter_context(FileLock(folder / ".queue.lock"))
        with files.working_in(folder):
            if not briefly:
                queue.close()
            yield


def save(
    folder: Path,
    lines: Sequence[LineRecord] | None,
    facts: dict[str, Any],
    *,
    cache: Cache | None = None,
    inherit_from: Sequence[Path] = (),
) -> Summary:
    """Makes `lines`, with people's corrections applied, the folder's lines.

    Args:
        lines: None stands for those that the folder has.
        facts: What to store in alignment.json.
        inherit_from: Other folders of the same pages, whose corrections apply too.
    """
    earlier, last = read_lines(folder), files.read_record(folder / ABOUT)
    cache, factors = cache or Cache(folder), _resized_pages(last, facts)
    edits = hand_edits(folder, earlier, last)
    corrections.add(folder, [*recovered(folder, earlier), *edits.values()])
    if inherit_from:
        corrections.inherit(folder, inherit_from)
    corrections.follow_resized_pages(folder, factors)
    with corrections.locked(folder):
        path, checksum = folder / corrections.FILE, _corrections_checksum(folder)
        rows = corrections.by_time(corrections.read(path))
    old_cuts = [
        old.scaled(factors[old.page]) if old.page in factors else old
        for old in (earlier if rows and lines is not None else ())
        if old.kept and cache.has(old.crop)
    ]
    old_cuts += [line for other in inherit_from for line in _corrected_lines(other, cache)]
    is_aligning = lines is not None
    lines, strays = decided(rows, earlier if lines is None else lines, old_cuts)
    if strays and (is_aligning or strays != last.get("unmatched_corrections")):
        log.warning("Corrections that match no line of this run, and stay on file: %d.", strays)
    kept = {line.id: line for line in lines if line.kept}

    (folder / pairs.UNFINISHED).touch()
    pairs.remove_outdated(folder, earlier, kept, edits.keys())
    files.write_records(folder / RECORDS, (line.record() for line in lines))
    is_whole = pairs.write_missing(folder, kept.values(), cache)
    summary = Summary(**facts["summary"] | counts(lines))
    report.write(folder, lines, stored_pages(facts), str(summary))
    saved = {
        "summary": vars(summary),
        "state": state(folder),
        "corrections": checksum,
        "latest_correction": rows[-1].time if rows else LONG_AGO,
        "unmatched_corrections": strays,
        "inode": folder.stat().st_ino,  # Tells the folder from a copy of it.
    }
    files.write_record(folder / ABOUT, facts | saved)
    if is_whole:
        (folder / pairs.UNFINISHED).unlink()
    return summary


def apply_corrections(folder: Path, others: Sequence[Path] = ()) -> Summary:
    """Brings a folder up to date with its corrections and with any .gt.txt edited or deleted.

    Args:
        others: Files of corrections to the same book, or LINES folders of it, to merge in first.

    Raises:
        InputError: One of `others` is of another book, or another command is using the folder.
    """
    about(folder)
    refuse_foreign(folder, [])
    with working_in(folder, briefly=True):
        facts = about(folder)
        if others:
            paths = [path / corrections.FILE if path.is_dir() else path for path in others]
            merge(folder, paths, read_lines(folder), stored_pages(facts))
        return save(folder, None, facts | {"inputs": ""})


def is_behind(folder: Path) -> bool:
    """Whether the folder's pairs lack a decision, as when `review` is open or was killed."""
    facts = files.read_record(folder / ABOUT)
    if "corrections" not in facts:  # Release 0.1.0 applied each as it stored it.
        return False
    is_unfinished = (folder / pairs.UNFINISHED).exists()
    return is_unfinished or facts["corrections"] != _corrections_checksum(folder)


def catch_up(folder: Path, *, with_hand_edits: bool = False) -> None:
    """Applies any decision that the folder's pairs lack. Call it before they are used.

    A hand edit is in its pair already, so only who reads the records needs `with_hand_edits`.
    """
    if is_behind(folder) or (
        with_hand_edits and hand_edits(folder, read_lines(folder), about(folder))
    ):
        apply_corrections(folder)


def prepare_for_use(root: Path) -> None:
    """Catches up every LINES folder under `root`, and warns if its lines are a biased measure."""
    for folder in folders_under(root):
        catch_up(folder)
        if hard := about(folder)["summary"].get("hard"):
            log.warning("%s: %s", folder, bias_note(hard))


def folders_under(root: Path) -> list[Path]:
    """The LINES folders at or under `root`."""
    found = files.files_under(root, [ABOUT])
    return [path.parent for path in found if path.name == ABOUT and _is_our_record(path)]


def _corrections_checksum(folder: Path) -> str:
    path = folder / corrections.FILE
    return files.sha256(path) if path.exists() else ""


def _corrected_lines(other: Path, cache: Cache) -> list[LineRecord]:
    """Another folder's corrected lines, whose crops are copied into `cache`."""
    source = Cache(other)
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
