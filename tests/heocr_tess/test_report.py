"""What a run tells people: its summary, and report.html in a real browser."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE, Popen

import pytest
from playwright.sync_api import sync_playwright
from support import CLI, ROOT, cli, records

from heocr_base import files, tesseract
from heocr_tess.scoring.metrics import Score
from heocr_tess.training import report, summary, suspects
from heocr_tess.training.engines import load_engine
from heocr_tess.training.job import START, Checkpoint
from heocr_tess.training.preparation import Lines, prepare
from heocr_tess.training.record import Comparison, LabelCheck, RunRecord, Suspect
from heocr_tess.training.settings import TrainSettings

HOSTILE = "<img src=x onerror=fail()> $(it's)"


@pytest.fixture(scope="module")
def planted(aligned, tmp_path_factory):
    """A folder of lines with five wrong labels, and their ids."""
    lines = shutil.copytree(aligned, tmp_path_factory.mktemp("planted") / HOSTILE)
    rows = [row for row in records(lines) if row["kept"] and len(row["text"]) > 30]
    rows = [row for row in rows if "ב" in row["text"] and "ו" in row["text"]][::3][:5]
    alike, vav, word, first, second = (row["text"] for row in rows)
    wrong = (
        alike.replace("ב", "כ", 1),
        vav.replace("ו", "", 1),
        word.split(" ", 1)[1],
        second,
        first,
    )
    for row, text in zip(rows, wrong, strict=True):
        files.write(lines / f"{row['id']}.gt.txt", text)
    return lines, {row["id"] for row in rows}


@pytest.fixture(scope="module")
def trained(planted, tmp_path_factory):
    """A run with no --name or --out, long enough to see each wrong label over ten times."""
    home = tmp_path_factory.mktemp("home")
    # The base reads these lines exactly, so there is nothing to gain.
    done = cli("train", planted[0], "--iterations", 480, "--replay", 0, cwd=home, status=7)
    return home / "build/img_src_x_onerror_fail_it_s", done.stdout


def test_wrong_labels_are_listed_wherever_they_are(planted, trained):
    record = RunRecord.load(trained[0])
    listed = record.label_check.suspects
    assert {line.line_id for line in listed} == planted[1]
    assert record.label_check.lines == len(list(planted[0].glob("*.gt.txt")))
    assert any(line.line_id.startswith(tuple(record.split.train.pages)) for line in listed)
    printed = {row["id"]: row["text"] for row in records(planted[0])}
    assert all(line.reading == printed[line.line_id] for line in listed)
    assert "5 labels may be wrong" in trained[1]


def test_labels_are_counted_by_origin(trained):
    record = RunRecord.load(trained[0])
    assert summary.label_origins(record) == [
        f"{record.label_check.lines - 5} taken from a transcription",
        "5 typed or confirmed by a person",
    ]


def test_the_page_shows_them_and_leads_to_the_review_tool(planted, trained):
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        where = {"executable_path": chromium} if chromium else {"channel": "chrome"}
        page, errors = playwright.chromium.launch(**where).new_page(offline=True), []
        page.on("pageerror", lambda error: errors.append(error))
        page.set_viewport_size({"width": 1280, "height": 600})
        page.goto((trained[0] / report.PAGE).as_uri())
        assert page.inner_text("#headline") == trained[1].splitlines()[0]
        assert "character error rate" in page.inner_text("dl")
        page.click("text=5 labels may be wrong")
        assert page.locator("figure").first.bounding_box()["y"] < 600
        assert page.evaluate("[...document.images].map(i => i.naturalHeight)") == [64] * 5
        assert all(figure.locator("mark").count() for figure in page.locator("figure").all())
        page.click(".command")
        command = shlex.split(page.evaluate("getSelection().toString()"))
        assert command[:3] == ["heocr-tess", "review", str(planted[0])]
        assert set(command[3::2]) == {"--line"} and set(command[4::2]) == planted[1]
        assert page.evaluate("document.documentElement.scrollWidth") <= 1280
        background = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(background)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(background) != light and not errors


def test_the_command_that_it_gives_opens_those_lines_for_review(planted, trained, tmp_path):
    (command,) = report.review_commands(RunRecord.load(trained[0]).label_check.suspects)
    copy = shutil.copytree(planted[0], tmp_path / "lines")  # Reviewing takes in the hand edits.
    _, review, _, *options = shlex.split(command)
    with Popen([CLI, review, copy, *options, "--no-browser"], stdout=PIPE, text=True) as server:
        address = next(row for row in server.stdout if "http://" in row)
        server.kill()
    assert set(re.findall(r"line=([\w-]+)", address)) == planted[1]


@pytest.fixture
def check(planted, tmp_path):
    """Checks plain .gt.txt files, as after a run of one iteration that changed nothing."""
    ignored = shutil.ignore_patterns("*.json*")
    plain = shutil.copytree(planted[0], tmp_path / "plain", ignore=ignored)
    base = tesseract.find_model("heocr_print")
    job, split, _ = prepare(Lines([plain]), base, TrainSettings(), tmp_path)
    job.start.save(job.folder / START)
    checkpoints = [Checkpoint("torch", n, START, Score(1, 1, 1, 1)) for n in (0, 1)]
    samples = [*split.train, *split.select]
    return lambda: suspects.check_labels(job, samples, checkpoints, load_engine("torch"))


def test_a_large_set_is_sifted_first_and_plain_files_are_named_by_path(check, planted, monkeypatch):
    monkeypatch.setattr(suspects, "_SHORTLIST", 6)
    listed = check().suspects
    assert {Path(line.file).name for line in listed} == {f"{id}.gt.txt" for id in planted[1]}
    assert report.review_commands(listed) == []


def test_a_very_short_run_checks_only_a_sample(check, monkeypatch):
    monkeypatch.setattr(suspects, "_ALWAYS_AFFORDABLE", 10)
    assert 5 < check().lines <= 10


@pytest.fixture
def record(tmp_path):
    files.copy(ROOT / "tests/stored_run.json", tmp_path / "run.json")
    return RunRecord.load(tmp_path)


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (2, 0.5, "75% fewer errors"),
        (2, 0, "100% fewer errors"),
        (20, 0.01, "99% fewer errors"),
        (2, 2.001, "about as many errors"),
        (0, 0, "about as many errors"),
        (2, 2.5, "25% more errors"),
        (0, 1, "more errors"),
    ],
)
def test_the_headline_goes_by_the_test_lines_whatever_they_say(record, before, after, words):
    record.test = Comparison(base=Score(0, 0, before, 0), model=Score(0, 0, after, 0))
    assert summary.headline(record).startswith(f"The model mine makes {words} ")


def test_a_mark_that_differs_is_named(record, aligned, tmp_path):
    image = str(min(aligned.glob("*.png")))
    line = Suspect(image=image, file="a.xml", label="שָׁם", reading="שֵׁם", evidence=9)
    record.label_check = LabelCheck(lines=1, suspects=[line])
    page = report.write(tmp_path, record)[0].read_text("utf-8")
    assert "Only the label has the qamats. Only the reading has the tsere." in page
    assert "<code>a.xml</code>" in page


def test_a_name_stays_text_in_the_card_and_a_perfect_score_can_be_drawn(record, tmp_path):
    record.inputs.base.name = "<b>*x*"
    record.checkpoints[-1] = record.chosen = replace(record.chosen, score=Score(0, 0, 0, 0))
    page, card = (path.read_text("utf-8") for path in report.write(tmp_path, record))
    assert r"than \<b\>\*x\*:" in card and "<b>" not in page and ">0.00%</text>" in page
