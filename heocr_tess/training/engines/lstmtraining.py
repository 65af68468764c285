"""The lstmtraining engine: Tesseract's own trainer, with the arms side by side."""

import re
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

from heocr_base import files, tesseract
from heocr_base.errors import ToolError
from heocr_base.parallel import each, progress
from heocr_read.model import Model
from heocr_read.model.traineddata import Component
from heocr_tess.training.job import START, Checkpoint, Job
from heocr_tess.training.lstmeval import EvaluationSet, stop_on_bad_line
from heocr_tess.training.lstmf import write_list, write_lstmf
from heocr_tess.training.settings import BASE, Arm

SCORER = "lstmeval"
READINGS_PER_ITERATION = 5
_START_NETWORK = "start.lstm"
_TRAIN_LIST = "train.list"
_SNAPSHOTS = 10  # Evenly spaced in each arm.
_LINES_PER_FILE = 2000  # A file is put together in memory.
_PROGRESS = re.compile(r"At iteration \d+/(\d+)/")
_NAMED = re.compile(r"_[\d.]+_\d+_(\d+)\.checkpoint$")


def default_iterations(lines: int) -> int:
    """Plan ten passes over the lines, up to the 100,000 iterations of R6, but at least one."""
    return max(1000, min(10 * lines, 100_000), lines)


def _iterations(job: Job) -> int:
    return job.settings.iterations or default_iterations(len(job.train))


def prepare(job: Job) -> None:
    """Pack the lines into .lstmf files of one size, since lstmtraining reads them in turn."""
    shuffled = Random(job.settings.seed).sample(job.train, len(job.train))
    samples = shuffled[: _iterations(job)]  # A short run would never come to the rest.
    per_file = -(-len(samples) // -(-len(samples) // _LINES_PER_FILE))
    write_list(write_lstmf(samples, job.folder, "train", per_file), job.folder / _TRAIN_LIST)
    _selection_lines(job)


def train(job: Job) -> list[Checkpoint]:
    """Train every arm. The checkpoints are regular snapshots, and lstmtraining's own bests."""
    listing, arms = job.folder / _TRAIN_LIST, job.settings.arms
    network = Model.load(job.folder / START).components[Component.NETWORK]
    files.write(job.folder / _START_NETWORK, network)
    iterations = _iterations(job)
    reached = {arm.name: _state(job, arm).get("iteration", 0) for arm in arms}
    lock = threading.Lock()
    with progress("Training", iterations * len(arms), "line", sum(reached.values())) as bar:

        def note(arm: Arm, iteration: int) -> None:
            with lock:
                bar.update(iteration - reached[arm.name])
                reached[arm.name] = iteration

        done = each(lambda arm: _train_arm(job, arm, listing, iterations, partial(note, arm)), arms)
        return [Checkpoint(BASE, 0, START), *chain.from_iterable(done)]


def score(job: Job, checkpoints: list[Checkpoint]) -> list[Checkpoint]:
    """Score with lstmeval, saving each score as it comes, since there can be hours of it."""
    path = job.folder / "scores.json"
    known = files.read_record(path)
    waiting = [point for point in checkpoints if point.file not in known]
    models = [job.folder / point.file for point in waiting]
    results = _selection_lines(job).evaluate(models, job.folder / START)
    for point, (result, _) in zip(waiting, results, strict=True):
        known[point.file] = asdict(replace(point, score=result))
        files.write_record(path, known)
    return [Checkpoint.from_record(known[point.file]) for point in checkpoints]


def load(job: Job, checkpoint: Checkpoint) -> Model:
    """Return a checkpoint as a model."""
    path = job.folder / checkpoint.file
    return Model.load(path) if checkpoint.arm == BASE else convert(path, job.folder / START)


def convert(checkpoint: Path, starter: Path) -> Model:
    """Turn a checkpoint into a model, with the alphabet and word lists of `starter`."""
    with files.replacing(converted := checkpoint.with_suffix(".traineddata")) as partial_file:
        options = (
            "--continue_from",
            checkpoint,
            "--traineddata",
            starter,
            "--model_output",
            partial_file,
        )
        printed = tesseract.run("lstmtraining", "--stop_training", *options)
        if "Failed" in printed or not partial_file.exists():  # It exits with 0 all the same.
            raise ToolError(
                f"lstmtraining could not write {converted}. Check that the disk has room."
            )
    return Model.load(converted)


def _selection_lines(job: Job) -> EvaluationSet:
    return EvaluationSet(job.select, job.folder, "select")


def _state(job: Job, arm: Arm) -> dict:
    return files.read_record(job.folder / arm.name / "state.json")


def _train_arm(
    job: Job, arm: Arm, listing: Path, iterations: int, note: Callable[[int], None]
) -> list[Checkpoint]:
    """Train in stretches, each from the last snapshot, so that resuming changes nothing."""
    folder, state = job.folder / arm.name, _state(job, arm)
    folder.mkdir(exist_ok=True)
    stretch = -(-iterations // _SNAPSHOTS // 100) * 100
    done, finished = state.get("iteration", 0), state.get("finished", False)
    while not finished:
        _rewind(folder, done)
        goal = min(iterations, done + stretch)
        done = _train_until(job, arm, listing, goal, note)
        finished = done < goal or done >= iterations  # It stops short at its target error rate.
        files.copy(folder / "arm_checkpoint", folder / f"snapshot_0_0_{done}.checkpoint")
        files.write_record(folder / "state.json", {"iteration": done, "finished": finished})
    saved = {iteration: path for path, iteration in sorted(_saved(folder).items())}
    return [Checkpoint(arm.name, n, f"{arm.name}/{saved[n].name}") for n in sorted(saved)]


def _saved(folder: Path) -> dict[Path, int]:
    """Return an arm's checkpoint files, each with its iteration."""
    return {path: int(name[1]) for path in folder.iterdir() if (name := _NAMED.search(path.name))}


def _rewind(folder: Path, iteration: int) -> None:
    """Put an arm's folder back to its snapshot at this iteration."""
    later = [path for path, saved_at in _saved(folder).items() if saved_at > iteration]
    for path in (*later, *folder.glob("arm_checkpoint*")):
        path.unlink()
    if iteration:
        files.copy(folder / f"snapshot_0_0_{iteration}.checkpoint", folder / "arm_checkpoint")


def _train_until(job: Job, arm: Arm, listing: Path, goal: int, note: Callable[[int], None]) -> int:
    """Run lstmtraining up to the iteration `goal`, and return the iteration that it reached."""
    options = {
        "continue_from": job.folder / _START_NETWORK,
        "traineddata": job.folder / START,
        "model_output": job.folder / arm.name / "arm",
        "train_listfile": listing,
        "max_iterations": goal,
        "target_error_rate": job.settings.target_error_rate,
    }
    arguments = [f"--{option}={value}" for option, value in options.items()]
    if arm.learning_rate:  # Without the reset, the rates stored in the model win.
        arguments += [f"--learning_rate={arm.learning_rate}", "--reset_learning_rate"]
    reached, ended = 0, False

    def watch(printed: str) -> None:
        nonlocal reached, ended
        stop_on_bad_line(printed)
        if "failed to write" in printed.lower():
            raise ToolError(
                f"lstmtraining cannot write to {job.folder}. Check that the disk has room."
            )
        if iteration := _PROGRESS.search(printed):
            note(reached := int(iteration[1]))
        ended |= printed.startswith("Finished!")

    try:
        tesseract.run("lstmtraining", *arguments, on_line=watch)
    except ToolError:
        if not ended:  # It can abort while tidying up, with its work safely saved.
            raise
    return reached
