import json
import shutil
import signal
import subprocess
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from support import CLI, cli, run

from heocr_base import files, images, tesseract
from heocr_base.errors import InputError, ToolError
from heocr_read.model import Model
from heocr_read.model.traineddata import Component
from heocr_tess.choices import Stage
from heocr_tess.training import outputs
from heocr_tess.training.engines import lstmtraining
from heocr_tess.training.job import START
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.preparation import Lines, prepare
from heocr_tess.training.run import Run, train
from heocr_tess.training.settings import TrainSettings
from heocr_tess.training.start import reshaped

ITERATIONS = {"lstmtraining": 200, "torch": 1300}
HALF_WAY = {"lstmtraining": "*/lrdef/state.json", "torch": "*/state.pt"}


@pytest.fixture(scope="module")
def aligned(aligned, tmp_path_factory):
    """Cropped so loosely that the stock model has something to learn."""
    loose = shutil.copytree(aligned, tmp_path_factory.mktemp("loose") / "lines")
    for crop in loose.glob("*.png"):
        files.write(crop, images.png(np.pad(images.read_grey(crop), 22, constant_values=255)))
    return loose


def command(lines, out, engine):
    options = (
        "--name",
        "mine",
        "--base",
        "heb",
        "--engine",
        engine,
        "--iterations",
        ITERATIONS[engine],
    )
    return ["train", lines, "--out", out, *options]


@pytest.fixture(scope="module", params=ITERATIONS)
def trained(request, aligned, tmp_path_factory):
    out = tmp_path_factory.mktemp("my runs")
    printed = cli(*command(aligned, out, request.param)).stdout
    return out, request.param, printed


def test_a_run_gives_a_working_model_and_an_honest_record(trained, book):
    out, engine, printed = trained
    record = json.loads((out / "run.json").read_text("utf-8"))
    assert record["improved"] and "they flatter it" in printed
    assert record["selection"]["model"]["bcer"] < record["selection"]["base"]["bcer"]
    assert record["chosen"]["score"]["bcer"] == min(
        c["score"]["bcer"] for c in record["checkpoints"]
    )
    assert not set(record["split"]["train"]["pages"]) & set(record["split"]["select"]["pages"])
    assert record["inputs"]["base"]["sha256"] == files.sha256(tesseract.find_model("heb"))
    for folder, int8 in ((out, False), (out / "int8", True)):
        model = Model.load(folder / "mine.traineddata")
        assert model.is_int8 == int8 and Component.WORDS in model.components
        page = run("tesseract", book / "page1.png", "-", "-l", "mine", "--tessdata-dir", folder)
        assert "בעיר קטנה על שפת הנהר" in page.stdout
    assert "<polyline" in (out / "report.html").read_text("utf-8")
    assert engine in (out / "MODEL_CARD.md").read_text("utf-8")
    if engine == "lstmtraining":  # The second arm's rate took effect.
        snapshots = out.glob("checkpoints/*/*/snapshot_0_0_100.checkpoint")
        assert len(set(map(files.sha256, snapshots))) == 2


def test_a_killed_run_leaves_no_child_and_resumes_to_the_same_model(trained, aligned, tmp_path):
    out, engine, _ = trained
    process = subprocess.Popen(
        [CLI, *map(str, command(aligned, tmp_path, engine))], stderr=subprocess.DEVNULL
    )
    while not any(tmp_path.glob(f"checkpoints/{HALF_WAY[engine]}")):
        assert process.poll() is None
        time.sleep(0.02)
    assert "Another heocr-tess" in cli(*command(aligned, tmp_path, engine), status=2).stderr
    process.send_signal(signal.SIGKILL)
    process.wait()
    time.sleep(0.3)
    assert subprocess.run(["pgrep", "-f", str(tmp_path)]).returncode == 1
    assert not (tmp_path / "mine.traineddata").exists()
    cli(*command(aligned, tmp_path, engine))
    assert files.sha256(tmp_path / "mine.traineddata") == files.sha256(out / "mine.traineddata")


