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
    """Raise ToolError, with advice on installing, unless all the programs are on the PATH."""
    for program in programs:
        if not shutil.which(program):
            raise ToolError(f"The program {program} is not on the PATH. {INSTALL_ADVICE}")


def run(program: str, *arguments: object, on_line: Callable[[str], None] | None = None) -> str:
    """Run a program, and return all that it printed on either stream.

    `on_line` is called with each line as it comes. On Linux the program is killed if this process
    dies. Raises ToolError if it is missing or fails.
    """
    require(program)
    if _stopping.is_set():
        raise ToolError(f"{program} was not started, after an interrupt.")
    command = [*_kill_with_parent_prefix(), program, *map(str, arguments)]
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
        tail = "".join(printed[-5:]).strip()
        raise ToolError(f"{program} failed with status {process.returncode}: {tail}")
    return "".join(printed)


def stop_all() -> None:
    """Kill every running program and refuse new ones, so that an interrupt need not wait."""
    _stopping.set()
    for process in list(_running):
        process.kill()


@cache
def _kill_with_parent_prefix() -> list[str]:
    return ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []


@cache
def version() -> str:
    return run("tesseract", "--version").split()[1]


def tessdata() -> Path:
    """Return the folder in which `tesseract -l NAME` looks. Raises ToolError before version 5."""
    listing = re.search(r'languages in "(.*)"', run("tesseract", "--list-langs"))
    if not listing:
        raise ToolError(f"Tesseract {version()} is too old. {UPGRADE_ADVICE}")
    return Path(listing[1])


def find_model(model: str | Path) -> Path:
    """Return the file for a .traineddata path, or for the name of a bundled or installed model.

    Raises InputError, listing the installed names, if there is none.
    """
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
