"""The manual is true: its snippets do what it says, and all that it names exists.

Every `sh`, `python` and `toml` block is run, with the iterations cut down, and a `text` block is
not. A comment on the line before a block changes that. `<!-- output -->` marks what the block
before it prints, with … for any text, and `<!-- ecosystem -->` a block that needs other packages.
"""

import ast
import errno
import importlib
import inspect
import io
import os
import pkgutil
import re
import shlex
import shutil
import sys
import tomllib
from contextlib import redirect_stdout
from enum import Enum
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import pypdfium2
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from support import CLI, PARAGRAPHS, ROOT, run
from typer.testing import CliRunner

from alignment import AlignSettings
from alignment.reasons import Reason
from heocr_base import errors, files, tesseract
from heocr_read.model import Model
from heocr_tess.commands import app
from heocr_tess.recipe import Book, PageTest, Recipe, Typeset
from heocr_tess.training.settings import TrainSettings
from nli_fetch import Services

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGES = ("alignment", "heocr_base", "heocr_read", "heocr_tess", "nli_fetch", "truth_order")
OPENING = "בעיר קטנה על שפת הנהר"  # Of the book that the snippets read.
BRIEF = """
make() {
  command make --old-file=setup "$@" BASE=$POOR ITERATIONS=64 \\
    $([ "$1" != demo ] || echo --dry-run)
}
heocr-tess() {
  if [ "$1" = review ]; then  # It runs until it is stopped.
    exec 3< <(exec heocr-tess "$@" --no-browser)
    read -r address <&3 && echo "$address" && kill $! && cat <&3
  else
    command heocr-tess "$@" $([ "$1" != train ] || echo --base $POOR --iterations 64)
  fi
}
"""
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


class Snippet(NamedTuple):
    kind: str
    code: str
    output: str


def tokens(page, kind):
    """The page's Markdown tokens of one kind, at any depth."""
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [t for block in blocks for t in (block, *(block.children or ())) if t.type == kind]


def spans(page):
    return [token.content for token in tokens(page, "code_inline")]


def snippets(page, *, ecosystem=False):
    found = []
    fenced = r"(?:<!-- (\w+) -->\n)?```(\w+)\n(.*?)```"
    for mark, kind, code in re.findall(fenced, page.read_text("utf-8"), re.S):
        if mark == "output":
            found[-1] = found[-1][0], found[-1][1]._replace(output=code)
        else:
            found.append((mark, Snippet(kind, code, "")))
    wanted = "ecosystem" if ecosystem else ""
    return [snippet for mark, snippet in found if mark == wanted and snippet.kind != "text"]


def command_lines(code):
    """The words of each command in some shell code."""
    lines = re.split(r"\n|&&| \| ", code.replace("\\\n", " "))
    return [words for line in lines if (words := line.partition(" #")[0].split())]


def shown_commands(page):
    """The words of each line in the page's shell and text blocks, and of each code span."""
    blocks = [block.content for block in tokens(page, "fence") if block.info in ("sh", "text")]
    return [words for code in blocks + spans(page) for words in command_lines(code)]


