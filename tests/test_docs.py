"""The manual's commands and snippets, run as they are written, with the iterations cut down."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image
from support import CLI, ROOT, run

from alignment import read_pages
from heocr_base import files, tesseract
from heocr_tess.recipe import Book, PageTest, Recipe, Typeset

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BRIEF = """
make() { command make "$@" BASE=$POOR ITERATIONS=64 $([ "$1" != demo ] || echo --dry-run); }
heocr-tess() { command heocr-tess "$@" $([ "$1" != train ] || echo --base $POOR --iterations 64); }
"""


def snippets(page, *, ecosystem=False):
    blocks = re.findall(r"(<!-- ecosystem -->\n)?```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S)
    return [
        (kind, code) for mark, kind, code in blocks if kind != "text" and bool(mark) == ecosystem
    ]


@pytest.fixture
def desk(book, text, poor_base, stand_in, tmp_path, monkeypatch):
    """A clone with the files that the manual speaks of, and a tessdata of its own."""
    for name in ("Makefile", "pyproject.toml", "scripts", "manifests", ".venv"):
        (tmp_path / name).symlink_to(ROOT / name)
    first, second, third = (Image.open(book / f"page{number}.png") for number in (1, 2, 3))
    first.save(tmp_path / "book.pdf", save_all=True, append_images=[second], resolution=300)
    files.copy(book / "page1.png", tmp_path / "page.png")
    files.copy(text, tmp_path / "book.txt")
    for name in ("page3.png", "page3.ref.txt"):
        files.copy(book / name, tmp_path / "test-pages" / name)
    stand_in.add_record("990018546440205171", [third])
    monkeypatch.setenv(
        "HEOCR_DUMP_SHA256", stand_in.add_dump([("p12", 3149, "", text.read_text("utf-8"))])
    )
    shutil.copytree(
        tesseract.tessdata(),
        tmp_path / "tessdata",
        copy_function=os.symlink,
        ignore=shutil.ignore_patterns("heocr_*", "mybook*"),
    )
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path / "tessdata"))
    monkeypatch.setenv("PATH", f"{Path(CLI).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MAKEFLAGS", "")
    monkeypatch.setenv("POOR", str(poor_base))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def execute(kind, code):
    if kind == "toml":
        return Path("recipe.toml").write_text(code, "utf-8")
    program = {
        "sh": ["bash", "-ec"],
        "python": [sys.executable, "-c"],
        "js": ["node", "--input-type=module", "-e"],
    }
    return run(*program[kind], BRIEF * (kind == "sh") + code).stdout


# The commands of r6.md are run by test_pipeline.py, and `make demo` by test_commands.py.
@pytest.mark.parametrize(
    "page", [p for p in PAGES if snippets(p) and p.stem != "r6"], ids=lambda p: p.stem
)
def test_snippets_run(page, desk):
    if page.stem == "reading":
        run(CLI, "install")
    if page.stem == "own-book":
        (first,) = read_pages(["book.pdf"], page_range="1")
        decision = {"page": first.image.name, "box": first.lines[0].box, "text": None}
        files.write(desk / "review-lines.jsonl", json.dumps(decision))
    for kind, code in snippets(page):
        execute(kind, code)


@pytest.mark.ecosystem
def test_the_bundled_model_in_ocrmypdf_and_tesseract_js(desk, monkeypatch):
    run(CLI, "install")
    run(sys.executable, "-m", "venv", "tools")
    run("tools/bin/pip", "install", "-q", "ocrmypdf")
    run("npm", "install", "--silent", "--prefix", ".", "tesseract.js")
    files.copy(tesseract.find_model("heocr_print"), desk / "models/heocr_print.traineddata")
    monkeypatch.setenv("PATH", f"{desk / 'tools/bin'}{os.pathsep}{os.environ['PATH']}")
    _, printed = (
        execute(*snippet) for snippet in snippets(ROOT / "docs/reading.md", ecosystem=True)
    )
    for text in (printed, Path("book-text.txt").read_text("utf-8")):
        assert "בעיר קטנה על שפת הנהר" in text


@pytest.mark.ecosystem
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, route):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    pip, cli = tmp_path / "env/bin/pip", tmp_path / "env/bin/heocr-tess"
    if route == "wheel":
        run(pip, "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
    run(pip, "install", "-q", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"))
    assert "torch" not in run(pip, "list").stdout
    assert "Cannot reach" in run(cli, "run", "r6", cwd=tmp_path, status=4).stderr
    assert "Before and after" in run(cli, "demo", cwd=tmp_path).stdout


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_recipe_key_is_documented():
    manual = (ROOT / "docs/formats.md").read_text("utf-8")
    defaults = Recipe.model_fields["align"].default, Recipe.model_fields["train"].default
    for table in (Recipe, Book, PageTest, Typeset, *map(type, defaults)):
        assert all(re.search(rf"`\[*{key}\]*`", manual) for key in table.model_fields)
