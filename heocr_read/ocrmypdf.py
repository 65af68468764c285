"""The reader as an OCRmyPDF engine: `ocrmypdf --plugin heocr_read.ocrmypdf in.pdf out.pdf`."""

import importlib.metadata
import math
from argparse import ArgumentParser
from collections.abc import Generator
from functools import cache
from pathlib import Path
from statistics import median
from typing import get_args

from ocrmypdf import BadArgsError, OcrEngine, OcrOptions, OrientationConfidence, hookimpl

from heocr_base import tesseract
from heocr_base.errors import HeocrError
from heocr_read import Page, PageImage, Reader
from heocr_read.formats import hocr, pdf
from heocr_read.formats.pdf.placement import quarter_turns
from heocr_read.pages import PDFIUM
from truth_order import Marks

# One model reads them all. The last three are what Tesseract's users give for it.
_LANGUAGES = frozenset({"heb", "yid", "eng", "script/Hebrew", "Hebrew", tesseract.DEFAULT_MODEL})
_VERY_CONFIDENT = 15  # On OCRmyPDF's scale for orientation, where 14 turns a page by default.


@hookimpl
def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("heocr-tess", "Options of the heocr-tess engine")
    group.add_argument(
        "--heocr-model",
        metavar="MODEL",
        help=f"A .traineddata file or an installed model (default: {tesseract.DEFAULT_MODEL}).",
    )
    group.add_argument(
        "--heocr-marks",
        choices=get_args(Marks),
        help="Which marks to keep (default: all, which includes accents).",
    )
    group.add_argument("--heocr-literal", action="store_true", help="Use no language model.")


@hookimpl
def check_options(options: OcrOptions) -> None:
    if not _is_chosen(options):
        return
    if others := sorted(set(options.languages) - _LANGUAGES):
        raise BadArgsError(
            f"heocr-tess reads heb, yid and eng, but not {others[0]}. Give a model of your own "
            "with --heocr-model, or leave out --plugin to use Tesseract."
        )
    try:
        _reader(options)
    except HeocrError as error:
        raise BadArgsError(str(error)) from error
    # OCRmyPDF records the first as the PDF's language, and its default is English.
    options.languages = ["yid" if options.languages[0] == "yid" else "heb"]
    if options.pdf_renderer == "auto":
        options.pdf_renderer = "sandwich"  # That is, the text layer which `generate_pdf` makes.


@hookimpl(wrapper=True)
def rasterize_pdf_page() -> Generator[None, Path, Path]:
    """OCRmyPDF draws pages with PDFium, which must not be making our font in another thread."""
    with PDFIUM:
        return (yield)


@hookimpl
def get_ocr_engine(options: OcrOptions | None) -> OcrEngine | None:
    return HeocrEngine() if options is None or _is_chosen(options) else None


class HeocrEngine(OcrEngine):
    """The methods are those of OCRmyPDF's engine interface. Each is given one page's image."""

    @staticmethod
    def version() -> str:
        return importlib.metadata.version("heocr-tess")

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        return str(HeocrEngine())

    def __str__(self) -> str:
        return f"heocr-tess {self.version()}"

    @staticmethod
    def languages(options: OcrOptions) -> frozenset[str]:
        return _LANGUAGES

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        """By how many degrees the page has been turned clockwise."""
        page = _read(input_file, options)
        is_sure = any(not line.doubtful for line in page.lines)
        return OrientationConfidence(-90 * quarter_turns(page) % 360, _VERY_CONFIDENT * is_sure)

    @staticmethod
    def get_deskew(input_file: Path, options: OcrOptions) -> float:
        """The degrees anticlockwise that make the lines parallel to an edge of the page."""
        lines = _read(input_file, options).lines
        slopes = [
            (math.degrees(math.atan2(y1 - y0, x1 - x0)) + 45) % 90 - 45
            for line in lines
            for (x0, y0), (x1, y1) in [(line.baseline[0], line.baseline[-1])]
            for _ in line.words  # A longer line gives a better angle.
        ]
        return median(slopes or [0.0])

    @staticmethod
    def generate_hocr(
        input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions
    ) -> None:
        page = _read(input_file, options)
        with output_hocr.open("wb") as file:
            hocr.write([page], file)
        output_text.write_text(page.text, "utf-8")

    @staticmethod
    def generate_pdf(
        input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions
    ) -> None:
        page = _read(input_file, options)
        pdf.write_text_only(page, output_pdf)
        output_text.write_text(page.text, "utf-8")


def _is_chosen(options: OcrOptions) -> bool:
    """False if `--ocr-engine` names another engine."""
    return options.ocr_engine == "auto"


def _read(image: Path, options: OcrOptions) -> Page:
    return _reader(options).read(PageImage(image.stem, image))


def _reader(options: OcrOptions) -> Reader:
    """Options that a caller of OCRmyPDF's API leaves out are absent, so each has a default."""
    return _shared_reader(
        getattr(options, "heocr_model", None) or tesseract.DEFAULT_MODEL,
        getattr(options, "heocr_marks", None) or "all",
        getattr(options, "heocr_literal", False),
    )


@cache
def _shared_reader(model: str, marks: Marks, literal: bool) -> Reader:
    return Reader(model, marks=marks, literal=literal)
