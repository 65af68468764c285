"""A RUN folder for books that have too few labels to train on in the usual way."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path

from alignment.lines import pairs, store
from alignment.lines.in_use import in_use
from alignment.lines.records import Origin, read_lines
from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_read.recognition import language_model
from heocr_read.recognition.recogniser import Recogniser
from heocr_tess.choices import Stage
from heocr_tess.scoring.metrics import Score
from heocr_tess.self_training import report, summary
from heocr_tess.self_training.pool import MIN_LINES, Pool
from heocr_tess.self_training.rounds import Teaching, self_train
from heocr_tess.training import finished, outputs
from heocr_tess.training.job import START, WORK, Sample
from heocr_tess.training.preparation import Lines, book_terms, checked_base
from heocr_tess.training.record import (
    Comparison,
    FinishedRun,
    Inputs,
    LinesFolder,
    SelfTrainedRecord,
    load_run,
)
from heocr_tess.training.run import Run, check_request, publish, recorded_request, with_engine
from heocr_tess.training.samples import LineChecker, characters_to_learn
from heocr_tess.training.start import reshaped, with_characters
from truth_order import fold, from_truth_order

log = logging.getLogger(__name__)

# Lines that a person has labelled, from which `train` can both learn and hold some back.
_MIN_LINES_TO_SELECT_ON = 30
_MIN_TEST_LINES = 10  # Fewer give no rate worth printing.


def has_labels_enough(lines: Lines, pool: Pool) -> bool:
    """Whether the books' own labels can both train a model and choose it."""
    # The sample is kept for measuring only where the rest of the book can teach.
    sample = {(line.folder, line.record.id) for line in pool.sample if pool.size >= MIN_LINES}
    labelled = [
        (folder, line)
        for folder in lines.train
        for line in read_lines(folder)
        if line.origin is Origin.TRANSCRIPTION or (line.kept and (folder, line.id) not in sample)
    ]
    origins = Counter(line.origin for _, line in labelled)
    if origins[Origin.PERSON] >= _MIN_LINES_TO_SELECT_ON:
        return True
    pages = {(folder, line.page) for folder, line in labelled}
    return Origin.TRANSCRIPTION in origins and (len(pages) > 1 or bool(lines.select))


def train_on_own_readings(
    run: Run, pool: Pool, rounds: int | None, until: Stage = Stage.TRAINEDDATA
) -> SelfTrainedRecord | None:
    """Teach the base the books of `run.lines.train`, and write the model with its report.

    If no round pays, the model is the base under the run's name. A finished run stands, whatever
    people have decided since, and is measured again when more of its sample has been checked.

    Args:
        pool: The books' unlabelled lines.
        rounds: The most to run, or None to go on while they pay.

    Returns:
        The record, or None if `until` comes before the model is written.

    Raises:
        InputError: The pages have no line, or the folder holds another finished run and
            `run.force` is not set.
    """
    if not pool.sample:
        raise InputError("No printed line was found on the pages. Are they the right files?")
    run, base = with_engine(run), tesseract.find_model(run.settings.base)
    finished.refuse_base_as_result(run.folder, run.name, base)
    with files.working_in(run.folder), in_use(run.lines.folders):
        last, difference = load_run(run.folder), check_request(run, until)
        teaching, test, inputs = _prepare(run, base, pool, rounds)
        alignment = _alignment_digest(run.lines.train, rounds)
        # The folders count, since the report's commands name them.
        stamp = files.fingerprint([(sample.page, sample.text) for sample in test], [*inputs.lines])
        standing = None if difference else _standing(run, last, inputs, alignment)
        if standing and standing.stamp == stamp:
            return standing
        if last and not standing and _digests(last.inputs) != _digests(inputs):
            difference = difference or "other lines"
        if until.writes_model:
            finished.refuse_to_replace(run.folder, None if run.force else difference)
            finished.refuse_to_overwrite(run.folder, run.name, last)
        if until == Stage.LSTMF:
            return None
        staged, models = run.folder / WORK / "result", finished.model_files(run.name)
        if standing:
            record = standing.model_copy(update={"stamp": stamp})
            for file in models:
                files.copy(run.folder / file, staged / file)
        else:
            record = _trained(run, teaching, inputs, stamp, staged)
            record.alignment = alignment
            # An int8 model sees its input clipped, so a float copy would not read quite alike.
            if not record.improved and Model.load(base).is_int8:
                files.copy(staged / models[1], staged / models[0])
        if not until.writes_model:
            return None
        record.test = _measured(base, staged / models[0], test)
        record.test_lines = len(test) if record.test else 0
        written = report.write(staged, record, base, pool)
        record.files = outputs.checksums(staged, [*(staged / file for file in models), *written])
        publish(run, record, staged, last, base)
        return record


def outcome(run: Run, record: SelfTrainedRecord) -> Iterator[str]:
    """Yield what to tell the user of a run."""
    yield summary.describe(record)
    model = run.folder / next(iter(record.files))
    yield f"Wrote {model}, with {' and '.join(report.FILES)} beside it."


