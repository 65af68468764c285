import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import CLI, PARAGRAPHS, cli, run

from heocr_base import files, images, tesseract
from heocr_base.errors import InputError, NoImprovementError, ToolError
from heocr_read.model import Model
from heocr_read.model.traineddata import Component
from heocr_tess.choices import Stage
from heocr_tess.scoring import overlap
from heocr_tess.training import outputs, report, selection
from heocr_tess.training.engines import lstmtraining
from heocr_tess.training.job import START, Checkpoint
from heocr_tess.training.lstmeval import EvaluationSet
from heocr_tess.training.preparation import Lines, prepare
from heocr_tess.training.record import RunRecord
from heocr_tess.training.run import Run, outcome, train
from heocr_tess.training.samples import LineChecker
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
    assert record["improved"] and "flatter it" in printed
    assert printed.startswith("The model mine makes ") and not re.search(
        "CER|torch|iteration|arm", printed
    )
    assert record["selection"]["model"]["bcer"] < record["selection"]["base"]["bcer"]
    lowest = min(c["score"]["bcer"] for c in record["checkpoints"])
    assert record["chosen"]["score"]["bcer"] == lowest or record["chosen"]["arm"] == "blend"
    assert not set(record["split"]["train"]["pages"]) & set(record["split"]["select"]["pages"])
    assert record["inputs"]["base"]["sha256"] == files.sha256(tesseract.find_model("heb"))
    for folder, int8 in ((out, False), (out / "int8", True)):
        model = Model.load(folder / "mine.traineddata")
        assert model.is_int8 == int8 and Component.WORDS in model.components
        page = run("tesseract", book / "page1.png", "-", "-l", "mine", "--tessdata-dir", folder)
        assert "על שפת הנהר" in page.stdout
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


def brief(aligned, out, *, force=False, **settings):
    """A run at a ruinous learning rate."""
    arms = [{"name": "only", "learning_rate": 0.5}]
    settings = {"base": "heb", "engine": "lstmtraining", "iterations": 30, "arms": arms} | settings
    return train(Run("mine", out, Lines([aligned]), TrainSettings(**settings), force=force))


