"""The torch engine beside lstmtraining: the same typeset lines, from tessdata_best heb."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import CLI, Figure, best_heb, book_lines, corpus, timed, unseen_text
from heocr_base import tesseract
from heocr_base.parallel import cores
from heocr_read.model import Model
from heocr_tess.training.engines import lstmtraining
from heocr_tess.training.engines.pytorch.engine import loader_for
from heocr_tess.training.engines.pytorch.learner import start_learner
from heocr_tess.training.engines.pytorch.machine import use_machine
from heocr_tess.training.engines.pytorch.network import Network
from heocr_tess.training.engines.pytorch.optimiser import Optimiser
from heocr_tess.training.engines.pytorch.scorer import start_scorer
from heocr_tess.training.job import START, Job
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.samples import LineChecker, characters_to_learn
from heocr_tess.training.settings import Arm, TrainSettings
from heocr_tess.training.start import with_characters

ITERATIONS = 10_000
FLOORS = {"bfloat16": 10, "float32": 8}  # The first is measured only where it is the default.


def measure(folder: Path) -> Iterator[Figure]:
    sizes = {
        "train": (3000, corpus()[::2]),
        "select": (200, corpus()[-1::-2]),
        "test": (800, unseen_text()),
    }
    folders = [book_lines(folder / name, *size) for name, size in sizes.items()]
    began, base = time.perf_counter(), Model.load(best_heb())
    train, select, test = (LineChecker(base, folder).read([lines]) for lines in folders)
    start = with_characters(base, characters_to_learn(train))
    test = LineChecker(start, folder).within_alphabet(test, set(start.alphabet.codes))
    job = Job(start, train, select, folder / "lstmtraining", TrainSettings(iterations=ITERATIONS))
    start.save(starter := job.folder / START)
    preparation, evaluation_set = time.perf_counter() - began, EvaluationSet(test, folder, "test")

    # Both of R6's arms, each on a core of its own; the better one is the peer.
    lstmtraining.prepare(job)
    threaded = _threaded_rate(job)
    began = time.perf_counter()
    checkpoints = lstmtraining.train(job)
    peer_seconds = time.perf_counter() - began
    peer_rate = max(ITERATIONS / peer_seconds, threaded)
    finals = [job.folder / point.file for point in checkpoints if point.iteration == ITERATIONS]
    began = time.perf_counter()
    peer_cer = min(score.cer for score, _ in evaluation_set.evaluate(finals, starter))
    peer_scoring = (time.perf_counter() - began) / len(finals)
    yield Figure("lstmtraining", peer_rate, "lines/s", f"{threaded:.1f} with all threads")

    with use_machine("auto") as machine:
        precisions = sorted({str(machine.precision).removeprefix("torch."), "float32"})
    for precision in precisions:
        with use_machine(precision) as machine:
            network, loader = Network(start, machine.device, machine.precision), loader_for(job, 32)
            optimiser, began = Optimiser(network), time.perf_counter()
            with start_learner(network, optimiser, loader, machine) as learn:
                for step in range(250):
                    learn(step, 0.01)
            rate = 250 * loader.batch / (time.perf_counter() - began)
            yield Figure(
                f"Training, augmented, {precision}",
                rate / peer_rate,
                "times",
                f"{rate:.0f} lines/s",
                FLOORS[precision],
            )
            with start_scorer(network, test, machine, folder / "scratch") as scorer:
                began = time.perf_counter()
                for _ in range(3):
                    scorer.score(optimiser.averaged)
                ratio = 3 * peer_scoring / (time.perf_counter() - began)
            yield Figure(
                f"Scoring a checkpoint, {precision}",
                ratio,
                "times",
                f"lstmeval {peer_scoring:.1f} s",
                6,
            )

    def tested(path: Path) -> float:
        return next(evaluation_set.evaluate([path], path))[0].cer

    def run(name: str, *options: object) -> tuple[float, float]:
        common = (
            "--select-on",
            folders[1],
            "--base",
            best_heb(),
            "--name",
            "m",
            "--out",
            folder / name,
        )
        seconds = timed(CLI, "train", folders[0], *common, *options).seconds
        return seconds, tested(folder / name / "m.traineddata")

    for iterations in (1000, 2000, 3000, 4000, 5000, 6000, 8000, 13000):
        seconds, error = run(str(iterations), "--iterations", iterations)
        if error <= peer_cer:
            break
    sooner = (preparation + ITERATIONS / peer_rate) / seconds if error <= peer_cer else 0
    beside = f"{seconds:.0f} s and {iterations} iterations to CER {error:.2f}"
    yield Figure(
        f"Time to lstmtraining's CER of {peer_cer:.2f}%", sooner, "times", beside, least=10
    )
    seconds, error = run("default")
    int8 = tested(folder / "default/int8/m.traineddata")
    yield Figure(
        "Final CER, by lstmeval",
        error,
        "%",
        f"{seconds:.0f} s; lstmtraining {peer_cer:.2f}",
        most=peer_cer,
    )
    yield Figure("CER that int8 adds", int8 - error, "points", most=0.2)


def _threaded_rate(job: Job) -> float:
    trial = replace(job, settings=TrainSettings(iterations=100, arms=(Arm(name="threads"),)))
    tesseract.ENVIRONMENT["OMP_THREAD_LIMIT"], began = str(cores()), time.perf_counter()
    lstmtraining.train(trial)
    tesseract.ENVIRONMENT["OMP_THREAD_LIMIT"] = "1"
    return 100 / (time.perf_counter() - began)