def _prepare(
    run: Run, base: Path, pool: Pool, rounds: int | None
) -> tuple[Teaching, list[Sample], Inputs]:
    """Return the request to teach, the labelled lines that only measure, and a record of both."""
    base_file = checked_base(base, run.settings)
    start = reshaped(Model.load(base), run.settings)
    checker = LineChecker(start, run.folder / WORK / "cut-lines")
    own = checker.read(store.with_labels(run.lines.train))
    held_back, checked = _sample_images(pool)
    test = [line for line in own if line.image in checked]
    test += checker.read([*run.lines.select, *run.lines.test])
    labelled = [line for line in own if line.image not in held_back]
    start = with_characters(start, characters_to_learn(labelled))
    labelled = checker.within_alphabet(labelled, set(start.alphabet.codes))

    shape = files.fingerprint(base_file.sha256, start.spec, start.alphabet.characters())
    start.save(start_file := run.folder / WORK / f"self-{shape}-{START}")
    if not Recogniser(start_file).alphabet:
        raise InputError(
            f"Only Tesseract itself can run {base}, so it cannot teach itself a book. "
            "Use the bundled base, or give a transcription."
        )
    digest = files.fingerprint(pool.digest(), [line.text for line in labelled], rounds)
    books = {
        str(folder.resolve()): LinesFolder(digest=digest, **book_terms(folder))
        for folder in run.lines.train
    }
    teaching = Teaching(start_file, pool, labelled, run.settings, run.folder / WORK, rounds)
    return teaching, test, Inputs(base=base_file, lines=books, skipped=checker.skipped)


def _sample_images(pool: Pool) -> tuple[set[str], set[str]]:
    """Return the images of the sample's lines and their stretches, and those that may measure.

    As on the review page, a book's lines measure only up to the first that is undecided. A later
    one was chosen for some reason, such as being hard.
    """
    held_back, checked = set[str](), set[str]()
    for folder, lines in groupby(pool.sample, lambda line: line.folder.resolve()):
        sample = [line.record for line in lines]
        names = {line.id for line in sample}
        stretches = [line for line in read_lines(folder) if line.stretch_of in names]
        decided = takewhile(lambda line: line.corrected, sample)
        held_back |= {str(pairs.image_path(folder, line)) for line in sample + stretches}
        checked |= {str(pairs.image_path(folder, line)) for line in decided}
    return held_back, checked


def _alignment_digest(folders: Sequence[Path], rounds: int | None) -> str:
    """Return a hash of the request's lines that no decision of a person's changes."""
    lines = (line.uncorrected() for folder in folders for line in read_lines(folder))
    return files.fingerprint([(line.cut, line.kept and line.text) for line in lines], rounds)


def _standing(
    run: Run, last: FinishedRun | None, inputs: Inputs, alignment: str
) -> SelfTrainedRecord | None:
    """Return the finished run, with its books where they now are, unless it must train again."""
    if not (isinstance(last, SelfTrainedRecord) and finished.is_complete(run.folder, last)):
        return None
    if _digests(last.inputs) != _digests(inputs):
        if run.force or last.alignment != alignment:
            return None
        log.warning(
            "The model has not learnt from the lines that were corrected since it was trained. "
            "To train it again with them, add --force or FORCE=1."
        )
    books = dict(zip(inputs.lines, last.inputs.lines.values(), strict=True))
    return last.model_copy(update={"inputs": last.inputs.model_copy(update={"lines": books})})


def _digests(inputs: Inputs) -> list[str]:
    return [folder.digest for folder in inputs.lines.values()]


def _trained(
    run: Run, teaching: Teaching, inputs: Inputs, stamp: str, staged: Path
) -> SelfTrainedRecord:
    """Run the rounds, write the chosen model into `staged`, and return the record so far."""
    account, reader = self_train(teaching), teaching.pool.reader
    guessed = teaching.texts(account.chosen)
    labelled = teaching.labelled if account.chosen else ()
    origins = Counter([str(line.origin) for line in labelled] + [Origin.MODEL] * len(guessed))
    model, seen = Model.load(teaching.model(account.chosen)), [line.text for line in labelled]
    return SelfTrainedRecord(
        **recorded_request(run),
        stamp=stamp,
        inputs=inputs,
        improved=bool(account.chosen),
        model=outputs.write_model(staged, run.name, model, seen + guessed),
        self_training=account,
        labels=origins,
        test_lines=0,
        reader=reader.stem if reader.parent == tesseract.BUNDLED else str(reader),
    )


def _measured(base: Path, model: Path, test: Sequence[Sample]) -> Comparison | None:
    """Score both models on people's labels, reading as `read` does."""
    if len(test) < _MIN_TEST_LINES:
        return None

    def score(path: Path) -> Score:
        readings = outputs.readings(Recogniser(path, language_model.bundled()), test)
        texts = [fold(from_truth_order(reading)) for reading in readings]
        return Score.of([fold(line.text) for line in test], texts)

    return Comparison(base=score(base), model=score(model))
