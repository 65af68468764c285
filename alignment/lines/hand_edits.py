"""What a person has done to a LINES folder's files, as corrections."""

import logging
from collections.abc import Sequence, Set
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from alignment.lines import pairs
from alignment.lines.corrections import FILE, LONG_AGO, Correction
from alignment.lines.records import LABEL_SUFFIX, RECORDS, LineRecord
from alignment.lines.stored_pages import stored_pages
from alignment.reasons import Reason
from alignment.text_files import read_text
from truth_order import normalise

log = logging.getLogger(__name__)

_FEW = 3  # So many deleted labels are a person's doing, even if they were all that the folder had.


def hand_edits(
    folder: Path, lines: Sequence[LineRecord], about: dict[str, Any]
) -> dict[str, Correction]:
    """By id, the labels that were edited, added, emptied or deleted. The last two reject a line.

    `lines` and `about` are the folder's records, as they were last saved.
    """
    present, pages = pairs.names_in(folder), stored_pages(about)
    # An edit outranks every decision that the label showed, even one from a clock that ran fast.
    latest = datetime.fromisoformat(about.get("latest_correction", LONG_AGO.isoformat()))

    def correction(line: LineRecord, text: str, seconds: float) -> Correction:
        return Correction(
            page=line.page,
            box=line.box,
            text=text or None,
            ocr=line.ocr,
            scan=pages[line.page].scan if line.page in pages else "",
            time=max(latest, datetime.fromtimestamp(seconds, UTC)),
        )

    edits = {}
    for line in (line for line in lines if line.id + LABEL_SUFFIX in present):
        path = pairs.label_path(folder, line)
        if not (line.kept and path.read_bytes() == f"{line.text}\n".encode()):
            text = normalise(read_text(path))
            if text != (line.text if line.kept else ""):
                edits[line.id] = correction(line, text, path.stat().st_ctime)
    for line in _deleted(folder, lines, present, about):
        # All that is known of when it was deleted is that the records were saved before.
        edits[line.id] = correction(line, "", (folder / RECORDS).stat().st_mtime)
    return edits


def recovered(folder: Path, lines: Sequence[LineRecord]) -> list[Correction]:
    """The decisions that the records show, if their whole file is gone, which is an accident.

    They have no time, so that any other decision on the same line outranks them.
    """
    decided = [x for x in lines if x.corrected and (x.kept or x.reason == Reason.REJECTED)]
    if not decided or (folder / FILE).exists():
        return []
    log.warning(
        "%s was missing, and is written again with the %d decisions that the folder shows. "
        "To withdraw them all, empty it.",
        folder / FILE,
        len(decided),
    )
    return [
        Correction(
            page=x.page, box=x.box, text=x.text if x.kept else None, ocr=x.ocr, hard=bool(x.hard)
        )
        for x in decided
    ]


def _deleted(
    folder: Path, lines: Sequence[LineRecord], present: Set[str], about: dict[str, Any]
) -> list[LineRecord]:
    """The kept lines whose labels a person deleted, and none that an accident would explain."""
    kept = [line for line in lines if line.kept]
    missing = [line for line in kept if line.id + LABEL_SUFFIX not in present]
    if not missing or not about or pairs.UNFINISHED in present:
        return []
    is_copy = about.get("inode") != folder.stat().st_ino
    lacks_images = any(f"{line.id}.png" not in present for line in kept)
    if len(missing) > max(_FEW, len(kept) / 2) or (is_copy and lacks_images):
        log.warning(
            "%s lacks %d of its %d labels, as after an incomplete copy. None is rejected.",
            folder,
            len(missing),
            len(kept),
        )
        return []
    return missing