def sections(page):
    """The text under each heading, by the heading."""
    _, *parts = re.split(r"(?m)^#+ (.*)\n", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def first_cells(text):
    """The first cell of each row in the bodies of a text's tables."""
    return re.findall(r"(?m)^\| (.*?) \|.*\n(?!\|---)", text)


# Running the snippets


@pytest.fixture
def desk(book, text, poor_base, stand_in, tmp_path, monkeypatch):
    """A clone with the files that the manual speaks of, and a tessdata of its own."""
    for name in ("Makefile", "pyproject.toml", "scripts", "manifests"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / ".venv").symlink_to(sys.prefix)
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


def execute(snippet):
    """Runs a snippet in the current folder, and returns all that it printed."""
    if snippet.kind == "toml":
        Path("recipe.toml").write_text(snippet.code, "utf-8")
        return ""
    if snippet.kind == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(snippet.code, {"__name__": "__main__"})
        return printed.getvalue()
    if snippet.kind == "js":
        return run("node", "--input-type=module", "-e", snippet.code).stdout
    done = run("bash", "-ec", BRIEF + snippet.code)
    return done.stderr + done.stdout


def promised_files(words):
    """The files and folders that a command says it will write."""
    after = dict(pairwise(words))
    settings = dict(word.split("=", 1) for word in words if "=" in word)
    yield from (after[option] for option in ("--out", "--draw", ">") if option in after)
    if words[:2] == ["heocr-tess", "train"]:
        yield f"{after['--out']}/{after['--name']}.traineddata"
    elif words[:2] == ["make", "train"] and (name := settings.get("NAME")):
        yield f"{settings.get('OUT', f'build/{name}')}/{name}.traineddata"
    elif words[0] == "tesseract":
        kinds = {"txt", "hocr", "pdf"}.intersection(words) or {"txt"}
        yield from (f"{words[2]}.{kind}" for kind in kinds)


def check_product(path):
    """The file is there, and is what its name says. A reading has the words of the book."""
    assert path.exists(), f"{path} was not written"
    if path.is_dir():
        assert any(path.glob("[!.]*")), f"{path} is empty"
    elif path.suffix == ".traineddata":
        assert "א" in Model.load(path).alphabet.characters()
    else:
        if path.suffix == ".pdf":
            text = pypdfium2.PdfDocument(path)[0].get_textpage().get_text_range()
        else:
            text = path.read_text("utf-8")
        # Few are asked for, since some snippets read with a model that is poor on purpose.
        words = {word for word in " ".join(PARAGRAPHS).split() if len(word) > 3 and word in text}
        assert len(words) >= 8, f"{path} lacks the book's text"


def is_shown_by(shown, printed):
    """Whether the shown lines were printed, in that order."""
    lines = (".*".join(map(re.escape, line.strip().split("…"))) for line in shown.splitlines())
    return re.search(r"(?m)^ *" + r"$(?:\n.*)*?\n *".join(lines) + "$", printed)


# The commands of r6.md are run by test_pipeline.py, and `make demo` by test_commands.py.
@pytest.mark.parametrize(
    "page", [p for p in PAGES if snippets(p) and p.stem != "r6"], ids=lambda p: p.stem
)
def test_snippets_do_what_the_page_says(page, desk):
    if page.stem == "reading":
        run(CLI, "install")
    given = set(desk.iterdir())
    for snippet in snippets(page):
        printed = execute(snippet)
        assert not snippet.output or is_shown_by(snippet.output, printed), printed
        for words in command_lines(snippet.code) if snippet.kind == "sh" else ():
            promised = list(promised_files(shlex.split(" ".join(words))))
            for name in promised:
                check_product(desk / name)
            if words[:2] == ["heocr-tess", "read"] and not promised:
                assert OPENING in printed
    made = {path.name for path in set(desk.iterdir()) - given} - {"build"}
    for span in spans(page):
        if re.fullmatch(r"[a-z\d_./-]+", span) and span.partition("/")[0] in made:
            assert (desk / span).exists(), f"the snippets do not write {span}"


def test_shown_output_is_compared_line_by_line():
    assert is_shown_by("Kept 2 of …\n  done\n", "Reading\nKept 2 of 3.\nmore\ndone\n")
    assert not is_shown_by("Kept 2 of …\n", "Kept 22 of 30.\n")
    assert not is_shown_by("done\nKept …\n", "Kept 2.\ndone\n")


@pytest.mark.ecosystem
def test_the_bundled_model_in_ocrmypdf_and_tesseract_js(desk, monkeypatch):
    run(CLI, "install")
    run(sys.executable, "-m", "venv", "tools")
    run("tools/bin/pip", "install", "-q", "ocrmypdf")
    run("npm", "install", "--silent", "--prefix", ".", "tesseract.js")
    files.copy(tesseract.find_model("heocr_print"), desk / "models/heocr_print.traineddata")
    monkeypatch.setenv("PATH", f"{desk / 'tools/bin'}{os.pathsep}{os.environ['PATH']}")
    _, printed = (
        execute(snippet) for snippet in snippets(ROOT / "docs/reading.md", ecosystem=True)
    )
    for text in (printed, Path("book-text.txt").read_text("utf-8")):
        assert OPENING in text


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


# What the pages name

MAKEFILE = (ROOT / "Makefile").read_text("utf-8")
TABLES = {
    "": Recipe,
    "books": Book,
    "align": AlignSettings,
    "train": TrainSettings,
    "typeset": Typeset,
    "page_tests": PageTest,
    "services": Services,
}


@pytest.fixture(scope="module")
def commands():
    """Each command's options as its help lists them, with the choices of those that have some."""
    found = {}
    for command in app.registered_commands:
        usage = CliRunner().invoke(app, [command.name, "--help"]).output
        rows = re.findall(r"(?m)^  (-\S+(?: /? ?-\S+)*) ?(?:[<\[](\S+\|\S+)[>\]])?", usage)
        found[command.name] = {
            option: choices.split("|") if choices else []
            for names, choices in rows
            for option in re.findall(r"--[\w-]+", names)
        }
    return found


@each_page
def test_commands_options_and_their_values_exist(page, commands):
    for words in shown_commands(page):
        if words[0] == "heocr-tess" and words[1:] and not words[1].startswith("-"):
            assert words[1] in commands, words
            words = words[1:]
        if words[0] in commands:
            candidates = [commands[words[0]]]
        elif words[0].startswith("--"):  # Write another program's option after its name.
            candidates = list(commands.values())
        else:
            continue
        for option, value in pairwise([*words, ""]):
            if re.fullmatch(r"--[\w-]+", option):
                choices = [options[option] for options in candidates if option in options]
                assert choices, f"{option} is not an option"
                if value.isalpha() and value.islower() and all(choices):
                    assert value in chain(*choices), words


@each_page
def test_make_targets_and_settings_exist(page):
    if page.stem == "other-tools":
        return  # Its make is tesstrain's.
    settings, targets = (
        re.search(rf"(?m)^{start}(.*)", MAKEFILE)[1].split() for start in ("SETTINGS =", ".PHONY:")
    )
    for words in shown_commands(page):
        if words[0] == "make" or re.fullmatch(r'(?!HEOCR_|OMP_|TESSDATA_)[A-Z_]+=[^"]*', words[0]):
            for word in shlex.split(" ".join(words))[words[0] == "make" :]:
                assert word.partition("=")[0] in (settings if "=" in word else targets), words


@each_page
def test_environment_variables_exist(page):
    known = {f"HEOCR_{key.upper()}" for key in Services.model_fields} | {"HEOCR_BENCH_DATA"}
    assert set(re.findall(r"HEOCR_[A-Z_\d]+", page.read_text("utf-8"))) <= known


@each_page
def test_recipe_keys_exist(page):
    for snippet in snippets(page):
        if snippet.kind == "toml":
            Recipe.checked(tomllib.loads(snippet.code), page.name)
    keys = {key for table in TABLES.values() for key in table.model_fields}
    for span in spans(page):
        if table := re.fullmatch(r"\[\[?([a-z_]{4,})\]\]?", span):
            assert table[1] in TABLES, span
        if setting := re.fullmatch(r"([a-z_]+) = .+", span):
            assert setting[1] in keys, span


def test_the_recipe_reference_has_each_key_and_no_other():
    text = {
        heading.strip("`[]"): part for heading, part in sections(ROOT / "docs/formats.md").items()
    }
    text |= {"": text["Top-level keys"], "services": sections(ROOT / "docs/r6.md")["Settings"]}
    documented = {name: {cell.strip("`") for cell in first_cells(text[name])} for name in TABLES}
    documented[""] |= TABLES.keys() - {""}
    assert documented == {name: set(table.model_fields) for name, table in TABLES.items()}


def test_the_aligners_reasons_are_all_listed():
    cells = first_cells(sections(ROOT / "docs/aligner.md")["Reasons"])
    assert set(", ".join(cells).split(", ")) == set(Reason)


@each_page
def test_source_files_and_python_names_exist(page):
    tops = "|".join((*PACKAGES, "benchmarks", "docs", "manifests", "scripts", "tests"))
    for span in spans(page):
        if re.fullmatch(rf"({tops})/[\w./-]*", span):
            assert (ROOT / span).exists(), span
        elif re.fullmatch(rf"({'|'.join(PACKAGES)})(\.\w+)+", span) and span != "alignment.json":
            assert pkgutil.resolve_name(span)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_and_anchors_exist(page):
    links = [link.attrs["href"] for link in tokens(page, "link_open")]
    for link in links + [image.attrs["src"] for image in tokens(page, "image")]:
        if not link.startswith("https://"):
            target, _, anchor = link.partition("#")
            linked = page.parent / target if target else page
            assert linked.exists(), link
            if anchor:  # GitHub drops a heading's punctuation, and turns its spaces into hyphens.
                plain = (re.sub(r"[^\w -]", "", heading) for heading in sections(linked))
                assert anchor in [heading.lower().replace(" ", "-") for heading in plain], link


def test_the_readme_links_to_every_page():
    links = {link.attrs["href"].partition("#")[0] for link in tokens(PAGES[0], "link_open")}
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= links


def messages_in_the_code():
    """Each string of the source that is no docstring, with … for what is filled in."""
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                yield "".join(p.value if isinstance(p, ast.Constant) else "…" for p in node.values)
            elif isinstance(node, ast.Constant) and node not in docstrings:
                yield str(node.value)
    for script in (ROOT / "scripts").iterdir():
        yield from re.findall(r'echo "(.*)"', script.read_text("utf-8"))
    yield os.strerror(errno.ENOSPC)


def test_each_message_in_errors_md_is_one_that_the_code_has():
    messages = "\n".join(message.replace("\n", " ") for message in messages_in_the_code())
    parts = sections(ROOT / "docs/errors.md").values()
    cells = first_cells("".join(part for part in parts if "| Message |" in part))
    listed = [message for cell in cells for message in cell.replace("`", "").split("<br>")]
    patterns = {
        m: ".*".join(re.escape(part.strip()) for part in m.split("…") if part) for m in listed
    }
    assert len(listed) > 30
    unknown = [m for m in listed if not re.search(patterns[m], messages.replace("`", ""))]
    assert not unknown, "\n".join(unknown)


@pytest.mark.parametrize("package", ["alignment", "heocr_read", "nli_fetch", "truth_order"])
def test_the_python_reference_covers_the_public_face(package):
    """Each name is there, with all its arguments or fields, and has a docstring."""
    module, page = importlib.import_module(package), ROOT / "docs/python.md"
    text = sections(page)
    for name in module.__all__:
        value = getattr(module, name)
        row = re.search(rf"(?m)^\|.*`{name}[`(].*", text[package])
        entry = text.get(f"`{name}`") or (row and row[0])
        assert entry, f"{name} is not in docs/python.md"
        if inspect.isfunction(value) or inspect.isclass(value):
            assert value.__doc__ and not value.__doc__.startswith(f"{name}("), f"{name}'s docstring"
            named = set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", entry))))
            assert {part for part in parts_of(value) if part[0] != "_"} <= named, name


def parts_of(value):
    """A function's arguments, or a class's fields and properties."""
    if hasattr(value, "model_fields"):
        return list(value.model_fields)
    if inspect.isclass(value) and issubclass(value, Exception | Enum):
        return []
    properties = [name for name, part in vars(value).items() if isinstance(part, property)]
    return [*inspect.signature(value).parameters, *properties]


def test_the_python_reference_names_only_what_exists():
    text = sections(ROOT / "docs/python.md")
    for heading in text:
        if heading in PACKAGES:
            public = importlib.import_module(heading).__all__
        elif heading.startswith("`"):
            assert heading.strip("`") in public, heading
    raised = {name for name, value in vars(errors).items() if inspect.isclass(value)}
    assert {cell.strip("`") for cell in first_cells(text["Errors"])} == raised
