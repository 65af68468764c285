"""Pages of lines in the formats that other tools read."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, Literal

from heocr_base.errors import InputError
from heocr_read.document import Page

Name = Literal["text", "markdown", "hocr", "alto", "page", "pdf"]

_SUFFIXES: dict[Name, str] = {
    "text": ".txt",
    "markdown": ".md",
    "hocr": ".hocr",
    "alto": ".xml",
    "page": ".xml",
    "pdf": ".pdf",
}
_BY_SUFFIX: dict[str, Name] = {suffix: name for name, suffix in reversed(_SUFFIXES.items())}
_BY_SUFFIX |= {"": "text", ".html": "hocr", ".markdown": "markdown"}


def name_for(path: Path) -> Name:
    """The format that a file's ending stands for. Raises InputError if there is none."""
    if name := _BY_SUFFIX.get(path.suffix.lower()):
        return name
    raise InputError(
        f"{path} has no ending that tells its format. Use .txt, or give --format. "
        "If it is to be a folder, end it with a slash."
    )


@dataclass(frozen=True)
class Format:
    """An output format, with its options."""

    name: Name = "text"
    flag_below: float = 0  # In text, words of less confidence are put in ⟦ ⟧.

    @property
    def suffix(self) -> str:
        return _SUFFIXES[self.name]

    @property
    def has_structure(self) -> bool:
        """Whether it tells paragraphs and their roles."""
        return self.name not in ("text", "pdf")

    def write(self, pages: Iterable[Page], file: BinaryIO) -> None:
        """Writes the pages as one document. PAGE takes exactly one page."""
        if self.name in ("hocr", "alto", "page"):
            pages = map(_in_the_files_pixels, pages)
        # A format's module is imported only when it is wanted, to keep start-up short.
        module = import_module(f"{__name__}.{'page_xml' if self.name == 'page' else self.name}")
        if self.name == "page":
            (page,) = pages
            module.write(page, file)
        elif self.name == "text":
            module.write(pages, file, self.flag_below)
        else:
            module.write(pages, file)


def _in_the_files_pixels(page: Page) -> Page:
    """A fax is stretched to be read, but other tools will draw its lines on the file as it is."""
    size = None if page.damaged else page.image.unstretched_size()
    return page.resized(size) if size else page
