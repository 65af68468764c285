import os
import signal
import subprocess
import sys
import time

import pytest
from support import CLI, cli, labels, records, run

from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_base.outputs import CHECKSUMS
from heocr_read.model import Model
from heocr_tess.demo import STORY, _holds_a_demo, typeset_demo
from heocr_tess.install import install


def test_the_demo_gains_on_held_out_pages(tmp_path):
    cli("demo", "--out", tmp_path)
    before, after = (
        m["slices"]["all"]["cer"] for m in files.read_record(tmp_path / "eval.json")["models"]
    )
    assert after < before / 2
    assert _holds_a_demo(tmp_path)  # So another demo may replace it.

    (tmp_path / "book" / CHECKSUMS).unlink()  # As release 0.1.0 left it.
    pages = files.stamp(tmp_path.glob("book/*/*"))
    typeset_demo(tmp_path / "book")
    assert files.stamp(tmp_path.glob("book/*/*")) == pages


@pytest.mark.parametrize("name", ["book/pages/page1.png", "book/pages/scan.jpg", "eval.json"])
def test_the_demo_spares_a_users_files(tmp_path, name):
    files.write(tmp_path / name, "{}")
    assert "already holds" in cli("demo", "--out", tmp_path, status=2).stderr
    assert (tmp_path / name).read_text() == "{}"


def test_help_and_doctor_load_nothing_slow():
    for command in ("--help", "doctor"):
        imported = cli(command, PYTHONPROFILEIMPORTTIME="1").stderr
        assert "typer" in imported
        assert not any(slow in imported for slow in ("numpy", "torch", "cv2", "requests"))


def test_a_missing_tool_is_named_with_its_remedy(book, tmp_path):
    assert "MISSING tesseract" in cli("doctor", PATH=str(tmp_path), status=3).stdout
    assert (
        "apt install tesseract-ocr"
        in cli("read", book, "--no-prepare", PATH=str(tmp_path), status=3).stderr
    )


def test_without_the_fast_extra_only_that_engine_is_missing(aligned, poor_base, tmp_path):
    blocked = (
        "import sys; sys.modules['torch'] = None; from heocr_tess.commands import main; main()"
    )
    train = sys.executable, "-c", blocked, "train", aligned, "--name", "a", "--out", tmp_path
    assert "`fast` extra" in run(*train, "--engine", "torch", status=3).stderr
    assert "Tesseract's own program" in run(*train, "--base", poor_base, "--iterations", 30).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("read missing.png", "missing.png does not exist"),
        ("read .", "holds no pages"),
        ("read a.txt", "a.txt is not a readable image"),
        ("read a.txt --model nonesuch", "no model named nonesuch"),
        ("align a.txt --out x", "a.txt is not a readable image"),
        ("train . --name a --out x", "no labelled lines"),
        ("train . --name heocr_r6 --out x", "Only a run of r6.toml"),
        ("train . --name ../a --out x", "use only letters"),
        ("eval .", "no labelled lines"),
        ("export . --format alto --out x", "no alignment.json"),
        ("fetch hello --out x", "no NLI record id"),
        ("run nonesuch", "r6"),
        ("run --pages a.txt", "--pages and --name"),
        ("synth a.txt --out x", "no Hebrew words"),
    ],
)
def test_bad_input_gets_one_clear_message(tmp_path, arguments, message):
    files.write(tmp_path / "a.txt", "hello")
    assert message in cli(*arguments.split(), cwd=tmp_path, status=2).stderr


def test_install_for_a_user_who_is_not_root(book, tmp_path):
    printed = cli("install", "--user", XDG_DATA_HOME=str(tmp_path), HOME=str(tmp_path)).stdout
    profile, usage = printed.splitlines()[1:]
    files.copy(book / "page1.png", tmp_path / "page.png")
    run(
        "sh", "-ec", f"{profile}\n{usage} txt hocr pdf\ntesseract page.png old -l heb", cwd=tmp_path
    )
    assert "בעיר קטנה" in (tmp_path / "out.txt").read_text("utf-8")
    assert all((tmp_path / name).stat().st_size for name in ("out.hocr", "out.pdf", "old.txt"))


def test_install_spares_a_model_of_another_origin(tmp_path):
    files.copy(tesseract.find_model("heb"), theirs := tmp_path / "heocr_print.traineddata")
    assert "another origin" in cli("install", "--tessdata", tmp_path, status=2).stderr
    cli("install", "--tessdata", tmp_path, "--force")
    assert theirs.read_bytes() == tesseract.find_model("heocr_print").read_bytes()


def test_install_replaces_only_its_own_copy(tmp_path):
    bundled, target = Model.load(tesseract.find_model("heocr_print")), tmp_path / "to/a.traineddata"
    for int8 in (False, True):
        bundled.save(model := tmp_path / "a.traineddata", int8=int8)
        install(model, into=target.parent)
        assert target.read_bytes() == model.read_bytes()
    bundled.save(finished := tmp_path / "run/a.traineddata")
    with pytest.raises(InputError, match="another origin"):
        install(model, into=finished.parent)


@pytest.mark.parametrize(
    ("stop", "seen"), [(signal.SIGINT, ".cache/*.json"), (signal.SIGKILL, "*.png")]
)
def test_a_stopped_alignment_ends_as_an_unbroken_one(book, text, aligned, tmp_path, stop, seen):
    command = [CLI, "align", book, "--text", text, "--out", tmp_path]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    while not any(tmp_path.glob(seen)):
        time.sleep(0.002)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert run(*command).stderr == ""  # No progress in a pipe.
    assert (records(tmp_path), labels(tmp_path)) == (records(aligned), labels(aligned))
    assert not list(tmp_path.rglob("*.partial")) and not (tmp_path / "corrections.jsonl").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_does_not_wait_for_the_page_in_hand(book, tmp_path, stop):
    endless = (
        "import time, pathlib, heocr_read; from heocr_tess.commands import main; "
        "heocr_read.Reader.read = lambda *_: (pathlib.Path('begun').touch(), time.sleep(600)); "
        "main()"
    )
    command = [sys.executable, "-c", endless, "read", book, "--out", "book.txt"]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
    while not (tmp_path / "begun").exists():
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait(60) == 128 + stop
    assert [path.name for path in tmp_path.iterdir()] == ["begun"]


def test_a_disk_that_fills_up_is_named_and_nothing_is_half_written(tmp_path):
    synth = CLI, "synth", STORY, "--count", 30, "--out"
    message = run(
        "sh", "-c", 'ulimit -f 40; exec "$@"', "-", *synth, tmp_path / "a", status=1
    ).stderr
    assert f"{tmp_path}/a/typeset" in message
    for out in ("a", "b"):
        run(*synth, tmp_path / out)
    for name in os.listdir(tmp_path / "b"):  # noqa: PTH208
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
