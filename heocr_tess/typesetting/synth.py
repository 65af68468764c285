"""Writing typeset lines to a folder, as images with .gt.txt labels."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from heocr_base import files, images
from heocr_base.errors import InputError
from heocr_base.outputs import OutputFolder
from heocr_base.parallel import chunks, each
from heocr_tess.typesetting.lines import Typesetter

_RECORD = "synth.json"
_LINES_PER_PAGE = 25  # Lines are held out by page, which their names then give.


def synthesise(typesetter: Typesetter, out: Path, count: int, seed: int = 0) -> None:
    """Write `count` lines into `out`. A seed gives the same lines, and a killed run resumes.

    Raises InputError if the folder holds lines or images that this request did not make.
    """
    choices = {field.name: getattr(typesetter, field.name) for field in fields(typesetter)} | {
        "corpus": files.fingerprint(*typesetter.corpus.pools.values())
    }
    request = {"request": files.fingerprint(choices, seed)}
    folder = OutputFolder(out, recognise=_is_our_record)
    with files.working_in(out):
        if files.read_record(out / _RECORD) != request:
            if files.files_under(out, (".gt.txt", *images.SUFFIXES)):
                raise InputError(f"{out} already holds other lines or images. Use a new folder.")
            folder.check([out / _RECORD])
        files.write_record(out / _RECORD, request)

        def write(numbers: Sequence[int]) -> None:
            for number in numbers:
                page, row = divmod(number, _LINES_PER_PAGE)
                label = out / f"typeset{page + 1:05}-{row + 1:02}.gt.txt"
                if not label.exists():
                    pixels, text = typesetter.line(f"synth {seed} {number}")
                    image, content = out / label.name.replace(".gt.txt", ".png"), images.png(pixels)
                    # A killed run may have left this very image without its label.
                    if not (image.exists() and image.read_bytes() == content):
                        folder.check([image])
                        files.write(image, content)
                    files.write(label, f"{text}\n")

        list(each(write, chunks(range(count), _LINES_PER_PAGE), "Typesetting", "page"))


def _is_our_record(path: Path) -> bool:
    return path.name == _RECORD and files.read_record(path).keys() == {"request"}
