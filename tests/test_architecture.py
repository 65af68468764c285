"""Imports run one way, as docs/architecture.md draws them."""

import ast

import pytest
from support import ROOT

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
