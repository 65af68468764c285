"""Tesseract's .lstmf: line images with their labels, many to a file."""

from collections.abc import Sequence
from pathlib import Path

from heocr_base import files, images
from heocr_base.parallel import chunks, each
from heocr_read.model.binary import length_prefixed, pack
from heocr_tess.training.job import Sample
from truth_order import to_truth_order


def write_lstmf(samples: Sequence[Sample], folder: Path, name: str, per_file: int) -> list[Path]:
    """Pack the samples into folder/NAME-N.lstmf files, keeping any that exist, and list them."""
    groups = chunks(samples, per_file)

    def write(number: int) -> Path:
        path = folder / f"{name}-{number}.lstmf"
        if not path.exists():
            files.write(path, pack("I", len(groups[number])) + b"".join(map(_line, groups[number])))
        return path

    return list(each(write, range(len(groups)), "Preparing", "file"))


def write_list(paths: Sequence[Path], listing: Path) -> Path:
    """Write the list of .lstmf files that the training tools take, and return its path."""
    # Tesseract splits it on line feeds alone, and knows no byte-order mark.
    files.write(listing, b"".join(bytes(path.absolute()) + b"\n" for path in paths))
    return listing


def _line(sample: Sample) -> bytes:
    """Serialise a sample as Tesseract's ImageData."""
    pixels, label = (
        images.read_grey(Path(sample.image)),
        length_prefixed(to_truth_order(sample.text)),
    )
    # Without a box the trainer would try each hard line again inverted.
    box = pack("I4h", 1, 0, 0, *(min(side, 32767) for side in pixels.shape[::-1]))
    header = b"\1" + length_prefixed(Path(sample.image).name) + pack("i", 0)
    return (
        header
        + length_prefixed(images.png(pixels))
        + length_prefixed("")
        + label
        + box
        + pack("I", 1)
        + label
        + b"\0"
    )
