"""A last round for a book that is transcribed in part: learning from the rest of it."""

from pathlib import Path

from heocr_base import files, tesseract
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.self_training.pool import Pool
from heocr_tess.self_training.rounds import Teaching, self_train
from heocr_tess.training import outputs
from heocr_tess.training.engines import load_engine
from heocr_tess.training.job import START, Checkpoint
from heocr_tess.training.preparation import book_terms, prepare
from heocr_tess.training.record import Comparison, LinesFolder, RunRecord
from heocr_tess.training.run import Run
from heocr_tess.training.summary import FEW_LINES

ARM = "self-training"
# A few selection lines hold so few errors that this many times as many can be chance.
_BY_CHANCE = 1.25


def continue_unlabelled(run: Run, record: RunRecord, pool: Pool, folder: Path) -> RunRecord | None:
    """Go on from a finished run's model with the pool's lines, and write a run into `folder`.

    Returns its record, or None if the run's selection lines show that this did not help.
    """
    base = tesseract.find_model(run.settings.base)
    job, split, _ = prepare(run.lines, base, run.settings, run.folder)
    job.start.save(job.folder / START)
    start = run.model if record.improved else job.folder / START
    held_out = {(Path(line.book).name, line.page) for line in (*split.select, *split.test)}
    whole = [part for _, part in record.split if part.held_out_by == "book"]
    pool = pool.without(held_out, {Path(book).name for part in whole for book in part.books or ()})
    teaching = Teaching(start, pool, job.train, run.settings, job.folder)
    if not Recogniser(start).alphabet or not (account := self_train(teaching)).chosen:
        return None
    model = teaching.model(account.chosen)
    score, before = outputs.literal_score(model, job.select), record.selection
    tolerance = _BY_CHANCE if len(job.select) < FEW_LINES else 1
    if score.cer > min(before.base.cer, tolerance * before.model.cer):
        return None

    guessed = teaching.texts(account.chosen)
    file = str(model.relative_to(job.folder))
    chosen = Checkpoint(ARM, record.chosen.iteration + len(guessed), file, score)
    parts = record.split.model_copy(deep=True)
    parts.train.origins = (parts.train.origins or {}) | {"model": len(guessed)}
    digest = pool.digest()
    books = {
        str(book.resolve()): LinesFolder(digest=digest, **book_terms(book))
        for book in sorted({line.folder for line in pool.train})
    }
    changes = {
        "inputs": record.inputs.model_copy(update={"unlabelled": books}),
        "checkpoints": [*record.checkpoints, chosen],
        "chosen": chosen,
        "improved": True,
        "selection": Comparison(base=before.base, model=score),
        "confirmation": None,
        "split": parts,
        "self_training": account,
    }
    record = record.model_copy(update=changes)
    with files.working_in(folder):
        outputs.write(folder, record, job, split, load_engine("torch"), also_seen=guessed)
        record.save(folder)
    return record