def results(folder):
    found = [*folder.glob("[!.]*.*"), *folder.glob("int8/*")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@pytest.fixture
def finished(trained, tmp_path):
    """A copy of a finished run, without its working files."""
    ignored = shutil.ignore_patterns("checkpoints")
    return shutil.copytree(trained[0], tmp_path / "copy", ignore=ignored)


def test_before_and_after_come_from_one_scorer_everywhere(trained):
    out, engine, printed = trained
    record = RunRecord.load(out)
    before, after = record.checkpoints[0].score, record.chosen.score
    assert (record.selection.base, record.selection.model) == (before, after)
    assert f"{before.cer:.2f}% -> {after.cer:.2f}%" in printed
    for name in ("report.html", "MODEL_CARD.md"):
        written = (out / name).read_text("utf-8")
        assert f"{before.cer:.2f}%" in written and f"{after.cer:.2f}%" in written
        assert "are whole pages" in written and "No lines were set aside" in written
    assert (record.confirmation is not None) == (engine == "torch")


def test_few_lines_also_get_a_blend_of_the_base_and_the_last_checkpoint(trained):
    record = RunRecord.load(trained[0])
    base, *_, last, blend = record.checkpoints
    assert (blend.arm == "blend") == (trained[1] == "torch")
    if blend.arm == "blend":
        (job,) = trained[0].glob("checkpoints/*/state.pt")
        before, halfway, after = (
            Model.load(job.with_name(point.file)).network.children[-1].weights
            for point in (base, blend, last)
        )
        assert np.allclose(2 * halfway, before + after, atol=1e-4)
        assert blend.score.cer < base.score.cer


def test_a_model_knows_what_it_has_seen_wherever_it_is(trained, book, tmp_path):
    model = shutil.copy(trained[0] / "int8/mine.traineddata", tmp_path / "renamed.traineddata")
    assert overlap.seen_percent([(book / "page1.ref.txt").read_text("utf-8")], model) > 80
    assert overlap.seen_percent(PARAGRAPHS[8:], model) == 0


def test_a_run_that_does_not_beat_its_base_gives_no_model(trained, aligned, tmp_path):
    # lstmtraining can go on from either engine's model.
    base = trained[0] / "mine.traineddata"
    record = brief(aligned, tmp_path, base=str(base))
    assert record.chosen.arm == "base" and len(record.checkpoints) > 1
    assert results(tmp_path).keys() == {"run.json", "report.html"}
    assert "gives no model" in (tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(NoImprovementError, match="did not improve on mine"):
        list(outcome(Run("mine", tmp_path, Lines([aligned])), record))
    for given in (tmp_path, tmp_path / "mine.traineddata"):
        assert "did not improve" in cli("install", given, "--tessdata", tmp_path, status=2).stderr


def test_a_finished_run_is_replaced_only_when_asked(trained, finished, aligned, tmp_path):
    before, same = results(finished), command(aligned, finished, trained[1])
    fewer = shutil.copytree(aligned, tmp_path / "fewer")
    min(fewer.glob("*.gt.txt")).unlink()
    for arguments, difference in (
        ([*same, "--iterations", 100], "another setting of iterations"),
        ([*same, "--name", "other"], "another name, mine"),
        ([*same, "--base", "heocr_print"], "another base model"),
        (command(fewer, finished, trained[1]), "other lines"),
    ):
        assert f"finished run with {difference}" in cli(*arguments, status=2).stderr
    assert not brief(aligned, finished, force=True).improved  # No model is traded for none.
    assert results(finished) == before


def test_moved_lines_and_an_edited_card_do_not_make_a_run_another(
    trained, finished, aligned, tmp_path
):
    files.write(finished / "MODEL_CARD.md", "In my own words.")
    before, moved = results(finished), shutil.copytree(aligned, tmp_path / "lines")
    assert "Wrote" in cli(*command(moved, finished, trained[1])).stdout
    with pytest.raises(InputError, match=r"already holds MODEL_CARD\.md"):
        brief(aligned, finished, force=True)
    assert results(finished) == before


@pytest.mark.parametrize("name", ["mine.traineddata", "int8/mine.traineddata", *report.FILES])
def test_someone_elses_file_is_not_overwritten(aligned, tmp_path, name):
    (tmp_path / "checkpoints").mkdir()
    files.copy(tesseract.find_model("heocr_print"), tmp_path / name)
    with pytest.raises(InputError, match="already holds"):
        brief(aligned, tmp_path, force=True)


def test_someone_elses_record_is_not_overwritten(aligned, tmp_path):
    files.write(tmp_path / "run.json", '{"stamp": "mine"}')
    with pytest.raises(InputError, match="not from a training run"):
        brief(aligned, tmp_path, force=True)


def test_given_lines_are_selected_and_tested_on(aligned, tmp_path):
    for path in aligned.glob("page*"):
        role = {"page3": "select", "page4": "test"}.get(path.name[:5], "train")
        files.copy(path, tmp_path / role / path.name)
    spoilt = min(tmp_path.glob("select/*.gt.txt"))
    files.write(spoilt, "\ufffe" + spoilt.read_text("utf-8"))
    options = "--select-on", tmp_path / "select", "--test-on", tmp_path / "test"
    out = tmp_path / "run"
    arguments = command(tmp_path / "train", out, "torch")
    printed = cli(*arguments, *options, "--select-by", "cer", "--iterations", 480).stdout
    record = RunRecord.load(out)
    for role, part in record.split:
        assert part.lines == len(list(tmp_path.glob(f"{role}/*.gt.txt"))) > 0
    samples = LineChecker(Model.load(out / "mine.traineddata"), tmp_path).read([tmp_path / "test"])
    models = [out / "mine.traineddata", out / "int8/mine.traineddata"]
    scores = EvaluationSet(samples, tmp_path, "again").scores(models, models[0])
    assert [record.test.model, record.test.int8] == scores
    assert f"{record.test.base.cer:.2f}% -> {scores[0].cer:.2f}%" in printed
    assert overlap.seen_percent([sample.text for sample in samples], models[0]) == 0
    card = (out / "MODEL_CARD.md").read_text("utf-8")
    assert card.count("were given for that purpose") == 2 and "whole book" not in card
    assert record.settings["select_by"] == "cer"


def test_many_test_lines_are_read_in_process_as_tesseract_would(aligned, tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "QUICK_LINES", 3)
    for path in aligned.glob("page*"):
        files.copy(path, tmp_path / ("test" if "page2" in path.name else "train") / path.name)
    lines = Lines([tmp_path / "train"], test=[tmp_path / "test"])
    run = Run("mine", tmp_path / "run", lines, TrainSettings(base="heb", iterations=480))
    record = train(run)
    samples = LineChecker(Model.load(run.model), tmp_path).read(lines.test)
    (theirs,) = EvaluationSet(samples, tmp_path, "again").scores([run.model], run.model)
    assert record.test_scored_by != "lstmeval" and record.test.model.cer < record.test.base.cer
    assert record.test.model.cer == pytest.approx(theirs.cer, abs=1)  # Tesseract adds noise.


def test_tesseract_confirms_on_a_sample_but_overrules_on_all_lines(aligned, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "QUICK_LINES", 3)
    job, _, _ = prepare(Lines([aligned]), tesseract.find_model("heb"), TrainSettings(), tmp_path)
    job.start.save(job.folder / START)
    agrees, confirmation = selection.confirm(job, Checkpoint("torch", 1, START))
    assert not agrees and confirmation.lines == len(job.select) > 3
    files.copy(tesseract.find_model("heocr_print"), job.folder / "better.traineddata")
    agrees, confirmation = selection.confirm(job, Checkpoint("torch", 1, "better.traineddata"))
    assert agrees and confirmation.lines <= 3


def test_a_conversion_that_writes_nothing_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tesseract, "run", lambda *arguments: "Failed to write recognition model")
    with pytest.raises(ToolError, match="could not write"):
        lstmtraining.convert(tmp_path / "a.checkpoint", Path())


def test_one_book_given_twice_is_not_selected_on(aligned, lines, tmp_path, caplog):
    settings = TrainSettings(engine="lstmtraining", replay=0.5)
    train(Run("mine", tmp_path / "run", Lines([aligned], [lines]), settings), Stage.LSTMF)
    assert "its text is also learnt" in caplog.text
    assert "replay is a setting of the torch engine" in caplog.text


def test_a_config_key_joins_the_bases_config():
    config = b"# A comment\nfirst 1\nsecond\t2\nsecond_too 3"
    base = Model.load(tesseract.find_model("heb")).with_component(Component.CONFIG, config)
    start = reshaped(base, TrainSettings(config={"second": 5, "third": 0.5}))
    assert start.components[Component.CONFIG] == (
        b"# A comment\nfirst 1\nsecond_too 3\nsecond 5\nthird 0.5\n"
    )
