import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from support import PARAGRAPHS, ROOT, cli, labels, printed_lines, records, run

from heocr_base import files, tesseract
from heocr_base.errors import InputError
from heocr_read.model import Model
from heocr_tess.recipe import SHIPPED, load_recipe
from heocr_tess.training.record import RunRecord
from heocr_tess.typesetting.book import write_book
from truth_order import fold

R6 = load_recipe(SHIPPED / "r6.toml")


def make(*arguments, **options):
    return run("make", "-C", ROOT, "--no-print-directory", *arguments, MAKEFLAGS="", **options)


def serve_r6(stand_in, design, folder):
    """A page or two of the story for each book. Frank's text is of something else."""
    works = []
    for number, book in enumerate(R6.books):
        text = " ".join(PARAGRAPHS[2 * number : 2 * number + 2])
        pages = list(map(Image.open, write_book(text, design, folder / book.name)))
        stand_in.add_record(book.source, pages[:1], pages[1:])
        for position, selector in enumerate(book.ben_yehuda):
            home = selector if selector.startswith("p") else "p999"
            work = selector if selector.isdecimal() else 70_000 + len(works)
            typed = text if position == 0 and book.name != "frank" else PARAGRAPHS[-1]
            works.append((home, work, selector, typed))
    for test in R6.page_tests:
        for number, revision in enumerate(test.revisions, 1):
            page = Image.open(folder / "silman/page1.png").crop((0, 100, 900, 250 + number))
            stand_in.add_wiki_page(test.wikisource, number, revision, page, PARAGRAPHS[10][:90])
    stand_in.faults |= {"manifest": [520, 429], "FL1/full": ["html", "cut"], "FL2/info": [415]}
    return stand_in.add_dump(works)


def test_make_train_eval_and_install_for_r6(stand_in, design, tmp_path, monkeypatch):
    monkeypatch.setenv("HEOCR_DUMP_SHA256", serve_r6(stand_in, design, tmp_path))
    out, best = tmp_path / "r6's $run", ROOT.parent / "shared/models/heb_best.traineddata"
    settings, overrides = [f"OUT={out}", "ITERATIONS=100"], {"train.iterations"}
    if best.exists():
        stand_in.documents[f"/tessdata_best/{R6.train.base_commit}/heb.traineddata"] = (
            best.read_bytes()
        )
    else:
        settings, overrides = (
            [*settings, "BASE=heb"],
            {*overrides, "train.base_commit", "train.base_sha256"},
        )

    assert "frank gives no lines" in make("train", *settings).stderr
    record = json.loads((out / "run.json").read_text("utf-8"))
    assert set(record["overrides"]) == overrides
    assert [book.rpartition("/")[2] for book in record["split"]["select"]["books"]] == [
        "silman",
        "brainin",
    ]
    assert {point["arm"] for point in record["checkpoints"]} == {"base", "lrdef", "lr1e4"}
    assert "מאוסף הספרייה הלאומית" in (out / "MODEL_CARD.md").read_text("utf-8")
    written = {fold(label) for label in labels(out / "lines/citron").values()}
    assert len(written) > 8 and written <= set(map(fold, printed_lines(tmp_path / "citron")))

    stand_in.requests.clear()
    make("train", *settings)
    assert not stand_in.requests
    assert "38 pages" in make("eval", *settings).stdout

    (tessdata := tmp_path / "tessdata").mkdir()
    for name in ("configs", "pdf.ttf"):
        (tessdata / name).symlink_to(tesseract.tessdata() / name)
    monkeypatch.setenv("TESSDATA_PREFIX", str(tessdata))
    make("install", f"OUT={out}")
    run(
        "tesseract",
        tmp_path / "silman/page1.png",
        tmp_path / "page",
        "-l",
        "heocr_r6",
        "hocr",
        "pdf",
    )
    assert "ocrx_word" in (tmp_path / "page.hocr").read_text("utf-8")
    assert (tmp_path / "page.pdf").read_bytes().startswith(b"%PDF")


def test_a_service_out_of_reach_is_named(tmp_path):
    message = make("train", f"OUT={tmp_path}", status=2).stderr
    assert "Cannot reach tessdata_best at 127.0.0.1" in message and "make demo" in message


def test_make_refuses_a_misspelt_setting():
    assert "Unknown setting ENGIN" in make("train", "ENGIN=torch", status=2).stderr


