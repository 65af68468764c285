"""The text and the word boxes that Poppler, PDFium and pdf.js get from a PDF."""

import json
import re
import subprocess
import unicodedata
from pathlib import Path

import pypdfium2
from lxml import html

# The text that pdf.js searches, put together as its find controller does.
_PDFJS = """
import { readFileSync } from "node:fs";
const { getDocument } = await import("pdfjs-dist/legacy/build/pdf.mjs");
const data = new Uint8Array(readFileSync(process.argv[1]));
const pdf = await getDocument({ data, verbosity: 0 }).promise;
const pages = [];
for (let number = 1; number <= pdf.numPages; number++) {
  const page = await pdf.getPage(number);
  const { items } = await page.getTextContent({ disableNormalization: true });
  pages.push(items.map((item) => item.str + (item.hasEOL ? "\\n" : "")).join(""));
}
console.log(JSON.stringify(pages));
"""

Box = tuple[float, float, float, float]  # Left, top, right and bottom, in points.


def poppler_text(path: Path) -> list[str]:
    """Each page's text as `pdftotext` gives it."""
    return [_plain(page) for page in _output("pdftotext", path, "-").split("\f")[:-1]]


def pdfium_text(path: Path) -> list[str]:
    with pypdfium2.PdfDocument(path) as document:
        return [_plain(page.get_textpage().get_text_range()) for page in document]


def install_pdfjs(folder: Path) -> None:
    _output("npm", "install", "--silent", "--prefix", folder, "pdfjs-dist")


def pdfjs_text(path: Path, folder: Path) -> list[str]:
    """`folder` is where pdf.js was installed."""
    printed = _output("node", "--input-type=module", "-e", _PDFJS, path.absolute(), cwd=folder)
    return [_plain(page) for page in json.loads(printed.rstrip().rpartition("\n")[2])]


def poppler_words(path: Path) -> list[list[tuple[str, Box]]]:
    """Each page's words, spelt from the left, with their boxes on the page as it is shown."""
    root = html.fromstring(_output("pdftotext", "-bbox", "-cropbox", path, "-"))
    return [
        [
            (text, (box["xmin"], box["ymin"], box["xmax"], box["ymax"]))
            for word in page
            if (text := _without_controls(word.text or ""))
            for box in [{side: float(value) for side, value in word.attrib.items()}]
        ]
        for page in root.iter("page")
    ]


def pdfium_words(path: Path) -> list[list[tuple[str, Box]]]:
    """Each page's words, with the boxes round their characters. The page must not be rotated."""
    pages = []
    with pypdfium2.PdfDocument(path) as document:
        for page in document:
            characters, height, words = page.get_textpage(), page.get_height(), []
            for word in re.finditer(r"\S+", characters.get_text_range()):
                lefts, bottoms, rights, tops = zip(
                    *map(characters.get_charbox, range(*word.span())), strict=True
                )
                box = min(lefts), height - max(tops), max(rights), height - min(bottoms)
                words.append((word[0], box))
            pages.append(words)
    return pages


def _plain(text: str) -> str:
    """In NFC, with single spaces and no direction marks."""
    lines = unicodedata.normalize("NFC", _without_controls(text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def _without_controls(text: str) -> str:
    return "".join(each for each in text if unicodedata.category(each) != "Cf")


def _output(*command: object, cwd: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True)
    return done.stdout.decode()
