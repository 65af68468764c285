"""The speed of `read` and `align` on real pages beside stock Tesseract's."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import CLI, DATA, SCANS, Figure, plain_tesseract, timed
from heocr_base import files, images, tesseract

RASHI, PSALMS = DATA / "shelf/rashi-1837/pages", DATA / "shelf/psalms/pages"


def measure(folder: Path) -> Iterator[Figure]:
    if not RASHI.exists():
        return
    rashi, psalms, prose = (
        files.files_under(book, images.SUFFIXES) for book in (RASHI, PSALMS, SCANS)
    )
    heb, ours, theirs = tesseract.find_model("heb"), [], []
    for name, pages in (("Rashi", rashi[:15]), ("Psalms", psalms[:40]), ("prose", prose)):
        ours.append(timed(CLI, "read", *pages).seconds)
        theirs.append(plain_tesseract(pages, heb))
        yield Figure(
            f"read, {len(pages)} {name} pages", theirs[-1] / ours[-1], "times", f"{ours[-1]:.1f} s"
        )
    seconds = timed(CLI, "read", *rashi[:15], *psalms[:40], *prose).seconds
    yield Figure(
        "read, all 60 together", sum(theirs) / seconds, "times", f"{seconds:.1f} s", least=3
    )
    text = PSALMS.with_name("transcription.txt")
    seconds = timed(CLI, "align", *psalms[:40], "--text", text, "--out", folder / "lines").seconds
    yield Figure(
        "align, 40 Psalms pages", theirs[1] / seconds, "times", f"{seconds:.1f} s", least=2.5
    )
    for name, page in (("prose", prose[-1]), ("Rashi", rashi[0])):
        seconds = min(timed(CLI, "read", page).seconds for _ in range(3))
        yield Figure(f"read, one {name} page", seconds, "s", most=1)