def test_an_unchanged_run_is_not_redone(trained, aligned):
    out, engine, printed = trained
    before = files.stamp(out.rglob("*.traineddata"))
    assert cli(*command(aligned, out, engine)).stdout == printed
    assert files.stamp(out.rglob("*.traineddata")) == before


def brief(aligned, out, **settings):
    arms = [{"name": "only", "learning_rate": 0.5}]
    settings = {"base": "heb", "engine": "lstmtraining", "iterations": 30, "arms": arms} | settings
    return train(Run("mine", out, Lines([aligned]), TrainSettings(**settings)))


def test_a_worse_model_is_not_passed_off_and_a_new_base_starts_afresh(trained, aligned, tmp_path):
    out, engine, _ = trained
    if engine == "lstmtraining":
        assert not brief(aligned, tmp_path)["improved"]
        assert "no improvement" in (tmp_path / "MODEL_CARD.md").read_text("utf-8")
    # lstmtraining can go on from either engine's model, and the base then beats a ruinous rate.
    record = brief(aligned, tmp_path, base=str(out / "mine.traineddata"))
    assert record["chosen"]["arm"] == "base" and len(record["checkpoints"]) > 1
    layers = (
        Model.load(folder / "mine.traineddata").network.children[-1] for folder in (out, tmp_path)
    )
    assert (next(layers).weights == next(layers).weights).all()


@pytest.mark.parametrize("name", ["mine.traineddata", "int8/mine.traineddata", "report.html"])
def test_someone_elses_file_is_not_overwritten(aligned, tmp_path, name):
    files.copy(tesseract.find_model("heb"), tmp_path / name)
    with pytest.raises(InputError, match="not from a training run"):
        brief(aligned, tmp_path)


@pytest.mark.parametrize(("points", "scorer"), [(0.1, "lstmeval"), (10, "lstmeval"), (90, "torch")])
def test_tesseract_rereads_a_base_that_may_have_won(aligned, tmp_path, points, scorer):
    """The winner here is the base itself, which the engine is made to have scored too high."""
    settings = TrainSettings(base="heb", engine="torch")
    job, _, _ = prepare(Lines([aligned]), tesseract.find_model("heb"), settings, tmp_path)
    evaluation_set, start = EvaluationSet(job.select, job.folder, "select"), job.folder / START
    ((true, _),) = evaluation_set.evaluate([start], start)
    base = asdict(replace(true, bcer=true.bcer + points))
    record = {"improved": True, "chosen": {"file": START}, "selection": {"base": base}}
    record["checkpoints"] = [{"arm": "base"}]
    outputs._confirm(job, evaluation_set, record)
    assert (record["base_scored_by"], record["improved"]) == (scorer, scorer == "torch")


def test_a_conversion_that_writes_nothing_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tesseract, "run", lambda *arguments: "Failed to write recognition model")
    with pytest.raises(ToolError, match="could not write"):
        lstmtraining.convert(tmp_path / "a.checkpoint", Path())


def test_one_book_given_twice_is_not_selected_on(aligned, lines, tmp_path, caplog):
    settings = TrainSettings(engine="lstmtraining", replay=0.5)
    train(Run("mine", tmp_path / "run", Lines([aligned], [lines]), settings), Stage.LSTMF)
    assert "its text is also learnt" in caplog.text and "so few lines" in caplog.text
    assert "replay is a setting of the torch engine" in caplog.text


def test_a_config_key_joins_the_bases_config():
    config = b"# A comment\nfirst 1\nsecond\t2\nsecond_too 3"
    base = Model.load(tesseract.find_model("heb")).with_component(Component.CONFIG, config)
    start = reshaped(base, TrainSettings(config={"second": 5, "third": 0.5}))
    assert start.components[Component.CONFIG] == (
        b"# A comment\nfirst 1\nsecond_too 3\nsecond 5\nthird 0.5\n"
    )
