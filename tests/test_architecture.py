"""Imports run one way, as docs/architecture.md draws them, and have no side effects."""

import ast
import sys
from importlib.util import find_spec

import pytest
from support import ROOT, run

MAY_IMPORT = {
    "truth_order": set(),
    "heocr_base": set(),
    "nli_fetch": {"heocr_base"},
    "heocr_read": {"truth_order", "heocr_base"},
    "alignment": {"truth_order", "heocr_base", "heocr_read"},
    "heocr_tess": {"truth_order", "heocr_base", "nli_fetch", "heocr_read", "alignment"},
}


def imports(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {module.partition(".")[0] for module in modules}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_import_directions(package):
    found = {path: imports(path) for path in (ROOT / package).rglob("*.py")}
    assert set().union(*found.values()) & MAY_IMPORT.keys() == MAY_IMPORT[package] | {package}
    assert all(
        path.parent.name in ("pytorch", "line_finder")
        for path, modules in found.items()
        if "torch" in modules
    )


IMPORT_EVERYTHING = """
import importlib, logging, os, signal, sys, threading, warnings
import cv2
from PIL import Image

def state():
    loggers = [logging.root, *map(logging.getLogger, sys.argv[1].split())]
    return {
        "environment": dict(os.environ),
        "warning filters": list(warnings.filters),
        "logging": [(logger.level, list(logger.handlers)) for logger in loggers],
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "threads": (threading.active_count(), cv2.getNumThreads(), sys.getswitchinterval()),
        "Pillow": Image.MAX_IMAGE_PIXELS,
        "files": os.listdir(),
    }

for name in sys.argv[2].split():  # What other libraries do at import is their own affair.
    importlib.import_module(name)
before = state()
for name in sys.argv[3].split():
    importlib.import_module(name)
    changed = [key for key, value in state().items() if value != before[key]]
    assert not changed, f"importing {name} changed {changed}"
"""


def test_importing_has_no_side_effects(tmp_path):
    paths = [path for package in MAY_IMPORT for path in (ROOT / package).rglob("*.py")]
    libraries = set().union(*map(imports, paths)) - MAY_IMPORT.keys()
    absent = {name for name in libraries if not find_spec(name)}  # Optional extras.
    if "torch" in absent:
        paths = [path for path in paths if path.parent.name not in ("pytorch", "line_finder")]
    ours = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in paths
        if not imports(path) & absent
    ]
    names = (" ".join(sorted(names)) for names in (MAY_IMPORT, libraries - absent, ours))
    run(sys.executable, "-c", IMPORT_EVERYTHING, *names, cwd=tmp_path)
