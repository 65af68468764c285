"""Finding Tesseract's programs and models, and running the programs."""

import os
import re
import shutil
import subprocess
import threading
from collections import ChainMap
from collections.abc import Callable
from functools import cache
from pathlib import Path

from heocr_base.errors import InputError, ToolError

DEFAULT_MODEL = "heocr_print"
BUNDLED = Path(__file__).parent / "models"
INSTALL_ADVICE = (
    "Run `make setup`, or install Tesseract 5 with its training tools: "
    "`sudo apt install tesseract-ocr tesseract-ocr-heb` or `brew install tesseract tesseract-lang`."
)
UPGRADE_ADVICE = (
    "Version 5 is needed. On Ubuntu 22.04, run `sudo add-apt-repository ppa:alex-p/tesseract-ocr5` "
    "and then `sudo apt install tesseract-ocr`; elsewhere, upgrade the system or the package."
)

# OpenMP slows Tesseract down: one process a core is faster. The limit stays out of this process's
# own environment, where it would deadlock PyTorch.
ENVIRONMENT = ChainMap({"OMP_THREAD_LIMIT": "1"}, os.environ)
_running: set[subprocess.Popen[str]] = set()
_stopping = threading.Event()


def require(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise ToolError(f"The program {program} is not on the PATH. {INSTALL_ADVICE}")


def run(program: str, *arguments: object, on_line: Callable[[str], None] | None = None) -> str:
    """All that the program printed. It ends with this process, however that ends."""
    require(program)
    if _stopping.is_set():
        raise ToolError(f"{program} was not started, after an interrupt.")
    command = [*_dying_with_parent(), program, *map(str, arguments)]
    printed = []
    with subprocess.Popen(
        command,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        _running.add(process)
        try:
            for line in process.stdout or ():
                printed.append(line)
                if on_line:
                    on_line(line)
        except BaseException:
            process.kill()
            raise
        finally:
            _running.discard(process)
    if process.returncode:
        last_words = "".join(printed[-5:]).strip()
        raise ToolError(f"{program} failed with status {process.returncode}: {last_words}")
    return "".join(printed)


def stop_all() -> None:
    """So that an interrupt need not wait for other threads' programs, which can run for hours."""
    _stopping.set()
    for process in list(_running):
        process.kill()


@cache
def _dying_with_parent() -> list[str]:
    return ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []


@cache
def version() -> str:
    return run("tesseract", "--version").split()[1]


def tessdata() -> Path:
    """The folder in which `tesseract -l NAME` looks."""
    listing = re.search(r'languages in "(.*)"', run("tesseract", "--list-langs"))
    if not listing:
        raise ToolError(f"Tesseract {version()} is too old. {UPGRADE_ADVICE}")
    return Path(listing[1])


def find_model(model: str | Path) -> Path:
    """A .traineddata path, or the name of a bundled or installed model."""
    path = Path(model)
    if path.suffix == ".traineddata":
        if not path.is_file():
            raise InputError(f"The model {path} does not exist. Check the path.")
        return path.absolute()
    if path.suffix and path.is_file():
        raise InputError(f"{path} is not a model. Give a .traineddata file, or a model's name.")
    if (bundled := BUNDLED / f"{model}.traineddata").is_file():
        return bundled
    folder = tessdata()
    for installed in (folder / f"{model}.traineddata", folder / f"script/{model}.traineddata"):
        if installed.is_file():
            return installed
    names = sorted({DEFAULT_MODEL, *(found.stem for found in folder.glob("*.traineddata"))})
    raise InputError(
        f"There is no model named {model} in {folder}. "
        f"Give a .traineddata path or one of: {', '.join(names)}."
    )
