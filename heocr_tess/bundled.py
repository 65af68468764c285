"""Rebuilding the bundled line finder and language model from open text and fonts."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from alignment.transcription import find_texts, read_work
from heocr_base import files, outputs
from heocr_base.errors import ToolError
from heocr_read.layout import maps
from heocr_read.recognition import language_model
from heocr_tess.typesetting.corpus import Corpus
from heocr_tess.typesetting.lines import Typesetter


def build_language_model(texts: Sequence[Path], folder: Path, *, force: bool = False) -> Path:
    """Count the texts' character n-grams, and return the model file written in `folder`.

    Raises InputError if that file exists and `force` is not set.
    """
    outputs.refuse_finished(path := folder / language_model.FILE.name, force=force)
    language_model.LanguageModel.of(map(read_work, find_texts(texts))).save(path)
    return path


def build_line_finder(
    texts: Sequence[Path],
    fonts: Sequence[Path],
    folder: Path,
    steps: int | None = None,
    *,
    force: bool = False,
) -> Path:
    """Train on pages typeset from the texts, and return the network file written in `folder`.

    A stopped run resumes. Raises ToolError without PyTorch, and InputError if the file exists and
    `force` is not set.
    """
    if not find_spec("torch"):
        raise ToolError("Training the line finder needs PyTorch. Install the `fast` extra.")
    from heocr_tess.training.line_finder import train

    outputs.refuse_finished(path := folder / maps.MODEL.name, force=force)
    typesetter = Typesetter(Corpus(map(read_work, find_texts(texts))), fonts=tuple(fonts))
    with files.working_in(folder):
        train.train(typesetter, path, steps or train.STEPS)
    return path