def test_a_users_own_book_in_two_rounds(book, text, poor_base, tmp_path):
    pages = shutil.copytree(book, tmp_path / "הספר שלי")
    settings = (
        f"PAGES={pages}",
        f"TEXT={text}",
        "NAME=mybook",
        f"OUT={tmp_path / 'out'}",
        "ROUNDS=2",
    )
    out, settings = tmp_path / "out", (*settings, f"BASE={poor_base}")
    assert str(out / "lines/mybook") in make("align", *settings).stdout
    assert not list(out.rglob("*.traineddata"))

    line = next(record for record in records(out / "lines/mybook") if record["kept"])
    files.write(out / f"lines/mybook/{line['id']}.gt.txt", "תוקן ביד")
    files.write(pages / "torn.png", b"\x89PNG")
    done, later = make("train", *settings, "ITERATIONS=96", status=2), out / "rounds/2/lines/mybook"
    assert "Error 6" in done.stderr and "torn.png" in done.stderr
    assert "Round 2 had labels for" in done.stdout and "תוקן ביד\n" in labels(later).values()
    aligned_with = json.loads((later / "alignment.json").read_text("utf-8"))
    assert aligned_with["settings"]["model"].endswith("rounds/1/mybook.traineddata")
    first, second = (RunRecord.load(out / f"rounds/{number}") for number in (1, 2))
    assert RunRecord.load(out) in (first, second)
    assert (
        first.split.select == second.split.select and first.selection.base == second.selection.base
    )
    assert second.split.train.books == [str(later)]
    assert not set(second.split.train.pages) & set(second.split.select.pages)

    # A trial is refused before it has touched the lines.
    before = files.stamp(out.glob("lines/mybook/*")), (out / "mybook.traineddata").read_bytes()
    for trial in (["ITERATIONS=100"], ["ITERATIONS=96", "RANGE=1-2"]):
        assert "FORCE=1" in make("train", *settings, *trial, status=2).stderr
    assert (
        files.stamp(out.glob("lines/mybook/*")),
        (out / "mybook.traineddata").read_bytes(),
    ) == before


def test_rounds_go_on_only_while_they_pay(book, text, poor_base, tmp_path):
    options = "--pages", book, "--text", text, "--name", "mine", "--out", tmp_path
    options += "--base", poor_base, "--iterations", 96
    said = cli("run", *options).stdout
    assert "Round 1 had labels for" in said and "too few more for a round" in said
    assert RunRecord.load(tmp_path) == RunRecord.load(tmp_path / "rounds/1")
    assert not RunRecord.load(tmp_path / "rounds/2")
    written = files.stamp([tmp_path / "mine.traineddata"])
    assert cli("run", *options).stdout == said
    assert files.stamp([tmp_path / "mine.traineddata"]) == written


def test_install_finds_a_recipes_model_however_its_name_is_written(tmp_path):
    files.write(tmp_path / "a.toml", "'name' = 'quoted'\ntypeset.text = 'a.txt'")
    assert (
        "build/quoted is not a finished run"
        in make("install", f"RECIPE={tmp_path}/a.toml", status=2).stderr
    )


def test_the_print_recipe_builds_a_model_like_the_bundled_one(text, tmp_path):
    recipe = (
        (SHIPPED / "print.toml")
        .read_text("utf-8")
        .replace("select_lines = 600", "select_lines = 20")
    )
    files.write(tmp_path / "print.toml", recipe)
    # So short a run cannot improve on the real base, so its output layer is blurred.
    base = Model.load(SHIPPED / (name := "bases/heocr_print-0.1.0.traineddata"))
    *layers, output = base.network.children
    noise = np.random.default_rng(0).normal(0, 1.2 * output.weights.std(), output.weights.shape)
    layers.append(replace(output, weights=output.weights + noise))
    (tmp_path / "bases").mkdir()
    replace(base, network=replace(base.network, children=layers)).save(tmp_path / name)
    cli("run", tmp_path / "print.toml", "--text", text, "--iterations", 640, "--out", tmp_path)
    built, bundled = (
        run("combine_tessdata", "-l", model).stdout.split(",  ")[0].split(", iteration")[0]
        for model in (
            tmp_path / "int8/heocr_print.traineddata",
            tesseract.find_model("heocr_print"),
        )
    )
    assert built == bundled and "Lfys64" in built
    # The run stands even if its selection lines were typeset by another release.
    (record,) = tmp_path.glob("lines/typeset-*/synth.json")
    files.write_record(record, {"request": "another"})
    cli("run", tmp_path / "print.toml", "--text", text, "--iterations", 640, "--out", tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min_score", "min_scroe", "align: unknown key 'min_scroe'; did you mean min_score"),
        ('role = "select"', 'role = "dev"', "books.6.role"),
        ("100_000", "-1", "train.iterations"),
        ('name = "citron"', 'name = "../x"', "books.2.name: use only letters"),
        ('"lr1e4"', '"LRdef"', "train.arms: the name lrdef is taken"),
        ('"lr1e4"', '"base"', "train.arms: the name base is taken"),
        ("[align]", "[align", "not valid TOML"),
    ],
)
def test_a_slip_in_a_recipe_names_the_key(tmp_path, old, new, message):
    files.write(tmp_path / "a.toml", (SHIPPED / "r6.toml").read_text("utf-8").replace(old, new))
    with pytest.raises(InputError, match=message):
        load_recipe(tmp_path / "a.toml")


def test_the_shipped_recipes():
    assert [book.role for book in R6.books] == ["train"] * 5 + ["select"] * 2
    assert not R6.has_rounds
    assert sum(len(test.revisions) for test in R6.page_tests) == 38
    everything = load_recipe(SHIPPED / "nli.toml")
    assert everything.align.check and everything.rounds == 2
    assert {book.source for book in R6.books} < {book.source for book in everything.books}
